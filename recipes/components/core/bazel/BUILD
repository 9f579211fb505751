# Other repositories take their BUILD files and macros from here.

exports_files(["protoc.cc"])
