"""Real wheels against LiteRT, on what PyPI's tflite-runtime cannot run or XNNPACK did not take."""

import zipfile
from functools import cache

import pytest
from results.built import LITERT, PLAIN, each
from results.turns import TOLERANCES, disagreements, run
from trained_models import trained_models

from tfbuild.base.home import Home

# Each group's script, what that needs, and how many models it writes.
GROUPS = {
    "trained": ("make_trained.py", LITERT, 9),
    "keras3": ("make_keras3.py", "tensorflow-cpu==2.21.*", 22),
    "graphs": ("make_graphs.py", LITERT, 422),
}
every_wheel = each("tflite_runtime-*-abi3-*.whl")


@pytest.fixture(scope="module")
def group(made_by, python_with, tools_home):
    """A group's folder, and LiteRT's answers."""

    @cache
    def make(name):
        script, needs, count = GROUPS[name]
        sources = trained_models(Home(tools_home.resolve())) if name == "trained" else []
        folder = made_by(script, *sources, needs=needs)
        expected = run(python_with(LITERT), "ai_edge_litert", folder)
        assert len(expected) == count
        return folder, expected

    return make


@pytest.fixture
def ours(result, floor, tmp_path):
    zipfile.ZipFile(result).extractall(tmp_path)
    python, env = floor.python(tmp_path)
    return lambda folder, *how: run(python, "tflite_runtime", folder, *how, env=env)


@every_wheel
@pytest.mark.parametrize("name", GROUPS)
@pytest.mark.parametrize("how", [(1,), (2,), (1, PLAIN)], ids=["1-thread", "2-threads", "plain"])
def test_it_agrees_at_each_size(name, how, group, ours):
    folder, expected = group(name)
    assert list(disagreements(ours(folder, *how), expected)) == []


@pytest.mark.parametrize("name", ["trained", "keras3"])
def test_outputs_depend_on_inputs_by_more_than_the_tolerance(name, group):
    for model, answers in group(name)[1].items():
        first, last = (answers["runs"][at][0][1] for at in (0, -1))
        allowed = TOLERANCES[model.rpartition(".")[2]] * max(map(abs, first))
        assert max(abs(a - b) for a, b in zip(first, last, strict=False)) > 2 * allowed, model


@every_wheel
def test_xnnpack_takes_models_with_open_sizes_whole(group, ours):
    pieces = {name: model["pieces"] for name, model in ours(group("keras3")[0]).items()}
    whole = [f"{name}.float" for name in ("cnn", "transformer", "unrolled")]
    assert [pieces[name] for name in whole] == [1, 1, 1]
