package(default_visibility = ["//visibility:public"])

cc_library(
    name = "without_data",
    srcs = glob(["source/common/*.cpp"]),
    copts = ["-w", "-O1", "-DU_COMMON_IMPLEMENTATION"],
    defines = ["U_STATIC_IMPLEMENTATION", "U_CHARSET_IS_UTF8=1"],
    includes = ["source/common"],
    textual_hdrs = glob(["source/common/**/*.h"]),
)

# Cases, scripts and UTF-8 are compiled in. Other encodings need ICU's data.
cc_library(
    name = "icu",
    srcs = glob(["source/stubdata/*.cpp", "source/stubdata/*.h"]),
    deps = [":without_data"],
    alwayslink = True,
)

genrule(
    name = "data_source",
    srcs = ["source/data/in/icudt72l.dat"],
    outs = ["data.S"],
    cmd = """printf '%s\\n' '.section .rodata' '.globl icudt72_dat' '.balign 16' 'icudt72_dat:' \\
        '.incbin "$<"' '.section .note.GNU-stack,"",%progbits' >$@""",
)

cc_library(
    name = "with_data",
    srcs = ["data.S"],
    additional_compiler_inputs = ["source/data/in/icudt72l.dat"],
    deps = [":without_data"],
    alwayslink = True,
)
