"""Write a wheel from a folder, with tags that are read from its binaries."""

import base64
import csv
import hashlib
import io
import zipfile
from pathlib import Path

from tfbuild.base.errors import BuildError
from tfbuild.base.render import render
from tfbuild.inspection import inspect_wheel, platform_tag
from tfbuild.inspection.manylinux import with_aliases
from tfbuild.packages.cpu_check import add_cpu_check
from tfbuild.packages.versions import stamp, version_of
from tfbuild.plan.model import Plan

_DATE = (1980, 1, 1, 0, 0, 0)  # The earliest that a zip can hold.


def dist_info_of(plan: Plan) -> str:
    return f"{plan.wheel_name}-{version_of(plan)}.dist-info"


def python_tags(python: str) -> str:
    major, minor = map(int, python.split("."))
    suffix = "mu" if major == 2 else "m" if minor < 8 else ""
    return f"cp{major}{minor}-cp{major}{minor}{suffix}"


def write_metadata(plan: Plan, collected: Path, template: str) -> None:
    """Make the dist-info folder in `collected`/contents, with the licences and the SBOM."""
    dist_info = collected / "contents" / dist_info_of(plan)
    dist_info.mkdir()
    licenses = (collected / "licenses").rename(dist_info / "licenses")
    (collected / "sboms").rename(dist_info / "sboms")
    names = sorted(file.name for file in licenses.iterdir())
    metadata = render(template, plan=plan, version=version_of(plan), licenses=names)
    (dist_info / "METADATA").write_text(metadata, encoding="utf-8")


def write_wheel(plan: Plan, contents: Path, destination: Path) -> Path:
    """`contents` holds everything but the WHEEL and RECORD files."""
    add_cpu_check(plan, contents)
    stem = f"{plan.wheel_name}-{stamp(plan, contents)}"

    def zipped(platforms: list[str], compression: int) -> Path:
        python = f"cp{plan.abi3.replace('.', '')}-abi3" if plan.abi3 else python_tags(plan.python)
        wheel = destination / f"{stem}-{python}-{'.'.join(platforms)}.whl"
        tags = [f"{python}-{platform}" for platform in platforms]
        zip_wheel(contents, wheel, f"{stem}.dist-info", tags, compression)
        return wheel

    draft = zipped([f"linux_{plan.profile.arch}"], zipfile.ZIP_STORED)
    found = inspect_wheel(draft, instructions=False)
    draft.unlink()
    if found.arch != plan.profile.arch:
        raise BuildError(
            f"The build made {f'{found.arch} binaries' if found.arch else 'no binary'}, "
            f"and the profile is for {plan.profile.arch}.",
            "Check the profile's bazel_flags and the source.",
        )
    return zipped(with_aliases(platform_tag(found)), zipfile.ZIP_DEFLATED)


def zip_wheel(
    contents: Path, wheel: Path, dist_info: str, tags: list[str], compression: int
) -> None:
    """Add the WHEEL and RECORD files, and zip with no trace of the time or the user."""
    is_pure = str(tags[0].endswith("-any")).lower()
    (contents / dist_info / "WHEEL").write_text(
        f"Wheel-Version: 1.0\nGenerator: tfbuild\nRoot-Is-Purelib: {is_pure}\n"
        + "".join(f"Tag: {tag}\n" for tag in tags)
    )
    record_name = f"{dist_info}/RECORD"
    names = {str(path.relative_to(contents)) for path in contents.rglob("*") if path.is_file()}
    record = io.StringIO()
    rows = csv.writer(record, lineterminator="\n")
    with zipfile.ZipFile(wheel, "w") as archive:
        # The metadata comes last, as the wheel format recommends.
        for name in sorted(
            names - {record_name}, key=lambda name: (name.startswith(dist_info), name)
        ):
            status = (contents / name).stat()
            member = _member(name, compression, bool(status.st_mode & 0o100))
            member.file_size = status.st_size
            digest = hashlib.sha256()
            with (contents / name).open("rb") as file, archive.open(member, "w") as output:
                while chunk := file.read(1 << 20):
                    digest.update(chunk)
                    output.write(chunk)
            encoded = base64.urlsafe_b64encode(digest.digest()).rstrip(b"=").decode()
            rows.writerow([name, f"sha256={encoded}", status.st_size])
        rows.writerow([record_name, "", ""])
        archive.writestr(_member(record_name, compression, False), record.getvalue())


def _member(name: str, compression: int, executable: bool) -> zipfile.ZipInfo:
    member = zipfile.ZipInfo(name, _DATE)
    member.compress_type = compression
    member.external_attr = (0o100755 if executable else 0o100644) << 16
    return member
