"""The part of the tree that the C library compiles."""

load("//tfbuild_vendor/runtime:repository.bzl", "runtime_repository")

def tensorflow_core(**attributes):
    runtime_repository(build_file = "//tfbuild_vendor/libtensorflow-debian:core.BUILD", **attributes)
