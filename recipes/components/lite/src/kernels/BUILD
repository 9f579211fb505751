cc_library(
    name = "kernels",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    copts = [
        "-O3",
        "-fno-trapping-math",
    ],
    visibility = ["//visibility:public"],
    deps = [
        "//tensorflow/lite:builtin_ops",
        "//tensorflow/lite/c:common",
        "//tensorflow/lite/kernels:kernel_util",
    ],
)
