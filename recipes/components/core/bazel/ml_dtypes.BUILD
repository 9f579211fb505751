cc_library(
    name = "float8",
    hdrs = ["ml_dtypes/include/float8.h"],
    includes = ["ml_dtypes"],
    visibility = ["//visibility:public"],
)
