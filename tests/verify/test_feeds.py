"""--shape and --input, on openWakeWord's trained model whose input has an open size."""

import io
import os
import struct
import zipfile

import flatbuffers
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tfbuild.base.errors import InputError
from tfbuild.inspection import model_files
from tfbuild.inspection.feeds import feeds_for
from tfbuild.inspection.model_files import inputs_of
from tfbuild.verify.models import write_samples


@pytest.fixture(scope="module")
def model(official_wheel, tmp_path_factory):
    with zipfile.ZipFile(official_wheel("pyopen-wakeword==1.1.0")) as wheel:
        file = tmp_path_factory.mktemp("model") / "mel.tflite"
        file.write_bytes(wheel.read("pyopen_wakeword/models/melspectrogram.tflite"))
    return file


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    write_samples(folder := tmp_path_factory.mktemp("samples"))
    return folder


def npz(file, name="input", shape=(1, 1280), kind="<f8", values=None):
    """As numpy.savez writes it."""
    header = f"{{'descr': '{kind}', 'fortran_order': False, 'shape': {shape}, }}".ljust(117) + "\n"
    array = io.BytesIO(b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header.encode())
    values = values or struct.pack("<1280d", *(number % 50 * 100.0 for number in range(1280)))
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(f"{name}.npy", array.getvalue() + values)
    return file


@pytest.mark.parametrize(
    "text", ["input=1,1280", "0=1x1280", "1,1280", "input = (1, 1280)", "[1 1280]", "input=1×1280"]
)
def test_a_shape_as_people_type_it(model, text):
    assert feeds_for([model], [text], None)[model].inputs[0].shape == (1, 1280)


@pytest.mark.parametrize(
    ("texts", "said"),
    [
        (["audio=1,1280"], r"(?s)called 'audio'.*serving_default_input:0 \(\?,\?\)"),
        (["input=1280"], "is given 1 sizes"),
        (["input=1,-1"], "not a shape"),
        (["input=1,0"], "not a shape"),
        (["input="], "not a shape"),
        (["input=100000,100000"], "smaller"),
        (["input=1,2", "0=1,3"], "twice"),
    ],
)
def test_a_wrong_shape(model, texts, said):
    with pytest.raises(InputError, match=said):
        feeds_for([model], texts, None)


def test_a_name_goes_only_to_the_models_that_have_it(model, samples):
    feeds = feeds_for([model, samples / "float.tflite"], ["input=1,1280"], None)
    assert [list(feed.inputs) for feed in feeds.values()] == [[0], []]


def test_wrong_arrays(model, samples, tmp_path):
    def refused(file, target=model):
        with pytest.raises(InputError) as error:
            feeds_for([target] if target else [], [], file)
        return str(error.value)

    assert "not a .npz" in refused(model)
    assert "not a .npz" in refused(npz(tmp_path / "a.npz", kind="|O"))
    assert "Cannot read" in refused(tmp_path / "absent.npz")
    assert "--model" in refused(npz(tmp_path / "a.npz"), None)
    assert "is damaged" in refused(npz(tmp_path / "a.npz", shape=(1, 1281)))
    whole = bytearray(npz(tmp_path / "a.npz").read_bytes())
    whole[9000] ^= 1
    (tmp_path / "a.npz").write_bytes(whole)
    assert "is damaged" in refused(tmp_path / "a.npz")
    os.mkfifo(tmp_path / "pipe.npz")
    assert "not a file" in refused(tmp_path / "pipe.npz")
    large = npz(tmp_path / "a.npz", "arr_0", (1, 8, 8, 3), "<i8")
    assert "lie from -128 to 127" in refused(large, samples / "int8.tflite")
    huge = npz(tmp_path / "a.npz", "arr_0", (1, 8, 8, 3), ">f8", struct.pack(">d", 1e39) * 192)
    assert "holds 1e+39" in refused(huge, samples / "float.tflite")
    assert "holds texts" in refused(npz(tmp_path / "a.npz", kind="<U2"))
    floats = npz(tmp_path / "a.npz", "arr_0", (1, 8, 8, 3))
    assert "takes integers" in refused(floats, samples / "int8.tflite")


