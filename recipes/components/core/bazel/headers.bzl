"""The headers of TensorFlow's core, with those that protoc writes and those that they include."""

_ABSEIL = [
    "algorithm:container",
    "base",
    "base:log_severity",
    "cleanup",
    "container:btree",
    "container:fixed_array",
    "container:flat_hash_map",
    "container:flat_hash_set",
    "container:inlined_vector",
    "container:node_hash_map",
    "container:node_hash_set",
    "debugging:leak_check",
    "debugging:stacktrace",
    "debugging:symbolize",
    "functional:any_invocable",
    "functional:bind_front",
    "hash",
    "log",
    "log:absl_check",
    "log:absl_log",
    "log:check",
    "memory",
    "numeric:bits",
    "random",
    "status",
    "status:statusor",
    "strings",
    "strings:cord",
    "strings:str_format",
    "synchronization",
    "time",
    "types:any",
    "types:optional",
    "types:span",
    "types:variant",
]

def core_headers(messages, but = []):
    """Declares `:headers` and `:abseil`, and the generated sources of the messages.

    Args:
      messages: The paths of the .proto files, without their extension.
      but: Patterns of headers to leave out.
    """
    protos = [path + ".proto" for path in messages]
    native.genrule(
        name = "generated",
        srcs = protos + ["@core_protobuf//:known_messages"],
        outs = [path + end for path in messages for end in (".pb.h", ".pb.cc")],
        cmd = " ".join([
            "$(location @core_protobuf//:protoc) --cpp_out=$(RULEDIR)",
            "-Iexternal/tensorflow_core -Iexternal/core_protobuf/src",
        ] + protos),
        tools = ["@core_protobuf//:protoc"],
    )
    native.cc_library(
        name = "abseil",
        deps = ["@com_google_absl//absl/" + name for name in _ABSEIL],
    )
    native.cc_library(
        name = "headers",
        textual_hdrs = native.glob(["**/*.h", "third_party/eigen3/**"], exclude = but) +
                       [path + ".pb.h" for path in messages],
        deps = [
            "@core_eigen//:eigen",  # First, so that its headers are found before Lite's Eigen's.
            ":abseil",
            "@core_protobuf//:headers",
            "@double_conversion",
            "@farmhash_archive//:farmhash",
            "@gemmlowp",
            "@ml_dtypes//:float8",
            "@nsync",
        ],
    )
