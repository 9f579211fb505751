load("@//tfbuild_vendor/core:units.bzl", "paths", "unit")

package(default_visibility = ["//visibility:public"])

TOP = "src/google/protobuf"

# Some files leave macros behind.
TIDY = ["#ifdef PROTOBUF_NAMESPACE", '#include "google/protobuf/port_undef.inc"', "#endif"]

# protoc runs for a second, and is left as unoptimised as the other build tools.
QUICK = select({":tool": [], "//conditions:default": ["-O1"]})

config_setting(
    name = "tool",
    values = {"copt": "-O0"},
)

# Files whose private names clash are in different units.
RUNTIME = {
    "descriptors": {
        "": """
            any any_lite arena arenastring descriptor descriptor_database dynamic_message
            extension_set generated_enum_util generated_message_bases generated_message_util
            implicit_weak_message map map_field message_lite parse_context repeated_field
            repeated_ptr_field stubs/stringpiece generated_message_tctable_lite""",
    },
    "reflection": {
        "io": """
            coded_stream strtod tokenizer zero_copy_stream zero_copy_stream_impl
            zero_copy_stream_impl_lite""",
        "stubs": "common int128 statusor stringprintf structurally_valid substitute",
        "util": "field_comparator message_differencer",
        "": """
            extension_set_heavy generated_message_reflection message reflection_ops text_format
            unknown_field_set wire_format_lite inlined_string_field""",
    },
    "wire": {"": "descriptor.pb stubs/status stubs/strutil wire_format"},
}

COMPILER = {
    "parser": {
        "compiler": "code_generator importer parser subprocess zip_writer",
        "compiler/cpp": """
            enum enum_field extension field file generator map_field padding_optimizer
            parse_function_generator primitive_field service string_field""",
        "io": "printer",
    },
    "generator": {"compiler/cpp": "message message_field helpers"},
    "command": {"compiler": "plugin.pb command_line_interface"},
}

cc_library(
    name = "headers",
    includes = ["src"],
    textual_hdrs = glob(["src/**/*.h", "src/**/*.inc"]),
)

[
    unit(name, paths(TOP, folders), after = TIDY, copts = QUICK, deps = [":headers"], alwayslink = True)
    for name, folders in RUNTIME.items() + COMPILER.items()
]

cc_library(
    name = "protobuf",
    deps = RUNTIME.keys(),
)

# Only the full runtime needs the standard messages, and JSON.
cc_library(
    name = "utilities",
    srcs = [path + ".cc" for path in paths(TOP, {
        "": "any.pb duration.pb source_context.pb type.pb wrappers.pb",
        "io": "printer",
        "stubs": "bytestream time",
        "util": "json_util type_resolver_util",
    })] + glob([TOP + "/util/internal/*.cc"], exclude = ["**/*test*.cc"]),
    copts = ["-w", "-O0"],
    deps = [":protobuf"],
)

cc_binary(
    name = "protoc",
    srcs = ["@//tfbuild_vendor/core:protoc.cc"],
    linkopts = ["-pthread"],
    deps = COMPILER.keys() + [":protobuf"],
)

filegroup(
    name = "known_messages",
    srcs = glob([TOP + "/*.proto"]),
)
