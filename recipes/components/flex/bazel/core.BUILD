load("@//tfbuild_vendor/core:headers.bzl", "core_headers")
load("@//tfbuild_vendor/flex:core_files.bzl", "COLD", "HOT", "PROTOS")
load("@//tfbuild_vendor/core:units.bzl", "COPTS", "paths", "unit")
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
EVERY_OPERATOR = ["-USELECTIVE_REGISTRATION"]  # These name theirs by variables.

MORE_COPTS = {
    "core/kernels/data/multi_device_iterator_ops": EVERY_OPERATOR,
    "core/kernels/function_ops": EVERY_OPERATOR,
}

LITE = [
    "@//tensorflow/lite:framework",
    "@//tensorflow/lite/delegates/utils:simple_delegate",
    "@//tensorflow/lite/kernels/internal:tensor_ctypes",
]

core_headers(ALL_MESSAGES)

[
    unit(
        name,
        [path + ".pb" for path in MESSAGES[name]],
        copts = ["-Os"],
        rename = ["file_default_instances", "schemas"],
        deps = [":headers", "@core_protobuf//:protobuf"],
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
