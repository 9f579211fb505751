"""The tensorflow wheel, from our one library and the Python files of PyPI's wheel."""

import shutil
import tomllib
import zipfile
from pathlib import Path

import msgspec

from tfbuild.base.render import render
from tfbuild.packages.writer import dist_info_of, write_metadata, write_wheel
from tfbuild.plan.model import Plan
from tfbuild.sources.source import Source

_BUILT = "_pywrap_tensorflow_internal.so"
_LIBRARY = f"python/{_BUILT}"
COLLECT = {"assembled": f'cp -L bazel-bin/external/tensorflow_core/{_BUILT} "$1"'}
# These suit only the libraries that upstream compiled.
_UNWANTED_FOLDERS = ("include", "xla_aot_runtime_src")


class Module(msgspec.Struct, forbid_unknown_fields=True):
    lacks: str = ""
    false: tuple[str, ...] = ()
    compiled: bool = False


class Edit(msgspec.Struct, forbid_unknown_fields=True):
    why: str
    files: list[str]
    texts: dict[str, str]


class Modules(msgspec.Struct, forbid_unknown_fields=True):
    """A recipe's modules.toml, which explains the keys."""

    dropped: list[str]
    left_out: dict[str, Module]
    edits: list[Edit]
    keras: dict[str, dict[str, str]]


def pack(plan: Plan, source: Source, collected: Path, destination: Path) -> Path:
    contents = collected / "contents"
    assert source.python_files
    with zipfile.ZipFile(source.python_files) as official:
        names = official.namelist()
        ours = [name for name in names if _is_wanted(name)]
        official.extractall(contents, [name for name in ours if name.endswith((".py", ".pyi"))])
        (scripts,) = (name for name in names if name.endswith(".dist-info/entry_points.txt"))
        write_metadata(plan, collected, "tensorflow/METADATA.j2")
        (contents / dist_info_of(plan) / "entry_points.txt").write_bytes(official.read(scripts))
    _lay_patched_files(source, contents)
    package = contents / "tensorflow"
    text = plan.recipe.file("modules.toml").read_text("utf-8")
    modules = msgspec.convert(tomllib.loads(text), Modules)
    _edit_generated_files(modules, package)
    _write_stubs(plan, modules, package, [name for name in ours if name.endswith(".so")])
    (collected / "built" / _BUILT).rename(package / _LIBRARY)
    return write_wheel(plan, contents, destination)


def _is_wanted(name: str) -> bool:
    top, below, *_ = name.split("/")
    return top == "tensorflow" and below not in _UNWANTED_FOLDERS


def _lay_patched_files(source: Source, contents: Path) -> None:
    """A patch to a Python file of the source reaches the wheel, if the wheel has that package."""
    for name, file in source.overlay.items():
        place = contents / name
        if name.startswith("tensorflow/") and place.suffix == ".py" and place.parent.is_dir():
            if file:
                shutil.copyfile(file, place)
            else:
                place.unlink(missing_ok=True)


def _edit_generated_files(modules: Modules, package: Path) -> None:
    for edit in modules.edits:
        for file in (package / name for name in edit.files):
            text = file.read_text("utf-8")
            for old, new in edit.texts.items():
                text = text.replace(old, new)
            file.write_text(text, "utf-8")


def _write_stubs(plan: Plan, modules: Modules, package: Path, binaries: list[str]) -> None:
    """A Python file in the place of each compiled module."""
    mends = render("tensorflow/_tfbuild_keras.py.j2", keras=modules.keras)
    (package / "_tfbuild_keras.py").write_text(mends)
    loader = render("tensorflow/_tfbuild.py.j2", plan=plan, library=_LIBRARY)
    (package / "_tfbuild.py").write_text(loader)
    for binary in binaries:
        name = binary.removeprefix("tensorflow/").removesuffix(".so")
        if name not in modules.dropped and f"{name}.so" != _LIBRARY:
            row = modules.left_out.get(name, Module(compiled=True))
            (package / f"{name}.py").write_text(render("tensorflow/module.py.j2", row=row))
