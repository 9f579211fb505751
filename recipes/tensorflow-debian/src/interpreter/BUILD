# Lite's Python module as a library, to be linked in with all the others.
cc_library(
    name = "interpreter",
    srcs = ["//tensorflow/lite/python/interpreter_wrapper:interpreter_wrapper_pybind11.cc"],
    copts = ["-w", "-fvisibility=hidden"],
    visibility = ["//visibility:public"],
    deps = [
        "//tensorflow/lite/python/interpreter_wrapper:interpreter_wrapper_lib",
        "//tensorflow/python/lib/core:pybind11_lib",
        "@pybind11",
    ],
    alwayslink = True,
)
