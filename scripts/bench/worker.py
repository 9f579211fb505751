"""Runs in one side's environment: python worker.py MODULE THREADS.

Takes one JSON order on each line, and answers with one. Each model gets a forked process, so that
it has fresh memory, a peak of its own, and no way to bring the others down.
"""

import ctypes
import importlib
import json
import os
import signal
import sys
import time

orders = os.fdopen(0, "rb", buffering=0)
answers = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)  # Libraries print there too.
libc = ctypes.CDLL(None)
SET_PARENT_DEATH_SIGNAL = 1
threads = int(sys.argv[2])


def answer(**fields):
    answers.write(json.dumps(fields) + "\n")
    answers.flush()


def complain(error):
    answer(error=" ".join(str(error).split())[:400] or type(error).__name__)


def timed(model, seconds):
    invoke = model.invoke
    invoke()  # The other side has had the caches.
    times, end = [], time.perf_counter() + seconds
    while not times or time.perf_counter() < end:
        start = time.perf_counter()
        invoke()
        times.append(time.perf_counter() - start)
    # Threads that share a CPU stall a few calls for long, which a median would leave out.
    is_crowded = threads > len(os.sched_getaffinity(0))
    usual = sum(times) / len(times) if is_crowded else sorted(times)[len(times) // 2]
    return usual / getattr(model, "calls", 1)


def peak_bytes():
    """Less mapped files: a library that was just installed counts for up to 10 MB more."""
    with open("/proc/self/status") as status:
        sizes = {line.split(":")[0]: line.split()[1:] for line in status}
    return (int(sizes["VmHWM"][0]) - int(sizes["RssFile"][0])) << 10


def serve(order):
    libc.prctl(SET_PARENT_DEATH_SIGNAL, signal.SIGKILL, 0, 0, 0)
    try:
        model = models.load(runtime, order["load"], threads, order["feed"], order["call"])
        outputs = [model.predict(seed) for seed in SEEDS]
        save(order["outputs"], outputs)
        answer(pid=os.getpid(), notes=model.notes, quantised=model.quantised)
        for order in map(json.loads, iter(orders.readline, b"")):
            if "time" in order:
                answer(seconds=timed(model, order["time"]), peak_bytes=peak_bytes())
            elif "compare" in order:
                answer(**compare(outputs, order["compare"]))
            else:
                break
    except Exception as error:
        complain(error)
    if "GCOV_PREFIX" in os.environ:
        libc.exit(0)  # Writes the counts of an instrumented wheel.
    os._exit(0)


sys.path.append(os.path.join(os.path.dirname(__file__), "../smoke"))
try:
    import models
    from answers import SEEDS, compare, save

    runtime = importlib.import_module(sys.argv[1])
except Exception as error:
    complain(error)
    sys.exit(1)
answer()
for line in iter(orders.readline, b""):
    if "load" in json.loads(line):
        child = os.fork()
        if not child:
            serve(json.loads(line))
        status = os.waitpid(child, 0)[1]
        answer(ended=True, signal=os.WTERMSIG(status) if os.WIFSIGNALED(status) else 0)
