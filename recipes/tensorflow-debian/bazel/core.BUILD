load("@//tfbuild_vendor/runtime:finding.bzl", "sources")
load("@//tfbuild_vendor/runtime:precompiled.bzl", "compiled_with", "precompiled_header")
load("@//tfbuild_vendor/runtime:runtime.bzl", "BINDINGS_HEADERS", "FRAMEWORK", "OURS", "runtime")
load("@//tfbuild_vendor/tensorflow-debian:files.bzl", "FLEX_DELEGATE", "PYTHON_MODULES", "PYTHON_SUPPORT")

package(default_visibility = ["//visibility:public"])

RUNTIME = runtime()

cc_library(
    name = "bindings_headers",
    textual_hdrs = glob(BINDINGS_HEADERS),
)

PYTHON = precompiled_header(
    name = "python_header",
    copts = RUNTIME.copts + ["-fno-strict-aliasing"],
    includes = ["pybind11/pybind11.h", "pybind11/stl.h"] + FRAMEWORK,
    deps = [":libraries", ":bindings_headers", OURS + "src/casters", "@pybind11", "@pypi_numpy//:numpy_headers"],
)

compiled_with(PYTHON, "python_support", sources(PYTHON_SUPPORT))

compiled_with(PYTHON, "python_modules", sources(PYTHON_MODULES) + [OURS + "src/profiler:profiler.cc"], ["-O0"])

LITE = "@//tensorflow/lite"

# So that tf.lite.Interpreter runs TensorFlow's own operators too.
compiled_with(
    RUNTIME.header,
    "flex_delegate",
    sources(FLEX_DELEGATE),
    ["-O1"],
    [":bindings_headers"] + [LITE + name for name in (":framework", "/delegates/utils:simple_delegate", "/kernels/internal:tensor_ctypes")],
)

# One library holds every Python module.
cc_binary(
    name = "_pywrap_tensorflow_internal.so",
    additional_linker_inputs = [OURS + "tensorflow-debian:exports.lds"],
    linkopts = ["-Wl,--version-script,$(location %stensorflow-debian:exports.lds)" % OURS, "-Wl,--strip-all", "-lrt"],
    linkshared = True,
    deps = RUNTIME.fast + [":python_support", ":flex_delegate", OURS + "src/interpreter"] + RUNTIME.slow + [":python_modules"],
)
