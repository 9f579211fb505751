"""Remote caches, with real Bazel and a real server."""

import base64
import os
import signal
import subprocess
from pathlib import Path

import pytest
import trustme
from pipeline.bazel_cache import NGINX, bazel_cache
from pipeline.servers import closed_port

from tfbuild.base.errors import InputError
from tfbuild.steps import remote, remote_health

PASSWORD = "pass/word@1"
needs_nginx = pytest.mark.skipif(not NGINX, reason="nginx is not installed")


@needs_nginx
@pytest.mark.docker
@pytest.mark.long
def test_a_cache_with_a_password_is_all_that_bazel_reaches(project, docker_client, tmp_path):
    project.engine = "docker"
    with (project.tree / ".bazelrc").open("a") as rc:
        rc.write("build --announce_rc\n")
    with bazel_cache(tmp_path / "cache", PASSWORD) as cache:
        url = cache.url.replace("//", "//builder:pass%2Fword%401@")
        done = project.build("--remote-cache", url, env={"TFBUILD_REMOTE_HEADER": "X-Key: t0ken"})
        assert cache.uploads() and "Going on without" not in done.stderr
    files = [*Path(done.json["log"]).parent.iterdir(), *project.out.glob("*.json")]
    written = done.stderr + "".join(file.read_text() for file in files)
    for secret in ("word%401", "t0ken", base64.b64encode(f"builder:{PASSWORD}".encode()).decode()):
        assert secret not in written
    assert project.facts_of(done.json)["network"] == 0
    assert project.build().json["reused"]


@needs_nginx
@pytest.mark.slow
@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP])
def test_a_cache_that_dies_or_hangs_costs_only_time(project, engine, tmp_path, fate):
    project.hook("if once hold; then hold; fi")
    with bazel_cache(tmp_path / "cache") as cache:
        process = project.start("--remote-cache", cache.url)
        project.wait_for(project.held)
        os.kill(cache.process.pid, fate)
        result = project.finish(process)
    assert any("does not answer" in warning for warning in result["warnings"])
    project.assert_whole(result)


@needs_nginx
@pytest.mark.slow
def test_a_wrong_password_is_reported_and_the_build_goes_on(project, tmp_path):
    with bazel_cache(tmp_path / "cache", PASSWORD) as cache:
        result = project.build("--remote-cache", cache.url.replace("//", "//builder:wrong@")).json
    assert any("401" in warning for warning in result["warnings"])


@pytest.mark.slow
def test_an_executor_that_is_not_there_costs_only_a_warning(project):
    with closed_port() as url:
        result = project.build("--remote-executor", url.replace("http", "grpc")).json
    assert any("does not answer" in warning for warning in result["warnings"])


@pytest.mark.parametrize(
    ("count", "minutes"),
    [
        ("[7 / 90] [Sched] Compiling a.cc; 41s ... (64 actions, 0 running)", 3),
        ("[7 / 8] [Sched] Compiling a.cc; 41s", 3),
        ("[7 / 90] [Sched] Compiling a.cc; 41s ... (64 actions, 10 running)", 30),
        ("[7 / 8] Compiling a.cc; 41s remote", 30),
    ],
)
def test_how_long_an_executor_may_finish_nothing(count, minutes, monkeypatch):
    def check_at(seconds, line):
        monkeypatch.setattr(remote_health.time, "monotonic", lambda: seconds)
        queue.check(line)

    queue = remote_health.Queue()
    check_at(0, count.replace("[7", "[6"))
    check_at(5000, count)
    check_at(5000 + minutes * 60, count.replace("41s", "99s"))
    with pytest.raises(remote_health.RemoteGoneError, match=f"in {minutes} minutes"):
        check_at(5001 + minutes * 60, count)


@pytest.mark.parametrize("key", ["", "missing", "other", "old", "own"])
def test_a_certificate_needs_its_own_key(key, tmp_path, monkeypatch):
    own, other = (trustme.CA().issue_cert("client") for _ in range(2))
    own.cert_chain_pems[0].write_to_path(tmp_path / "certificate")
    own.private_key_pem.write_to_path(tmp_path / "old")
    subprocess.run(["openssl", "pkey", "-in", "old", "-out", "own"], cwd=tmp_path, check=True)
    other.private_key_pem.write_to_path(tmp_path / "other")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TFBUILD_REMOTE_CERTIFICATE", "certificate")
    monkeypatch.setenv("TFBUILD_REMOTE_KEY", key)
    if key == "own":
        assert [*map(str, remote.certificate_files().values())] == ["certificate", "own"]
    else:
        with pytest.raises(InputError, match="PKCS#8" if key == "old" else "do not name a"):
            remote.certificate_files()
