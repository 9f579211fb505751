package(default_visibility = ["//visibility:public"])

cc_library(
    name = "numpy_headers",
    hdrs = glob(["include/numpy/**/*.h"]),
    includes = ["include"],
)

py_library(name = "pkg")
