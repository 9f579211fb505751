"""Hosts that refuse a safeguard or store images another way, as stand-ins before real Docker."""

import secrets
from contextlib import ExitStack, suppress

import msgspec
import pytest
from docker.errors import NotFound
from engines.hosts import lite_toolchain, shell
from engines.stand_in_daemon import RATE_LIMIT, ContainerdStore, Host, Rootless, Snap, standing_in

from tfbuild.base.errors import MachineError
from tfbuild.base.home import Home
from tfbuild.engines import open_engine
from tfbuild.engines.safeguards import SAFEGUARDS, working_safeguards

pytestmark = pytest.mark.docker


@pytest.fixture
def home(tmp_path):
    (tmp_path / "home").mkdir()
    return Home(tmp_path / "home")


@pytest.fixture
def on(docker_client, home, progress, monkeypatch):
    """Opens the Docker engine behind a stand-in."""
    real = getattr(docker_client.api.get_adapter("http+docker://"), "socket_path", None)
    if not real:
        pytest.skip("needs an engine on a socket")
    with ExitStack() as stack:

        def open_on(host):
            monkeypatch.setenv("DOCKER_HOST", stack.enter_context(standing_in(host, real)))
            return stack.enter_context(open_engine("docker", home, progress.note))

        yield open_on
    with suppress(NotFound):
        docker_client.api.remove_volume(f"tfbuild-{home.identity}")


@pytest.fixture
def toolchain(home):
    """On a base that no engine has pulled, with no packages to wait for: bash is the compiler."""
    return msgspec.structs.replace(
        lite_toolchain(home), base=f"absent:{secrets.token_hex(4)}", packages=(), program="bash"
    )


def test_an_ordinary_host_keeps_every_safeguard_in_silence(on, progress):
    engine = on(host := Host())
    engine.prepare_to_run(progress)
    assert shell(engine, "echo ran", cpus=1, memory_mb=64, untrusted=True) == (0, "ran\n")
    config = host.created[-1]["HostConfig"]
    assert (config["NanoCpus"], config["Memory"], config["PidsLimit"]) == (10**9, 64 << 20, 4096)
    assert config["Init"] and config["SecurityOpt"] == ["no-new-privileges"]
    assert progress.warnings == []


@pytest.mark.parametrize(
    ("lacking", "named", "kept"),
    [
        (["CpuCfsQuota"], "a CPU cap.", {"Memory", "PidsLimit"}),
        ([], "a CPU cap.", {"Memory", "PidsLimit"}),  # Found only by trying.
        (
            ["CpuCfsQuota", "MemoryLimit", "SwapLimit", "PidsLimit"],
            "a memory cap or a CPU cap or a cap on processes.",
            set(),
        ),
    ],
)
def test_rootless_goes_without_the_caps_it_lacks(on, progress, lacking, named, kept):
    engine = on(host := Rootless(*lacking))
    engine.prepare_to_run(progress)
    for _ in range(2):
        assert shell(engine, "echo ran", cpus=1, memory_mb=64, untrusted=True) == (0, "ran\n")
    assert host.created[-1]["HostConfig"].keys() & {"NanoCpus", "Memory", "PidsLimit"} == kept
    (warning,) = progress.warnings
    assert f"without {named}" in warning and "Delegate=" in warning


def test_podman_is_not_believed_when_it_denies_its_caps_on_cgroup_v2():
    info = {"BuildahVersion": "1", "CgroupVersion": "2", "MemoryLimit": False, "CpuCfsQuota": False}
    assert working_safeguards(info, lambda command, guards: None) == set(SAFEGUARDS)


def test_the_snap_loses_only_no_new_privileges(on, toolchain, progress):
    engine = on(host := Snap())
    assert engine.prepare(toolchain, progress).path == "/usr/bin/bash"
    assert shell(engine, "echo ran", cpus=1, memory_mb=64, untrusted=True) == (0, "ran\n")
    config = host.created[-1]["HostConfig"]
    assert config["CapDrop"] == ["ALL"] and config["Init"] and config["NanoCpus"]
    assert config["Memory"] == 64 << 20
    (warning,) = progress.warnings
    assert "without no-new-privileges." in warning


@pytest.mark.parametrize("refused", ["sh", "GNU_LIBC_VERSION"], ids=["always", "after the trial"])
def test_a_container_that_cannot_start_is_no_missing_compiler(on, toolchain, progress, refused):
    host = Snap()
    host.refuses = lambda body: refused in " ".join(body["Entrypoint"])
    with pytest.raises(MachineError, match=r"could not run a container.*operation not permitted"):
        on(host).prepare(toolchain, progress)


def test_a_missing_compiler_is_still_called_one(on, toolchain, progress):
    with pytest.raises(MachineError, match=f"has no {toolchain.compiler}"):
        on(Host()).prepare(msgspec.structs.replace(toolchain, program="absent"), progress)


def test_a_rate_limit_is_named_and_the_base_bootstrapped(on, toolchain, progress):
    on(Host()).prepare(toolchain, progress)
    said = progress.log.read_text()
    assert RATE_LIMIT in said and "Debian bookworm's packages" in said
    assert "registry answered" not in said


def test_a_failed_build_is_told_by_its_error_detail(on, toolchain, progress):
    class Failing(Host):
        def answer(self, path, body):
            if path.startswith("/build?t=tfbuild%3A"):
                return 200, {"errorDetail": {"message": "no space left on device"}}
            return super().answer(path, body)

    unbuilt = msgspec.structs.replace(toolchain, packages=(secrets.token_hex(4),))
    with pytest.raises(MachineError, match=r"failed\. no space left on device"):
        on(Failing()).prepare(unbuilt, progress)


def test_a_bootstrapped_base_stays_out_of_the_lock(on, toolchain, progress, home):
    assert "base" not in on(ContainerdStore()).prepare(toolchain, progress).identity
    assert home.recall(f"base {toolchain.base}", str).startswith("sha256:")


def test_a_bootstrapped_base_that_has_gone_is_not_pulled(on, toolchain, progress, home):
    subject, engine = f"base {toolchain.base}", on(host := ContainerdStore())
    today = engine.prepare(toolchain, progress).identity
    home.remember(subject, f"tfbuild-base@sha256:{'0' * 64}")
    assert engine.prepare(toolchain, progress).identity == today
    assert home.recall(subject, str).startswith("sha256:")
    assert not [path for path in host.pulls if "tfbuild-base" in path]
