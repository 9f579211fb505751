"""TensorFlow's core as a repository of its own, since its BUILD files ask for all of LLVM."""

_FOLDERS = [
    "tensorflow/c",
    "tensorflow/compiler/jit",
    "tensorflow/compiler/xla/autotuning.proto",
    "tensorflow/core",
    "tensorflow/lite/delegates/flex",
    "tensorflow/tsl",
    "third_party/eigen3",
    "third_party/fft2d",
]

# Our files, and the places where each stands in for one that upstream generates or has.
_OURS = {
    "core.BUILD": ["BUILD"],
    "eager_context.h": ["tensorflow/core/common_runtime/eager/context.h"],
    "ops_to_register.h": ["ops_to_register.h"],
    "proto_text.h": [
        "tensorflow/core/framework/%s.pb_text.h" % name
        for name in ("attr_value", "tensor", "types")
    ],
}

_LINK = """
for folder; do
  mkdir -p "${folder%/*}"
  cp -Rs "$0/$folder" "$folder"
done
find . -name BUILD -delete -o -name BUILD.bazel -delete
"""

def _tensorflow_core(ctx):
    # Resolving a label can restart this function, so do that before any work.
    ours = {name: ctx.read(Label("//tfbuild_vendor/flex:" + name)) for name in _OURS}
    tree = ctx.path(Label("//:WORKSPACE")).dirname
    linked = ctx.execute(["sh", "-ec", _LINK, tree] + _FOLDERS)
    if linked.return_code:
        fail(linked.stderr)
    for name, places in _OURS.items():
        for place in places:
            ctx.delete(place)
            ctx.file(place, ours[name], executable = False)
    ctx.file(
        "tensorflow/core/framework/registration/options.h",
        "#define TF_OPTION_REGISTRATION_V2() 0\n",
    )
    ctx.file("chosen.bzl", "FILES = %r\nLIBRARIES = %r\n" % (ctx.attr.files, ctx.attr.libraries))

tensorflow_core = repository_rule(
    implementation = _tensorflow_core,
    attrs = {
        "files": attr.string_list_dict(doc = "Each file to compile, and the operators to take."),
        "libraries": attr.string_list_dict(doc = "Those that a file needs, beyond the core's."),
        "patches": attr.string_list(doc = "Their hashes, so that a file which one adds is linked."),
    },
)
