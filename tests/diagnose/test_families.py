"""Whole families of messages, as the programs that print them word them."""

import io

import pytest

from tfbuild.diagnose import diagnose_stream

NO_WHEEL = "ERROR: No matching distribution found for"
UV = "  x No solution found when resolving dependencies:\n"
CMAKE = "CMake Error at a.cmake:3 (b):\n "
REFUSED = "InvalidArgumentError:"


def found(log):
    return diagnose_stream(io.BytesIO(log.encode()))


ADVICE = {
    "wheel-unsupported": {
        f"{NO_WHEEL} tensorflow-macos": "sys_platform",
        f"{NO_WHEEL} tensorflow-intel==2.12.0": "plain `tensorflow`",
        f"{NO_WHEEL} nvidia-nccl-cu12": "WSL 2",
        "python3-tflite-runtime : Depends: python3 (< 3.10)": "pip install tflite-runtime",
        f"{UV}  Because tensorflow==2.9.0 has no wheels with a matching ABI": "uv python pin",
        f"{UV}  Because tensorflow-text==2.19.0\n  has no wheels with a matching tag": "add-on",
    },
    "python-mismatch": {"ImportError: No module named '_interpreter_wrapper'": "--package lite`"},
    "api-version": {"ValueError: `a` is not supported in Keras 3": "tf-keras"},
    "exec-format": {
        "ld: building for iOS Simulator, but linking in a.o": "xcframework",
        "System.BadImageFormatException: a": "64-bit only",
    },
    "library-missing": {
        "Error: Cannot find module './a/tfjs_binding.node'": "npm rebuild",
        "DllNotFoundException: Unable to load DLL 'tensorflow': a": "NuGet",
        "UnsatisfiedLinkError: no tensorflowlite_jni in java.library.path": "only for Android",
    },
    "libatomic-missing": {'dlopen failed: cannot locate symbol "__atomic_load_8"': "abiFilters"},
    "symbol-undefined": {
        'Undefined symbols for architecture arm64:\n  "_TfLiteModelCreate"': "-ltensorflowlite_c",
        "a.cc:3: undefined reference to `dlsym'": "-ldl",
    },
    "link-failed": {"ld: a.o: multiple definition of `b'": "-fcommon"},
    "make-input": {"ninja: error: 'a.so', missing and no known rule to make it": "its path"},
    "cmake-setup": {
        f'{CMAKE} file INSTALL cannot find "c.a"': "cmake --build",
        f'{CMAKE} Could not find a package configuration file provided by "TensorflowCC"': "_cc",
        f"{CMAKE} Unrecognized CMAKE_OSX_ARCHITECTURES": "lipo",
    },
    "cpu-flag-breaks-source": {
        "gcc: error: mfma: No such file or directory": "its hyphen",
        "gcc: error: haswell: No such file or directory": "its hyphen",
        "a.c:1:2: fatal error: immintrin.h: No such file or directory": "SYSTEM_PROCESSOR",
        "pack_avx2.cc:1:2: error: expected ';'": "-mno-avx512f",
        "a.c:1:2: error: unknown type name 'uint16x2_t'": "GCC 10",
    },
    "compiler-too-old": {
        "a.s:3: Error: bad register name `%zmm1'": "newer binutils",
        "nvcc fatal : Unsupported gpu architecture 'compute_35'": "has dropped",
        "The ptxas error was: Value 'sm_89' is not defined for option 'gpu-name'": "first on PATH",
    },
    "gpu-too-new": {
        "InternalError: Failed to load in-memory CUBIN": "12.8",
        "I a.cc:1] The minimum required Cuda capability is 3.5.": "3.0 ends",
    },
    "gpu-memory": {"Error: Failed to load in-memory CUBIN: CUDA_ERROR_OUT_OF_MEMORY": "GROWTH"},
    "cuda-missing": {"Could not locate zlibwapi.dll": "bin folder"},
    "input-mismatch": {
        f"{REFUSED} b must be a vector, got 2": "batch axis",
        f"{REFUSED} Received a label value of 7": "one unit for each class",
        f"{REFUSED} Input to reshape is a tensor with 8 values": "`batch_size`",
        f"{REFUSED} Assign requires shapes of both tensors to match": "weights were saved",
        f"{REFUSED} input #1 was expected to be a float tensor but is a double one": "tf.cast",
        "F a.h:1] Check failed: work_element_count > 0": "empty batch",
        "RuntimeError: Invoke called on model that is not ready.": "allocate_tensors",
        "package:tflite_flutter\nBad state: failed precondition": "getInputTensor",
    },
    "musl": {
        "x86_64-alpine-linux-musl/ld: a.so: undefined reference to `__memcpy_chk'": "with glibc"
    },
}


@pytest.mark.parametrize(
    ("cause", "log", "advice"),
    [(cause, log, advice) for cause, logs in ADVICE.items() for log, advice in logs.items()],
)
def test_a_family_gives_its_cause_and_fix(cause, log, advice):
    [finding] = found(log)
    assert finding.cause == cause
    assert advice in finding.fix


@pytest.mark.parametrize(
    "log",
    [
        "Unhandled Exception: Bad state: failed precondition",
        f"{REFUSED} Unknown image file format",
        "gcc: error: native.cc: No such file or directory",
        "gcc: error: avx_kernel.cc: No such file or directory",
        "a.c:1:2: fatal error: b_avx2.h: No such file or directory",
        "/home/neon/a.cc:1:2: error: expected ';'",
        "ERROR: BUILD:1:1: Compiling a_avx2.cc failed: (Exit 1): gcc failed: error executing",
        "AttributeError: module 'tensorflow' has no attribute 'lite'",
    ],
)
def test_a_failure_that_only_resembles_a_family_is_unknown(log):
    assert [finding.cause for finding in found(log)] == ["unknown"]


@pytest.mark.parametrize(
    "log",
    [
        "pack_avx2.cc:1:2: warning: unused 'error: a'",
        "I a.cc:1] Executor start aborting: You must feed a value for placeholder tensor 'b'",
        f"2025-01-02 03:04:05: W a.cc:1] {REFUSED} shape [1]",
    ],
)
def test_a_harmless_line_of_a_family_is_no_finding(log):
    assert found(log) == []


def test_a_graphs_error_is_shown_at_the_operators_message():
    frames = '  File "a.py", line 1, in b\n' * 100
    log = f"UnknownError: Graph execution error:\n{frames}The moon is full\n"
    [finding] = found(log + "\t [[{{node c}}]] [Op:__inference_d_1]")
    assert (finding.line, finding.line_number) == ("The moon is full", 102)


def test_uvs_failure_is_shown_with_its_message():
    [finding] = found(f"{UV}  Because the moon\n  is full.")
    assert finding.message == "Because the moon is full."
