"""The part of the core that Flex compiles."""

load("//tfbuild_vendor/core:repository.bzl", "core_repository")

def tensorflow_core(**attributes):
    core_repository(
        folders = [
            "tensorflow/c",
            "tensorflow/compiler/jit",
            "tensorflow/compiler/xla/autotuning.proto",
            "tensorflow/core",
            "tensorflow/lite/delegates/flex",
            "tensorflow/tsl",
            "third_party/eigen3",
            "third_party/fft2d",
        ],
        ours = {
            "//tfbuild_vendor/flex:core.BUILD": "BUILD",
            "//tfbuild_vendor/flex:eager_context.h": "tensorflow/core/common_runtime/eager/context.h",
            "//tfbuild_vendor/flex:ops_to_register.h": "ops_to_register.h",
        },
        **attributes
    )
