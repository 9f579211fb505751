"""Each family, on samples written for these tests and on public reports where they are at hand."""

import csv
import io
from pathlib import Path

import pytest

from tfbuild.diagnose import diagnose_file, diagnose_stream
from tfbuild.diagnose.table import table

CASES = Path(__file__).parents[3] / "shared" / "cases"

SAMPLES = {
    "compiler-oom": [
        "g++: internal compiler error: Killed (program cc1plus)",
        "collect2: fatal error: ld terminated with signal 9 [Killed]",
        "clang: error: unable to execute command: Killed\nclang: error: frontend command failed",
        "cc1plus: out of memory allocating 65536 bytes after a total of 1048576 bytes",
        "/usr/bin/ld: final link failed: memory exhausted",
        "g++: fatal error: 強制終了 signal terminated program cc1plus",
        "g++: 编译器内部错误：已杀死(程序 cc1plus)",
        "tfbuild: the container ran out of memory and was killed",
    ],
    "jvm-oom": ["FATAL: bazel ran out of memory and crashed. Printing stack trace:"],
    "bazel-server-died": ["Server terminated abruptly (error code: 14, error message: '')"],
    "disk-full": [
        "OSError: [Errno 28] No space left on device",
        "cp: 'a.o' の書き込みエラー: デバイスに空き領域がありません",
    ],
    "bazel-version": [
        "ERROR: The project you're trying to build requires Bazel 6.5.0 (specified in /s)",
        "ERROR: /s/WORKSPACE:3:1: name 'http_archive' is not defined",
        "ERROR: /s/BUILD:9:1: //a:b: no such attribute 'exec_tools' in 'genrule' rule",
    ],
    "bazel-option": [
        "ERROR: --local_resources=1,2 :: Unrecognized option: --local_resources=1,2",
        "ERROR: Config value 'noaws' is not defined in any .rc file",
    ],
    "bazel-target": ["ERROR: Skipping '//a:wheel': no such target '//a:wheel': not declared"],
    "workspace-setup": ["ERROR: The repository '@python' could not be resolved: not defined."],
    "runtime-conflict": ['ImportError: type "InterpreterWrapper" is already registered!'],
    "layering-check": ["a.cc:1:10: error: module //a:b does not depend on a module exporting 'c'"],
    "check-deps": ["Error in fail: a:b cannot depend on c:d. See: bazel query 'somepath(a, c)'"],
    "hermetic-toolchain": ["Error in fail: The supported CUDA versions are [12.5.1]."],
    "cmake-export": ['CMake Error: install(EXPORT "a") needs "b" that is not in any export set.'],
    "python-version": ["Could not find requirements_lock.txt file matching specified Python"],
    "cxx-headers-missing": [
        "a.h:2:10: fatal error: 'cstddef' file not found",
        "/usr/bin/ld: cannot find -lstdc++: No such file or directory",
    ],
    "assembler-dotprod": ["a.s:1: Error: selected processor does not support `vsdot.s8 q1,q2,q3'"],
    "cuda-compiler-mismatch": ["gcc: error: unrecognized command-line option '--cuda-gpu-arch=a'"],
    "cuda-wheel-config": ["Error in fail: Please provide `--config=cuda_wheel` for bazel build"],
    "symbol-undefined": [
        "a.cc:(.text+0x1): undefined reference to `main'",
        "ImportError: /a.so: undefined symbol: _ZN6tflite1fEv",
    ],
    "op-version": [
        "ValueError: Didn't find op for builtin opcode 'FULLY_CONNECTED' version '12'.\n"
        "ERROR: Registration failed."
    ],
    "flex-ops": ["ERROR: Node number 9 (FlexErf) failed to prepare."],
    "custom-op": ["RuntimeError: Encountered unresolved custom op: Convolution2DTransposeBias."],
    "delegate-load": ["ValueError: Failed to load delegate from libedgetpu.so.1"],
    "model-invalid": ["ValueError: Model provided has model identifier 'ion ', should be 'TFL3'"],
    "undeclared-inclusion": ["ERROR: /s/BUILD:1:1: undeclared inclusion(s) in rule '//a:b':"],
    "checksum-mismatch": [
        "ERROR: Error downloading [https://example.org/a.zip] to /c/a.zip: Checksum was 1 but "
        "wanted 2",
        "ERROR: THESE PACKAGES DO NOT MATCH THE HASHES FROM THE REQUIREMENTS FILE.",
    ],
    "download-failed": [
        "fatal: unable to access 'https://example.org/a.git/': Could not resolve host",
        "WARNING: Retrying (Retry(total=0, connect=None)) after connection broken\n"
        "ERROR: No matching distribution found for tensorflow",
    ],
    "crlf-scripts": [
        "bash: ./build.sh: /bin/bash^M: bad interpreter: No such file or directory",
        "/usr/bin/env: ‘bash\\r’: No such file or directory",
        "./configure: 行 2: $'\\r': コマンドが見つかりません",
        "./configure: line 2: \r: command not found",
        "build.sh: 2: \r: not found",
        "build.sh: 1: set: Illegal option -\r\n",
    ],
    "patch-failed": ["1 out of 1 hunk FAILED -- saving rejects to file BUILD.rej"],
    "import-from-source-dir": [
        "ModuleNotFoundError: No module named 'tensorflow.python._pywrap_tensorflow_internal'"
    ],
    "numpy-abi": ["ValueError: numpy.dtype size changed, may indicate binary incompatibility."],
    "python-module-missing": [
        "ModuleNotFoundError: No module named 'packaging'",
        "/opt/bin/python3.12: No module named pip",
    ],
    "python-headers-missing": ["a.cc:1:10: fatal error: 'pyconfig.h' file not found"],
    "protobuf-version": ["TypeError: Descriptors cannot be created directly."],
    "compiler-too-old": [
        "g++: error: unrecognized command line option ‘-std=c++17’",
        "a.h:4:8: error: ‘optional’ in namespace ‘std’ does not name a template type",
        "/tmp/a.s:9: Error: no such instruction: `vpdpbusd %zmm1,%zmm2,%zmm3'",
    ],
    "compiler-too-new": [
        "ld.lld: error: version script assignment of 'global' to symbol 'a' failed",
        "a.h:7:3: error: ‘uint8_t’ does not name a type",
        "a.c:5:1: error: static declaration of 'gettid' follows non-static declaration",
    ],
    "compiler-crash": ["a.cc:9:1: internal compiler error: in expand_expr, at expr.c:1"],
    "patchelf-missing": ["FileNotFoundError: [Errno 2] No such file or directory: 'patchelf'"],
    "cuda-missing": ["ImportError: libcudnn.so.8: cannot open shared object file"],
    "tool-missing": ["./build.sh: line 4: swig: command not found", "/bin/sh: 1: git: not found"],
    "nsync-undefined": [
        "a.cc:(.text+0x4): `nsync::nsync_mu_lock(nsync::nsync_mu_s_*)' "
        "に対する定義されていない参照です",
        "a.cc:(.text+0x4): référence indéfinie vers « nsync::nsync_mu_init() »",
    ],
    "libatomic-missing": ["ImportError: /a.so: undefined symbol: __atomic_fetch_add_8"],
    "glibc-too-old": ["ImportError: libstdc++.so.6: version `CXXABI_1.3.13' not found"],
    "cxx-abi": ["a.cc:(.text+0x1): undefined reference to `f(std::__cxx11::basic_string<char>)'"],
    "library-missing": [
        "ImportError: libopenblas.so.0: cannot open shared object file",
        "/usr/bin/ld: cannot find -lz",
    ],
    "illegal-instruction": ["Fatal Python error: Illegal instruction", "非法指令 (核心已转储)"],
    "wheel-unsupported": ["ERROR: No matching distribution found for tflite-runtime"],
    "exec-format": ["bash: ./bazel: cannot execute binary file: Exec format error"],
    "wsl-lmdb": ["lmdb.PageNotFoundError: mdb_put: MDB_PAGE_NOTFOUND: Requested page not found"],
    "docker-permission": [
        "DockerException: Error while fetching server API version: ('Connection aborted.', "
        "PermissionError(13, 'Permission denied'))"
    ],
    "docker-not-running": ["The command 'docker' could not be found in this WSL 2 distro."],
    "cpu-feature-warning": [
        "I cpu_feature_guard.cc:1] This TensorFlow binary is optimized to use available CPU"
    ],
    "cmake-setup": ["CMake 3.16 or higher is required.  You are running version 3.10.2"],
    "package-incomplete": ["ModuleNotFoundError: No module named 'ai_edge_litert.tools'"],
    "lite-headers-missing": ["a.c:1:10: fatal error: 'tensorflow/lite/c/c_api.h' file not found"],
    "cpu-flag-breaks-source": ["a.h:1:2: error: cannot convert '__vector(16) float' to 'int'"],
    "gpu-too-new": ["InternalError: 'cuLaunchKernel(f)' failed with 'CUDA_ERROR_INVALID_HANDLE'"],
    "musl": ["Error loading shared library ld-linux-aarch64.so.1: No such file or directory"],
    "input-mismatch": ["ValueError: Cannot set tensor: Dimension mismatch. Got 3 but expected 4"],
    "protobuf-twice": ["[libprotobuf ERROR a.cc:1] File already exists in database: a.proto"],
    "thread-limit": ["F env.cc:1] Check failed: Thread a creation via pthread_create() failed."],
    "tensorflow-headers-missing": [
        "op.cc:1:10: fatal error: 'tensorflow/core/framework/op.h' file not found"
    ],
    "msvc-source": ["a.cc(3): error C2065: 'M_SQRT2': undeclared identifier"],
    "gpu-memory": [
        "ResourceExhaustedError: OOM when allocating tensor with shape[9] on /device:GPU:0",
        "E a.cc:1] failed to create cublas handle\nInternalError: Blas GEMM launch failed",
    ],
    "add-on-version": [
        "NotFoundError: /a/tensorflow_addons/b.so: undefined symbol: _ZN10tensorflow1fB5cxx11Ev"
    ],
    "library-refused": ["ImportError: /a/libb.so: cannot allocate memory in static TLS block"],
    "conversion-failed": ["<unknown>:0: error: 'tf.Erf' op is neither a custom op nor a flex op"],
    "python-mismatch": ["ImportError: /a/b.so: undefined symbol: _PyThreadState_Current"],
    "api-version": ["AttributeError: module 'tensorflow' has no attribute 'Session'"],
    "link-failed": ["ld: a.o: relocation R_X86_64_32 against `b'; recompile with -fPIC"],
    "make-input": ["make: *** No rule to make target 'a.o', needed by 'b'.  Stop."],
    "xla-crash": ["F external/local_xla/xla/service/a.cc:3] Check failed: b == c"],
    "unknown": [
        "a.cc:3:1: error: expected ';' before '}' token",
        "Error in fail: the rule gave up",
        "ValueError: the shapes differ",
        "Killed",
    ],
}


