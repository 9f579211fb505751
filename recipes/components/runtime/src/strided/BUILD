# Upstream's kernels include these headers, so runtime.bzl compiles the sources with its own.
exports_files(glob(["*.cc"]))

cc_library(
    name = "strided",
    textual_hdrs = ["binary_op.h", "strided.h"],
    visibility = ["//visibility:public"],
)
