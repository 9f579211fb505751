# This XNNPACK's xnnpack_for_tflite is hollow: it links, and then fails on import.
sed -i 's/name = "xnnpack_for_tflite"/name = "hollow_xnnpack_for_tflite"/' BUILD.bazel
echo 'alias(name = "xnnpack_for_tflite", actual = ":XNNPACK", visibility = ["//visibility:public"])' >>BUILD.bazel

# Nothing in this TensorFlow asks for it, and making it is the only action that would need Python.
sed -i '/^ *":build_identifier",$/d' BUILD.bazel

# For src/layers, which adds nodes of its own to a graph.
cat >>BUILD.bazel <<'END'
cc_library(
    name = "internals",
    visibility = ["//visibility:public"],
    deps = [":XNNPACK", ":allocator", ":hardware_config", ":math", ":operators", ":subgraph"],
)
END
