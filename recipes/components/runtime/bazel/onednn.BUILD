load("@//tfbuild_vendor/runtime:precompiled.bzl", "compiled_with", "precompiled_header")

package(default_visibility = ["//visibility:public"])

# Other CPUs, and the primitives that onednn.sh leaves out.
UNUSED = ["src/common/logging.cpp"] + ["src/cpu/%s/**" % name for name in ("aarch64", "ppc64", "rv64", "s390x", "sycl")] + [
    "src/cpu/**/%s/**" % name
    for name in ("capi", "linux_perf", "lrn", "prelu", "rnn", "shuffle")
] + [
    "src/cpu/**/%s.cpp" % name
    for name in (
        "*_deconvolution",
        "*_deconv",
        "*_group_normalization",
        "*_instance_normalization",
        "*_reduction",
        "*_reduction_kernel",
        "*_resampling",
        "*_resampling_kernel",
        "jit_uni_binary",
        "jit_uni_binary_kernel",
        "ref_binary",
        "ref_lrn",
        "ref_prelu",
        "ref_shuffle",
    )
]

# They write machine code, once for each shape, so their own speed hardly matters.
GENERATORS = [
    "src/cpu/x64/%s.cpp" % name
    for name in ("**/*_kern*", "injectors/*", "utils/*", "brgemm/jit_*", "gemm/f32/jit_*", "**/*_copy_utils", "*transpose_utils", "*_post_ops")
]

# Plain loops that the compiler has to vectorise.
LOOPS = ["src/cpu/%s.cpp" % name for name in ("gemm_*", "nc*", "nhwc_*", "nspc_*", "simple_*", "*float16")]

# Has dnnl_version, which the library exports so that `tfbuild inspect` can see oneDNN.
VERSION = ["src/common/verbose.cpp"]

ALL = ["src/common/*.cpp", "src/cpu/**/*.cpp"]

cc_library(
    name = "headers",
    includes = ["include"],
    textual_hdrs = glob(["include/**/*.h", "include/**/*.hpp"]),
)

cc_library(
    name = "private_headers",
    includes = ["src"],
    textual_hdrs = glob(["src/%s/**/*.%s" % (top, end) for top in ("common", "cpu") for end in ("h", "hpp")]),
    deps = [":headers"],
)

HEADER = precompiled_header(
    name = "common",
    copts = ["-DDNNL_X64=1", "-DDNNL_ENABLE_MAX_CPU_ISA", "-DDNNL_ENABLE_CPU_ISA_HINTS", "-DDNNL_ENABLE_PRIMITIVE_CACHE", "-DDNNL_ENABLE_JIT_PROFILING=0", "-fopenmp-simd"],
    includes = [
        "common/dnnl_thread.hpp",
        "common/primitive.hpp",
        "cpu/cpu_engine.hpp",
        "cpu/cpu_primitive.hpp",
        "cpu/x64/jit_generator.hpp",
    ],
    deps = [":private_headers"],
)

compiled_with(HEADER, "loops", glob(LOOPS, exclude = UNUSED), ["-O2"])

compiled_with(HEADER, "drivers", glob(ALL, exclude = UNUSED + GENERATORS + LOOPS + VERSION), ["-O1"])

compiled_with(HEADER, "version", VERSION, ["-O0", "-fvisibility=default"])

compiled_with(HEADER, "generators", glob(GENERATORS, exclude = UNUSED), ["-O0"])

cc_library(
    name = "onednn",
    deps = [":loops", ":drivers", ":generators", ":version"],
)
