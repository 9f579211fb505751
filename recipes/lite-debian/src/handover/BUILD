cc_library(
    name = "handover",
    srcs = ["handover.cc"],
    hdrs = ["handover.h"],
    visibility = ["//visibility:public"],
    deps = [
        "//tensorflow/lite:builtin_ops",
        "//tensorflow/lite:kernel_api",
        "//tensorflow/lite/c:common",
        "@XNNPACK//:xnnpack_for_tflite",
    ],
)
