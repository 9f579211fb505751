"""`detect --ssh`, through the real ssh and a real sshd on loopback."""

import getpass
import os
import platform
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from pipeline.servers import closed_port

SSHD = Path("/usr/sbin/sshd")
PI_4 = (
    "processor : 0\nFeatures : fp asimd evtstrm crc32 cpuid\nCPU part : 0xd08\n"
    "Model : Raspberry Pi 4 Model B Rev 1.4"
)
CELERON = "flags : fpu cx8 cmov mmx fxsr sse sse2 lm pni ssse3 sse4_1 sse4_2 popcnt"


def program(file, body):
    file.write_text(f"#!/bin/sh\n{body}\n")
    file.chmod(0o755)


@pytest.fixture
def there(tmp_path):
    """Programs that come first on the other machine's PATH."""
    (folder := tmp_path / "there").mkdir()
    return folder


@pytest.fixture
def detect(tfbuild, tmp_path, there):
    if not (SSHD.exists() and shutil.which("ssh")):
        pytest.skip("OpenSSH's server is not installed")
    if os.getuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)  # Its service would make this.
    for name in ("host", "user"):
        subprocess.run(["ssh-keygen", "-qted25519", "-N", "", "-f", tmp_path / name], check=True)
    with closed_port() as url:
        port = url.rpartition(":")[2]
    (tmp_path / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {tmp_path}/host\nPidFile none\nStrictModes no\n"
        f"AuthorizedKeysFile {tmp_path}/user.pub\nAuthenticationMethods publickey\n"
        # Without PAM, sshd refuses root if its password is locked. Only root can use PAM.
        f"UsePAM {'no' if os.getuid() else 'yes'}\n"
        f"ForceCommand printf Welcome; PATH={there}:$PATH $SSH_ORIGINAL_COMMAND\n"
    )
    # Every name leads to loopback. `box` has what a user who logs in by hand might write.
    (tmp_path / "ssh_config").write_text(
        f"Host box\nPort {port}\nIdentityFile {tmp_path}/user\nUser {getpass.getuser()}\n"
        "RequestTTY force\nRemoteCommand tmux attach\n"
        f"Host *\nHostName 127.0.0.1\nPort 1\nUserKnownHostsFile {tmp_path}/known\n"
        "StrictHostKeyChecking accept-new\nBatchMode yes\n"
    )
    # ssh looks for its settings in the account's home, whatever HOME says.
    (here := tmp_path / "here").mkdir()
    program(here / "ssh", f'exec {shutil.which("ssh")} -F {tmp_path}/ssh_config "$@"')

    def run(*options):
        env = {"PATH": f"{here}:{os.environ['PATH']}"}
        return tfbuild("detect", *options, env=env, cwd=tmp_path)

    command = [SSHD, "-De", "-f", tmp_path / "sshd_config"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert any("listening" in line for line in server.stderr)
            yield run
        finally:
            server.terminate()


def pretend(there, machine, cpu, bits, libc="glibc 2.36", python="3 11"):
    program(there / "uname", f'[ "$1" = -s ] && echo Linux || echo {machine}')
    program(there / "cat", f"echo '{cpu}'")
    program(there / "getconf", f'[ "$1" = LONG_BIT ] && echo {bits} || echo {libc}')
    program(there / "python3", f"echo {python} {2 ** (bits - 1) - 1}" if python else "exit 127")


def test_this_machine_is_read_as_it_reads_itself(detect, tfbuild):
    found, own = detect("--ssh", "box", "--json").json, detect("--json").json
    assert (found["profile"], found["arch"]) == (own["profile"], own["arch"])
    assert (found["bits"], found["glibc"]) == (64, platform.libc_ver()[1])
    assert found["system"] == platform.freedesktop_os_release()["PRETTY_NAME"]
    assert f"Command   {found['command']}\n" in detect("--ssh", "box").stdout
    plan = tfbuild("plan", *shlex.split(found["command"])[2:], "--json").json
    assert (plan["profile"]["name"], plan["python"]) == (own["profile"], found["python"])


@pytest.mark.parametrize(
    ("machine", "command"),
    [
        (("aarch64", PI_4, 32), "cross --target rpi4 --package lite --python 3.11"),
        (("aarch64", PI_4, 64), "cross --target rpi4-64 --package lite --python 3.11"),
        (("x86_64", CELERON, 64, "glibc 2.17", ""), "wheel --profile sse4 --package lite-c"),
    ],
)
def test_the_command_suits_the_machine(detect, there, machine, command):
    pretend(there, *machine)
    found = detect("--ssh", "box", "--json").json
    assert found["command"] == f"tfbuild {command}" and "getconf" not in found["reason"]


@pytest.mark.parametrize(
    ("machine", "reason"),
    [
        (("x86_64", CELERON, 32), "32-bit x86"),
        (("x86_64", CELERON, 64, ""), "glibc only"),
        (("x86_64", CELERON, 64, "glibc 2.28", "3 6"), "3.6"),
        (("aarch64", PI_4, 32, "glibc 2.31"), "would need 2.36"),
    ],
)
def test_no_command_is_given_whose_result_would_not_run(detect, there, machine, reason):
    pretend(there, *machine)
    found = detect("--ssh", "box", "--json").json
    assert found["command"] is None and reason in found["reason"]


def test_a_name_that_starts_with_a_dash_stays_a_name(detect, tmp_path):
    # As an option, this would have ssh print its version and succeed.
    done = detect("--ssh=-V", "--json")
    assert done.returncode == 3 and "Could not read -V through ssh" in done.json["error"]
    assert "OpenSSH_" not in done.json["error"]


def test_a_machine_that_cannot_be_read_is_explained(detect, there):
    assert "Connection refused" in detect("--ssh", "absent", "--json").json["error"]
    program(there / "uname", "echo Darwin")
    assert "runs Darwin" in detect("--ssh", "box", "--json").json["error"]
    program(there / "sh", "echo This account is for copying files.")
    assert "did not run `sh`" in detect("--ssh", "box", "--json").json["error"]
    assert detect("--ssh", "box", "--cpuinfo", "-").returncode == 2
