# Cases, scripts and UTF-8 are compiled in. Other encodings would need ICU's data, which is left out.
cc_library(
    name = "icu",
    srcs = glob(["source/common/*.cpp", "source/stubdata/*.cpp"]),
    copts = ["-w", "-O1", "-DU_COMMON_IMPLEMENTATION"],
    defines = ["U_STATIC_IMPLEMENTATION", "U_CHARSET_IS_UTF8=1"],
    includes = ["source/common"],
    textual_hdrs = glob(["source/common/**/*.h", "source/stubdata/*.h"]),
    visibility = ["//visibility:public"],
)