@settings(deadline=None, derandomize=True, max_examples=150)
@given(st.data())
def test_a_damaged_model_is_read_or_refused(samples, data):
    whole = bytearray((samples / "int8.tflite").read_bytes())
    place = data.draw(st.integers(0, 400))
    whole[place : place + 4] = data.draw(st.binary(min_size=4, max_size=4))
    (samples / "damaged.tflite").write_bytes(whole[: data.draw(st.sampled_from([9, 99, None]))])
    try:
        assert len(inputs_of(samples / "damaged.tflite")) <= 10_000
    except InputError as error:
        assert "damaged.tflite" in error.cause


def test_verify_does_not_blame_the_wheel_for_an_open_size(tfbuild, official_wheel, model, tmp_path):
    def verify(*options):
        wheel, where = official_wheel("tflite-runtime==2.14.0"), ("--engine", "local", "--json")
        done = tfbuild("verify", wheel, "--profile", "native", "--model", model, *where, *options)
        reasons = done.json["reasons"]
        return done.json["verdict"], next(one for one in reasons if "Your model" in one)

    verdict, reason = verify()
    assert verdict == "unproven" and "--shape serving_default_input:0=SIZE,SIZE" in reason
    runs = ("runs", "mel.tflite: Your model runs, with outputs of shape (1, 1, 5, 32).")
    assert verify("--shape", "input=1,1280") == verify("--input", npz(tmp_path / "a.npz")) == runs


def test_bench_feeds_both_sides(tfbuild, official_wheel, model, tmp_path):
    wheel = official_wheel("tflite-runtime==2.14.0")
    options = ("--model", model, "--input", npz(tmp_path / "a.npz"), "--rounds=5", "--json")
    (result,) = tfbuild("bench", wheel, "--against", wheel, *options).json["models"]
    assert result["agrees"] and result["notes"] == []


def test_a_model_past_a_limit_is_not_called_damaged(samples, monkeypatch):
    monkeypatch.setattr(model_files, "_MOST_PARTS", 1)
    with pytest.raises(InputError, match="more than 1 parts, the limit"):
        model_files.custom_operators([samples / "float.tflite"])


def test_texts_reach_an_input_that_takes_them(tfbuild, official_wheel, tmp_path):
    (model := tmp_path / "texts.tflite").write_bytes(model_that_returns_its_texts())
    texts = npz(tmp_path / "a.npz", "arr_0", (2,), "<U3", "één二\0\0".encode("utf-32-le"))
    options = ("--profile", "native", "--model", model, "--input", texts, "--engine", "local")
    done = tfbuild("verify", official_wheel("tflite-runtime==2.14.0"), *options, "--json")
    assert done.json.get("verdict") == "runs", done.stdout
    assert "Your model runs, with outputs of shape (2,)" in " ".join(done.json["reasons"])


def model_that_returns_its_texts():
    """One string tensor, which is both the input and the output."""
    builder = flatbuffers.Builder()

    def vector(prepend, *values):
        builder.StartVector(4, len(values), 4)
        for value in values:
            prepend(value)
        return builder.EndVector()

    def table(objects, numbers=()):
        builder.StartObject(5)
        for slot, offset in objects.items():
            builder.PrependUOffsetTRelativeSlot(slot, offset, 0)
        for slot, number in numbers:
            builder.PrependInt32Slot(slot, number, 0)
        return builder.EndObject()

    numbers, tables = builder.PrependInt32, builder.PrependUOffsetTRelative
    tensor = table({0: vector(numbers, 2), 3: builder.CreateString("texts")}, [(1, 5)])
    ends = {1: vector(numbers, 0), 2: vector(numbers, 0)}
    graph = table({0: vector(tables, tensor), **ends, 3: vector(tables)})
    parts = {1: vector(tables), 2: vector(tables, graph), 4: vector(tables, table({}))}
    builder.Finish(table(parts, [(0, 3)]), b"TFL3")
    return bytes(builder.Output())
