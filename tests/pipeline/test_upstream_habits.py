"""Each awkward habit of upstream's trees, met on the stand-in with the default compiler."""

import json
import re
from pathlib import Path

import pytest
from pipeline.stand_in import append, borrow_interpreter, edit, make_tree, serve_dependency

CLANG = ("--profile", "avx2-mkl", "--python", "3.11")


@pytest.fixture
def tree_of(server, tmp_path):
    def make(release):
        tree = make_tree(tmp_path / "source", release)
        serve_dependency(tree, server)
        return tree

    return make


def log_of(result):
    return Path(result.get("log") or re.search(r"full log is (\S+)\.", result["fix"])[1])


@pytest.mark.docker
@pytest.mark.parametrize("engine", ["docker"], indirect=True)
@pytest.mark.parametrize(
    ("release", "expected"),
    [
        pytest.param("2.14.1", {"clang": 16, "openmp": 1}, marks=pytest.mark.slow),
        pytest.param("2.16.2", {"clang": 17, "openmp": 0}, marks=pytest.mark.slow),
        pytest.param("2.19.1", {"clang": 18, "openmp": 0}, marks=pytest.mark.long),
        pytest.param("2.22.0", {"downloaded": 1, "openmp": 0}, marks=pytest.mark.long),
    ],
)
def test_each_release_gets_upstreams_compiler_threads_and_python3(
    build, facts_of, tree_of, server, engine, release, expected
):
    result = build(tree_of(release), engine=engine, what=CLANG).json
    assert facts_of(result).items() >= {"mkl": 1, "avx2": 1, **expected}.items()
    assert any("unproven" in warning for warning in result["warnings"])
    lock = json.loads(Path(result["lock"]).read_text())
    assert any(name.startswith("lld-") for name in lock["inputs"]["tools"]["clang"])
    # The query saw the same downloads as the build.
    assert lock["downloads"]["answer"] != "0" * 64


@pytest.mark.long
def test_bazels_pip_takes_the_users_index(build, tree_of, server, make):
    tree = tree_of("2.19.1")
    wheel = make.wheel(tag="py3-none-any")
    server.files["/simple/demo/"] = f'<a href="/{wheel.name}">{wheel.name}</a>'.encode()
    server.files[f"/{wheel.name}"] = wheel
    edit(tree / "tensorflow/BUILD", '"@answer",', '"@answer", "@pypi//:demo",')
    env = {"PIP_INDEX_URL": f"{server.url}/simple"}
    build(tree, env=env)
    assert f"/{wheel.name}" in server.requests


def test_cross_meets_pywrap_platforms_and_the_hosts_python(
    tfbuild, tree_of, official_wheel, tmp_path
):
    tree = borrow_interpreter(tree_of("2.20.0"), official_wheel("ai-edge-litert==2.0.2", "aarch64"))
    options = ("--source", tree, "--engine", "local", "--out", tmp_path, "--json")
    done = tfbuild("cross", "--target", "rpi3-64", *options)
    assert done.returncode == 0, done.stderr
    assert re.search(
        r"/tflite_runtime-2.20.0\+rpi3.64\.\S+-cp311-.*_aarch64.whl$", done.json["wheel"]
    )
    assert done.json["verdict"] == "runs" and "cortex-a53" in done.json["reasons"][0]


@pytest.mark.slow
def test_a_release_candidate_is_not_called_final(build, tree_of):
    tree = tree_of("2.20.0")
    append(tree / ".bazelrc", 'build --repo_env=ML_WHEEL_VERSION_SUFFIX="-rc1"\n')
    assert "-2.20.0rc1+avx2.mkl." in build(tree).json["wheel"]


@pytest.mark.parametrize(
    ("setting", "said"),
    [
        ("bazel_flags=--config=mkl", "XLA assumes"),
        pytest.param(
            "bazel_flags=--linkopt=-Wl,--unheard-of", "unheard-of", marks=pytest.mark.slow
        ),
    ],
)
def test_a_fault_shows_before_the_long_compile(build, tree_of, setting, said):
    failure = build(tree_of("2.19.1"), "--set", setting, status=1).json
    log = log_of(failure).read_text()
    assert said in log and "riskiest targets first" in log and "Now the rest" not in log
    assert "tensorflow/native.c" not in log


@pytest.mark.long
@pytest.mark.parametrize("release", [pytest.param("2.19.1", marks=pytest.mark.slow), "2.22.0"])
def test_the_early_work_is_not_done_again(build, tree_of, release):
    result = build(tree_of(release), "--set", "bazel_flags=--subcommands", what=CLANG).json
    early, _, rest = log_of(result).read_text().partition("Now the rest")
    compiled = [
        set(re.findall(r"action 'Compiling \S*?(\w+\.cc?)\b", part)) for part in (early, rest)
    ]
    assert compiled == [
        {"probe.cc", "dnnl.c", "onednn_matmul.c"},
        {"native.c", "port.cc", "tool.c"},
    ]
