config_setting(
    name = "x86_64",
    values = {"cpu": "k8"},
)

INSTRUCTIONS = {
    "avx2": ["-mavx2", "-mfma"],
    "avx512": ["-mavx512f"],
    "integers_avx2": ["-mavx2", "-mfma"],
    "integers_vnni": ["-mavx512f", "-mavx512bw", "-mavx512vl", "-mavx512vnni"],
}

[
    cc_library(
        name = name,
        srcs = [
            name + ".cc",
            "integers.h",
            "integers.inc",
            "kernels.inc",
            "layer.h",
            "unrolling.h",
        ],
        copts = copts,
    )
    for name, copts in INSTRUCTIONS.items()
]

cc_library(
    name = "layers",
    srcs = select({
        ":x86_64": glob(
            ["*.cc", "*.h"],
            exclude = [name + ".cc" for name in INSTRUCTIONS],
        ),
        "//conditions:default": [],
    }),
    hdrs = ["fuse.h"],
    visibility = ["//visibility:public"],
    deps = [
        "//tfbuild_vendor/src/handover",
        "//tfbuild_vendor/src/weights",
    ] + select({
        ":x86_64": INSTRUCTIONS.keys(),
        "//conditions:default": [],
    }),
)
