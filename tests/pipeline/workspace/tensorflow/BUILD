load("//third_party:server.bzl", "PORT")
load(":release.bzl", "MINOR")
load(":rules.bzl", "generate_api")

package(default_visibility = ["//visibility:public"])

config_setting(
    name = "mkl",
    define_values = {"build_with_mkl": "true"},
)

config_setting(
    name = "arm",
    constraint_values = ["@platforms//cpu:aarch64"] if MINOR >= 20 else [],
    values = {} if MINOR >= 20 else {"cpu": "aarch64"},
)

cc_binary(
    name = "tool",
    srcs = ["tool.c"],
)

genrule(
    name = "observe",
    outs = ["observed.h"],
    cmd = """
        $(location :tool) >$@
        if (: </dev/tcp/127.0.0.1/%d) 2>/dev/null; then network=1; else network=0; fi
        echo "#define NETWORK $$network" >>$@
    """ % PORT,
    tools = [":tool"],
)

generate_api(
    name = "api",
    out = "api.h",
    script = "generate_api.py",
)

cc_binary(
    name = "_native.so",
    srcs = [
        "api.h",
        "core/util/port.cc",
        "native.c",
        "observed.h",
    ],
    linkopts = ["-Wl,--version-script,$(location native.lds)"],
    linkshared = True,
    local_defines = select({
        ":mkl": ["ENABLE_MKL"],
        "//conditions:default": [],
    }),
    deps = [
        "native.lds",
        "@answer",
        "@python//:headers",
    ] + ["@local_xla//xla/service/cpu:onednn_matmul" if MINOR >= 15 else "@onednn//:mkl_dnn"],
)
