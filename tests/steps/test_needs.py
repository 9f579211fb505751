"""What the end of a build needs is asked for at its start."""

from dataclasses import replace

import msgspec
import pytest
from pipeline.stand_in import make_tree

from tfbuild.base.errors import MachineError
from tfbuild.base.home import Home
from tfbuild.engines import open_engine
from tfbuild.hardware.host import this_host
from tfbuild.plan.planner import make_plan
from tfbuild.plan.profile_files import load_profile
from tfbuild.plan.request import Request
from tfbuild.runs.progress import Progress
from tfbuild.sources.source import Source
from tfbuild.steps import needs
from tfbuild.steps.build import Build


@pytest.fixture
def build(engine, tools_home, tmp_path):
    """The flagship on a bare engine: in Docker that is the base image, which has no Python."""
    home, progress = Home(tools_home.resolve()), Progress(tmp_path / "log")
    source = Source("tree", make_tree(tmp_path / "tree"), "")
    request = Request(profile=load_profile("avx2"), python="3.11", source=str(source.root))
    plan = make_plan(request, this_host(home), tree=source.facts())
    with open_engine(engine, home, progress.note) as opened:
        opened.prepare_to_run(progress)
        yield Build(home, this_host(home), plan, source, None, opened, progress)


@pytest.mark.docker
@pytest.mark.parametrize("engine", ["docker"], indirect=True)
def test_an_image_without_python3_is_refused(build):
    with pytest.raises(MachineError, match=r"(?s)`python3`.*empty environment.*--image"):
        needs.check_programs(build)


def test_a_disk_that_cannot_hold_the_build_is_refused(build, monkeypatch):
    build.engine.write(build.tree / "file", "x" * (2 << 20))
    needs.check_room(build)
    huge = msgspec.structs.replace(build.plan.package, disk_gb=1 << 30)
    build = replace(build, plan=msgspec.structs.replace(build.plan, package=huge))
    needs.check_room(build)  # This tree is too small to need that.
    monkeypatch.setattr(needs, "_MOST_TIMES_THE_SOURCE", 1 << 40)
    with pytest.raises(MachineError, match=r"(?s)needs at least .* more.*Free some space"):
        needs.check_room(build)
    build.engine.remove(build.folder)
