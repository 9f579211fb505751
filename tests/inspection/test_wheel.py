import json
import subprocess
import sys
import tracemalloc

import pytest

from tfbuild.inspection import inspect_wheel, platform_tag

PYBIND11 = """
.globl PyInit_demo
PyInit_demo: ret
.section .rodata
.asciz "Python version mismatch: module was compiled for Python %s, but"
.asciz "3.11"
"""


def problems(path):
    return " ".join(inspect_wheel(path).problems)


def tfbuild(*arguments):
    command = [sys.executable, "-m", "tfbuild", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def test_pure_wheel(make):
    metadata = "Requires-Python: >=3.9\nRequires-Dist: numpy>=1.23\n\nRequires-Dist: prose"
    found = inspect_wheel(make.wheel({"demo.py": ""}, "py3-none-any", metadata=metadata))
    assert (found.name, found.version, found.tags) == ("demo", "1.0", ["py3-none-any"])
    assert (found.arch, found.python, found.glibc, found.cxx11_abi) == (None,) * 4
    assert (found.requires_python, found.requires_dist) == (">=3.9", ["numpy>=1.23"])
    assert (found.problems, platform_tag(found)) == ([], "any")


@pytest.mark.parametrize(
    ("needs", "tag"),
    [
        ({"libc.so.6": "GLIBC_2.4"}, "manylinux_2_5"),
        ({"libc.so.6": "GLIBC_2.9", "libm.so.6": "GLIBC_2.14"}, "manylinux_2_17"),
        ({"libc.so.6": "GLIBC_2.34"}, "manylinux_2_34"),
        ({"libc.so.6": "GLIBC_2.34", "libstdc++.so.6": "GLIBCXX_3.4.30"}, "manylinux_2_35"),
        ({"libstdc++.so.6": "CXXABI_1.3.15"}, "manylinux_2_39"),
        ({"libc.so.6": "GLIBC_ABI_DT_RELR"}, "manylinux_2_36"),
        ({"libc.so.6": "GLIBC_2.43"}, "manylinux_2_43"),
        ({"libstdc++.so.6": "GLIBCXX_3.4.99"}, "linux"),
        ({"libgomp.so.1": None}, "linux"),
        ({"libmvec.so.1": None}, "manylinux_2_24"),
        ({"libatomic.so.1": "LIBATOMIC_1.0"}, "manylinux_2_24"),
        ({"libgcc_s.so.1": "GCC_11.0"}, "manylinux_2_35"),
    ],
)
def test_platform_tag_comes_from_the_binaries(make, needs, tag):
    found = inspect_wheel(make.wheel({"a.so": make.needing(needs)}), instructions=False)
    assert platform_tag(found) == f"{tag}_x86_64"


@pytest.mark.parametrize("arch", ["aarch64", "armv7l"])
def test_architecture_comes_from_the_header(make, arch):
    files = {"a.so": make.library(arch=arch)}
    found = inspect_wheel(make.wheel(files))
    assert (found.arch, platform_tag(found)) == (arch, f"manylinux_2_17_{arch}")
    assert len(found.problems) == 1 and f"a.so is for the {arch}" in found.problems[0]
    assert problems(make.wheel(files, f"cp311-cp311-linux_{arch}")) == ""


def test_mixed_architectures_earn_no_manylinux_tag(make):
    found = inspect_wheel(make.wheel({"a": make.library(), "b": make.library(arch="aarch64")}))
    assert platform_tag(found).startswith("linux_")


def test_tag_against_glibc_and_libstdcxx(make):
    files = {"a.so": make.needing({"libc.so.6": "GLIBC_2.29", "libstdc++.so.6": "GLIBCXX_3.4.22"})}
    found = inspect_wheel(
        make.wheel(files, "cp311-cp311-manylinux2014_x86_64.manylinux_2_17_x86_64")
    )
    assert (found.glibc, found.glibcxx) == ("2.29", "3.4.22")
    glibc, libstdcxx = found.problems
    assert "promises glibc 2.17, but a.so needs glibc 2.29" in glibc
    assert "GLIBCXX_3.4.22" in libstdcxx
    assert problems(make.wheel(files, "cp311-cp311-manylinux_2_29_x86_64")) == ""
    assert "promises musl" in problems(make.wheel(files, "cp311-cp311-musllinux_1_2_x86_64"))
    assert "platform any" in problems(make.wheel(files, "py3-none-any"))


def test_tag_that_allows_no_version_of_a_family(make):
    files = {"a.so": make.needing({"libatomic.so.1": "LIBATOMIC_1.0"})}
    found = problems(make.wheel(files, "cp311-cp311-manylinux2014_x86_64"))
    assert "allows no LIBATOMIC version, but a.so needs LIBATOMIC_1.0" in found


def test_bundled_library_is_neither_missing_nor_asked_of_the_system(make):
    user = make.needing({"libstdc++.so.6": "GLIBCXX_3.4.30", "libcudnn.so.8": None})
    bundled = (make.folder / "libstdc++.so.6").read_bytes()
    found = inspect_wheel(make.wheel({"a.so": user, "libs/libstdc++.so.6": bundled}))
    assert (found.glibcxx, found.missing_libraries) == (None, ["libcudnn.so.8"])
    assert "libcudnn.so.8 is missing: a.so" in found.problems[0]


@pytest.mark.parametrize("abi", [0, 1])
def test_cxx_abi(make, abi):
    source = "#include <string>\nvoid grow(std::string& s, const std::string& t) { s += t; }"
    (make.folder / "a.cc").write_text(source)
    make.run("g++", f"-D_GLIBCXX_USE_CXX11_ABI={abi}", "-shared", "-fPIC", "a.cc", "-o", "a.so")
    found = inspect_wheel(make.wheel({"a.so": (make.folder / "a.so").read_bytes()}))
    assert found.cxx11_abi is bool(abi)
    assert found.glibcxx == ("3.4.21" if abi else "3.4")


def test_mkl_is_the_openmp_runtime_and_not_onednn(make):
    stock = {"a.so": make.library(".globl dnnl_sgemm\ndnnl_sgemm: ret")}
    assert not inspect_wheel(make.wheel(stock)).mkl
    # A build with mkl_threadpool looks just so.
    assert inspect_wheel(make.wheel(stock, version="1.0+avx2.mkl")).problems == []
    assert "promises MKL" in problems(make.wheel({"a.so": make.library()}, version="1.0+avx2.mkl"))
    files = {"a.so": make.needing({"libiomp5.so": None}), "libiomp5.so": make.library()}
    found = inspect_wheel(make.wheel(files, version="1.0+avx2.mkl"))
    assert found.mkl and found.problems == []


def test_presence_does_not_break_a_local_version(make):
    path = make.wheel({"a.so": make.library("vaddps ymm0, ymm1, ymm2")}, version="1.0+sse4")
    found, quick = inspect_wheel(path), inspect_wheel(path, instructions=False)
    assert (found.features, found.problems) == (["avx"], [])
    assert (quick.features, quick.sampled, quick.arch) == ([], False, "x86_64")


@pytest.mark.parametrize(
    ("name", "source"), [("a.so", PYBIND11), ("a.cpython-311-x86_64-linux-gnu.so", "nop")]
)
def test_python_comes_from_the_binary(make, name, source):
    files = {name: make.library(source)}
    assert problems(make.wheel(files)) == ""
    found = inspect_wheel(make.wheel(files, "cp312-cp312-linux_x86_64"))
    assert found.python == "3.11"
    assert "compiled for Python 3.11" in found.problems[0]
    assert "only in Python 3.11" in problems(make.wheel(files, "cp311-abi3-linux_x86_64"))


def test_one_module_for_each_python(make):
    files = {f"a.cpython-{v}-x86_64-linux-gnu.so": make.library() for v in (311, 312)}
    assert problems(make.wheel(files, "cp311.cp312-none-linux_x86_64")) == ""


def test_requires_python_against_the_tag(make):
    assert "requires >=3.12" in problems(make.wheel(metadata="Requires-Python: >=3.12"))
    assert problems(make.wheel(metadata="Requires-Python: >=3.11.4")) == ""


@pytest.mark.parametrize(
    ("name", "problem"),
    [
        ("demo-1.0-cp312-cp312-linux_x86_64.whl", "built for Python 3.11"),
        ("demo-2.0-cp311-cp311-linux_x86_64.whl", "named version 2.0"),
        ("other-1.0-cp311-cp311-linux_x86_64.whl", "named for other"),
        ("download.whl", "pip refuses"),
    ],
)
def test_renamed_file(make, name, problem):
    assert problem in problems(make.wheel().rename(make.folder / name))


def test_library_for_another_system(make):
    files = {"a.so": b"\xcf\xfa\xed\xfe"}
    assert "a.so is not an ELF file" in problems(make.wheel(files))
    found = inspect_wheel(make.wheel(files, "cp311-cp311-macosx_12_0_arm64"))
    assert found.problems == [] and "Only Linux" in found.notes[0]


def test_memory_does_not_grow_with_a_library(make):
    path = make.wheel({"a.so": make.library(PYBIND11 + ".fill 24000000")})
    tracemalloc.start()
    found = inspect_wheel(path, instructions=False)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert found.binaries[0].size > 24e6 and peak < 8e6


def test_command(make):
    files = {
        "a.so": make.needing({"libc.so.6": "GLIBC_2.34"}),
        "b.so": make.library("popcnt ax, bx"),
    }
    path = make.wheel(files, "cp311-cp311-manylinux2014_x86_64")
    document = json.loads(tfbuild("inspect", path, "--json").stdout)
    expected = {
        "arch": "x86_64",
        "python": "3.11",
        "glibc": "2.34",
        "cxx11_abi": None,
        "mkl": False,
        "features": ["popcnt"],
        "platform_tag": "manylinux_2_34_x86_64",
    }
    assert {key: document[key] for key in expected} == expected
    shown = tfbuild("inspect", path)
    assert shown.returncode == 0
    assert "popcnt=1" in shown.stdout and document["problems"][0] in shown.stdout


def test_command_refuses_without_a_traceback(make):
    result = tfbuild("inspect", make.wheel({"a.so": b"\x7fELF"}))
    assert result.returncode == 2
    assert "corrupt ELF" in result.stderr and "Traceback" not in result.stderr


@pytest.mark.parametrize(("size", "loads"), [(4096, False), (16384, True), (65536, True)])
def test_an_arm_wheel_must_suit_a_pi_5s_pages(make, size, loads):
    library = make.library(arch="aarch64", flags=["-z", f"max-page-size={size}"])
    found = inspect_wheel(make.wheel({"a.so": library}, tag="cp311-cp311-linux_aarch64"))
    assert (found.problems == []) == loads and found.binaries[0].page_size == size
