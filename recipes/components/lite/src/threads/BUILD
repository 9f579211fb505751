cc_library(
    name = "threads",
    srcs = ["threads.cc"],
    hdrs = ["threads.h"],
    linkopts = ["-pthread"],
    visibility = ["//visibility:public"],
)
