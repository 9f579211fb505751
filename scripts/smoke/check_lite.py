"""Run models with tflite_runtime."""

import os

import answers
import feeding
import numpy
import plain_kernels


def check(job, tell):
    tell("doing", "importing tflite_runtime")
    from tflite_runtime import interpreter as lite

    def predict(path, values):
        interpreter = lite.Interpreter(model_path=path, num_threads=2)
        interpreter.allocate_tensors()
        slot = interpreter.get_input_details()[0]
        interpreter.set_tensor(
            slot["index"], numpy.array(values, slot["dtype"]).reshape(slot["shape"])
        )
        interpreter.invoke()
        return interpreter.get_tensor(interpreter.get_output_details()[0]["index"]).ravel()

    check_samples(job, tell, predict)
    if job["model"]:  # The wheel has been tried alone by now.
        run_users_model(job, tell, lite.Interpreter)
    else:
        plain_kernels.check(job, tell, lite)


def check_samples(job, tell, predict):
    for sample in job["samples"]:
        tell("doing", "running the " + sample["name"] + " model")
        got = predict(os.path.join(job["folder"], sample["file"]), sample["input"])
        if not numpy.allclose(got, sample["output"], rtol=0, atol=sample["tolerance"]):
            raise ValueError("wrong numbers: {} for {}".format(got.tolist(), sample["output"]))
    names = " and ".join(sample["name"] for sample in job["samples"])
    tell("passed", "tfbuild's own " + names + " models give the right numbers.")


def run_users_model(job, tell, interpreter_class):
    tell("doing", "running your model")
    if job["peer"]:
        return _compare(job, tell, interpreter_class)
    try:
        interpreter = interpreter_class(model_path=job["model"])
    except ValueError as error:
        if feeding.is_lacking(error):
            raise
        return tell("doubt", "Your model may be damaged, since it does not load: " + str(error))
    try:
        _feed_and_invoke(interpreter, job["feed"])
    except (RuntimeError, ValueError) as error:
        reason = feeding.blame(error, interpreter, job["feed"])
        if not reason:
            raise
        said = " ".join(str(error).split())[:300]
        tell("doubt", "Your model loads, but does not run: {} {}".format(said, reason))
        return
    shapes = [
        interpreter.get_tensor(slot["index"]).shape for slot in interpreter.get_output_details()
    ]
    tell("passed", "Your model runs, with outputs of shape " + ", ".join(map(str, shapes)) + ".")
    tell("passed", "Its answers were not checked. `verify --against` does that.")


def _compare(job, tell, interpreter_class):
    """The peer has run the model on these inputs, so any failure is the wheel's."""
    peer = job["peer"]
    model = answers.LiteModel(interpreter_class, job["model"], 1, job["feed"], blames_inputs=False)
    found = answers.compare([model.predict(seed) for seed in answers.SEEDS], peer["file"])
    deviation = found["deviation"]
    if deviation is None or deviation > peer["tolerance"]:
        by = "in shape, or in NaN" if deviation is None else "by {:.2%}".format(deviation)
        raise ValueError("its answers differ from those of {} {}".format(peer["title"], by))
    tell("passed", "Its answers are within {:.3%} of {}'s.".format(deviation, peer["title"]))
    if not found["varies"] and not any(one["array"] for one in job["feed"]["inputs"].values()):
        tell("doubt", "But they ignore made-up inputs, so that shows little. Give it --input.")


def _feed_and_invoke(interpreter, feed):
    arrays = feeding.prepare(interpreter, feed)
    random = numpy.random.RandomState(0)
    for place, slot in enumerate(interpreter.get_input_details()):
        # Integers may be indices, where only zero is sure to be in range.
        floating = numpy.issubdtype(slot["dtype"], numpy.floating)
        values = random.random_sample(slot["shape"]) if floating else numpy.zeros(slot["shape"])
        made_up = numpy.asarray(values).astype(slot["dtype"])
        interpreter.set_tensor(slot["index"], arrays.get(place, made_up))
    interpreter.invoke()