def public_cases(kind):
    if not (CASES / kind).is_dir():
        marks = [pytest.mark.outside_data, pytest.mark.skip(reason="no public cases here")]
        return [pytest.param("", "", marks=marks)]
    with (CASES / kind / "index.tsv").open(encoding="utf-8") as index:
        rows = csv.DictReader(index, delimiter="\t")
        return [(f"{kind}/{row['file']}", row["cause"]) for row in rows]


PUBLIC = [*public_cases("failures"), *public_cases("unexplained"), *public_cases("unhelpful")]
# Words of the fix that the report's own thread confirmed.
CONFIRMED = {
    "cpu-flag-breaks-source": "Drop `--copt=-mavx512fp16`",
    "cmake-export": "find_package(gemmlowp",
    "library-missing": "gemmlowp",
    "package-incomplete": "--platform linux/amd64",
    "wheel-unsupported": "Python 3.9",
    "exec-format": "--target rpi3 --package lite-c",
    "gpu-too-new": "CUDA 12.8",
    "input-mismatch": "the size that the model was exported with",
}


def test_every_cause_has_a_sample():
    assert SAMPLES.keys() == table().causes.keys()


@pytest.mark.parametrize(
    ("cause", "log"), [(cause, log) for cause, logs in SAMPLES.items() for log in logs]
)
def test_a_sample_gives_its_cause_and_no_other(cause, log):
    assert [finding.cause for finding in diagnose_stream(io.BytesIO(log.encode()))] == [cause]


@pytest.mark.parametrize(("name", "cause"), PUBLIC)
def test_a_public_report_gives_its_cause_and_its_line(name, cause):
    [finding] = diagnose_file(CASES / name)
    lines = (CASES / name).read_text(encoding="utf-8").split("\n")
    assert finding.cause == cause
    assert finding.line == lines[finding.line_number - 1].strip()


@pytest.mark.parametrize(("name", "cause"), public_cases("unhelpful"))
def test_a_public_report_gives_its_confirmed_fix(name, cause):
    assert CONFIRMED[cause] in diagnose_file(CASES / name)[0].fix


@pytest.mark.parametrize("width", [37, 80])
@pytest.mark.parametrize(("name", "cause"), PUBLIC)
def test_a_public_report_survives_wrapping(name, cause, width):
    lines = (CASES / name).read_text(encoding="utf-8").split("\n")
    wrapped = "\n".join(line[i : i + width] for line in lines for i in range(0, len(line), width))
    assert diagnose_stream(io.BytesIO(wrapped.encode()))[0].cause == cause
