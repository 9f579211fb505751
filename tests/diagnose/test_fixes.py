"""The fix suits what the log names, and a tool's own message is shown."""

import io

import pytest

from tfbuild.diagnose import describe, diagnose_stream

NO_FILE = "cannot open shared object file: No such file or directory"
NO_WHEEL = "ERROR: No matching distribution found for"
OLD_GLIBC = "/lib/libc.so.6: version `GLIBC_2.34' not found (required by"
MISMATCH = "error: inlining failed in call to always_inline 'f': target specific option mismatch"
UNSUPPORTED = "is not a supported wheel on this platform."
NEW_OPERATOR = "Didn't find op for builtin opcode 'GELU' version '3'"


def found(log):
    return diagnose_stream(io.BytesIO(log.encode()))


ADVICE = {
    "glibc-too-old": {
        "/lib/arm-linux-gnueabihf/libc.so.6: version `GLIBC_2.34' not found "
        "(required by /a/_pywrap_tensorflow_internal.so)": "no full TensorFlow for 32-bit",
        f"{OLD_GLIBC} ./libtensorflowlite_c.so)": "--package lite-c`",
        f"{OLD_GLIBC} /a/libtensorflow.so.2)": "wheel does not replace",
        f"{OLD_GLIBC} /a/tflite_runtime/b.so)": "cross --target rpi3",
        "/a/miniconda3/lib/libstdc++.so.6: version `GLIBCXX_3.4.29' not found": "libstdcxx-ng",
    },
    "exec-format": {
        "ld: skipping incompatible ./libtensorflowlite_c.so when searching for -ltensorflowlite_c\n"
        "ld: cannot find -ltensorflowlite_c": "arm64 --package lite-c",
        'dlopen failed: "/data/app/a/libtensorflowlite_c.so" is 32-bit instead of 64-bit': "ABI",
        "a/libtensorflowlite_c.so: wrong ELF class: ELFCLASS64": "program 32-bit",
        "a/libtensorflowlite_c.so: wrong ELF class: ELFCLASS32": "arm64 --package lite-c",
        "sh: 1: bin/flatc: Exec format error": "TFLITE_HOST_TOOLS_DIR",
    },
    "library-missing": {
        "java.lang.UnsatisfiedLinkError: no jnitensorflow in a": "tensorflow-core-platform",
        f"./app: libtensorflowlite_c.so: {NO_FILE}": "--package lite-c",
        f"./app: libtensorflow.so.2: {NO_FILE}": "ldconfig",
        f"ImportError: libGL.so.1: {NO_FILE}": "libgl1",
        f"ImportError: libc.musl-x86_64.so.1: {NO_FILE}": "built on Alpine",
        'dlopen failed: library "libtensorflowlite_c.so" not found': "jniLibs",
        "ld.lld: error: unable to find library -lrt": "Android has no",
    },
    "symbol-undefined": {
        "a.c:3: undefined reference to `TfLiteOpaqueTensorData'": "-ltensorflowlite_c",
        "ld.lld: error: undefined symbol: tflite::Interpreter::Invoke()": "no C++ API",
        "a.c:3: undefined reference to `TF_NewGraph'": "`-ltensorflow`",
        "Failed to lookup symbol 'TfLiteTensorData'": "Strip Style",
        "a.c:3: undefined reference to `TfLiteModelCreateFromFile'": "-ltensorflowlite_c",
        "a.cc:3: undefined reference to `ruy::Context::Context()'": "_deps",
        "a.cc:3: undefined reference to `tflite::Interpreter::Invoke()'": "no C++ API",
    },
    "wheel-unsupported": {
        f"tensorflow-2.4.0-cp37-none-linux_armv7l.whl {UNSUPPORTED}": "no full TensorFlow",
        f"tflite_runtime-2.9.0-cp38-cp38-linux_aarch64.whl {UNSUPPORTED}": "--target arm64",
        f"tensorflow-2.9.0-cp38-cp38-win_amd64.whl {UNSUPPORTED}": "only for Linux",
        "Unable to find installation candidates for tensorflow-io-gcs-filesystem": "==0.31.0",
        f"{NO_WHEEL} tflite-support>=0.4.2": "Python 3.9",
        f"{NO_WHEEL} tensorflow-addons": "add-on",
        f"{NO_WHEEL} mediapipe": "64-bit system",
        f"Downloading a-1-cp311-cp311-musllinux_1_2_x86_64.whl\n{NO_WHEEL} tensorflow": "musl",
        "ERROR: Could not find a version that satisfies the requirement tensorflow==2.9.0 "
        "(from versions: 2.16.1)": "older Python",
    },
    "python-module-missing": {
        "ModuleNotFoundError: No module named 'cv2'": "opencv-python",
        "ModuleNotFoundError: No module named 'ai_edge_litert'": "--provides",
    },
    "package-incomplete": {"ImportError: No module named 'tflite_support.task'": "Python 3.9"},
    "illegal-instruction": {
        "ImportError: This wheel needs a CPU with avx2, fma, which this one lacks. "
        "Build one for it: tfbuild wheel --profile sse4 --package lite": "end of the message",
        ">>> import tflite_runtime.interpreter\nIllegal instruction": "--package lite`",
    },
    "jvm-oom": {
        "java.lang.OutOfMemoryError: Java heap space": "fewer jobs alone do not help",
        "java.lang.OutOfMemoryError: unable to create native thread": "larger heap will not",
    },
    "op-version": {
        f"ValueError: {NEW_OPERATOR}": "`tfbuild inspect MODEL.tflite`",
        f"E/AndroidRuntime: {NEW_OPERATOR}": "app's Lite dependency",
    },
    "compiler-too-old": {
        "cc1: error: invalid feature modifier 'i8mm'": "ARM_I8MM=OFF",
        "cc1: error: invalid feature modifier in '-march=armv8.2-a+fp16'": "GCC 8",
        "cc: error: unrecognized command-line option '-mamx-tile'": "avx512amx=false",
        f"arm_neon.h:9:1: {MISMATCH}": "-mcpu",
        f"In function 'Eigen::internal::pxor':\navx512dqintrin.h:9:1: {MISMATCH}": "-mavx512dq",
        "aarch64-linux-gnu-gcc: error: unrecognized command-line option '-mavx'": "is for x86",
    },
    "cpu-flag-breaks-source": {
        "cc: error: unrecognized command-line option '-march=native'": "-mcpu=native",
        "a.h(9): error C3861: '_mm512_abs_ps': identifier not found": "/arch:AVX2",
        'a.h(9): error: identifier "__builtin_ia32_a" is undefined': "GCC_HOST_COMPILER_PATH",
        'a.h(9): error: identifier "__Float32x4_t" is undefined': "__CUDACC__",
        'a.h:9:2: error: #error "SSE4.1 instruction set not enabled"': "-msse4.2",
        "Eigen/src/Core/arch/SVE/a.h:9:1: error: expected ';'": "EIGEN_ARM64_USE_SVE",
        "Eigen/src/Core/arch/NEON/a.h:9:1: error: expected ';'": "EIGEN_DONT_VECTORIZE",
        "a.h:1:2: error: static_cast from 'eigen_packet_wrapper<a, 1>'": "-mno-avx512fp16` after",
        "Eigen/src/Core/arch/AVX512/Complex.h:9:1: error: expected ';'": "-mno-avx512f`",
        "cc1: warning: switch '-mcpu=cortex-a53' conflicts with '-march=armv8.2-a' switch\n"
        "a.S:4: Error: selected processor does not support `fmla v1.8h'": "-mtune",
        "gcc: error: unrecognized command-line option '-mfpu=neon'": "32-bit ARM only",
        "cc1: error: '-mfloat-abi=hard': selected architecture lacks an FPU": "neon-vfpv4",
        "a.h:9:3: error: 'asm' operand has impossible constraints": "-fomit-frame-pointer",
    },
    "cmake-setup": {
        "CMake Error at a/CMakeLists.txt:1 (cmake_minimum_required):\n"
        "  Compatibility with CMake < 3.5 has been removed from CMake.": "POLICY_VERSION_MINIMUM",
        "CMake Error at CMakeLists.txt:4 (find_package):\n"
        '  Could not find a package configuration file provided by "absl"': "CMAKE_PREFIX_PATH",
        "CMake Error at CMakeLists.txt:4 (find_package):\n  Could not find a package "
        'configuration file provided by "tensorflow-lite"': "add_subdirectory",
    },
    "gpu-too-new": {
        "InternalError: Blas SGEMM launch failed : m=1": "2.5 for RTX 30",
        "F a.h:2] Non-OK-status: Internal: no kernel image is available for execution": "12.8",
        "LLVM ERROR: PTX version 8.5 does not support target 'sm_120'.": "12.8",
    },
    "input-mismatch": {
        "InvalidArgumentError: input must be 4-dimensional[8,8]": "batch axis",
        "F a.cc:1] Check failed: NDIMS == dims() (2 vs. 4)": "batch axis",
        "ERROR: a.cc:9 NumDimensions(b) != 4\nERROR: Node 1 failed to prepare": "converted with",
        "Error: it requires specifying NormalizationOptions metadata": "metadata writers",
        "ValueError: Cannot set tensor: Got value of type FLOAT64 but expected INT8": "astype",
        "IllegalArgumentException: Cannot copy to a TensorFlowLite tensor (a) with 8": "4 bytes",
        "RuntimeError: reshape.cc:9 num_input_elements != num_output_elements (8 != 4)": "None",
        'ValueError: Input 0 of layer "a" is incompatible with the layer: ': "model.input_shape",
    },
    "tensorflow-headers-missing": {
        "a.go:3:11: fatal error: tensorflow/c/c_api.h: No such file or directory": "CGO_CFLAGS"
    },
    "library-refused": {
        "OSError: ./libtensorflowlite_c.so: invalid ELF header": "Git LFS",
        "ImportError: a.so: cannot enable executable stack": "--clear-execstack",
        "ImportError: a.so: ELF load command alignment not page-aligned": "max-page-size",
    },
    "tool-missing": {
        "Error: Command failed: node-gyp rebuild\nmake: cc: Command not found": "build-essential"
    },
    "msvc-source": {"a.cc(3): error C7555: this requires at least '/std:c++20'": "STANDARD=20"},
    "cuda-missing": {"F a.cc:1] ptxas returned an error during compilation": "newer ptxas"},
    "conversion-failed": {"F a.cc:1] Array b is lacking min/max data": "representative_dataset"},
    "musl": {
        "a.cc:9:1: error: 'malloc_trim' was not declared in this scope": "__GLIBC__",
        "ImportError: Error relocating /a.so: __memcpy_chk: symbol not found": "python:3.11-slim",
        "Error loading shared library libstdc++.so.6: No such file or directory": "apk add",
        "util.h:9:1: error: 'strtoll_l' was not declared in this scope": "LOCALE_INDEPENDENT",
    },
}


