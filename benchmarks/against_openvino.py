"""Time a Lite wheel against OpenVINO: python benchmarks/against_openvino.py WHEEL.

Both run the trained models in one process, in float32, and take turns. There is no target.
"""

import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path


def seconds_of(run: Callable[[], object]) -> float:
    time.sleep(0.02)  # The other side's threads spin for a while.
    times, end = [], time.perf_counter() + 0.05
    while (start := time.perf_counter()) < end:
        run()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def speedup(model: str, threads: int) -> float:
    import numpy
    import openvino
    from tflite_runtime.interpreter import Interpreter

    ours = Interpreter(model, num_threads=threads)
    ours.allocate_tensors()
    (slot,) = ours.get_input_details()
    values = numpy.random.RandomState(0).rand(*slot["shape"]).astype(slot["dtype"])
    ours.set_tensor(slot["index"], values)
    core = openvino.Core()
    graph = core.read_model(model)
    graph.reshape(values.shape)
    options = {"INFERENCE_NUM_THREADS": threads, "INFERENCE_PRECISION_HINT": "f32"}
    theirs = core.compile_model(graph, "CPU", options).create_infer_request()
    theirs.set_input_tensor(openvino.Tensor(values))

    def infer() -> None:
        theirs.infer(share_outputs=True)

    return statistics.median(seconds_of(infer) / seconds_of(ours.invoke) for _ in range(7))


def compare(models: list[str]) -> None:
    import openvino

    print(f"How many times as fast the wheel is as OpenVINO {openvino.__version__}")
    for threads in (1, 2):
        found = {}
        for model in models:
            try:
                found[Path(model).stem] = round(speedup(model, threads), 2)
            except RuntimeError as error:
                print(f"{Path(model).stem} does not run: {' '.join(str(error).split())[-150:]}")
        mean = statistics.geometric_mean(found.values())
        print(f"{threads} threads: {found}; geometric mean {mean:.2f}")


def main(wheel: Path) -> None:
    from measuring import installed, measure
    from trained_models import trained_models

    from tfbuild.base.home import Home

    # Without its requirements, one of which reports each import to its makers.
    env = installed("--no-deps", "numpy", "openvino", wheel)
    print(measure(__file__, "--compare", *trained_models(Home.find()), env=env).output)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--compare"]:
        compare(sys.argv[2:])
    else:
        sys.exit(main(Path(sys.argv[1])) if len(sys.argv) == 2 else __doc__)
