import os

import pytest

from tfbuild.base.errors import InputError
from tfbuild.hardware.limits import Capacity, capacity
from tfbuild.plan.remote import Remote
from tfbuild.plan.resources import Resources, parse_memory

GIB = 1024**3


@pytest.mark.parametrize(
    ("text", "megabytes"),
    [
        *[(text, 2048) for text in ("2048", "2048M", "2 GiB", "2097152k", "２０４８", "2048.9")],
        ("1.5gb", 1536),
        ("75%", 6000),
        ("1 %", 256),
    ],
)
def test_memory_sizes(text, megabytes):
    assert parse_memory(text, 8000) == megabytes


@pytest.mark.parametrize("text", ["0", "8", "lots", "-1G", "0%", "101%", "1,5G"])
def test_bad_memory_sizes(text):
    with pytest.raises(InputError, match="2048M"):
        parse_memory(text, 8000)


@pytest.mark.parametrize("cpus", [0, -1, float("nan"), float("inf")])
def test_bad_core_counts(plan, cpus):
    with pytest.raises(InputError, match="number of cores"):
        plan(cpus=cpus)


def test_jobs_follow_cores_until_memory_runs_short(plan):
    assert plan().resources == Resources(8, 8, 32768)
    assert plan(memory="8G").resources.jobs == 3
    assert plan(memory="8G", package="lite").resources.jobs == 7


def test_options_overrule_the_profile(plan):
    assert plan("wsl").resources.memory_mb == 24576
    assert plan("wsl", "jobs=2", jobs=3, memory="16G").resources == Resources(3, 8, 16384)


def test_caps_are_lowered_to_the_engine(plan):
    made = plan(cpus=6, memory="16G", engine=Capacity(2, 6000))
    assert made.resources == Resources(2, 2, 6000)
    assert "lowered" in made.warnings[0]


def test_too_many_jobs_are_allowed_with_a_warning(plan):
    made = plan(jobs=16, memory="4G")
    assert "--jobs=16" in made.all_flags
    assert "too little" in made.warnings[0]


@pytest.mark.parametrize(
    ("tf", "python", "flags"),
    [
        ("1.13", "3.6", ["--local_resources=8192,2,1.0"]),
        ("1.14", "3.6", ["--local_ram_resources=8192", "--local_cpu_resources=2"]),
        ("2.19", "3.11", ["--local_ram_resources=8192", "--local_cpu_resources=2"]),
        ("2.20", "3.11", ["--local_resources=memory=8192", "--local_resources=cpu=2"]),
    ],
)
def test_each_bazel_era_has_its_spelling(plan, tf, python, flags):
    made = plan(tf=tf, python=python, cpus=2, memory="8G")
    assert [flag for flag in made.all_flags if flag.startswith("--local_")] == flags


@pytest.mark.parametrize(
    ("groups", "files", "expected"),
    [
        ("0::/", {"memory.max": "max", "cpu.max": "max 100000"}, Capacity(8, 16384)),
        ("0::/", {"memory.max": GIB, "cpu.max": "50000 100000"}, Capacity(0.5, 1024)),
        (
            "0::/outer/inner",
            {"outer/memory.max": 2 * GIB, "outer/inner/memory.max": 4 * GIB},
            Capacity(8, 2048),
        ),
        (
            # A container sees the host's path, and has its own group mounted at the top.
            "5:memory:/docker/abc\n3:cpu,cpuacct:/docker/abc",
            {
                "memory/memory.limit_in_bytes": 3 * GIB,
                "cpu,cpuacct/cpu.cfs_quota_us": 150000,
                "cpu,cpuacct/cpu.cfs_period_us": 100000,
            },
            Capacity(1.5, 3072),
        ),
        (
            "5:memory:/\n3:cpu:/",
            {
                "memory/memory.limit_in_bytes": 2**63 - 4096,
                "cpu/cpu.cfs_quota_us": -1,
                "cpu/cpu.cfs_period_us": 100000,
            },
            Capacity(8, 16384),
        ),
        ("", {}, Capacity(8, 16384)),
    ],
    ids=["v2-unlimited", "v2", "v2-ancestor", "v1-container", "v1-unlimited", "none"],
)
def test_control_groups(tmp_path, monkeypatch, groups, files, expected):
    under_root = {f"sys/fs/cgroup/{name}": value for name, value in files.items()}
    for name, value in {"proc/self/cgroup": groups, **under_root}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(str(value))
    with monkeypatch.context() as patch:
        patch.setattr(os, "sched_getaffinity", lambda _: set(range(8)))
        patch.setattr(os, "sysconf", {"SC_PHYS_PAGES": 4 * 1024**2, "SC_PAGE_SIZE": 4096}.get)
        found = capacity(tmp_path)
    assert found == expected


@pytest.mark.parametrize(("jobs", "sent"), [(None, 64), (500, 500)])
def test_jobs_for_workers_do_not_raise_the_load_here(plan, jobs, sent):
    remote = Remote(executor="grpcs://workers.example")
    made = plan("rpi3", remote=remote, jobs=jobs)
    assert (made.toolchain.kind, made.jobs, made.resources.jobs) == ("pinned", sent, 8)
    assert {f"--jobs={sent}", "--local_cpu_resources=8"} <= set(made.all_flags)
    assert not made.warnings
