"""Expand a matrix into its builds, and refuse every mistake before anything is built."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from tfbuild.base.errors import InputError, suggest
from tfbuild.base.home import Home
from tfbuild.base.redaction import redacted
from tfbuild.inspection.model_files import custom_operators
from tfbuild.nightly.matrix import Entry, Values, read_matrix
from tfbuild.nightly.records import Label
from tfbuild.packages.provides import Provided, parse_provided
from tfbuild.plan.model import Plan
from tfbuild.plan.origin import relative_to
from tfbuild.plan.profile import ascii_name
from tfbuild.plan.profile_files import load_profile
from tfbuild.plan.release import version_of_ref
from tfbuild.plan.remote import Remote
from tfbuild.plan.request import Request
from tfbuild.steps.preflight import check_out, plan_early

RENAME = "Remove one, or give it a profile file with another name."
_ENGINES = ("auto", "docker", "local")
# When leaving out any of several keys would mend an entry, the first of them is named.
_SUSPECTS = (
    *("out", "engine", "jobs", "cpus", "memory", "image", "remote-cache", "remote-executor"),
    *("patch", "tune", "flex", "models", "provides", "python", "set", "tf", "source", "package"),
)


@dataclass(frozen=True)
class Cell:
    entry: Entry
    label: Label
    request: Request
    plan: Plan
    engine: str
    outs: tuple[Path, ...]  # Further places for the wheel.
    provided: tuple[Provided, ...]

    @property
    def pythons(self) -> tuple[str, ...]:
        """As the matrix asks for them."""
        return self.plan.python, *self.request.more_pythons

    @property
    def earlier(self) -> list[Label]:
        """Where a site has its wheels from the time when each Python had one of its own."""
        return [replace(self.label, python=one) for one in self.pythons if one != self.label.python]

    @property
    def shared_by(self) -> list[str]:
        """The Pythons on which an abi3 wheel must be proven."""
        return sorted(self.plan.verified_on) if self.plan.abi3 else []


def read_cells(home: Home, path: Path, defaults: dict[str, str]) -> list[Cell]:
    """`defaults` are the command's own options, for entries that lack those keys."""
    given = {key: [value] for key, value in defaults.items()}
    cells: dict[Label, Cell] = {}
    clashes = _Clashes()
    mistakes: list[InputError] = []
    for entry in read_matrix(path):
        try:
            for build in entry.builds():
                cell = _checked(home, entry, given | build)
                first = cells.get(cell.label)
                if first and _can_share(first, cell):
                    cell = _shared(home, first, cell)
                else:
                    clashes.refuse_or_add(cell)
                cells[cell.label] = cell
        except InputError as mistake:
            mistakes.append(mistake)
    if mistakes:
        *earlier, last = mistakes
        raise InputError("\n\n".join([*map(str, earlier), last.cause]), last.remedy)
    return list(cells.values())


