"""Real builds of the stand-in tree, with a hook before each run of the real compiler."""

import hashlib
import json
import os
import platform
import secrets
import subprocess
import sys
import time
import zipfile
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from pipeline.servers import file_server
from pipeline.stand_in import FLAGSHIP, edit, make_tree, serve_dependency

from tfbuild.base.home import Home
from tfbuild.engines import open_engine
from tfbuild.engines.engine import Command
from tfbuild.plan.platforms import architecture
from tfbuild.runs.journal import read_journal
from tfbuild.toolchains.python import obtain_python

PATIENCE_SECONDS = 900
# `once NAME` is true the first time only. Its mark is kept in Bazel's output base.
HOOK = """
once() {{ mkdir "../../once-$1" 2>/dev/null; }}
hold() {{ sh -c 'sleep 600; :' held-{token}; }}
case "$1 $*" in *cc1\\ *first.c*) file=first;; *cc1\\ *second.c*) file=second;; *) exec "$@";; esac
{script}
exec "$@"
"""


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


class Project:
    wait_for = staticmethod(wait_for)

    def __init__(self, folder, home, server, tfbuild):
        self.tree, self.out = make_tree(folder / "source"), folder / "out"
        self.home, self.server, self.engine = home, server, "local"
        self.token = secrets.token_hex(6)
        self.started, self.what = [], FLAGSHIP
        self._tfbuild = tfbuild
        serve_dependency(self.tree, server)

    def hook(self, script):
        """Two more files to compile, and a script that GCC runs before it compiles either."""
        folder = self.tree / "tensorflow"
        (folder / "hook.sh").write_text(HOOK.format(token=self.token, script=script))
        for name in ("first", "second"):
            (folder / f"{name}.c").write_text(f"int {name}_{self.token};\n")
        edit(folder / "BUILD", '"@answer",', '"@answer", ":hooked",')
        with (folder / "BUILD").open("a") as rules:
            rules.write(
                'cc_library(name = "hooked", srcs = ["first.c", "second.c"], alwayslink = True,'
                ' copts = ["-wrapper", "sh,tensorflow/hook.sh"])\n'
            )

    def arguments(self, *options):
        places = ("--source", self.tree, "--out", self.out, "--engine", self.engine)
        return [*map(str, ("wheel", *self.what, *places, *options))]

    def command(self, *arguments, status=0, env=None):
        done = self._tfbuild(*arguments, home=self.home, env=env)
        assert done.returncode == status, done.stderr
        return done

    def build(self, *options, **expected):
        return self.command(*self.arguments("--json", *options), **expected)

    def start(self, *options, env=None, **streams):
        process = subprocess.Popen(
            [sys.executable, "-m", "tfbuild", *self.arguments("--json", *options)],
            env={**os.environ, "TFBUILD_HOME": str(self.home), **(env or {})},
            text=True,
            **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams},
        )
        self.started.append(process)
        return process

    def read_until(self, process, words):
        assert any(words in line for line in process.stderr), f"it never said {words!r}"

    def finish(self, process):
        output, errors = process.communicate(timeout=PATIENCE_SECONDS)
        assert process.returncode == 0, errors
        return json.loads(output)

    def facts_of(self, result):
        """Asks the wheel's extension how it was built."""
        folder = self.tree.with_name(result["sha256"])
        zipfile.ZipFile(result["wheel"]).extractall(folder)
        (module,) = folder.rglob("_native.so")
        python = obtain_python(Home(self.home), "3.11", architecture("x86_64")).folder
        program = "import _native, json; print(json.dumps(_native.facts()))"
        command = [python / "bin/python", "-c", program]
        return json.loads(subprocess.check_output(command, cwd=module.parent))

    def in_engine(self, script):
        with open_engine(self.engine, Home(self.home), print) as engine:
            assert engine.prepare_to_look()
            assert engine.run(Command(["sh", "-ec", script]), print) == 0

    def journal(self, run):
        return read_journal(self.home / "runs" / run)

    def held(self):
        """The compilers that `hold` has stopped."""
        everyone = psutil.process_iter(["cmdline"])
        return [one for one in everyone if f"held-{self.token}" in (one.info["cmdline"] or ())]

    def release(self):
        for holder in self.held():
            for child in holder.children():
                child.terminate()

    def containers(self):
        """Those of the commands that `start` ran."""
        if self.engine != "docker":
            return []
        import docker

        label = f"tfbuild.home={Home(self.home).identity}"
        found = docker.from_env().api.containers(all=True, filters={"label": label})
        pids = {process.pid for process in self.started}
        return [one for one in found if json.loads(one["Labels"]["tfbuild.owner"])["pid"] in pids]

    def assert_tidy(self):
        assert not self.held() and not self.containers()

    def assert_whole(self, result):
        wheel = Path(result["wheel"])
        assert hashlib.sha256(wheel.read_bytes()).hexdigest() == result["sha256"]
        assert "It imports." in result["reasons"]
        beside = {f"{wheel.name}{suffix}" for suffix in ("", ".lock.json", ".intoto.json")}
        assert set(os.listdir(self.out)) - {"replaced"} == beside
        self.assert_tidy()


@pytest.fixture
def project(request, tmp_path, tools_home, tfbuild):
    if platform.machine() != "x86_64":
        pytest.skip("the stand-in is built for x86")
    with file_server() as server:
        made = Project(tmp_path, tools_home.resolve(), server, tfbuild)
        if "engine" in request.fixturenames:
            made.engine = request.getfixturevalue("engine")
        yield made
        for process in made.started:
            with suppress(ProcessLookupError):
                process.terminate()
            process.wait()
