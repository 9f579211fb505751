load("@//tfbuild_vendor/flex:core_files.bzl", "COLD", "HOT", "PROTOS")
load("@//tfbuild_vendor/flex:units.bzl", "COPTS", "paths", "unit")
load(":chosen.bzl", "FILES", "LIBRARIES")

package(default_visibility = ["//visibility:public"])

MESSAGES = {name: paths("tensorflow", folders) for name, folders in PROTOS.items()}

ALL_MESSAGES = [path for group in MESSAGES.values() for path in group]

# As upstream builds for phones, but with every type of number.
CORE_COPTS = [
    "-DIS_MOBILE_PLATFORM",
    "-DSELECTIVE_REGISTRATION",
    "-DSUPPORT_SELECTIVE_REGISTRATION",
    "-DEIGEN_AVOID_STL_ARRAY",
    "-DEIGEN_NEON_GEBP_NR=4",
    "-Iexternal/gemmlowp",
    "-ftemplate-depth=900",
]

# More flags, by the start of a file's name.
ROUNDING = ["-DHas%s=HasRound" % name for name in ("Ceil", "Floor", "Rint")]  # One trait in Eigen 5.

EVERY_OPERATOR = ["-USELECTIVE_REGISTRATION"]  # These name theirs by variables.

MORE_COPTS = {
    "core/kernels/cwise_op": ROUNDING,
    "core/kernels/data/multi_device_iterator_ops": EVERY_OPERATOR,
    "core/kernels/function_ops": EVERY_OPERATOR,
    "core/kernels/stochastic_cast_op": ROUNDING,
}

LITE = [
    "@//tensorflow/lite:framework",
    "@//tensorflow/lite/delegates/utils:simple_delegate",
    "@//tensorflow/lite/kernels/internal:tensor_ctypes",
]

genrule(
    name = "generated",
    srcs = [path + ".proto" for path in ALL_MESSAGES] + ["@flex_protobuf//:known_messages"],
    outs = [path + end for path in ALL_MESSAGES for end in (".pb.h", ".pb.cc")],
    cmd = " ".join([
        "$(location @flex_protobuf//:protoc) --cpp_out=$(RULEDIR)",
        "-Iexternal/tensorflow_core -Iexternal/flex_protobuf/src",
    ] + [path + ".proto" for path in ALL_MESSAGES]),
    tools = ["@flex_protobuf//:protoc"],
)

cc_library(
    name = "abseil",
    deps = ["@com_google_absl//absl/" + name for name in [
        "base",
        "container:btree",
        "container:fixed_array",
        "container:flat_hash_map",
        "container:flat_hash_set",
        "container:inlined_vector",
        "container:node_hash_map",
        "functional:any_invocable",
        "hash",
        "log:absl_check",
        "log:absl_log",
        "memory",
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
    ]],
)

cc_library(
    name = "headers",
    textual_hdrs = glob(["**/*.h", "third_party/eigen3/**"]) + [path + ".pb.h" for path in ALL_MESSAGES],
    deps = [
        "@flex_eigen//:eigen",  # First, so that its headers are found before Lite's Eigen's.
        ":abseil",
        "@double_conversion",
        "@farmhash_archive//:farmhash",
        "@flex_protobuf//:headers",
        "@gemmlowp",
        "@ml_dtypes//:float8",
        "@nsync",
    ],
)

[
    unit(
        name,
        [path + ".pb" for path in MESSAGES[name]],
        copts = ["-Os"],
        rename = ["file_default_instances", "schemas"],
        deps = [":headers", "@flex_protobuf//:protobuf"],
        alwayslink = True,
    )
    for name in ("messages", "settings")
]

[
    unit(
        name,
        paths("tensorflow", folders),
        copts = CORE_COPTS + ["-O2" if name in HOT else "-O1", "-DEIGEN_USE_THREADS="],
        deps = [":headers"] + (LITE if name == "delegate" else []),
        alwayslink = True,
    )
    for name, folders in HOT.items() + COLD.items()
]

[
    cc_library(
        name = file.replace("/", "_"),
        srcs = ["tensorflow/%s.cc" % file],
        copts = COPTS + CORE_COPTS + [
            "-O1" if file.startswith("core/ops/") else "-O2",
            "-DTARGET_OS_IOS=1",  # Or on x86 the list kernels ask for a GPU's streams.
            "-DTFBUILD_OPERATORS='\",%s,\"'" % ",".join(operators),
        ] + [flag for start in MORE_COPTS if file.startswith(start) for flag in MORE_COPTS[start]],
        deps = [":headers"] + LIBRARIES.get(file, []) + (LITE if file.startswith("lite/") else []),
        alwayslink = True,
    )
    for file, operators in FILES.items()
]

cc_library(
    name = "flex",
    deps = HOT.keys() + COLD.keys() + ["messages", "settings"] + [file.replace("/", "_") for file in FILES],
)
