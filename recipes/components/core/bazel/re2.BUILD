cc_library(
    name = "re2",
    srcs = glob(["re2/*.cc"]) + ["util/rune.cc", "util/strutil.cc"],
    hdrs = glob(["re2/*.h", "util/*.h"]),
    copts = ["-O2"],
    visibility = ["//visibility:public"],
    deps = ["@tensorflow_core//:abseil"],
)
