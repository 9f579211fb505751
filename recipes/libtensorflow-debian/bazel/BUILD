# Makes this folder a Bazel package, so that the workspace can name its files.

exports_files(["exports.lds"])
