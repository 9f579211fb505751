"""Compile many files as one. Most of a file's time goes to headers that they all include."""

load("@bazel_skylib//rules:write_file.bzl", "write_file")

# Nothing here is called from outside the library that it is linked into.
COPTS = ["-w", "-fno-exceptions", "-fvisibility=hidden", "-fvisibility-inlines-hidden"]

def unit(name, files, rename = [], after = [], copts = [], **arguments):
    """A library of one object.

    Args:
      name: The library's.
      files: Sources, without their extension, whose private names do not clash.
      rename: Private names that they all use.
      after: Lines that tidy up after each.
      copts: More flags for the compiler.
      **arguments: For cc_library.
    """
    lines = []
    for number, file in enumerate(files):
        lines += ["#define %s %s_%d" % (word, word, number) for word in rename]
        lines.append('#include "%s.cc"' % file)
        lines += ["#undef " + word for word in rename] + after
    write_file(name = name + "_source", out = name + "_unit.cc", content = lines + [""])
    native.cc_library(
        name = name,
        srcs = [name + "_unit.cc"],
        textual_hdrs = [file + ".cc" for file in files],
        copts = COPTS + copts,
        **arguments
    )

def paths(top, folders):
    """From the names in each folder, as one text."""
    return [
        "/".join([part for part in (top, folder, name) if part])
        for folder, names in folders.items()
        for name in names.replace("\n", " ").split(" ")
        if name
    ]
