"""TensorFlow's sources for phones: which they are, what they include and what they register."""

import ast
import re
import subprocess
from functools import cache
from pathlib import Path

_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<](.+?)[">].*', re.M)
_DEFINES = ("IS_MOBILE_PLATFORM", "SUPPORT_SELECTIVE_REGISTRATION", "__linux__")
_MARKS = (
    "REGISTER_KERNEL_BUILDER(builder,...)=@kernel builder@",
    "REGISTER_OP(name)=@define name",
)
# Macros in these headers register kernels, so they are read in place.
_INLINED = re.compile(r"tensorflow/core/(kernels/.*|framework/register_types\.h)")


class Tree:
    """Paths start at the top of the tree."""

    def __init__(self, top: Path, scratch: Path) -> None:
        self.top, self.scratch = top, scratch
        self.preprocessed = cache(self._preprocess)
        self._groups = cache(self._read_groups)

    def files_of(self, label: str, package: str = "") -> set[str]:
        """A Bazel file group's files, with every side of each `select`."""
        if label.startswith("//"):
            package, _, label = label[2:].partition(":")
        name = label.lstrip(":")
        if (self.top / package / name).is_file():
            return {f"{package}/{name}"}
        found: set[str] = set()
        for member in self._groups(package).get(name, ()):
            found |= self.files_of(member, package)
        return found

    def _read_groups(self, package: str) -> dict[str, set[str]]:
        folder = self.top / package

        def globbed(patterns: ast.AST) -> set[str]:
            matches = (file for pattern in texts(patterns) for file in folder.glob(pattern))
            return {str(file.relative_to(folder)) for file in matches}

        def texts(node: ast.AST) -> set[str]:
            if isinstance(node, ast.Call) and ast.unparse(node.func) == "glob":
                named = {word.arg: globbed(word.value) for word in node.keywords}
                wanted = globbed(node.args[0]) if node.args else named["include"]
                return wanted - named.get("exclude", set())
            if isinstance(node, ast.Constant):
                return {str(node.value)}
            return set().union(*map(texts, ast.iter_child_nodes(node)))

        groups = {}
        build = folder / "BUILD"
        for node in ast.walk(ast.parse(build.read_text() if build.is_file() else "")):
            if isinstance(node, ast.Call) and ast.unparse(node.func) == "filegroup":
                named = {word.arg: word.value for word in node.keywords}
                if isinstance(name := named["name"], ast.Constant) and "srcs" in named:
                    groups[str(name.value)] = texts(named["srcs"])
        return groups

    def includes(self, path: str) -> set[str]:
        return set(re.findall(r'@include "(.+?)"', self.preprocessed(path)))

    def kernels(self, path: str) -> set[str]:
        """The operators for which it has a kernel on the CPU."""
        builders = re.findall(r"@kernel (.+?)@", self.preprocessed(path), re.S)
        on_cpu = (text for text in builders if re.search("DEVICE_(CPU|DEFAULT)", text))
        names = (re.match(r'\s*Name\(((?:\s*"\w*")+)', text) for text in on_cpu)
        return {re.sub(r"\W", "", name[1]) for name in names if name}

    def definitions(self, path: str) -> dict[str, str]:
        """The text that defines each of its operators."""
        return dict(re.findall(r'@define "(\w+)"([^@]*)', self.preprocessed(path)))

    def _preprocess(self, path: str) -> str:
        options = [f"-D{text}" for text in (*_DEFINES, *_MARKS)]
        command = ["cpp", "-xc++", "-P", "-w", "-nostdinc", "-I.", *options, self._marked(path)]
        return subprocess.check_output(command, cwd=self.scratch, text=True)

    def _marked(self, path: str) -> str:
        """Copy a file, with a mark in place of each include."""

        def mark(include: re.Match[str]) -> str:
            name = include[1]
            inlined = _INLINED.fullmatch(name) and (self.top / name).is_file()
            return f'@include "{name}"' + (f'\n#include "{self._marked(name)}"' if inlined else "")

        if not (copy := self.scratch / path).exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.touch()
            text = re.sub(r"^#\s*error.*", "", (self.top / path).read_text(), flags=re.M)
            copy.write_text(_INCLUDE.sub(mark, text))
        return path
