# These need the core, so runtime.bzl compiles the sources with its own.
filegroup(
    name = "sources",
    srcs = glob(["*.cc"]),
    visibility = ["//visibility:public"],
)

cc_library(
    name = "fusion",
    textual_hdrs = glob(["*.h"]),
    visibility = ["//visibility:public"],
)
