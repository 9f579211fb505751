load("@//tfbuild_vendor/runtime:runtime.bzl", "OURS", "runtime")

package(default_visibility = ["//visibility:public"])

RUNTIME = runtime()

EXPORTS = OURS + "libtensorflow-debian:exports.lds"

cc_binary(
    name = "libtensorflow.so",
    additional_linker_inputs = [EXPORTS],
    linkopts = [
        "-Wl,--version-script,$(location %s)" % EXPORTS,
        "-Wl,-soname,libtensorflow.so.2",
        "-Wl,--no-undefined",
        "-Wl,--strip-all",
        "-lrt",
    ],
    linkshared = True,
    deps = RUNTIME.fast + RUNTIME.slow,
)
