"""A matrix's Pythons share one abi3 wheel."""

import pytest
from msgspec.structs import replace
from pipeline.packed_nights import ENTRY, Nights

from tfbuild.base.errors import InputError
from tfbuild.nightly import cells
from tfbuild.steps.preflight import plan_early


@pytest.fixture
def nights(tmp_path, monkeypatch):
    return Nights(tmp_path, monkeypatch)


def entry(pythons, more=""):
    return ENTRY.replace('"3.11"', repr(pythons)) + more


def test_they_are_one_build_with_a_report_each(nights):
    nights.write(entry(["3.9", "3.11", "3.13"]) + entry("3.15", 'provides = "tensorflow"\n'))
    old, shared = nights.cells
    assert (old.label.python, shared.label.python) == ("3.9", "3.10+")
    assert shared.plan.verified_on == ("3.11", "3.13", "3.15")
    assert [one.name for one in shared.provided] == ["tensorflow"]
    reports = nights.reports(shard="1/2")
    assert [report.python for report in reports] == ["3.11", "3.13", "3.15"]
    (wheel,) = {report.wheel for report in reports}
    assert "-cp310-abi3-" in wheel.name


def test_another_python_is_verified_before_it_counts(nights):
    nights.run()
    nights.write(entry(["3.11", "3.13"]))
    nights.verdict = "fails"
    assert nights.run().status == "failed"


@pytest.mark.parametrize(
    "other",
    [entry("3.11"), entry("3.13", 'set = "copts=-O1"\n'), entry("3.10", 'tf = "v2.14.1"\n')],
)
def test_wheels_that_pip_could_not_tell_apart_are_refused(nights, other):
    with pytest.raises(InputError, match="same file name as in entry 1"):
        nights.write(ENTRY + other)


def test_it_takes_over_from_the_wheels_for_each_python(nights, monkeypatch):
    def one_for_each(home, request):
        return plan_early(home, replace(request, may_be_abi3=False))

    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(cells, "plan_early", one_for_each)
        nights.write(ENTRY + 'out = "more"\n')
        for nights.edition in "AB":  # The second has a higher number than a first abi3 wheel.
            old = nights.run()
    nights.write(ENTRY + 'out = "more"\n')
    nights.verdict = "unproven"
    failed = nights.run()
    assert (failed.status, failed.last_good) == ("failed", old.wheel)
    assert nights.installed("uv") == old.version
    nights.verdict = "runs"
    new = nights.run()
    assert nights.installed("pip") == nights.installed("uv") == nights.current() == new.version
    assert nights.installed("uv", f"tflite-runtime=={old.version}") == old.version
    assert [file.name for file in nights.folder.glob("more/*.whl")] == [new.wheel.name]
    kept = []
    for nights.edition in "CD":
        nights.run()
        kept.append(len(list(nights.folder.glob("site/**/*-cp311-*.whl"))))
    assert kept == [1, 0]  # Three wheels are kept in all.
