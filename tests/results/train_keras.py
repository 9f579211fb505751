"""Runs with a full wheel, in an empty folder: trains each Keras model, and prints what it saw."""

import glob
import json
import os
import sys
from pathlib import Path

import numpy
import tensorflow as tf

sys.path.append(str(Path(__file__).parents[2] / "scripts/bench"))
import keras_models

EXAMPLES, BATCH = 44, 16  # The last batch is short.


def train(name):
    # Adam turns a rounding error in a gradient of zero into a whole step.
    model = keras_models.build(tf.keras, name, tf.keras.optimizers.SGD(0.01, momentum=0.9))
    inputs, labels = keras_models.examples(name, 0, EXAMPLES)
    data = tf.data.Dataset.from_tensor_slices((inputs, labels))
    data = data.map(lambda x, y: (2 * x, y)).batch(BATCH).prefetch(1)
    folder = os.path.join("relative", name)
    tf.io.gfile.makedirs(folder)
    board = tf.keras.callbacks.TensorBoard(f"{folder}/board", histogram_freq=1, profile_batch=2)
    losses = model.fit(data, epochs=3, verbose=0, callbacks=[board]).history["loss"]
    model.save(f"{folder}/saved")
    again = tf.keras.models.load_model(f"{folder}/saved")
    events = tf.compat.v1.train.summary_iterator(glob.glob(f"{folder}/board/train/*tfevents*")[0])
    logged = [value for event in events for value in event.summary.value]
    return {
        "losses": losses,
        "logged": [float(tf.make_ndarray(one.tensor)) for one in logged if one.tag == "epoch_loss"],
        "profiles": len(glob.glob(f"{folder}/board/**/*.xplane.pb", recursive=True)),
        "drift": float(numpy.abs(model(inputs) - again(inputs)).max()),
    }


print(json.dumps({name: train(name) for name in keras_models.MODELS}))
