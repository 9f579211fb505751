cc_library(
    name = "contraction",
    textual_hdrs = ["dispatch.h"],
    visibility = ["//visibility:public"],
)
