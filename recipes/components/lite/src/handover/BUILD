cc_library(
    name = "handover",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//visibility:public"],
    deps = [
        "//tensorflow/lite:builtin_ops",
        "//tensorflow/lite:kernel_api",
        "//tensorflow/lite/c:common",
        "//tfbuild_vendor/src/kernels",
        "@XNNPACK//:internals",
    ],
)
