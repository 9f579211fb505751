"""TensorFlow's core as a repository of its own, since its BUILD files ask for all of LLVM."""

# Ours, and the places where it stands for those that upstream generates.
_PROTO_TEXT = [
    "tensorflow/core/framework/%s.pb_text.h" % name
    for name in ("attr_value", "tensor", "types")
]

_LINK = """
for folder; do
  mkdir -p "${folder%/*}"
  cp -Rs "$0/$folder" "$folder"
done
find . -name BUILD -delete -o -name BUILD.bazel -delete
"""

def _tensorflow_core(ctx):
    # Resolving a label can restart this function, so do that before any work.
    ours = {label: ctx.read(label) for label in ctx.attr.ours}
    proto_text = ctx.read(Label("//tfbuild_vendor/core:proto_text.h"))
    tree = ctx.path(Label("//:WORKSPACE")).dirname
    linked = ctx.execute(["sh", "-ec", _LINK, tree] + ctx.attr.folders)
    if linked.return_code:
        fail(linked.stderr)
    for label, place in ctx.attr.ours.items():
        ctx.delete(place)
        ctx.file(place, ours[label], executable = False)
    for place in _PROTO_TEXT:
        ctx.file(place, proto_text, executable = False)
    ctx.file(
        "tensorflow/core/framework/registration/options.h",
        "#define TF_OPTION_REGISTRATION_V2() 0\n",
    )
    ctx.file("chosen.bzl", "FILES = %r\nLIBRARIES = %r\n" % (ctx.attr.files, ctx.attr.libraries))

core_repository = repository_rule(
    implementation = _tensorflow_core,
    attrs = {
        "folders": attr.string_list(doc = "The parts of the tree to take."),
        "ours": attr.label_keyed_string_dict(doc = "Files of ours, and their places."),
        "files": attr.string_list_dict(doc = "Each file to compile, and the operators to take."),
        "libraries": attr.string_list_dict(doc = "Those that a file needs, beyond the core's."),
        "patches": attr.string_list(doc = "Their hashes, so that a file which one adds is linked."),
    },
)
