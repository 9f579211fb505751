# tests/results/test_sanitized.py runs these under ASan and UBSan.
[
    cc_test(
        name = name,
        srcs = [
            name + ".cc",
            "checks.h",
            "xnnpack_graph.h",
        ],
        linkstatic = True,
        deps = deps + ["@XNNPACK//:internals"],
    )
    for name, deps in {
        "float_layers_test": ["//tfbuild_vendor/src/layers"],
        "integer_layers_test": ["//tfbuild_vendor/src/layers"],
        "kernels_test": [
            "//tfbuild_vendor/src/guards",
            "//tfbuild_vendor/src/kernels",
            "//tfbuild_vendor/src/mediapipe",
        ],
        "pool_test": [],
    }.items()
]
