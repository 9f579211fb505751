"""Real wheels on each fault that Lite has had, and on random graphs against LiteRT's kernels.

TFBUILD_TEST_GRAPHS="COUNT SEED" draws other graphs.
"""

import os
import re
import zipfile

import pytest
from results.built import HERE, LITERT, PLAIN, each, output

COUNT, SEED = map(int, os.environ.get("TFBUILD_TEST_GRAPHS", "400 1").split())
# Besides the profile's own. XNNPACK chooses other kernels on a Zen 1, and with ARM's dot products.
OTHER_CPUS = {"x86_64": "EPYC", "armv7l": "max", "aarch64": "max"}
HABITS = re.findall(r"^def (\w+)\(\):", (HERE / "check_habits.py").read_text(), re.M)
every_wheel = each("tflite_runtime-*-abi3-*.whl")


@pytest.fixture(scope="module")
def faults(made_by):
    return made_by("make_faults.py", needs=LITERT)


@pytest.fixture(scope="module")
def draw(made_by, python_with):
    def make(count):
        folder = made_by("make_random.py", count, SEED, needs=LITERT)
        answered = int(output(*python_with(LITERT), "-B", HERE / "run_random.py", folder))
        assert answered > 0.97 * count
        return folder, answered

    return make


@pytest.fixture
def ours(result, floor, tmp_path):
    zipfile.ZipFile(result).extractall(tmp_path)

    def run(script, *arguments, cpu=None):
        python, env = floor.python(tmp_path, cpu=cpu)
        return output(*python, HERE / script, *arguments, env=env).splitlines()

    return run


@every_wheel
@pytest.mark.parametrize("resolver", ["AUTO", PLAIN])
def test_each_fault_gives_numpys_answer(resolver, faults, ours):
    assert ours("run_random.py", faults, 2, resolver) == ["30"]


@every_wheel
@pytest.mark.parametrize("habit", HABITS)
def test_it_serves_what_programs_do(habit, faults, ours):
    assert ours("check_habits.py", faults, habit) == ["right"]


@every_wheel
def test_random_graphs_agree(draw, ours, floor):
    folder, answered = draw(COUNT // 5 if floor.is_emulated else COUNT)
    for how in (1, "AUTO"), (2, "AUTO"), (1, PLAIN):
        assert ours("run_random.py", folder, *how) == [str(answered)], how


@every_wheel
def test_they_agree_on_emulated_cpus(draw, faults, ours, floor):
    folder, answered = draw(COUNT // 5)
    for cpu in floor.profile.emulate, OTHER_CPUS[floor.profile.arch]:
        assert cpu, "QEMU cannot run this wheel. Test one for avx2."
        assert ours("run_random.py", faults, cpu=cpu) == ["30"], cpu
        assert ours("run_random.py", folder, cpu=cpu) == [str(answered)], cpu
