"""A small wheel under another project's name, which forwards its imports to the built one."""

import glob
import zipfile
from dataclasses import dataclass
from pathlib import Path

from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from tfbuild.base.errors import InputError, suggest
from tfbuild.base.files import scratch_folder
from tfbuild.base.render import render
from tfbuild.lockfile.delivery import Outbox
from tfbuild.packages.writer import zip_wheel
from tfbuild.plan.model import Plan

_LOCAL_VERSION = "tfbuild.forwarding"


@dataclass(frozen=True)
class Provided:
    name: str
    version: str | None  # None is that of the built wheel.


def parse_provided(text: str, plan: Plan) -> Provided:
    """Read NAME or NAME==VERSION."""
    written, is_versioned, version = (part.strip() for part in text.partition("=="))
    name, choices = canonicalize_name(written), plan.package.provides
    if not choices:
        raise InputError(
            f"--provides is not for {plan.package.name}.", "Leave it out, or use --package lite."
        )
    if name not in choices:
        remedy = f"{suggest(name, choices)} A version goes after ==."
        raise InputError(f"tfbuild cannot provide {written!r}.", remedy)
    try:
        return Provided(name, Version(version).public if is_versioned else None)
    except InvalidVersion:
        raise InputError(f"{version!r} is not a version.", f"Write {name}==2.1.0.") from None


def write_provided(provided: Provided, plan: Plan, built: str, outbox: Outbox) -> Path:
    """`built` is the version of the wheel that it forwards to."""
    module, (public, _, local) = provided.name.replace("-", "_"), built.partition("+")
    version = f"{provided.version or plan.tensorflow}+{_LOCAL_VERSION}.{local}"
    stem, tag = f"{module}-{version}", "py3-none-any"
    values = {"name": provided.name, "version": version, "built": built}
    files = {
        f"{module}/__init__.py": "init.py",
        f"{module}/interpreter.py": "interpreter.py",
        f"{stem}.dist-info/METADATA": "METADATA",
    }
    wheel = outbox.folder / f"{stem}-{tag}.whl"
    with outbox.writing(), scratch_folder(outbox.folder) as scratch:
        contents = scratch / "contents"
        for name, template in files.items():
            (contents / name).parent.mkdir(parents=True, exist_ok=True)
            (contents / name).write_text(render(f"provides/{template}.j2", plan=plan, **values))
        zip_wheel(contents, scratch / wheel.name, f"{stem}.dist-info", [tag], zipfile.ZIP_DEFLATED)
        outbox.put(scratch / wheel.name, wheel)
        # Those go too whose own wheel has been replaced.
        for other in outbox.folder.glob(f"{module}-*+{_LOCAL_VERSION}.*-{tag}.whl"):
            its = other.name.partition(f"+{_LOCAL_VERSION}.")[2].removesuffix(f"-{tag}.whl")
            pattern = glob.escape(f"{plan.wheel_name}-{public}+{its}-") + "*.whl"
            if not any(outbox.folder.glob(pattern)) and any(outbox.replaced.rglob(pattern)):
                outbox.set_aside(other)
    return wheel
