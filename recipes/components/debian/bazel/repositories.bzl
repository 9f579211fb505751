"""Repository rules that build TensorFlow's dependencies from local archives."""

def _run(ctx, command):
    result = ctx.execute(command)
    if result.return_code:
        fail("%s failed: %s" % (command, result.stderr))
    return result.stdout

def _unpack(ctx):
    archive = ctx.path(ctx.attr.archive)
    if archive.basename.endswith(".deb"):
        ctx.extract(archive, output = "_deb")
        archive = ctx.path("_deb/data.tar.xz")
    ctx.extract(archive, stripPrefix = ctx.attr.strip)
    ctx.delete("_deb")

def _local_archive(ctx):
    # Resolving a label can restart this function, so do that before any work.
    files = {name: ctx.read(label) for label, name in ctx.attr.files.items()}
    patches = [ctx.path(patch) for patch in ctx.attr.patches]
    script = ctx.path(ctx.attr.script) if ctx.attr.script else None
    _unpack(ctx)
    if "BUILD" in files:
        ctx.delete("BUILD.bazel")
    for name, content in files.items():
        ctx.delete(name)
        ctx.file(name, content, executable = False)
    for patch in patches:
        ctx.patch(patch, 1)
    if script:
        _run(ctx, ["sh", "-eu", script])

local_archive = repository_rule(
    implementation = _local_archive,
    attrs = {
        "archive": attr.label(mandatory = True),
        "strip": attr.string(),
        "files": attr.label_keyed_string_dict(allow_files = True),
        "patches": attr.label_list(),
        "script": attr.label(),
    },
)

def _placeholder(ctx):
    for path, macros in ctx.attr.macros.items():
        lines = []
        for macro in macros:
            body = "native.%s(**kwargs)" % macro if macro in ctx.attr.forward else "pass"
            lines.append("def %s(*args, **kwargs):\n    %s\n" % (macro, body))
        ctx.file(path, "\n".join(lines))
        ctx.file(path.rpartition("/")[0] + "/BUILD" if "/" in path else "BUILD", "")

# For rule sets that TensorFlow's BUILD files load and Lite never uses.
placeholder = repository_rule(
    implementation = _placeholder,
    attrs = {"macros": attr.string_list_dict(), "forward": attr.string_list()},
)

_PYTHON_BUILD = """\
cc_library(
    name = "python_headers",
    hdrs = glob(["include/**/*.h"]),
    includes = ["include"],
    visibility = ["//visibility:public"],
)
"""

def _python_headers(ctx):
    # Later folders win: Debian keeps the real pyconfig.h in one per architecture.
    for folder in ctx.os.environ["TFBUILD_PYTHON_INCLUDE"].split(":"):
        _run(ctx, ["cp", "-RL", folder + "/.", "include"])
    ctx.file("BUILD", _PYTHON_BUILD)

python_headers = repository_rule(
    implementation = _python_headers,
    environ = ["TFBUILD_PYTHON_INCLUDE"],
)
