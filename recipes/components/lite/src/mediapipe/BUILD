cc_library(
    name = "mediapipe",
    srcs = ["mediapipe.cc"],
    hdrs = ["mediapipe.h"],
    visibility = ["//visibility:public"],
    deps = [
        "//tensorflow/lite/c:common",
        "//tensorflow/lite/kernels:kernel_util",
    ],
)
