import sys
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import pytest
from packaging.requirements import Requirement
from pipeline.stand_in import borrow_interpreter, make_tree, serve_dependency
from results.built import HERE, RESULTS, STAND_IN, STOCK, output
from results.logits import run_models

from tfbuild.base.home import Home
from tfbuild.engines.local import LocalEngine
from tfbuild.hardware.host import this_host
from tfbuild.lockfile.lock import read_lock
from tfbuild.plan.platforms import architecture, platforms
from tfbuild.toolchains.python import obtain_python
from tfbuild.verify.cpus import TrialCpu
from tfbuild.verify.install import requirements_folder
from tfbuild.verify.machine import obtain_machine
from tfbuild.verify.systems import system_to_run_on

# CI has no time to build these.
collect_ignore = [
    name
    for name, pattern in (
        ("test_flex_wheels.py", "*.flex.*.whl"),
        ("test_full_wheels.py", "tensorflow-*.whl"),
        ("test_libtensorflow.py", "libtensorflow-*.tar.gz"),
    )
    if not any(RESULTS.glob(pattern))
]


@pytest.fixture
def result(request, tfbuild, official_wheel, server, tmp_path):
    """A real result or, to keep the emulated tests in use, a cross build of the stand-in."""
    if request.param != STAND_IN:
        return request.param
    tree = make_tree(tmp_path / "tree", "2.17.1")
    serve_dependency(tree, server)
    borrow_interpreter(tree, official_wheel(STOCK[0], "aarch64"))
    options = ("--source", tree, "--engine", "local", "--out", tmp_path / "out", "--json")
    return Path(tfbuild("cross", "--target", "rpi3-64", *options).json["wheel"])


@pytest.fixture(scope="session")
def python_with(tmp_path_factory, tools_home):
    @cache
    def install(*requirements, version=None):
        folder, python = tmp_path_factory.mktemp("venv"), sys.executable
        if version:
            tool = obtain_python(Home(tools_home.resolve()), version, architecture("x86_64"))
            python = tool.folder / "bin/python"
        output(python, "-m", "venv", folder)
        output(folder / "bin/pip", "install", "--quiet", "--no-compile", *requirements)
        return [folder / "bin/python"]

    return install


@pytest.fixture(scope="session")
def made_by(python_with, tmp_path_factory):
    def make(script, *arguments, needs="tensorflow-cpu==2.14.1"):
        folder = tmp_path_factory.mktemp("models")
        output(*python_with(*needs.split()), "-B", HERE / script, folder, *arguments)
        return folder

    return make


@pytest.fixture(scope="session")
def models(made_by):
    return made_by("make_models.py")


@pytest.fixture(scope="session")
def stock(python_with, models):
    return run_models(python_with(*STOCK), models)["logits"]


@pytest.fixture
def floor(result, tools_home):
    """Runs on the result's CPU, emulated if it is ARM, and on the oldest system that it is for."""
    home, lock = Home(tools_home.resolve()), read_lock(Path(f"{result}.lock.json"))
    profile, engine = lock.request.profile, LocalEngine(home)
    version = "3.11" if lock.is_abi3 else lock.inputs.python
    named = platforms().systems.get(profile.os) or platforms().systems["manylinux2014"]
    system = system_to_run_on(named, profile, version, {})
    machine = obtain_machine(home, this_host(home), profile.arch, system, version, emulated=True)
    usual = "" if profile.arch == "x86_64" else profile.emulate

    def python(site, numpy="numpy", cpu=None):
        """The words that run its Python, and their environment."""
        extra = requirements_folder(home, machine, profile.arch, [Requirement(numpy)])
        path = ":".join(map(str, filter(None, (site, extra))))
        env = {"PYTHONHOME": machine.python_home(engine), "PYTHONPATH": path}
        return [*machine.python_command(engine, TrialCpu(cpu or usual)), "-B"], env

    return SimpleNamespace(python=python, system=system, profile=profile, is_emulated=bool(usual))
