"""python run_random.py FOLDER [THREADS [RESOLVER]]: runs make_random.py's models.

With ai_edge_litert, it stores the right answers beside them. With tflite_runtime, it prints a line
for each model that differs from those or crashes. Both end with how many models had answers.
"""

import os
import signal
import sys
from collections import defaultdict
from importlib import import_module, util
from pathlib import Path

import numpy

IS_PEER = not util.find_spec("tflite_runtime")
lite = import_module(("ai_edge_litert" if IS_PEER else "tflite_runtime") + ".interpreter")
# Of an output's largest number, or of 1 if that is less. The others round their inputs to 8 bits.
ROUNDING = ("dynamic-range", "4-bit")
SHARES = defaultdict(lambda: 2e-4, dict.fromkeys(ROUNDING, 0.04))
# Of int8's steps. A node may be one off, and the next may multiply that.
STEPS = 4


def answers(model, threads, resolver):
    """By "RUN.SUBGRAPH.OUTPUT". A size that it refuses has none."""
    interpreter = lite.Interpreter(
        model_path=str(model),
        num_threads=threads,
        experimental_op_resolver_type=lite.OpResolverType[resolver],
        # Or LiteRT's planner may overwrite a tensor that is still needed.
        experimental_preserve_all_tensors=IS_PEER and resolver != "AUTO",
    )
    calls, found = defaultdict(dict), {}
    for key, values in numpy.load(model.with_suffix(".npz")).items():
        call, _, at = key.rpartition(".")
        calls[call][f"i{at}"] = values
    for call, inputs in calls.items():
        try:
            outputs = interpreter.get_signature_runner("s" + call.partition(".")[2])(**inputs)
        except (RuntimeError, ValueError) as error:
            found[f"{call}.refused"] = numpy.array(str(error))
        else:
            found.update({f"{call}.{name}": numpy.asarray(one) for name, one in outputs.items()})
    return found


def is_close(model, mine, right, times=1):
    if right.dtype.kind != "f":
        return abs(mine.astype(int) - right) <= STEPS * 256 ** (right.itemsize - 1)
    largest = abs(right[numpy.isfinite(right)]).max(initial=1)
    allowed = SHARES[model.stem.rpartition(".")[2]] * largest * times
    return numpy.isclose(mine, right, rtol=0, atol=allowed, equal_nan=True)


def store(model, resolver, suffix):
    found = answers(model, 1, resolver)
    found = {key: one for key, one in found.items() if not key.endswith("refused")}
    if found:
        numpy.savez(model.with_suffix(suffix), **found)


def compare(model, threads, resolver):
    right_file, fast_file = model.with_suffix(".right.npz"), model.with_suffix(".fast.npz")
    try:
        found = answers(model, threads, resolver)
    except ValueError as error:
        return right_file.exists() and f"refuses it: {error}"
    fast = numpy.load(fast_file) if fast_file.exists() else {}
    for key, right in numpy.load(right_file).items() if right_file.exists() else ():
        if key not in found:
            return "refuses {}: {}".format(key, found[key.rpartition(".")[0] + ".refused"])
        if found[key].shape != right.shape:
            return f"{key} has the shape {found[key].shape}, and not {right.shape}"
        wrong = ~is_close(model, found[key], right)
        if key in fast:
            wrong &= is_close(model, fast[key], right) & ~numpy.isnan(right)
        # Lite's depthwise kernel rounds its inputs and ours does not, which later nodes magnify.
        if model.stem.endswith(ROUNDING) and wrong.mean() < 0.01:
            wrong = ~is_close(model, found[key], right, times=4)
        if wrong.any():
            return f"{key} has {found[key][wrong][:3]} for {right[wrong][:3]}: {wrong.mean():.1%}"


def in_child(work, *arguments):
    """Prints what `work` returns, and returns the signal that ended it."""
    child = os.fork()
    if not child:
        signal.alarm(300)
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        try:
            said = work(*arguments)
        except Exception as error:
            said = not IS_PEER and repr(error)
        if said:
            print(f"{arguments[0].stem}: {' '.join(said.split())[:300]}", flush=True)
        os._exit(0)
    return os.waitpid(child, 0)[1]


def main(folder, threads=1, resolver="AUTO"):
    for model in sorted(Path(folder).glob("*.tflite")):
        if not IS_PEER:
            if status := in_child(compare, model, int(threads), resolver):
                print(f"{model.stem}: crashed with {status}", flush=True)
            continue
        # Its reference kernels lack the newest operators, and only XNNPACK has blocks.
        for resolver in "BUILTIN_REF", "BUILTIN_WITHOUT_DEFAULT_DELEGATES", "AUTO":
            if not model.with_suffix(".right.npz").exists():
                in_child(store, model, resolver, ".right.npz")
        # Whether a NaN survives a clamp or a maximum is left to each kernel. So there, only
        # numbers count, and only those that LiteRT's own fast kernels agree on.
        if "-nan." in model.name:
            in_child(store, model, "AUTO", ".fast.npz")
    print(len(list(Path(folder).glob("*.right.npz"))))


main(*sys.argv[1:])
