cc_library(
    name = "highwayhash",
    srcs = ["highwayhash/sip_hash.cc"],
    textual_hdrs = glob(["highwayhash/*.h"]),
    visibility = ["//visibility:public"],
)
