cc_library(
    name = "double_conversion",
    srcs = glob(["double-conversion/*.cc"]),
    hdrs = glob(["double-conversion/*.h"]),
    visibility = ["//visibility:public"],
)
