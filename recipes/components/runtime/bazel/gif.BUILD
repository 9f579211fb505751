cc_library(
    name = "gif",
    srcs = ["dgif_lib.c", "gif_err.c", "gif_hash.c", "gifalloc.c", "openbsd-reallocarray.c"],
    hdrs = glob(["gif_*.h"]),
    copts = ["-w"],
    includes = ["."],
    visibility = ["//visibility:public"],
)
