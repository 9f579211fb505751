package(default_visibility = ["//visibility:public"])

# One merged archive, because Debian's thirty refer to each other in circles.
cc_library(
    name = "library",
    srcs = ["libruy.a"],
    hdrs = glob(["include/ruy/**/*.h"]),
    includes = ["include"],
    linkopts = ["-pthread"],
    deps = ["@cpuinfo"] + select({
        ":on_old_system": [":old_system"],
        "//conditions:default": [],
    }),
)

config_setting(
    name = "on_old_system",
    define_values = {"tfbuild_old_system": "true"},
)

cc_library(
    name = "old_system",
    srcs = ["old_system.cc"],
)
