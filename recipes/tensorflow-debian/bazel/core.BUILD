load("@//tfbuild_vendor/core:headers.bzl", "core_headers")
load("@//tfbuild_vendor/tensorflow-debian:files.bzl", "COLD", "COLD_MESSAGES", "CONTRACTION_KERNELS", "DATASET_KERNELS", "DECLARED_MESSAGES", "EARLY_KERNELS", "FLEX_DELEGATE", "KERNELS", "MESSAGES", "ONEDNN_KERNELS", "PYTHON_MODULES", "PYTHON_SUPPORT", "RUNTIME", "SETUP", "TRAINING_KERNELS")
load("@//tfbuild_vendor/tensorflow-debian:finding.bzl", "messages", "sources")
load("@//tfbuild_vendor/tensorflow-debian:precompiled.bzl", "compiled_with", "precompiled_header")

package(default_visibility = ["//visibility:public"])

OURS = "@//tfbuild_vendor/"

config_setting(
    name = "with_onednn",
    define_values = {"tfbuild_onednn": "true"},
)

LINKED_MESSAGES = messages(MESSAGES, but = {"core/protobuf": DECLARED_MESSAGES["core/protobuf"]})

core_headers(LINKED_MESSAGES + messages(DECLARED_MESSAGES, but = {}, known = LINKED_MESSAGES))

cc_library(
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
    ] + select({":with_onednn": ["@onednn//:headers"], "//conditions:default": []}),
)

COPTS = [
    "-DEIGEN_ALLOW_UNALIGNED_SCALARS",
    "-DEIGEN_AVOID_STL_ARRAY",
    "-DEIGEN_USE_AVX512_GEMM_KERNELS=0",
    "-DEIGEN_USE_THREADS=",
    "-DNO_LLVM_SUPPORT=1",
    "-DTENSORFLOW_MONOLITHIC_BUILD",
    "-DTF_USE_SNAPPY",
    "-ffp-contract=off",  # Plain C++ rounds as in the official wheel. Eigen asks for FMA itself.
    "-ftemplate-depth=900",
] + select({":with_onednn": ["-DINTEL_MKL", "-DENABLE_ONEDNN_V3"], "//conditions:default": []})

FRAMEWORK = [
    "tensorflow/core/framework/%s.h" % name
    for name in ("op_kernel", "common_shape_fns", "function", "register_types", "resource_mgr", "tensor_util", "variant_op_registry")
] + ["tensorflow/core/profiler/lib/traceme.h"]

CORE = precompiled_header(
    name = "core_header",
    copts = COPTS + ["-fno-exceptions"],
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

CONTRACTION = precompiled_header(
    name = "contraction_header",
    copts = COPTS + ["-fno-exceptions"],
    includes = ["tfbuild_vendor/src/contraction/dispatch.h"] + FRAMEWORK,
    deps = [":libraries", OURS + "src/contraction", OURS + "src/strided"],
)

ONEDNN = precompiled_header(
    name = "onednn_header",
    copts = COPTS,
    includes = FRAMEWORK + ["tensorflow/core/util/mkl_util.h"],
    deps = [":libraries"],
)

PYTHON = precompiled_header(
    name = "python_header",
    copts = COPTS + ["-fno-strict-aliasing"],
    includes = ["pybind11/pybind11.h", "pybind11/stl.h"] + FRAMEWORK,
    deps = [":libraries", "@pybind11", "@pypi_numpy//:numpy_headers"],
)

compiled_with(CORE, "messages", [path + ".pb.cc" for path in LINKED_MESSAGES], ["-O1"])

compiled_with(CORE, "cold_messages", [path + ".pb.cc" for path in messages(COLD_MESSAGES, but = {})], ["-O0"])

compiled_with(CORE, "runtime", sources(RUNTIME, but = [ONEDNN_KERNELS]))

compiled_with(CORE, "setup", sources(SETUP), ["-O1"])

compiled_with(CORE, "cold", sources(COLD) + [OURS + "src/left_out:left_out.cc", OURS + "src/cluster:cluster.cc"], ["-O0"])

compiled_with(CONTRACTION, "contraction_kernels", sources(CONTRACTION_KERNELS))

compiled_with(CORE, "early_kernels", sources(EARLY_KERNELS), deps = [OURS + "src/strided"])

compiled_with(
    CORE,
    "kernels",
    sources(KERNELS, but = [EARLY_KERNELS, CONTRACTION_KERNELS]) + [OURS + "src/strided:" + name for name in ("binary_op.cc", "strided.cc")],
    deps = [OURS + "src/strided"],
)

compiled_with(CORE, "dataset_kernels", sources(DATASET_KERNELS), ["-O1"], [OURS + "src/strided"])

compiled_with(ONEDNN, "onednn_kernels", sources(ONEDNN_KERNELS, but = [TRAINING_KERNELS]) + [OURS + "src/onednn:shared_jobs.cc"], ["-O1"], [OURS + "src/strided"])

compiled_with(ONEDNN, "training_kernels", sources(TRAINING_KERNELS), ["-O1"], [OURS + "src/strided", OURS + "src/training"])

compiled_with(ONEDNN, "training", [OURS + "src/training:sources"], deps = [OURS + "src/training"])

compiled_with(CORE, "fusion", [OURS + "src/fusion:sources"], deps = [OURS + "src/fusion", OURS + "src/strided"])

compiled_with(PYTHON, "python_support", sources(PYTHON_SUPPORT))

compiled_with(PYTHON, "python_modules", sources(PYTHON_MODULES) + [OURS + "src/profiler:profiler.cc"], ["-O0"])

LITE = "@//tensorflow/lite"

# So that tf.lite.Interpreter runs TensorFlow's own operators too.
compiled_with(
    CORE,
    "flex_delegate",
    sources(FLEX_DELEGATE),
    ["-O1"],
    [LITE + name for name in (":framework", "/delegates/utils:simple_delegate", "/kernels/internal:tensor_ctypes")],
)

# One library holds every Python module. Of an inline function the linker keeps the first copy, so
# the most optimised code comes first.
cc_binary(
    name = "_pywrap_tensorflow_internal.so",
    additional_linker_inputs = [OURS + "tensorflow-debian:exports.lds"],
    linkopts = ["-Wl,--version-script,$(location %stensorflow-debian:exports.lds)" % OURS, "-Wl,--strip-all", "-lrt"],
    linkshared = True,
    deps = [":runtime", ":kernels", ":early_kernels", ":contraction_kernels", ":fusion", ":python_support", ":dataset_kernels", ":flex_delegate", OURS + "src/interpreter", ":setup", ":messages"] +
           select({":with_onednn": [":training", ":training_kernels", ":onednn_kernels", "@onednn"], "//conditions:default": []}) +
           [":python_modules", ":cold", ":cold_messages"],
)
