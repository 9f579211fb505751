LIBRARY = "@tensorflow_core//:libtensorflow.so"

# The library is named to the linker itself, or Bazel would add a run path into its own folders.
cc_binary(
    name = "label_image",
    srcs = glob(["*.cc", "*.h"]),
    additional_linker_inputs = [LIBRARY],
    copts = ["-O1"],
    linkopts = [
        "$(location %s)" % LIBRARY,
        "-Wl,-rpath,$$ORIGIN/../lib",
        "-Wl,--strip-all",
        "-no-pie",  # Started by name, glibc 2.17's loader runs a PIE's constructors twice.
    ],
    deps = [
        "@com_google_absl//absl/flags:flag",
        "@com_google_absl//absl/flags:parse",
        "@com_google_absl//absl/flags:usage",
        "@tensorflow_core//:cold_messages",
        "@tensorflow_core//:messages",
    ],
)
