"""A real libtensorflow archive, against PyPI's tensorflow-cpu. One for ARM is emulated."""

import json
import re
import subprocess
import tarfile

import pytest
from elftools.elf.elffile import ELFFile
from results.built import each, output
from results.c_programs import Unpacked, by_cmake, by_pkg_config

pytestmark = each("libtensorflow-*.tar.gz")
STOCK = "tensorflow-cpu==2.14.1 numpy<2"
IMAGENET = ("--input_mean=123.675,116.28,103.53", "--input_std=58.395,57.12,57.375")


@pytest.fixture
def archive(result, tmp_path, tools_home):
    return Unpacked(result, tmp_path, tools_home)


@pytest.fixture(scope="module")
def resnet(made_by):
    return made_by("make_classifier.py", needs=f"{STOCK} transformers==4.40.2 scikit-image")


@pytest.fixture(scope="module")
def small(made_by):
    return made_by("make_small_classifiers.py", needs=STOCK)


def label(archive, folder, *options):
    command = [*archive.launcher, archive.top / "bin/label_image", *options]
    return subprocess.run(command, cwd=folder, env={}, capture_output=True, text=True)


def scores(done):
    assert done.returncode == 0, done.stderr
    return [(int(i), float(score)) for i, score in re.findall(r"\((\d+)\): (\S+)", done.stdout)]


def test_it_is_laid_out_as_upstreams_is(result):
    with tarfile.open(result) as tar:
        links = {member.name: member.linkname for member in tar}
    assert "include/tensorflow/c/c_api.h" in links
    assert links["lib/libtensorflow.so"] == "libtensorflow.so.2"
    assert links["lib/libtensorflow.so.2"] == "libtensorflow.so.2.14.1"


def test_it_has_each_function_of_its_headers(archive):
    text = "".join(file.read_text() for file in archive.top.glob("include/tensorflow/c/**/*.h"))
    declared = set(re.findall(r"^TF_CAPI_EXPORT[^;(]*\b(TFE?_\w+)\(", text, re.M))
    with (archive.top / "lib/libtensorflow.so").open("rb") as file:
        symbols = ELFFile(file).get_section_by_name(".dynsym").iter_symbols()
        defined = {symbol.name for symbol in symbols if symbol["st_shndx"] != "SHN_UNDEF"}
    assert len(declared) > 400 and not declared - defined


@pytest.mark.parametrize("link", [by_pkg_config, by_cmake])
def test_a_c_program_links(archive, link):
    assert output(*link(archive, "multiply.c"), env={}) == "2.14.1 7 10 15 22\n"


@pytest.mark.parametrize(("model", "photo"), [("frozen.pb", "cat.jpg"), ("saved", "coffee.jpg")])
def test_label_image_gives_the_stock_wheels_top_five(archive, resnet, model, photo):
    options = (f"--graph={model}", f"--image={photo}", "--labels=labels.txt", *IMAGENET)
    done, wanted = label(archive, resnet, *options), (resnet / "answers.json").read_text()
    wanted = [(i, pytest.approx(score, rel=1e-3)) for i, score in json.loads(wanted)[photo]]
    assert scores(done) == wanted
    assert done.stdout.startswith({"cat.jpg": "Egyptian cat (", "coffee.jpg": "espresso ("}[photo])


@pytest.mark.parametrize(
    "options",
    [
        "last.pb",
        "last.pb --input_layer=pixels:0 --output_layer=Identity --input_width=8",
        "first.pb",
        "unbatched.pb",
        "open.pb --input_width=5 --input_height=7",
        "bytes.pb",
        "file.pb",
        "two.pb --output_layer=Identity",
        "keras",
        "keras/saved_model.pb --output_layer=global_average_pooling2d",
    ],
)
def test_label_image_feeds_each_kind_of_input(archive, small, options):
    done = label(archive, small, "--image=green.png", "--graph", *options.split())
    assert scores(done) == [(1, 0.8), (2, 0.4), (0, 0.2)]


def test_labels_may_come_from_windows(archive, small, tmp_path):
    (labels := tmp_path / "labels.txt").write_bytes(b"\xef\xbb\xbfred\r\ngreen\r\nblue\r\n\r\n")
    done = label(archive, small, "--image=green.png", "--graph=last.pb", f"--labels={labels}")
    assert done.stdout == "green (1): 0.8\nblue (2): 0.4\nred (0): 0.2\n"


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("absent.pb", "Cannot read absent.pb: No such file"),
        ("green.png", "green.png is not a frozen graph"),
        (".", "Could not find SavedModel"),
        ("last.pb --image=last.pb", "Unknown image file format"),
        ("last.pb --image=.", "Cannot read .: Is a directory"),
        ("last.pb --labels=/dev/null", "3 classes, and --labels has 1 lines"),
        ("last.pb --input_width=9", "takes a width of 8, and not 9"),
        ("last.pb --input_mean=1,2", "one for each of the model's 3 channels"),
        ("last.pb --input_std=0", "--input_std"),
        ("last.pb --input_layer=other", "no tensor named 'other'"),
        ("open.pb", "--input_height=224"),
        ("two.pb", "2 outputs: Identity, Identity_1. Name one with --output_layer"),
        ("row.pb", "of shape [1, 784], does not take one picture"),
    ],
)
def test_label_image_explains_bad_input(archive, small, options, said):
    done = label(archive, small, "--image=green.png", "--graph", *options.split())
    assert done.returncode == 1 and said in done.stderr and not done.stdout