def shard_of(cells: list[Cell], text: str) -> list[Cell]:
    """Builds that share compiled work stay together, as far as even shares allow."""
    match = re.fullmatch(r"(\d{1,4})/(\d{1,4})", text.strip(), re.ASCII)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise InputError(f"--shard {text!r} is not I/N.", "Count from 1, as in --shard 1/4.")
    index, count = int(match[1]) - 1, int(match[2])
    together = sorted(cells, key=lambda cell: (cell.label.row, cell.label.python))
    ours = {one.label for place, one in enumerate(together) if place * count // len(cells) == index}
    return [cell for cell in cells if cell.label in ours]


def _can_share(first: Cell, other: Cell) -> bool:
    """Whether they are one abi3 wheel, asked for with two Pythons."""

    def deciding(cell: Cell) -> tuple[object, ...]:
        plan, request = cell.plan, cell.request
        profile = replace(request.profile, jobs=None, cpus=None, memory=None)
        return profile, plan.source, plan.toolchain, plan.flex, request.patches, request.tune

    return other.plan.python not in first.pythons and deciding(first) == deciding(other)


def _shared(home: Home, first: Cell, other: Cell) -> Cell:
    """It is built as the first says, and then gets all that either asks of it."""
    request = replace(
        first.request,
        more_pythons=(*first.request.more_pythons, other.plan.python),
        models=tuple(dict.fromkeys((*first.request.models, *other.request.must_run))),
    )
    plan = plan_early(home, request)
    outs = tuple(dict.fromkeys((*first.outs, *other.outs)))
    provided = tuple(dict.fromkeys((*first.provided, *other.provided)))
    return Cell(first.entry, first.label, request, plan, first.engine, outs, provided)


def _checked(home: Home, entry: Entry, values: Values) -> Cell:
    try:
        return _cell(home, entry, values)
    except InputError as error:
        key = _at_fault(home, entry, values, error.cause)
        if key not in entry.values:
            raise InputError(error.cause, error.remedy) from None  # The command's own option.
        which = "" if key == "profiles" else f" The profile is {values['profiles'][0]}."
        raise entry.mistake(key, error.cause + which, error.remedy) from None


def _at_fault(home: Home, entry: Entry, values: Values, cause: str) -> str:
    """The key without which the entry works or, failing that, fails in another way."""
    involved = []
    for key in filter(values.__contains__, _SUSPECTS):
        try:
            _cell(home, entry, {name: values[name] for name in values if name != key})
            return key
        except InputError as error:
            involved += [key] * (error.cause != cause)
    return next(iter(involved), "profiles")


def _cell(home: Home, entry: Entry, values: Values) -> Cell:
    beside = entry.own.file.absolute().parent
    one = {key: texts[0] for key, texts in values.items() if texts}
    profile = load_profile(one["profiles"], values.get("set", ()), beside)

    def files(key: str) -> tuple[Path, ...]:
        return tuple(beside / os.path.expanduser(name) for name in values.get(key, ()))

    request = Request(
        profile=profile,
        package=one.get("package"),
        as_target=True,
        tf=one.get("tf"),
        source=relative_to(beside, one["source"]) if "source" in one else None,
        python=one.get("python"),
        patches=files("patch"),
        tune=files("tune"),
        flex=files("flex"),
        models=files("models"),
        custom_operators=custom_operators(files("flex")),
        jobs=int(_number(one["jobs"], r"[1-9]\d{0,3}")) if "jobs" in one else None,
        cpus=_number(one["cpus"], r"\d{0,4}\.?\d{1,4}") if "cpus" in one else None,
        memory=one.get("memory"),
        image=one.get("image"),
        remote=Remote(one.get("remote-cache"), one.get("remote-executor")),
    )
    if (engine := one.get("engine", "auto")) not in _ENGINES:
        raise InputError(f"There is no engine named {engine!r}.", suggest(engine, _ENGINES))
    if out := beside / os.path.expanduser(one["out"]) if "out" in one else None:
        check_out(out)
    plan = plan_early(home, request)
    origin = plan.source
    at_hand = origin.kind == "archive" and "://" not in origin.location and not origin.sha256
    if at_hand and not os.path.isfile(origin.location):
        raise InputError(f"There is no archive at {origin.location}.", "Check the path.")
    # As written, since a folder's whole path may differ between a shard's machine and the next.
    source = " ".join(redacted(one[key]) for key in ("source", "tf") if key in one)
    label = Label(
        profile=re.sub(r"[^\w-]+", "-", ascii_name(profile), flags=re.ASCII).strip("-") or "custom",
        package=plan.package.name,
        name=f"{plan.wheel_name}+{plan.local_version}",
        source=source or plan.source.ref or plan.source.kind,
        python=plan.pythons,
    )
    provided = parse_provided(values.get("provides", ()), plan)
    return Cell(entry, label, request, plan, engine, (out,) if out else (), provided)


def _number(text: str, shape: str) -> float:
    if not re.fullmatch(shape, text, re.ASCII):
        raise InputError(f"{text!r} is not a count that fits.", "Write a number such as 4.")
    return float(text)


@dataclass
class _Clashes:
    """Finds builds that one index could not serve together."""

    _by_stem: dict[object, list[Cell]] = field(default_factory=dict)
    _by_index: dict[str, Cell] = field(default_factory=dict)

    def refuse_or_add(self, cell: Cell) -> None:
        label, version = cell.label, _settled_version(cell.plan)
        for other in self._by_stem.setdefault(label.file_stem, []):
            is_alike = version and version == _settled_version(other.plan)
            if other.label == label or (is_alike and label.is_rival_of(other.label)):
                cause = f"{label} would have the same file name as in entry {other.entry.number}."
                raise cell.entry.mistake("profiles", cause, RENAME)
        self._by_stem[label.file_stem].append(cell)
        other = self._by_index.setdefault(label.profile, cell)
        if _machine(other) != _machine(cell):
            where = f"entry {other.entry.number}"
            cause = f"{label.profile} is another CPU in {where}, and they share one index."
            raise cell.entry.mistake("profiles", cause, RENAME)


def _settled_version(plan: Plan) -> str | None:
    """The wheel's version, where it shows before the source is fetched and follows no branch."""
    origin = plan.source
    is_release = origin.kind == "upstream" and version_of_ref(origin.ref)
    is_plain_folder = origin.folder and not (origin.folder / ".git").exists()
    known = plan.recipe.source or is_release or is_plain_folder
    return plan.tensorflow if known and plan.package.imports else None


def _machine(cell: Cell) -> tuple[str, set[str]]:
    return cell.plan.profile.arch, set(cell.plan.profile.features)