@pytest.mark.parametrize(
    ("cause", "log", "advice"),
    [(cause, log, advice) for cause, logs in ADVICE.items() for log, advice in logs.items()],
)
def test_the_fix_suits_what_the_log_names(cause, log, advice):
    [finding] = found(log)
    assert finding.cause == cause
    assert advice in finding.fix


def test_a_name_far_from_the_failure_does_not_choose_the_fix():
    near, far = (
        found(f"Linking libtensorflowlite_c.so\n{gap}Illegal instruction")[0].fix
        for gap in ("", "Compiling\n" * 300)
    )
    assert "lite-c" in near and "lite-c" not in far


@pytest.mark.parametrize("prefix", ["", "#7 12.34 ", "2025-01-02T03:04:05.678Z ", "| "])
def test_a_cmake_error_is_shown_with_its_message(prefix):
    lines = ["CMake Error at a.cmake:3 (message):", "  The moon is", "", "    full.", "-- Next"]
    [finding] = found("\n".join(prefix + line for line in lines))
    assert (finding.line_number, finding.message) == (1, "The moon is full.")
    assert "(message):\n    The moon is full.\n" in describe([finding])


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("prefix", ["", "#7 12.34 "])
def test_a_cause_within_a_cmake_message_is_shown_with_its_heading(prefix, end):
    lines = ["-- Go", "CMake Error at a.txt:3 (add):", "  b", "", "  Cannot find source file: c"]
    [finding] = found(end.join(prefix + line for line in lines))
    assert (finding.cause, finding.line_number) == ("cmake-setup", 2)
    assert finding.message == "b Cannot find source file: c"


