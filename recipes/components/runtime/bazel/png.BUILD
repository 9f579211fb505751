genrule(
    name = "configuration",
    srcs = ["scripts/pnglibconf.h.prebuilt"],
    outs = ["pnglibconf.h"],
    cmd = "cp $< $@",
)

cc_library(
    name = "png",
    srcs = glob(["png*.c"], exclude = ["pngtest.c"]),
    hdrs = glob(["png*.h"]) + ["pnglibconf.h"],
    copts = ["-w"],
    includes = ["."],
    visibility = ["//visibility:public"],
    deps = ["@zlib"],
)
