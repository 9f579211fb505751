# core.BUILD compiles these with its own sources.
exports_files(glob(["*.cc"]))
