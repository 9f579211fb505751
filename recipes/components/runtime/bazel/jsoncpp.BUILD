cc_library(
    name = "jsoncpp",
    srcs = glob(["src/lib_json/*.cpp", "src/lib_json/*.h"]),
    copts = ["-w", "-O1"],
    defines = ["JSON_USE_EXCEPTION=0"],
    includes = ["include"],
    textual_hdrs = glob(["include/json/*.h", "src/lib_json/*.inl"]),
    visibility = ["//visibility:public"],
)
