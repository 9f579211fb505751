"""The runtime's libraries, for a recipe's core.BUILD."""

load("//tfbuild_vendor/core:headers.bzl", "core_headers")
load(":files.bzl", "COLD", "COLD_MESSAGES", "CONTRACTION_KERNELS", "DATASET_KERNELS", "DECLARED_MESSAGES", "EARLY_KERNELS", "KERNELS", "MESSAGES", "ONEDNN_KERNELS", "RUNTIME", "SETUP", "TRAINING_KERNELS")
load(":finding.bzl", "messages", "sources")
load(":precompiled.bzl", "compiled_with", "precompiled_header")

OURS = "@//tfbuild_vendor/"

# Only the wheel reads these. Each header that a library declares is in its objects' cache keys.
BINDINGS_HEADERS = ["tensorflow/%s/**/*.h" % name for name in ("lite", "python", "tsl/python")]

FRAMEWORK = [
    "tensorflow/core/framework/%s.h" % name
    for name in ("op_kernel", "common_shape_fns", "function", "register_types", "resource_mgr", "tensor_util", "variant_op_registry")
] + ["tensorflow/core/profiler/lib/traceme.h"]

_COPTS = [
    "-DEIGEN_ALLOW_UNALIGNED_SCALARS",
    "-DEIGEN_AVOID_STL_ARRAY",
    "-DEIGEN_USE_AVX512_GEMM_KERNELS=0",
    "-DEIGEN_USE_THREADS=",
    "-DNO_LLVM_SUPPORT=1",
    "-DTENSORFLOW_MONOLITHIC_BUILD",
    "-DTF_USE_SNAPPY",
    "-ffp-contract=off",  # Plain C++ rounds as in the official wheel. Eigen asks for FMA itself.
    "-ftemplate-depth=900",
]

_STRIDED = OURS + "src/strided"

def runtime():
    """Declares the libraries.

    Returns:
      The `copts` and the precompiled `header` that they use, and what to link. Of an inline
      function the linker keeps the first copy, so `fast` must come before `slow`.
    """
    native.config_setting(name = "with_onednn", define_values = {"tfbuild_onednn": "true"})
    copts = _COPTS + _with_onednn(["-DINTEL_MKL", "-DENABLE_ONEDNN_V3"])
    linked = messages(MESSAGES, but = {"core/protobuf": DECLARED_MESSAGES["core/protobuf"]})
    _libraries(linked + messages(DECLARED_MESSAGES, but = {}, known = linked))
    header = precompiled_header(
        name = "core_header",
        copts = copts + ["-fno-exceptions"],
        includes = FRAMEWORK + [
            "tensorflow/core/common_runtime/device.h",
            "tensorflow/core/framework/dataset.h",
            "tensorflow/core/graph/graph.h",
            "tensorflow/core/protobuf/config.pb.h",
            "tensorflow/core/util/bcast.h",
            "tensorflow/core/util/work_sharder.h",
        ],
        deps = [":libraries"],
    )
    compiled_with(header, "messages", [path + ".pb.cc" for path in linked], ["-O1"])
    compiled_with(header, "cold_messages", [path + ".pb.cc" for path in messages(COLD_MESSAGES, but = {})], ["-O0"])
    compiled_with(header, "runtime", sources(RUNTIME, but = [ONEDNN_KERNELS]))
    compiled_with(header, "setup", sources(SETUP), ["-O1"])
    compiled_with(header, "cold", sources(COLD) + [OURS + "src/left_out:left_out.cc", OURS + "src/cluster:cluster.cc"], ["-O0"])
    _kernels(header, copts)
    _onednn_kernels(copts)
    return struct(
        copts = copts,
        header = header,
        fast = [":runtime", ":kernels", ":early_kernels", ":contraction_kernels", ":fusion"],
        slow = [":dataset_kernels", ":setup", ":messages"] +
               _with_onednn([":training", ":training_kernels", ":onednn_kernels", "@onednn"]) +
               [":cold", ":cold_messages"],
    )

def _with_onednn(values):
    return select({":with_onednn": values, "//conditions:default": []})

def _libraries(all_messages):
    core_headers(all_messages, but = BINDINGS_HEADERS)
    native.cc_library(
        name = "libraries",
        deps = [
            ":headers",
            OURS + "src/substitutes",
            "@core_protobuf//:utilities",
            "@dlpack",
            "@fft2d",
            "@gif",
            "@highwayhash",
            "@icu//:with_data",
            "@jpeg",
            "@jsoncpp",
            "@png",
            "@re2",
            "@snappy",
            "@zlib",
        ] + _with_onednn(["@onednn//:headers"]),
    )

def _kernels(header, copts):
    contraction = precompiled_header(
        name = "contraction_header",
        copts = copts + ["-fno-exceptions"],
        includes = ["tfbuild_vendor/src/contraction/dispatch.h"] + FRAMEWORK,
        deps = [":libraries", OURS + "src/contraction", _STRIDED],
    )
    compiled_with(contraction, "contraction_kernels", sources(CONTRACTION_KERNELS))
    compiled_with(header, "early_kernels", sources(EARLY_KERNELS), deps = [_STRIDED])
    compiled_with(
        header,
        "kernels",
        sources(KERNELS, but = [EARLY_KERNELS, CONTRACTION_KERNELS]) + [_STRIDED + ":binary_op.cc", _STRIDED + ":strided.cc"],
        deps = [_STRIDED],
    )
    compiled_with(header, "dataset_kernels", sources(DATASET_KERNELS), ["-O1"], [_STRIDED])
    compiled_with(header, "fusion", [OURS + "src/fusion:sources"], deps = [OURS + "src/fusion", _STRIDED])

def _onednn_kernels(copts):
    header = precompiled_header(
        name = "onednn_header",
        copts = copts,
        includes = FRAMEWORK + ["tensorflow/core/util/mkl_util.h"],
        deps = [":libraries"],
    )
    compiled_with(header, "onednn_kernels", sources(ONEDNN_KERNELS, but = [TRAINING_KERNELS]) + [OURS + "src/onednn:shared_jobs.cc"], ["-O1"], [_STRIDED])
    compiled_with(header, "training_kernels", sources(TRAINING_KERNELS), ["-O1"], [_STRIDED, OURS + "src/training"])
    compiled_with(header, "training", [OURS + "src/training:sources"], deps = [OURS + "src/training"])
