"""The part of the tree that the runtime compiles."""

load("//tfbuild_vendor/core:repository.bzl", "core_repository")

def runtime_repository(build_file, folders = [], **attributes):
    """The repository @tensorflow_core.

    Args:
      build_file: The recipe's own, which calls `runtime` in runtime.bzl.
      folders: What the recipe compiles beyond the runtime.
      **attributes: For `core_repository`.
    """
    core_repository(
        folders = folders + [
            "tensorflow/c",
            "tensorflow/cc",
            "tensorflow/compiler/jit",
            "tensorflow/compiler/xla",
            "tensorflow/core",
            "tensorflow/python",  # The C API uses some of its messages.
            "tensorflow/tsl",
            "third_party/eigen3",
            "third_party/fft2d",
        ],
        ours = {build_file: "BUILD"},
        **attributes
    )
