"""The options that `plan`, `wheel`, `cross` and `configure` share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Option


class EngineChoice(StrEnum):
    auto = "auto"
    docker = "docker"
    local = "local"


def _text(name: str, metavar: str, meaning: str) -> Any:
    return Option(name, metavar=metavar, help=meaning, show_default=False)


PROFILE = _text("--profile", "P", "A name from `profiles`, or a .toml file.")
TARGET = _text("--target", "P", "An ARM profile, such as rpi3.")
ProfileOption = Annotated[str, PROFILE]
Package = Annotated[
    str | None,
    _text(
        "--package",
        "NAME",
        "tensorflow, lite, lite-c or libtensorflow. Default: tensorflow, or lite for a Pi.",
    ),
]
Tf = Annotated[str | None, _text("--tf", "REF", "An upstream version, branch or commit.")]
Source = Annotated[
    str | None, _text("--source", "WHERE", "A folder, an archive, a git URL, or debian.")
]
Python = Annotated[str | None, _text("--python", "3.N", "The Python that the wheel is for.")]
Settings = Annotated[
    list[str] | None, _text("--set", "KEY=VALUE", "Override a profile key. Repeatable.")
]
Patches = Annotated[
    list[Path] | None, _text("--patch", "FILE", "Apply to the build's copy. Repeatable.")
]
Tune = Annotated[
    list[Path] | None, _text("--tune", "MODEL", "Optimise for this .tflite model. Repeatable.")
]
Flex = Annotated[
    list[Path] | None,
    _text("--flex", "MODEL", "Link in the TensorFlow operators that it uses. Repeatable."),
]
Provides = Annotated[
    list[str] | None,
    _text(
        "--provides",
        "NAME",
        "Also write a small wheel that forwards to Lite: ai-edge-litert, tflite-runtime-nightly "
        "or tensorflow. Repeatable.",
    ),
]
Shapes = Annotated[
    list[str] | None, _text("--shape", "NAME=1,1280", "Resize a model's input. Repeatable.")
]
Arrays = Annotated[Path | None, _text("--input", "FILE.npz", "Arrays for a model's inputs.")]
Jobs = Annotated[int | None, Option("--jobs", min=1, max=10_000, help="Compilers to run at once.")]
Cpus = Annotated[float | None, _text("--cpus", "N", "Cores to use.")]
Memory = Annotated[str | None, _text("--memory", "SIZE", "Memory to use, such as 8G or 75%.")]
Engine = Annotated[EngineChoice, Option("--engine", help="auto takes Docker when it answers.")]
Image = Annotated[str | None, _text("--image", "NAME", "The Docker image to build on.")]
RemoteCache = Annotated[
    str | None,
    Option("--remote-cache", metavar="URL", envvar="TFBUILD_REMOTE_CACHE", help="A Bazel cache."),
]
RemoteExecutor = Annotated[
    str | None,
    Option(
        "--remote-executor",
        metavar="URL",
        envvar="TFBUILD_REMOTE_EXECUTOR",
        help="A Bazel executor, whose workers do the compiling.",
    ),
]
Out = Annotated[Path, Option("--out", metavar="DIR", help="Where the result goes.")]
Offline = Annotated[bool, Option("--offline", help="Use only what the cache has.")]
Detach = Annotated[bool, Option("--detach", help="Go on in the background. See `runs`.")]

DEFAULT_OUT = Path("dist")
