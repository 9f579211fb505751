"""Small wheels under other projects' names, which forward their imports to the built one."""

import glob
import tempfile
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from tfbuild.base import assets
from tfbuild.base.errors import InputError, suggest
from tfbuild.base.files import scratch_folder
from tfbuild.base.render import render
from tfbuild.lockfile.delivery import Outbox
from tfbuild.packages.writer import zip_wheel
from tfbuild.plan.model import Plan
from tfbuild.plan.tables import Row

_TAG = "py3-none-any"


class _Name(Row, frozen=True):
    gives: str
    label: str


@dataclass(frozen=True)
class Provided:
    name: str
    version: str | None  # None is that of the built wheel.

    @property
    def row(self) -> _Name:
        return assets.table("forwarders", dict[str, _Name])[self.name]

    @property
    def distribution(self) -> str:
        return self.name.replace("-", "_")


@dataclass(frozen=True)
class Forwarder:
    project: str
    version: str
    file: str
    content: bytes
    metadata: bytes


def parse_provided(texts: Iterable[str], plan: Plan) -> tuple[Provided, ...]:
    """Each is NAME or NAME==VERSION."""
    by_name: dict[str, Provided] = {}
    for one in (_parse(text, plan) for text in texts):
        if by_name.setdefault(one.name, one) != one:
            raise InputError(f"--provides gives {one.name} two versions.", "Keep one of them.")
    return tuple(by_name.values())


def _parse(text: str, plan: Plan) -> Provided:
    written, is_versioned, version = (part.strip() for part in text.partition("=="))
    name, choices = canonicalize_name(written), plan.package.provides
    if not choices:
        raise InputError(
            f"--provides is not for {plan.package.name}.", "Leave it out, or use --package lite."
        )
    if name not in choices:
        remedy = f"{suggest(name, choices)} A version goes after ==."
        raise InputError(f"tfbuild cannot provide {written!r}.", remedy)
    if name == canonicalize_name(plan.wheel_name):
        raise InputError(f"The wheel itself is named {name}.", "Leave out that --provides.")
    try:
        return Provided(name, Version(version).public if is_versioned else None)
    except InvalidVersion:
        raise InputError(f"{version!r} is not a version.", f"Write {name}==2.1.0.") from None


def make_forwarder(provided: Provided, plan: Plan, built: str) -> Forwarder:
    """`built` is the version of the wheel that it forwards to."""
    public, _, local = built.partition("+")
    version = f"{provided.version or public}+{provided.row.label}.{local}"
    stem, templates = f"{provided.distribution}-{version}", assets.folder("templates")
    values = {"name": provided.name, "gives": provided.row.gives, "version": version}
    modules, metadata = templates / "provides" / provided.name, f"{stem}.dist-info/METADATA"
    files = {str(file.relative_to(modules).with_suffix("")): file for file in modules.rglob("*.j2")}
    files[metadata] = templates / "provides/METADATA.j2"
    with tempfile.TemporaryDirectory() as scratch:
        contents, wheel = Path(scratch, "contents"), Path(scratch, f"{stem}-{_TAG}.whl")
        for name, template in files.items():
            text = render(str(template.relative_to(templates)), plan=plan, built=built, **values)
            (contents / name).parent.mkdir(parents=True, exist_ok=True)
            (contents / name).write_text(text)
        zip_wheel(contents, wheel, f"{stem}.dist-info", [_TAG], zipfile.ZIP_DEFLATED)
        described = (contents / metadata).read_bytes()
        return Forwarder(provided.name, version, wheel.name, wheel.read_bytes(), described)


def write_provided(provided: Provided, plan: Plan, built: str, outbox: Outbox) -> Path:
    made, start = make_forwarder(provided, plan, built), f"+{provided.row.label}."
    with outbox.writing(), scratch_folder(outbox.folder) as scratch:
        (scratch / made.file).write_bytes(made.content)
        outbox.put(scratch / made.file, outbox.folder / made.file)
        # Those go too whose own wheel has been replaced.
        for other in outbox.folder.glob(f"{provided.distribution}-*{start}*-{_TAG}.whl"):
            its = other.name.partition(start)[2].removesuffix(f"-{_TAG}.whl")
            pattern = f"{plan.wheel_name}-*+{glob.escape(its)}-*.whl"
            if not any(outbox.folder.glob(pattern)) and any(outbox.replaced.rglob(pattern)):
                outbox.set_aside(other)
    return outbox.folder / made.file
