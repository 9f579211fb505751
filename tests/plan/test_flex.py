"""--flex, as far as it goes without compiling. tests/results has the real wheels."""

import ast
import importlib
import re
import struct
from pathlib import Path

import flatbuffers
import msgspec
import pytest

from tfbuild.base.errors import InputError
from tfbuild.base.home import Home
from tfbuild.hardware.host import this_host
from tfbuild.inspection.model_files import custom_operators
from tfbuild.lockfile.lock import read_lock
from tfbuild.nightly.cells import read_cells
from tfbuild.plan import flex
from tfbuild.plan.planner import make_plan
from tfbuild.plan.profile_files import load_profile
from tfbuild.plan.recipe_files import recipes
from tfbuild.plan.request import Request
from tfbuild.rebuild import request_of
from tfbuild.sources.fetch import fetch_source, with_patches
from tfbuild.sources.vendoring import with_dependencies

TOP = Path(__file__).parents[2]
RECIPE = recipes()["lite-debian"]
TABLE = flex.table_of(RECIPE)
PLAN = ("plan", "--profile", "avx2", "--package", "lite")


def model_with(file, *subgraphs):
    """Each subgraph is a list of custom operators' names. Its weights come last, as is usual."""
    builder = flatbuffers.Builder()

    def table(**fields):
        builder.StartObject(8)
        for slot, value in fields.items():
            put = (
                builder.PrependUint32Slot if slot[0] == "n" else builder.PrependUOffsetTRelativeSlot
            )
            put(int(slot[1]), value, 0)
        return builder.EndObject()

    def vector(tables):
        builder.StartVector(4, len(tables), 4)
        for one in reversed(tables):
            builder.PrependUOffsetTRelative(one)
        return builder.EndVector()

    buffers = vector([table(o0=builder.CreateByteVector(bytes(999)))])
    names = sorted({name for graph in subgraphs for name in graph})
    codes = vector([table(o1=builder.CreateString(name)) for name in names])
    graphs = [table(o3=vector([table(n0=names.index(x)) for x in graph])) for graph in subgraphs]
    builder.Finish(table(n0=3, o1=codes, o2=vector(graphs), o4=buffers), b"TFL3")
    file.write_bytes(builder.Output())
    return file


@pytest.fixture
def home(tools_home):
    return Home(tools_home.resolve())


def plan_for(home, *operators):
    customs = tuple(f"Flex{name}" for name in operators)
    request = Request(profile=load_profile("avx2"), package="lite", custom_operators=customs)
    return make_plan(request, this_host(home))


def test_plan_lists_the_operators_of_every_model_and_subgraph(tfbuild, tmp_path):
    one = model_with(tmp_path / "模型 1.tflite", ["FlexErf"], [], ["FlexTensorListStack", "Mfcc"])
    other = model_with(tmp_path / "2.tflite", ["FlexRoll", "FlexErf"])
    planned = tfbuild(*PLAN, "--flex", one, "--flex", other, "--json").json
    assert planned["flex"] == ["Erf", "Roll", "TensorListStack"]
    assert (planned["local_version"], planned["warnings"]) == ("avx2.flex", [])
    assert re.search(r"Flex +Erf\n +TensorListStack\n", tfbuild(*PLAN, "--flex", one).stdout)
    assert tfbuild("plan", "--target", "rpi3", "--flex", other, "--json").json["flex"]


def test_models_that_need_none_get_the_ordinary_plan(tfbuild, tmp_path):
    planned = tfbuild(*PLAN, "--flex", model_with(tmp_path / "m.tflite", []), "--json").json
    assert "ordinary" in planned["warnings"].pop()
    assert planned == tfbuild(*PLAN, "--json").json


def test_an_operator_that_nobody_has_is_warned_of(tfbuild, tmp_path):
    model = model_with(tmp_path / "m.tflite", ["FlexErf", "Resampler"])
    assert "'Resampler'" in tfbuild(*PLAN, "--flex", model).stderr


@pytest.mark.parametrize(
    "name, said",
    [
        ("Svd", "'Svd' is not among"),
        ("DecodeJpeg", "'DecodeJpeg' needs an image codec"),
        ('Erf"], x = $(touch a)\n\x1b[2J', r"$(touch a)\n\x1b[2J' is not among"),
        ("Erf\0", r"'Erf\x00' is not among"),
    ],
)
def test_an_operator_that_is_lacking_is_refused_before_a_run(name, said, tfbuild, tmp_path):
    model = model_with(tmp_path / "m.tflite", ["FlexErf"], [f"Flex{name}"])
    done = tfbuild("wheel", *PLAN[1:], "--flex", model, home=tmp_path / "home", cwd=tmp_path)
    assert done.returncode == 2 and said in done.stderr
    assert not (tmp_path / "home/runs").exists()


@pytest.mark.parametrize("other", [(), ("--package", "lite", "--tf", "2.19.1")])
def test_other_packages_and_sources_are_refused(other, tfbuild, tmp_path):
    model = model_with(tmp_path / "m.tflite", ["FlexErf"])
    done = tfbuild("plan", "--profile", "avx2", "--python", "3.11", *other, "--flex", model)
    assert done.returncode == 2 and "--package lite" in done.stderr


@pytest.mark.parametrize("name", ["tflite_pip_with_flex", "tflite_convert_with_select_tf_ops"])
def test_a_define_given_by_hand_points_to_the_option(name, tfbuild):
    done = tfbuild(*PLAN, "--set", f"bazel_flags=--define={name}=true")
    assert done.returncode == 0 and "--flex MODEL" in done.stderr


