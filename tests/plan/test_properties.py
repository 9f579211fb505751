"""Every request gives a plan or a refusal, and a profile's text stays text."""

import itertools
import json
import re
import shlex
import subprocess
from collections import Counter

import msgspec
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tfbuild.base.errors import InputError
from tfbuild.base.render import _environment
from tfbuild.plan import tables
from tfbuild.plan.planner import make_plan
from tfbuild.plan.profile import Profile
from tfbuild.plan.profile_files import builtin_names, load_profile
from tfbuild.plan.request import Request

seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=150,
    suppress_health_check=list(HealthCheck),
)

AWKWARD = [*"\"'\\`$;#&|(){}<>*%= \t\n\r\0\u2028\x85あ", "$(id)", "\nRUN id", "{jobs}", "{{7}}"]
texts = st.lists(st.sampled_from(AWKWARD) | st.text(max_size=3), max_size=4).map("".join)

# Each key that holds text, with {} where any text goes. The beginnings are valid, to get past
# the checks of shape.
PLACES = {
    "description": "{}",
    "arch": "x86_64{}",
    "os": "debian12{}",
    "emulate": "Haswell{}",
    "compiler": "gcc{}",
    "wheel_name": "tf{}",
    "memory": "8G{}",
    "features": ["avx{}"],
    "copts": ["-DX={}"],
    "cuda_compute_capabilities": ["8.6{}"],
    "bazel_flags": ["--define=x={}"],
    "targets": ["//a:b{}"],
    "keep": ["bazel-bin/a{}"],
    "configure": {"TF_SYSTEM_LIBS": "a{}"},
    "prompts": {"asks {}": "{}"},
}


def as_toml(shape, text):
    if isinstance(shape, list):
        return f"[{as_toml(shape[0], text)}]"
    if isinstance(shape, dict):
        ((name, value),) = shape.items()
        return f"{{{as_toml(name, text)} = {as_toml(value, text)}}}"
    return json.dumps(shape.replace("{}", text), ensure_ascii=False)


def through(filter_name, words):
    return " ".join(map(_environment().filters[filter_name], words))


def test_every_profile_release_and_package_gives_a_plan_or_a_refusal(host):
    outcomes = Counter()
    profiles = map(load_profile, builtin_names())
    for profile, release, package in itertools.product(
        profiles, tables.releases(), tables.packages()
    ):
        request = Request(
            profile=profile, package=package, tf=release.version, python=release.python[-1]
        )
        try:
            made = make_plan(request, host)
        except InputError as error:
            assert "--" in error.remedy, error
            outcomes["refused"] += 1
        else:
            assert made.bazel.targets
            assert all(re.fullmatch(r"--\w[^{}\s]*", flag) for flag in made.all_flags)
            outcomes[profile.name] += 1
    assert outcomes.keys() == {"refused", *builtin_names()}


@seeded
@given(
    name=st.sampled_from(builtin_names()),
    overrides=st.lists(
        st.sampled_from(["cuda=true", "mkl=true", "compiler=clang", "compiler=gcc", "os=host"])
        | st.tuples(st.sampled_from(Profile.__struct_fields__), texts).map("=".join),
        max_size=2,
    ),
    arch=st.sampled_from(["x86_64", "x86_64", "aarch64", "armv7l", "riscv64"]),
    options=st.fixed_dictionaries(
        {},
        optional={
            "package": st.sampled_from(list(tables.packages())),
            "tf": st.from_regex(r"[vr]?[0-3]\.[0-9]{1,2}(\.[0-9](-rc1)?)?", fullmatch=True) | texts,
            "python": st.sampled_from(["2.7", "3.6", "3.9", "3.11", "3.13", "4.0"]),
            "source": st.sampled_from(["debian", "https://example.org/tf.git", "tf.zip"]),
            "cpus": st.floats(),
            "memory": st.sampled_from(["300", "8G", "1%"]) | texts,
        },
    ),
)
def test_any_request_gives_a_plan_or_a_refusal(plan, host, name, overrides, arch, options):
    try:
        made = plan(name, *overrides, host=msgspec.structs.replace(host, arch=arch), **options)
    except InputError as error:
        assert error.cause and error.remedy
    else:
        assert made.resources.jobs >= 1
        assert 0 < made.resources.cpus <= host.capacity.cpus


def test_every_key_that_holds_text_is_tried():
    numbers = {"mkl", "cuda", "cxx11_abi", "jobs", "cpus"}
    assert {"name", *PLACES, *numbers} == set(Profile.__struct_fields__)


@pytest.mark.parametrize("key", PLACES)
@settings(seeded, max_examples=25)
@given(text=texts)
def test_text_is_refused_or_stays_one_word(plan, tmp_path, key, text):
    path = tmp_path / "mine.toml"
    path.write_text(f"cuda = true\n{key} = {as_toml(PLACES[key], text)}", encoding="utf-8")
    try:
        made = plan(str(path))
    except InputError as error:
        assert error.remedy
        return
    words = [
        *made.all_flags,
        *made.bazel.targets,
        *made.profile.keep,
        *(f"{name}={value}" for name, value in made.configure.env.items()),
        *(answer.typed for answer in made.configure.prompts),
    ]
    for filter_name in ("bazelrc", "shell"):
        line = through(filter_name, words)
        assert len(line.splitlines()) == 1
        assert shlex.split(line, comments=True) == words
    # A Dockerfile is made of the toolchain, which a profile can only choose among table rows.
    assert made.toolchain.packages == plan("avx2").toolchain.packages
    assert re.fullmatch(r"[a-z0-9_]+", made.wheel_name)


@settings(seeded, max_examples=50)
@given(name=texts.filter(lambda text: not {"/", "\0"} & set(text)))
def test_a_file_name_gives_a_valid_local_version(plan, tmp_path, name):
    path = tmp_path / f"x{name}.toml"
    path.write_text('extends = "avx2"')
    assert re.fullmatch(r"[a-z0-9]+(\.[a-z0-9]+)*", plan(str(path)).local_version)


def test_a_real_shell_reads_accepted_text_back_unchanged(plan):
    copts = [f"-DX=a{text}b" for text in AWKWARD if text.isprintable() and text.isascii()]
    flags = plan("avx2", f"copts={json.dumps(copts)}").bazel.flags
    echoed = subprocess.check_output(["sh", "-c", f"printf '%s\\n' {through('shell', flags)}"])
    assert tuple(echoed.decode().splitlines()) == flags
    assert flags[-len(copts) :] == tuple(f"--copt={copt}" for copt in copts)
