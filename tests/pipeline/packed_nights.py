"""Nights that are real from the result on. The compile is replaced by packing a tiny library."""

import random
import re
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from types import SimpleNamespace

from msgspec.structs import replace
from pipeline.packing import packed

from tfbuild.base.errors import BuildError
from tfbuild.base.home import Home
from tfbuild.nightly import changes, night
from tfbuild.nightly.budget import Budget
from tfbuild.nightly.cells import read_cells, shard_of
from tfbuild.nightly.site import Site
from tfbuild.pipeline import Outcome
from tfbuild.verify import Verdict

ENTRY = '[[build]]\nprofiles = ["avx2"]\npackage = "lite"\npython = "3.11"\n'
UV = ["uv", "pip", "install", "--no-cache", f"--python={sys.executable}"]
INSTALLERS = {"pip": ["pip", "--isolated", "install", "--no-cache-dir"], "uv": UV}


@dataclass(frozen=True)
class Prepared:
    plan: object
    source: object
    home: object = None
    host: object = None
    engine: object = None
    progress: object = None

    def inputs(self):
        return self.source.digest, self.plan.tensorflow


class Nights:
    """`edition` stands for the source, and `verdict` for what a run of its wheel shows."""

    def __init__(self, folder, monkeypatch):
        self.folder, self.home = folder, Home(folder / "home")
        self.edition, self.version, self.verdict = "A", "2.14.1", "runs"
        self.write(ENTRY)
        verifier = SimpleNamespace(verify_build=lambda *_: Verdict(self.verdict, ["Tried."]))
        monkeypatch.setattr(night, "prepared", self._prepared)
        monkeypatch.setattr(night, "finish", self._finish)
        monkeypatch.setattr(night, "Verifier", SimpleNamespace(of=lambda *_: verifier))
        monkeypatch.setattr(changes, "branch_time", lambda *_: None)

    def write(self, matrix):
        (self.folder / "matrix.toml").write_text(matrix)
        self.cells = read_cells(self.home, self.folder / "matrix.toml", {})

    def site(self, name="site", keep=3):
        return Site.of(self.folder / name, self.cells, keep, print)

    def run(self, name="site", shard="1/1"):
        return self.reports(name, shard)[0]

    def reports(self, name="site", shard="1/1"):
        tonight = night.Night(self.home, self.site(name), Budget(None))
        return tonight.build(shard_of(self.cells, shard))

    @contextmanager
    def _prepared(self, home, run, request, plan, *_):
        yield Prepared(replace(plan, tensorflow=self.version), SimpleNamespace(digest=self.edition))

    def _finish(self, build, run, request):
        run.progress.record(f"It was configured with {build.plan.configure.env}.")
        if self.verdict == "fails":
            raise BuildError("Its result fails.", "Mend it.")
        result = packed(self.folder, request, build.plan, self.edition + build.plan.pythons)
        return Outcome(build.plan, result, False, Verdict(self.verdict, []), None)

    def current(self):
        """The version in the page's first install line."""
        lines = re.findall(
            r"tflite-runtime==(\S+)</pre>", (self.folder / "site/index.html").read_text()
        )
        return lines[0] if lines else None

    def installed(self, installer, *options):
        target = self.folder / f"target-{random.getrandbits(32)}"
        places = [
            f"--index-url={(self.folder / 'site/avx2/simple').as_uri()}",
            f"--target={target}",
        ]
        command = [*INSTALLERS[installer], "-q", "--no-deps", "--python-version=3.11", *places]
        subprocess.run(
            [sys.executable, "-m", *command, *(options or ["tflite-runtime"])], check=True
        )
        return next(target.glob("*.dist-info")).stem.partition("-")[2]
