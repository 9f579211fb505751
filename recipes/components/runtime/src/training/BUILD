# Upstream's kernels include kernels.h, so runtime.bzl compiles the sources with its own.
filegroup(
    name = "sources",
    srcs = glob(["*.cc"]),
    visibility = ["//visibility:public"],
)

cc_library(
    name = "training",
    textual_hdrs = glob(["*.h"]),
    visibility = ["//visibility:public"],
)
