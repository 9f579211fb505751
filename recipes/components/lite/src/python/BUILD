# The source of Lite's Python module. stable-abi.patch gives it to upstream's rule.
exports_files(["module.cc"])

cc_library(
    name = "calls",
    hdrs = ["calls.h"],
    visibility = ["//visibility:public"],
    deps = ["//third_party/python_runtime:headers"],
)
