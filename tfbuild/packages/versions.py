"""A result's version, such as 2.14.1+avx2.mkl.3.h1a2b3c4d.

After the profile's name come the recipe's revision, so that a mended wheel sorts above the one that
it replaces, and a hash of the contents, so that different wheels never share a version.
"""

import re
from pathlib import Path

from packaging.version import Version

from tfbuild.base.files import digest_of, sha256_of
from tfbuild.base.text import as_utf8
from tfbuild.plan.model import Plan

_STATE_THE_VERSION = ("*.dist-info/METADATA", "**/sboms/tfbuild.cdx.json", "*/__init__.py")


def version_of(plan: Plan) -> str:
    """All but the hash, which `stamp` adds once the files are there."""
    local = ".".join(
        map(str, filter(None, (plan.local_version, plan.recipe.revision, plan.serial)))
    )
    if plan.dev_number is None:
        return f"{plan.tensorflow}+{local}"
    # Without any rc, or a branch's 2.20.0rc1 would sort after the 2.20.0 that it becomes.
    return f"{Version(plan.tensorflow).base_version}.dev{plan.dev_number}+{local}"


def stamp(plan: Plan, contents: Path) -> str:
    """Add the hash to the version wherever the result's files state it. Returns that version."""
    files = sorted(filter(Path.is_file, contents.rglob("*")))
    hashes = {as_utf8(str(file.relative_to(contents))): sha256_of(file) for file in files}
    # With a letter first, since a version drops the leading zeros of a number.
    draft, suffix = version_of(plan), f".h{digest_of(hashes)[:8]}"
    public, _, local = map(re.escape, draft.partition("+"))
    stated = re.compile(rf"{public}(\+|%2B){local}".encode())
    for file in (file for pattern in _STATE_THE_VERSION for file in contents.glob(pattern)):
        file.write_bytes(stated.sub(rb"\g<0>" + suffix.encode(), file.read_bytes()))
    for folder in list(contents.glob(f"*-{draft}.*")):
        folder.rename(folder.with_name(folder.name.replace(draft, draft + suffix)))
    return draft + suffix
