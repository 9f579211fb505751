"""Remote execution on a real BuildGrid, whose workers have no compiler."""

import os
import re
import secrets
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from pipeline.stand_in import append
from pipeline.workers import CAN_START, loopback_workers

from tfbuild.base.files import lock_for

pytestmark = pytest.mark.skipif(not CAN_START, reason="needs root, mmdebstrap and PostgreSQL")
PINNED = ("--profile=avx2", "--package=lite-c", "--python=3.11", "--set=compiler=pinned")


@pytest.fixture
def service(tools_home):
    with lock_for(folder := tools_home / "workers"), loopback_workers(folder) as running:
        yield running


@pytest.fixture
def build(project):
    """The stand-in's library loads no model, so each build fails, and keeps its result."""
    project.what = PINNED
    append(project.tree / "tensorflow/lite/c/c_api.c", f"int in_no_cache_{project.token};\n")

    def run(settings):
        done = project.build(env=settings, status=1)
        return done.stderr, Path(re.search(r"kept as (\S+),", done.json["fix"])[1]).read_bytes()

    return run


@pytest.mark.long
@pytest.mark.docker
def test_the_worker_that_is_left_gives_a_local_builds_bytes(project, build, service, docker_client):
    programs = {file.name for file in service.root.glob("usr/bin/*")}
    assert "sed" in programs and not programs & {"as", "cc", "clang", "gcc"}
    os.kill(service.workers[0], signal.SIGKILL)
    project.engine = "docker"
    said, remote = build(service.settings)
    assert re.search(r"processes: .*\d+ remote[,.]", said) and "Going on without" not in said
    project.in_engine('[ -z "$(find /tfbuild/builds -maxdepth 2 -name "tls_*")" ]')
    project.engine = "local"
    assert build({})[1] == remote


@pytest.mark.slow
def test_the_server_refuses_a_client_without_a_certificate(build, service):
    said, _ = build(service.settings | {"TFBUILD_REMOTE_CERTIFICATE": "", "TFBUILD_REMOTE_KEY": ""})
    assert "The remote server failed. Going on without it" in said


@pytest.mark.slow
def test_a_server_without_workers_costs_only_time(build, service):
    for worker in service.workers:
        os.kill(worker, signal.SIGKILL)
    assert "has finished no action" in build(service.settings)[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("profile", "package"), [("avx2-mkl", "tensorflow"), ("rpi3", "lite"), ("rpi4-64", "lite")]
)
def test_the_real_early_targets_compile_there(profile, package, service, tools_home, tmp_path):
    options = [f"--profile={profile}", f"--package={package}", "--source=debian", "--python=3.13"]
    options += [f"--set=copts=-DIN_NO_CACHE_{secrets.token_hex(4)}", "--engine=local"]
    env = os.environ | service.settings | {"TFBUILD_HOME": str(tools_home)}
    command, said = [sys.executable, "-m", "tfbuild", "wheel", *options], ""
    with subprocess.Popen(command, env=env, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as run:
        for line in run.stderr:
            said += line
            if "They compile" in line:
                run.send_signal(signal.SIGINT)
    print(said)
    assert re.search(r"\d+ remote\.\n +They compile", said) and "Going on without" not in said
