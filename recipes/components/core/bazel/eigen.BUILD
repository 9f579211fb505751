cc_library(
    name = "eigen",
    # Lite has an older Eigen, whose symbols must stay apart from this one's.
    defines = ["Eigen=FlexEigen", "EIGEN_MAX_ALIGN_BYTES=64"],
    includes = ["."],
    textual_hdrs = glob(["Eigen/**", "unsupported/Eigen/**"]),
    visibility = ["//visibility:public"],
)
