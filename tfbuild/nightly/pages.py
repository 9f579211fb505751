"""A site's pages: an index for pip for each profile, and the status page."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from tfbuild.base.render import render
from tfbuild.base.units import show_duration
from tfbuild.nightly.index import Offer, offers
from tfbuild.nightly.records import LOG, History, Label

_LOG_BYTES = 16_000
_LOG_LINES = 60
# In the head of the status page, and of each page of an index.
_SIGNS = (
    b'<title>Nightly wheels</title>\n<link rel="icon" href="data:,">',
    b'<meta charset="utf-8">\n<meta name="pypi:repository-version" content="1.0">\n<title>',
)


@dataclass(frozen=True)
class Square:
    """One place in the matrix, as the status page shows it."""

    anchor: str
    label: Label
    history: History
    status: str
    log: str


def pages_of(
    site: Path, labels: Sequence[Label], histories: dict[Label, History]
) -> dict[str, str]:
    """By their paths, in an order in which no page comes before one that it links to."""
    projects: dict[str, dict[str, list[Offer]]] = defaultdict(lambda: defaultdict(list))
    for earlier in site.glob("*/simple/*/index.html"):  # A project may have lost its last wheel.
        if is_generated(earlier):
            projects[earlier.parents[2].name][earlier.parent.name] = []
    for offer in offers(set(labels), histories):
        projects[offer.record.label.profile][offer.wheel.project].append(offer)
    pages = {}
    for profile, names in projects.items():
        for project, offered in names.items():
            page = render("site/project.html", project=project, offers=offered)
            pages[f"{profile}/simple/{project}/index.html"] = page
        pages[f"{profile}/simple/index.html"] = render("site/simple.html", projects=sorted(names))
    return pages | {"index.html": _status_page(site, labels, histories)}


def is_generated(page: Path) -> bool:
    if page.is_symlink() or not page.is_file():
        return False
    with page.open("rb") as file:
        head = file.read(400)
    return any(sign in head for sign in _SIGNS)


def _status_page(site: Path, labels: Sequence[Label], histories: dict[Label, History]) -> str:
    retired = {label for label in histories.keys() - labels if histories[label].good}
    squares = []
    for number, label in enumerate((*labels, *sorted(retired)), 1):
        history = histories.get(label, History())
        latest = history.latest
        status: str = "retired" if label in retired else latest.status if latest else "waiting"
        log = _end_of(site / latest.folder / LOG) if latest and status == "failed" else ""
        status = "current" if status in ("built", "unchanged") else status
        squares.append(Square(f"build-{number}", label, history, status, log))
    rows: dict[tuple[str, ...], dict[str, Square]] = defaultdict(dict)
    for square in squares:
        rows[square.label.row][square.label.python] = square
    pythons = {square.label.python for square in squares}
    return render(
        "site/status.html",
        squares=squares,
        rows=rows,
        pythons=sorted(pythons, key=lambda python: (len(python), python)),
        base=site.as_uri(),
        now=datetime.now(UTC),
        duration=show_duration,
    )


def _end_of(log: Path) -> str:
    try:
        with log.open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - _LOG_BYTES))
            return "\n".join(file.read().decode(errors="replace").splitlines()[-_LOG_LINES:])
    except OSError:
        return ""
