# runtime.bzl compiles these with its own sources.
exports_files(glob(["*.cc"]))