def test_an_indented_line_keeps_its_place_under_any_other_heading():
    [finding] = found("Output:\n  bash: swig: command not found")
    assert finding.line_number == 2


@pytest.mark.parametrize(
    "heading",
    ["thread 'main' panicked at build.rs:3:1:", "* What went wrong:", "FATAL EXCEPTION: main"],
)
def test_other_tools_headings_are_shown_with_their_message(heading):
    [finding] = found(f"{heading}\nThe moon is full.\nNext")
    assert (finding.line, finding.message) == (heading, "The moon is full.")


def test_an_uncaught_exception_is_shown_with_its_message():
    [finding] = found("terminate called after throwing an instance of 'a'\n  what():  b\nAborted")
    assert finding.message == "what():  b"


def test_a_message_carries_no_password():
    [finding] = found("CMake Error at a.cmake:3 (file):\n  No https://me:secret@example.org/a")
    assert finding.message == "No https://example.org/a"


@pytest.mark.parametrize(
    "line",
    [
        "F shape.cc:45] Check failed: 1 == dims (1 vs. 2)",
        "2025-01-02 03:04:05.678: F ./tensorflow/core/a.h:7] No such thing",
        "F0000 00:00:1735000000.123456    4242 a.cc:19] No such thing",
        "a.cc(3): error C2039: 'b' is no member",
    ],
)
def test_a_tools_own_error_format_is_found(line):
    [finding] = found("Working\n" * 2000 + f"{line}\nAborted (core dumped)\n" + "#1 a\n" * 2000)
    assert (finding.line, finding.line_number) == (line, 2001)


