# Headers that the bindings include, from two projects that Debian lacks.
cc_library(
    name = "casters",
    includes = ["."],
    textual_hdrs = glob(["**/*.h"]),
    visibility = ["//visibility:public"],
)