def test_a_damaged_model_is_refused_or_read_and_never_crashes(tmp_path):
    file = model_with(tmp_path / "m.tflite", ["FlexErf"], ["FlexRoll"])
    whole = file.read_bytes()
    for length in range(0, len(whole) - 4, 7):
        file.write_bytes(whole[:length])
        with pytest.raises(InputError, match=r"damaged|not a TensorFlow Lite model"):
            custom_operators([file])
    refused = 0
    for place in range(0, len(whole) - 1000, 2):
        file.write_bytes(whole[:place] + struct.pack("<i", -9) + whole[place + 4 :])
        try:
            custom_operators([file])
        except InputError:
            refused += 1
    assert refused > 20


def test_an_oversized_model_and_a_folder_are_refused(tmp_path):
    file = model_with(tmp_path / "m.tflite", ["FlexErf"])
    with file.open("ab") as opened:
        opened.truncate(3 << 30)
    for path, said in ((file, "2 GiB"), (tmp_path, "not a file"), (tmp_path / "no", "Cannot read")):
        with pytest.raises(InputError, match=said):
            custom_operators([path])


def test_a_model_in_the_home_of_nobody_is_refused(tfbuild):
    done = tfbuild(*PLAN, "--flex=~no-such-user/m.tflite")
    assert done.returncode == 2 and "Cannot read" in done.stderr


def test_a_matrix_takes_models_from_beside_it(home, tmp_path):
    model_with(tmp_path / "m.tflite", ["FlexErf"])
    entry = '[[build]]\nprofiles = "avx2"\npackage = "lite"\n'
    (tmp_path / "m.toml").write_text(f'{entry}flex = ["m.tflite"]\n{entry}')
    assert [cell.plan.flex for cell in read_cells(home, tmp_path / "m.toml", {})] == [("Erf",), ()]
    (tmp_path / "m.toml").write_text(f'{entry}flex = "absent.tflite"')
    with pytest.raises(InputError, match="key `flex`"):
        read_cells(home, tmp_path / "m.toml", {})


def test_a_lock_is_enough_to_plan_the_same_operators(home):
    path = TOP / "tests/released/files/rpi3.lock.json"
    lock = read_lock(path)
    assert make_plan(request_of(lock, path, None), this_host(home)).flex == ()
    lock.inputs = msgspec.structs.replace(lock.inputs, flex=("Erf", "Roll"))
    assert make_plan(request_of(lock, path, None), this_host(home)).flex == ("Erf", "Roll")


def test_a_new_operator_changes_only_its_own_files():
    before = flex.files_for(TABLE, ["Erf", "TensorListStack"])
    after = flex.files_for(TABLE, ["Erf", "TensorListStack", "Cos"])
    changed = {file for file in after if after[file] != before.get(file)}
    assert changed == {"core/kernels/cwise_op_cos", "core/ops/math_ops"}
    assert after["core/ops/math_ops"] == ["Cos", "Erf"] and after["core/kernels/tensor_list"] == []


@pytest.fixture
def source(home, tmp_path):
    return fetch_source(home, plan_for(home).source, tmp_path)


def laid_out(home, source, *operators):
    plan = plan_for(home, *operators)
    patched = with_patches(home, source, RECIPE.patch_files(plan.situation))
    return with_dependencies(home, patched, plan)


@pytest.mark.long
def test_the_workspace_lists_the_files_and_the_default_one_has_nothing_of_it(home, source):
    built = laid_out(home, source, "StringLower")
    calls = [node.value for node in ast.parse(built.locate("WORKSPACE").read_text()).body]
    (rule,) = (call for call in calls if call.func.id == "tensorflow_core")
    given = {word.arg: ast.literal_eval(word.value) for word in rule.keywords}
    kernel = "core/kernels/string_lower_op"
    assert given["files"] == {kernel: ["StringLower"], "core/ops/string_ops": ["StringLower"]}
    assert given["libraries"] == {kernel: ["@icu"]}
    for name in re.findall(r'"//(tfbuild_vendor[^"]*)"', built.locate("WORKSPACE").read_text()):
        assert built.locate(name.replace(":", "/")).is_file()

    plain = laid_out(home, source)
    assert not re.search("flex|nsync", f"{plain.locate('WORKSPACE').read_text()}{[*plain.overlay]}")


@pytest.mark.long
def test_every_portable_operator_maps_to_the_files_that_register_it(source):
    def text_of(file):
        """With the kernel headers that it includes, since some of those register."""
        text = (source.root / f"tensorflow/{file}.cc").read_text()
        headers = re.findall(r'#include "(tensorflow/core/kernels/.*)"', text)
        return text + "".join((source.root / header).read_text() for header in headers)

    for name, (definition, *kernels) in TABLE.operators.items():
        assert re.search(rf'REGISTER\w*\(\s*"{name}"', text_of(definition)), name
        assert kernels, name
        for kernel in kernels:
            assert re.search(rf"\b{name}\b", text_of(kernel)), (name, kernel)

    # The converter's own list, less TensorFlow Text, which is another project.
    listed = (source.root / "tensorflow/lite/delegates/flex/allowlisted_flex_ops.cc").read_text()
    allowed = set(re.findall(r'^ +"([A-Z]\w+)",', listed.partition("GetTFTextFlex")[0], re.M))
    assert len(allowed) > 700
    documented = {"Bitcast", "HistogramSummary", "MergeSummary", "ScalarSummary"}
    documented |= {"SymbolicGradient", "UnwrapDatasetVariant", "WrapDatasetVariant"}
    assert allowed - TABLE.operators.keys() - TABLE.lacking.keys() == documented


@pytest.mark.long
def test_the_table_is_what_its_script_writes(source, monkeypatch):
    monkeypatch.syspath_prepend(TOP / "maintenance")
    generator = importlib.import_module("generate_flex_table")
    assert generator.table_of(source.root) == generator.TABLE.read_text()
