# Headers that the source includes, from projects or generators that this build does without.
cc_library(
    name = "substitutes",
    includes = ["."],
    textual_hdrs = glob(["**/*.h"]),
    visibility = ["//visibility:public"],
)
