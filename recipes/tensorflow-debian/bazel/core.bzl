"""The part of the tree that the full wheel compiles."""

load("//tfbuild_vendor/runtime:repository.bzl", "runtime_repository")

def tensorflow_core(**attributes):
    runtime_repository(
        build_file = "//tfbuild_vendor/tensorflow-debian:core.BUILD",
        folders = ["tensorflow/lite/delegates/flex"],
        **attributes
    )
