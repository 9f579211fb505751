"""python check_habits.py FOLDER NAME: calls the wheel as programs do. See make_faults.py."""

import ctypes
import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy
from tflite_runtime.interpreter import Interpreter, OpResolverType

PLAIN = {"experimental_op_resolver_type": OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES}


def load(name, **options):
    return Interpreter(model_path=str(Path(sys.argv[1], "habits", f"{name}.tflite")), **options)


def noise(*shape):
    return numpy.random.RandomState(0).uniform(-1, 1, shape).astype("float32")


def call(interpreter, x, signature="s0"):
    return interpreter.get_signature_runner(signature)(i0=x)["o0"]


def uses_xnnpack(interpreter):
    return any(node["op_name"] == "DELEGATE" for node in interpreter._get_ops_details())


def refusal(work):
    try:
        work()
    except (RuntimeError, ValueError) as error:
        return str(error)
    raise AssertionError("It was not refused.")


def signature_runner_no_xnnpack():
    interpreter = load("even-sizes")
    call(interpreter, noise(1, 8, 8, 16))
    assert uses_xnnpack(interpreter)


def xnnpack_lost_for_good():
    interpreter, x = load("even-sizes"), noise(1, 8, 8, 16)
    with suppress(RuntimeError):
        interpreter.allocate_tensors()
    for _ in range(2):
        call(interpreter, x)
        assert uses_xnnpack(interpreter)
        refusal(lambda: call(interpreter, noise(1, 7, 7, 16)))


def other_signature_crash():
    interpreter = load("signatures")
    interpreter.allocate_tensors()
    refusal(lambda: call(interpreter, noise(3)))
    assert (call(interpreter, noise(6), "s1") == abs(noise(6))).all()


def fork_hang():
    x = noise(1, 128, 128, 16)
    interpreters = [load("even-sizes", num_threads=2, **how) for how in ({}, PLAIN)]
    right = [call(one, x) for one in interpreters]
    child = os.fork()
    if not child:
        signal.alarm(60)
        same = all((call(one, x) == right.pop(0)).all() for one in interpreters)
        interpreters.clear()
        os._exit(not same)
    assert os.waitpid(child, 0)[1] == 0


def threads(process="self"):
    return {int(name) for name in os.listdir(f"/proc/{process}/task")}


def idle_spin_after_concat():
    others, interpreter = threads(), load("even-sizes", num_threads=2)
    call(interpreter, noise(1, 128, 128, 16))
    time.sleep(0.5)
    start = time.process_time()
    call(interpreter, noise(1, 128, 128, 16))
    busy = time.process_time()
    time.sleep(0.5)
    # It was 21 ms. An emulator slows the call, and not the clock that a worker spins by.
    assert time.process_time() - busy < max(0.005, (busy - start) / 10)
    assert len(threads() - others) == min(2, len(os.sched_getaffinity(0))) - 1


def two_threads_on_one_cpu():
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    others, interpreter = threads(), load("even-sizes", num_threads=2)
    call(interpreter, noise(1, 128, 128, 16))
    assert threads() == others


def flushed_denormals():
    x = noise(1, 5, 5, 8)
    right = call(load("padded"), x)
    if os.uname().machine == "x86_64":
        libm, environment = ctypes.CDLL("libm.so.6"), (ctypes.c_uint32 * 8)()
        libm.fegetenv(environment)
        environment[7] |= 0x8040  # MXCSR's two bits for it.
        libm.fesetenv(environment)
    assert numpy.allclose(call(load("padded"), x), right, atol=1e-5)


def preserved_tensor_overwritten():
    interpreter, x = load("classifier", experimental_preserve_all_tensors=True), noise(2, 8)
    call(interpreter, x)
    assert numpy.allclose(interpreter.get_tensor(1), numpy.tanh(x), atol=1e-5)


def features_before_the_last_layer():
    interpreter, x = load("classifier"), noise(2, 8)
    call(interpreter, x)
    assert uses_xnnpack(interpreter)
    assert numpy.allclose(interpreter.get_tensor(3), numpy.tanh(x) + 1, atol=1e-5)
    assert "null" in refusal(lambda: interpreter.get_tensor(1))


def litert_arguments():
    path = Path(sys.argv[1], "habits/signatures.tflite")
    interpreter = Interpreter(path, experimental_default_delegate_latest_features=True)
    assert [len(interpreter.get_tensor_details(i)) for i in range(interpreter.num_subgraphs())] == [
        3,
        3,
    ]


def refusals():
    refusal(lambda: call(load("bad-axis"), noise(2, 3)))
    assert "filter_width" in refusal(load("huge-window").allocate_tensors)
    assert "STABLEHLO_SORT" in refusal(lambda: load("unknown-operator"))
    assert "float8" in refusal(lambda: load("unknown-type"))


globals()[sys.argv[2]]()
print("right")
