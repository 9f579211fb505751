"""The real commands print every released JSON key. `ask` checks the keys, and each test the values.

`cross` prints by the same code as `wheel`, so only its errors are checked here.
"""

import hashlib
import json
import platform
import socket
from pathlib import Path

import pytest
from pipeline.stand_in import FLAGSHIP, make_tree, serve_dependency, unstamped
from released.surface import LOCAL, SURFACE

from tfbuild.verify.models import write_samples

on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="the wheel is for x86")


@on_x86
@pytest.mark.long
def test_a_build_and_the_commands_that_take_its_result(ask, tfbuild, tools_home, server, tmp_path):
    """One test, so that the stand-in is compiled only twice: for `wheel` and for `rebuild`."""
    tree, out, site = make_tree(tmp_path / "tree"), tmp_path / "out", tmp_path / "site"
    serve_dependency(tree, server)

    built = ask("wheel", *FLAGSHIP, "--source", tree, "--out", out, *LOCAL, home=tools_home)
    wheel = Path(built["wheel"])
    assert wheel.parent == out and unstamped(wheel.name).startswith(
        "tensorflow-2.19.1+avx2.mkl-cp311-"
    )
    assert built["sha256"] == hashlib.sha256(wheel.read_bytes()).hexdigest()
    assert built["lock"] == f"{wheel}.lock.json"
    assert json.loads(Path(built["lock"]).read_text())["sha256"] == built["sha256"]
    assert built["sha256"] in Path(built["provenance"]).read_text()
    assert built["reused"] is False and built["files"] is None and built["tuning"] is None
    assert "It imports." in built["reasons"] and isinstance(built["warnings"], list)
    steps = {step["name"]: step["seconds"] for step in built["steps"]}
    assert {"fetch", "image", "configure", "prefetch", "compile", "package", "verify"} <= set(steps)
    assert steps["compile"] > 0

    (run,) = (row for row in ask("runs", home=tools_home)["runs"] if row["run"] == built["run"])
    assert (run["status"], run["wheel"], run["log"]) == ("done", built["wheel"], built["log"])
    assert "wheel --profile avx2-mkl" in run["command"] and run["error"] is None
    log = tfbuild("logs", built["run"])
    assert log.returncode == 0 and f"Built {wheel}" in log.stdout
    assert ask("stop", built["run"], home=tools_home)["stopped"] is False

    facts = ask("inspect", wheel, "--full")
    assert (facts["name"], unstamped(facts["version"])) == ("tensorflow", "2.19.1+avx2.mkl")
    assert (facts["file"], facts["arch"], facts["python"]) == (wheel.name, "x86_64", "3.11")
    assert facts["sampled"] is False and facts["problems"] == []

    verified = ask("verify", wheel, "--profile", "avx2-mkl", *LOCAL, home=tools_home)
    assert verified["verdict"] == built["verdict"] == "unproven"  # The stand-in runs no model.
    assert "It imports." in verified["reasons"]
    elsewhere = ask("verify", wheel, "--profile", "rpi3", *LOCAL, home=tools_home, status=1)
    assert elsewhere["verdict"] == "fails"

    matrix = tmp_path / "matrix.toml"
    matrix.write_text(
        '[[build]]\nprofiles = ["avx2-mkl"]\nsource = "tree"\npython = "3.11"\n'
        'set = ["compiler=gcc"]\n'
    )
    night = ask("nightly", matrix, "--out", site, *LOCAL, home=tools_home)
    (cell,) = night["builds"]
    assert (cell["profile"], cell["package"], cell["python"]) == ("avx2-mkl", "tensorflow", "3.11")
    assert (cell["status"], cell["version"]) == ("built", facts["version"])
    assert cell["wheel"] == cell["last_good"]
    assert Path(cell["wheel"]).read_bytes() == wheel.read_bytes()
    assert (Path(cell["index"]) / "tensorflow/index.html").is_file()
    assert night["page"] == str(site / "index.html") and Path(night["page"]).is_file()

    again = ask("rebuild", built["lock"], *LOCAL, home=tools_home)
    assert again["identical"] is True and again["sha256"] == again["expected"] == built["sha256"]
    assert again["files"] == again["inputs"] == []
    assert Path(again["wheel"]).read_bytes() == wheel.read_bytes()

    configured = ask("configure", *FLAGSHIP, "--source", tree, home=tools_home)
    assert configured["targets"] == ["//tensorflow/tools/pip_package:wheel"]
    assert configured["targets"][0] in configured["command"]
    assert "--copt=-mavx2" in configured["flags"]
    assert "--copt=-mavx2" in Path(configured["bazelrc"]).read_text()


