cc_library(
    name = "guards",
    srcs = ["guards.cc"],
    hdrs = ["guards.h"],
    visibility = ["//visibility:public"],
    deps = [
        "//tensorflow/lite:builtin_ops",
        "//tensorflow/lite:kernel_api",
        "//tensorflow/lite/c:common",
    ],
)
