"""The part of the tree that the full wheel compiles."""

load("//tfbuild_vendor/core:repository.bzl", "core_repository")

def tensorflow_core(**attributes):
    core_repository(
        folders = [
            "tensorflow/c",
            "tensorflow/cc",
            "tensorflow/compiler/jit",
            "tensorflow/compiler/xla",
            "tensorflow/core",
            "tensorflow/lite/delegates/flex",
            "tensorflow/python",
            "tensorflow/tsl",
            "third_party/eigen3",
            "third_party/fft2d",
        ],
        ours = {"//tfbuild_vendor/tensorflow-debian:core.BUILD": "BUILD"},
        **attributes
    )
