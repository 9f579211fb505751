cc_library(
    name = "weights",
    srcs = ["packed_weights.cc"],
    hdrs = ["packed_weights.h"],
    visibility = ["//visibility:public"],
    deps = [
        "//tensorflow/lite/c:common",
        "@XNNPACK//:internals",
    ],
)
