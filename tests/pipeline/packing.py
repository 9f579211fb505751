"""Pack a Lite wheel as the pipeline does, around a tiny library and without Bazel."""

import tempfile
from pathlib import Path

from msgspec.structs import replace
from workshop import Workshop

from tfbuild.base.files import sha256_of, write_json
from tfbuild.base.home import Home
from tfbuild.hardware.host import this_host
from tfbuild.lockfile.lock import asked_of, make_lock, read_lock
from tfbuild.lockfile.results import Result
from tfbuild.packages import lite
from tfbuild.packages.sbom import SBOM, Linked, bill_of_materials
from tfbuild.plan.planner import make_plan
from tfbuild.plan.profile_files import load_profile
from tfbuild.plan.request import Request
from tfbuild.sources.source import Source

INPUTS = read_lock(Path(__file__).parents[1] / "released/files/rpi3.lock.json").inputs


def lite_plan(home, profile="avx2", settings=(), python="3.11"):
    request = Request(profile=load_profile(profile, settings), package="lite", python=python)
    return request, make_plan(request, this_host(Home(home)))


def packed(folder, request, plan, edition=1, linked=()):
    """A result with its lock and provenance. Its `interpreter` module holds the edition."""
    place = Path(tempfile.mkdtemp(dir=folder))
    collected, python = place / "collected", place / "source/tensorflow/lite/python"
    for made in (collected / "built", collected / "licenses", python):
        made.mkdir(parents=True)
    (python / "interpreter.py").write_text(f"EDITION = {edition!r}\n")
    (collected / "built" / lite.MODULE).write_bytes(Workshop(place).library(arch=plan.profile.arch))
    source = Source("source", place / "source", "0" * 64)
    write_json(collected / SBOM, bill_of_materials(plan, source, Linked(1, [*linked], [], {})))
    wheel = lite.pack(plan, source, collected, place)
    inputs = replace(
        INPUTS,
        local_version=plan.local_version,
        python=plan.compiled_with,
        patches=[{"name": one.name, "sha256": sha256_of(one)} for one in request.patches],
        configure={"env": plan.configure.env, "prompts": {}},
    )
    lock = make_lock(wheel, asked_of(request, plan), inputs, {})
    result = Result(wheel, lock.sha256)
    write_json(result.lock, lock)
    told = {
        "externalParameters": {"profile": plan.profile},
        "internalParameters": {"configure": inputs.configure},
    }
    write_json(result.provenance, {"predicate": {"buildDefinition": told}})
    return result