@pytest.mark.parametrize(
    "log",
    [
        "I0000 00:00:1735000000.123456 4242 a.cc:19] Created device",
        "gcc -MF a.cc:1]",
        "ld: skipping incompatible /lib32/libm.so when searching for -lm",
        "CMake Warning at a.cmake:4 (find_package):\n  Could not find a package configuration file",
        "cc1: warning: switch '-mcpu=cortex-a53' conflicts with '-march=armv8.2-a' switch",
        "Eigen/src/Core/arch/AVX/a.h:1:2: warning: unused 'error::Code' in eigen_packet_wrapper",
    ],
)
def test_a_lookalike_is_no_finding(log):
    assert found(log) == []


def test_a_warning_about_the_gpu_hides_no_failure():
    log = "W0000 a.cc:1] TensorFlow was not built with CUDA kernel binaries compatible\nKeyError: 1"
    assert [finding.cause for finding in found(log)] == ["unknown", "gpu-too-new"]


def test_a_wheels_cpu_check_is_shown_by_its_message_and_not_its_source():
    source = '    "This wheel needs a CPU with %s, which this one lacks. %s" % (a, b))'
    [finding] = found(f"{source}\nImportError: This wheel needs a CPU with avx2, which this one")
    assert (finding.cause, finding.line_number) == ("illegal-instruction", 2)
