"""Fixtures for tests that run the real command with real tools."""

import json
import os
import subprocess
import sys
from pathlib import Path

import platformdirs
import pytest
from pipeline.servers import file_server
from workshop import Workshop

from tfbuild.base.files import lock_for

# These need real results to test, so they are collected only where a folder of those is named.
collect_ignore = [] if os.environ.get("TFBUILD_TEST_RESULTS") else ["results"]
# No test may reach the real snapshot archive, or upstream.
os.environ["TFBUILD_DEBIAN_SNAPSHOT"] = "file:///nonexistent"
os.environ["TFBUILD_UPSTREAM"] = "file:///nonexistent"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs all that the tests need, so there a skip means that something went untested."""
    report = yield
    if report.skipped and os.environ.get("CI") and "outside_data" not in report.keywords:
        report.outcome, report.longrepr = "failed", f"No test may skip in CI. {report.longrepr[-1]}"
    return report


@pytest.fixture
def server():
    with file_server() as running:
        yield running


@pytest.fixture
def make(tmp_path):
    return Workshop(tmp_path)


@pytest.fixture(scope="session")
def tools_home():
    """A home that outlives the tests, so that Bazel, Python and QEMU are downloaded once."""
    chosen = os.environ.get("TFBUILD_TEST_HOME")
    return Path(chosen) if chosen else platformdirs.user_cache_path("tfbuild-tests")


@pytest.fixture(scope="session")
def tfbuild(tools_home):
    """Runs the command. With --json, the result's `json` is the document that it printed."""

    def run(*arguments, home=tools_home, env=None, cwd=None):
        done = subprocess.run(
            [sys.executable, "-m", "tfbuild", *map(str, arguments)],
            env={**os.environ, "TFBUILD_HOME": str(home), **(env or {})},
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert "Traceback" not in done.stderr, done.stderr
        done.json = json.loads(done.stdout) if "--json" in arguments else None
        return done

    return run


@pytest.fixture(scope="session")
def official_wheel(tools_home):
    """Downloads one of PyPI's wheels for Python 3.11, once."""

    def download(requirement, arch="x86_64"):
        folder = tools_home / "official" / arch / requirement
        with lock_for(folder):
            if not list(folder.glob("*.whl")):
                options = ("--no-deps", "--only-binary=:all:", "--python-version=3.11", "--quiet")
                command = [sys.executable, "-m", "pip", "download", *options, requirement]
                tags = ("manylinux2014", "manylinux_2_27", "manylinux_2_34", "manylinux_2_35")
                command += [f"--platform={tag}_{arch}" for tag in tags]
                subprocess.run([*command, "--dest", folder], check=True)
        return next(folder.glob("*.whl"))

    return download


@pytest.fixture(scope="session")
def docker_client():
    import docker

    try:
        client = docker.from_env(timeout=10)
        client.ping()
    except (docker.errors.DockerException, OSError):
        pytest.skip("no Docker engine answers")
    return client


@pytest.fixture(params=["local", pytest.param("docker", marks=pytest.mark.docker)])
def engine(request):
    if request.param == "docker":
        request.getfixturevalue("docker_client")
    return request.param
