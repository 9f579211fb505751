config_setting(
    name = "x86_64",
    values = {"cpu": "k8"},
)

[
    cc_library(
        name = name,
        srcs = [
            name + ".cc",
            "kernels.inc",
            "layer.h",
        ],
        copts = copts,
    )
    for name, copts in {
        "avx2": ["-mavx2", "-mfma"],
        "avx512": ["-mavx512f"],
    }.items()
]

cc_library(
    name = "layers",
    srcs = select({
        ":x86_64": [
            "fuse.cc",
            "fused_layer.cc",
            "fused_layer.h",
            "layer.h",
        ],
        "//conditions:default": [],
    }),
    hdrs = ["fuse.h"],
    visibility = ["//visibility:public"],
    deps = ["//tfbuild_vendor/src/handover"] + select({
        ":x86_64": [
            ":avx2",
            ":avx512",
        ],
        "//conditions:default": [],
    }),
)
