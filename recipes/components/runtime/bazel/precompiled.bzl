"""Libraries that share a precompiled header. Without one, each file first spends 8 s on headers."""

load("@bazel_skylib//rules:write_file.bzl", "write_file")

_COPTS = ["-w", "-fvisibility=hidden", "-fvisibility-inlines-hidden", "-fno-math-errno"]

def precompiled_header(name, includes, copts, deps):
    """Declares the header, and returns what `compiled_with` needs to know of it.

    Args:
      name: The header's.
      includes: The files to read.
      copts: Flags for it, and for each file that uses it.
      deps: The libraries that hold those files.
    """
    lines = ['#include "%s"' % file for file in includes]
    write_file(name = name + "_source", out = name + "_header.cc", content = lines + [""])

    # Compiled as a source, so that Bazel tracks what it includes. The "object" is the header.
    native.cc_library(
        name = name + "_library",
        srcs = [name + "_header.cc"],
        copts = _COPTS + copts + [
            "-xc++-header",
            "-fpch-instantiate-templates",
            "-Xclang=-fno-pch-timestamp",
        ],
        deps = deps,
    )
    native.filegroup(name = name, srcs = [name + "_library"], output_group = "compilation_outputs")
    return struct(label = ":" + name, source = name + "_header.cc", copts = _COPTS + copts, deps = deps)

def compiled_with(header, name, srcs, copts = [], deps = []):
    """A library whose files all start with the header, and which is linked in whole.

    Args:
      header: From `precompiled_header`.
      name: The library's.
      srcs: Its sources.
      copts: Flags beyond the header's.
      deps: Libraries beyond the header's.
    """
    native.cc_library(
        name = name,
        srcs = srcs,
        additional_compiler_inputs = [header.label, header.source],  # Clang opens both.
        # Bazel keeps the header fresh. Clang's own check would refuse another -O level.
        copts = header.copts + copts + [
            "-include-pch",
            "$(execpath %s)" % header.label,
            "-Xclang=-fno-validate-pch",
        ],
        deps = header.deps + deps,
        alwayslink = True,
        linkstatic = True,
    )
