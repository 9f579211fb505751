cc_library(
    name = "open_sizes",
    srcs = ["open_sizes.cc"],
    hdrs = ["open_sizes.h"],
    visibility = ["//visibility:public"],
    deps = [
        "//tensorflow/lite:builtin_ops",
        "//tensorflow/lite:kernel_api",
        "//tensorflow/lite/c:common",
    ],
)
