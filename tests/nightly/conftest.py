"""Nights of real builds, from a branch of the stand-in tree."""

import os
import platform
import subprocess
import sys
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from pipeline.stand_in import edit, make_tree, serve_dependency


class Nights:
    def __init__(self, folder, home, server, tfbuild):
        self.tree, self.site, self.matrix = folder / "tree", folder / "site", folder / "matrix.toml"
        self.home, self._tfbuild = home, tfbuild
        serve_dependency(make_tree(self.tree), server)
        self.git("init", "--quiet", "--initial-branch=main")
        self.commit("2026-01-02T03:04:05Z")
        self.write("avx2")

    def write(self, *profiles):
        self.matrix.write_text(
            f'[[build]]\nprofiles = {list(profiles)}\nsource = "{self.tree.as_uri()}"\n'
            'tf = "main"\npython = "3.11"\nengine = "local"\nset = ["compiler=gcc", "mkl=true"]\n'
        )

    def git(self, *arguments, **env):
        who = ["-c", "user.name=tests", "-c", "user.email=tests@example.invalid"]
        subprocess.run(["git", *who, *arguments], cwd=self.tree, env=os.environ | env, check=True)

    def commit(self, when, old="", new=""):
        if old:
            edit(self.tree / "tensorflow/native.c", old, new)
        self.git("add", "--all")
        self.git("commit", "--quiet", "--message=Change", GIT_COMMITTER_DATE=when)

    def run(self, *options, status=0, home=None, out=None):
        arguments = ("nightly", self.matrix, "--out", out or self.site, "--json", *options)
        done = self._tfbuild(*arguments, home=home or self.home)
        assert done.returncode == status, done.stderr
        return done.json["builds"]

    def start(self):
        return subprocess.Popen(
            [sys.executable, "-m", "tfbuild", "nightly", self.matrix, "--out", self.site, "--json"],
            env=os.environ | {"TFBUILD_HOME": str(self.home)},
            stdout=subprocess.PIPE,
        )


@pytest.fixture
def nights(tmp_path, tools_home, server, tfbuild):
    if platform.machine() != "x86_64":
        pytest.skip("the stand-in is built for x86")
    return Nights(tmp_path, tools_home, server, tfbuild)


@pytest.fixture
def served():
    class Quiet(SimpleHTTPRequestHandler):
        def log_message(self, *arguments):
            self.server.paths.append(self.path)

    @contextmanager
    def serve(folder):
        with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=folder)) as server:
            server.url, server.paths = f"http://127.0.0.1:{server.server_port}", []
            threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
            try:
                yield server
            finally:
                server.shutdown()

    return serve
