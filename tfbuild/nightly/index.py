"""Which wheels an index offers, so that an installer takes one that the page calls current."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from packaging.version import Version

from tfbuild.nightly.records import History, Label, Published, Record

_Wheels = list[tuple[Record, Published]]


@dataclass(frozen=True)
class Offer:
    record: Record
    wheel: Published
    yanked: bool  # Installers then take it only for a pin of its exact version.


def offers(labels: Collection[Label], histories: dict[Label, History]) -> list[Offer]:
    """Oldest first. `labels` are those of the matrix."""
    projects: dict[tuple[str, str], dict[str, _Wheels]] = defaultdict(lambda: defaultdict(list))
    for label, history in histories.items():
        for record in history.built:
            if record.wheel and record.wheel.metadata_sha256:
                by_python = projects[label.profile, record.wheel.project]
                by_python[label.python].append((record, record.wheel))
    goods = {label: history.good for label, history in histories.items()}
    found: list[Offer] = []
    for by_python in projects.values():
        for wheels in by_python.values():
            label = wheels[0][0].label
            others = (record.label for each in by_python.values() for record, _ in each)
            is_served = any(other in labels and other.shares_a_python(label) for other in others)
            found += _among(wheels, labels, goods, is_served)
    return sorted([*found, *_forwarders(found, goods)], key=lambda offer: offer.record.started)


def _forwarders(real: list[Offer], goods: dict[Label, Record | None]) -> Iterator[Offer]:
    """Each pins its own wheel, so all are yanked but a current wheel's.

    So is one that would win over a real wheel of the project whose name it takes.
    """

    def is_current(offer: Offer) -> bool:
        return not offer.yanked and offer.record is goods[offer.record.label]

    versions: dict[tuple[str, str], list[str]] = defaultdict(list)
    for offer in filter(is_current, real):
        versions[offer.record.label.profile, offer.wheel.project].append(offer.wheel.version)
    for offer in real:
        record = offer.record
        for wheel in record.forwarders:
            rivals = versions[record.label.profile, wheel.project]
            outranks = any(_may_win(wheel.version, version) for version in rivals)
            yield Offer(record, wheel, outranks or not is_current(offer))


def _among(
    wheels: _Wheels, labels: Collection[Label], goods: dict[Label, Record | None], is_served: bool
) -> Iterator[Offer]:
    """Of one project for one Python, between which an installer chooses by version alone.

    `is_served` says that a build of the matrix has a wheel for that Python.
    """
    best = {record.label: wheel for record, wheel in wheels if record is goods[record.label]}
    current = {label: wheel for label, wheel in best.items() if label in labels}

    def claim(pair: tuple[Record, Published]) -> tuple[object, ...]:
        record, wheel = pair
        return wheel is current.get(record.label), wheel is best.get(record.label), record.started

    # Earlier releases gave different wheels one version, and only one of those can be offered.
    by_version = {wheel.version: (record, wheel) for record, wheel in sorted(wheels, key=claim)}
    for record, wheel in by_version.values():
        leader = best.get(record.label, wheel)
        is_retired = is_served and record.label not in current
        yield Offer(record, wheel, is_retired or _may_win(wheel.version, leader.version))


def _may_win(version: str, current: str) -> bool:
    """Without --pre, a final version wins over any other."""
    one, other = Version(version), Version(current)
    return one > other or (other.is_prerelease and not one.is_prerelease)