def test_a_detached_run_is_listed_spared_and_stopped(ask, refused, tfbuild, home, tmp_path):
    """The run waits for its source, from a server that never answers."""
    lite = ("wheel", "--profile", "native", "--package", "lite", "--out", tmp_path / "out", *LOCAL)
    refused(*lite, "--offline", status=3)  # Leaves a finished run, which may be pruned.
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(120)
        source = f"http://127.0.0.1:{silent.getsockname()[1]}/source.tar.gz"
        name = tfbuild(*lite, "--source", source, "--detach", "--json", home=home).json["run"]
        try:
            connection, _ = silent.accept()
            failed, running = ask("runs")["runs"]
            cache = ask("cache", "--older-than", "0s", "--dry-run", *LOCAL)
        finally:
            stopped = ask("stop", name)
        connection.close()
    assert failed["status"] == "failed" and "offline" in failed["error"]
    assert (running["run"], running["status"], running["step"]) == (name, "running", "fetch")
    assert running["ended"] is None
    assert cache["home"] == str(home) and cache["bytes"] == sum(cache["kinds"].values()) > 0
    assert f"runs/{failed['run']}" in [item["name"] for item in cache["removed"]]
    assert f"runs/{name}" in [item["name"] for item in cache["spared"]]
    assert Path(failed["log"]).is_file()
    assert (stopped["run"], stopped["stopped"]) == (name, True)
    assert tfbuild("logs", name, "--follow", home=home).returncode == 130


@on_x86
def test_bench(ask, official_wheel, tools_home, tmp_path):
    stock = official_wheel("tflite-runtime==2.14.0")
    write_samples(tmp_path)
    options = ("--model", tmp_path / "float.tflite", "--rounds", "5", "--threads", "1")
    compared = ask("bench", stock, "--against", stock, *options, home=tools_home)
    (model,) = compared["models"]
    assert compared["threads"] == 1 and compared["geomean"] == pytest.approx(model["speedup"])
    assert compared["difference"] in ("faster", "slower", "none")
    assert model["agrees"] is True and model["deviation"] == 0 and model["error"] is None
    assert model["wheel"]["median_ms"] > 0 and model["against"]["peak_mb"] > 10


def test_plan(ask):
    options = ("--tf", "2.14.1", "--python", "3.10", "--jobs", "1", "--set", "cxx11_abi=false")
    plan = ask("plan", "--profile", "avx2", *options, *LOCAL)
    assert (plan["tensorflow"], plan["package"], plan["python"]) == ("2.14.1", "tensorflow", "3.10")
    assert plan["configure"]["env"]["TF_NEED_CUDA"] == "0"
    assert plan["bazel"]["version"].startswith("6.")
    assert {"--copt=-mavx2", "--cxxopt=-D_GLIBCXX_USE_CXX11_ABI=0"} <= set(plan["bazel"]["flags"])
    assert plan["bazel"]["targets"] == ["//tensorflow/tools/pip_package:build_pip_package"]
    assert plan["resources"]["jobs"] == 1 and isinstance(plan["warnings"], list)


@pytest.mark.parametrize("package", SURFACE["packages"])
def test_each_package_is_planned(ask, package):
    assert ask("plan", "--profile", "native", "--package", package, *LOCAL)["package"] == package


def test_profiles(ask):
    names = {profile["name"] for profile in ask("profiles")["profiles"]}
    assert set(SURFACE["profiles"]) <= names
    assert ask("profiles", "rpi3")["arch"] == "armv7l"


def test_detect(ask, tmp_path):
    dump = tmp_path / "cpuinfo"
    dump.write_text("flags : fpu lm sse sse2 pni ssse3 sse4_1 sse4_2 popcnt avx f16c fma avx2\n")
    found = ask("detect", "--cpuinfo", dump)
    assert (found["arch"], found["profile"]) == ("x86_64", "avx2") and "fma" in found["features"]


def test_doctor(ask, home):
    report = ask("doctor", "--package", "lite", "--offline", *LOCAL)
    (check,) = (check for check in report["checks"] if check["name"] == "home")
    assert report["ok"] is True and check["ok"] is True and check["fatal"] is False
    assert str(home) in check["detail"]


def test_diagnose(ask, tmp_path):
    line = "gcc: fatal error: Killed signal terminated program cc1plus"
    (tmp_path / "build.log").write_text(f"Compiling\n{line}\n")
    (finding,) = ask("diagnose", tmp_path / "build.log")["findings"]
    assert (finding["cause"], finding["line"]) == ("compiler-oom", line)
    assert "--jobs" in finding["fix"]


@pytest.mark.parametrize("command", [("wheel", "--profile"), ("cross", "--target")])
def test_a_failure_prints_its_error_and_fix(refused, command):
    assert "no-such-profile" in refused(*command, "no-such-profile", *LOCAL, status=2)
