cc_library(
    name = "zlib",
    srcs = glob(["*.c"], exclude = ["gz*.c"]),
    hdrs = glob(["*.h"]),
    copts = ["-w"],
    includes = ["."],
    visibility = ["//visibility:public"],
)
