"""Rewrite the docs' generated tables from tfbuild's own: python maintenance/generate_tables.py"""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from packaging.specifiers import SpecifierSet

from tfbuild.plan import tables
from tfbuild.plan.conditions import in_range
from tfbuild.plan.recipe_files import named_by, recipes
from tfbuild.plan.release import pinned_release
from tfbuild.plan.status import StatusRow, status_rows
from tfbuild.plan.tables import Release

PAGES = [Path(__file__).parents[1] / f"docs/reference/{name}.md" for name in ("releases", "status")]
_BLOCK = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.S)
_NEEDS = ("Bazel", "Python", "NumPy", "Compiler", "Image")


def refreshed(page: str) -> str:
    blocks = {"debian": _debian, "upstream": _upstream, "resources": _resources, "status": _status}
    return _BLOCK.sub(lambda block: block[1] + blocks[block[2]]() + block[3], page)


def _debian_release() -> Release:
    return pinned_release(recipes()["lite-debian"])


def _debian() -> str:
    releases = {name: pinned_release(row) for row in named_by("debian") for name in row.packages}
    rows = (
        [
            f"`{name}`",
            release.version,
            "**built**",
            *_needs(release, "[Pinned](profiles.md#compilers-and-systems)"),
        ]
        for name, release in releases.items()
    )
    return _table(["Package", "Release", "Status", *_NEEDS], rows)


def _upstream() -> str:
    titles = ["Release", "`tensorflow`", "`lite`, `lite-c`", *_NEEDS, "C++11 ABI", "Wheel target"]
    return _table(titles, map(_upstream_row, reversed(tables.releases())))


def _upstream_row(release: Release) -> list[str]:
    # Debian's is the only real tree whose ./configure the tests run.
    configured = release.version == _debian_release().version
    has_lite = in_range(release.version, f">={tables.package('lite').since}")
    return [
        release.version,
        "**configured**" if configured else "planned",
        "planned" if has_lite else "refused",
        *_needs(release),
        "yes" if release.cxx11_abi else "no",
        f"`:{release.packaging}`",
    ]


def _needs(release: Release, compiler: str = "") -> list[str]:
    image = tables.images()[release.image]
    usual = f"Clang {release.clang}" if release.clang else image.compilers[release.compiler].program
    exceptions = (f"; `{numpy}` on {python}" for python, numpy in release.numpy_for.items())
    return [
        release.bazel,
        f"{release.python[0]} and later" if release.abi3 else ", ".join(release.python),
        f"`{release.numpy}`" + "".join(exceptions),
        compiler or usual,
        f"`{image.base}`",
    ]


def _resources() -> str:
    rows = []
    for row in tables.bazel_flags()["resources"]:
        versions = str(row.when["bazel"])
        users = [each.version for each in tables.releases() if each.bazel in SpecifierSet(versions)]
        flags = re.sub(r"\{(?:whole_)?(\w+)\}", lambda name: name[1].upper(), " ".join(row.flags))
        rows.append([f"`{versions}`", f"{users[0]} to {users[-1]}", f"`{flags}`"])
    return _table(["Bazel", "TensorFlow", "Flags"], rows)


def _status() -> str:
    rows = ([row.what, row.target, row.engine, row.run, _not_run(row)] for row in status_rows())
    return _table(["What", "For", "Engine", "Run", "Not run"], rows)


def _not_run(row: StatusRow) -> str:
    gaps = "; ".join(gap.what for gap in row.uncompiled)
    return f"{row.not_run}. Never compiled: {gaps}" if gaps else row.not_run


def _table(titles: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |\n" for cells in (titles, *rows)]
    return "".join([lines[0], "|---" * len(titles) + "|\n", *lines[1:]])


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(refreshed(page.read_text("utf-8")), "utf-8")
