# These are included by other files.
PARTS = ["jccolext.c", "jdcol565.c", "jdcolext.c", "jdmrg565.c", "jdmrgext.c", "jstdhuff.c"]

cc_library(
    name = "jpeg",
    srcs = glob(["j*.c"], exclude = PARTS + ["*-tj.c", "jcstest.c", "jpegtran.c"]),
    copts = ["-w", "-O3"],
    includes = ["."],
    textual_hdrs = glob(["j*.h"]) + PARTS,
    visibility = ["//visibility:public"],
)
