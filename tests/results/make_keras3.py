"""Runs with today's tensorflow-cpu: writes ordinary Keras 3 models in each form that converts.

Each has two inputs. The second has a larger batch, where the model leaves the batch open.
"""

import sys
import tempfile
from pathlib import Path

import keras
import numpy
import tensorflow as tf

layers = keras.layers
keras.utils.set_random_seed(0)
random = numpy.random.RandomState(0)
WORDS = 300


def cnn(x):
    x = layers.Conv2D(32, 3, strides=2, padding="same")(x)
    x = layers.ReLU(6)(layers.BatchNormalization()(x))
    x += layers.SeparableConv2D(32, 3, padding="same", activation="swish")(x)
    x = layers.Conv2D(48, 3, activation="relu")(layers.MaxPool2D()(x))
    x = layers.Conv2DTranspose(24, 2, strides=2, activation="leaky_relu")(x)
    return layers.Dense(64, activation="relu")(layers.Flatten()(layers.AveragePooling2D(2)(x)))


def lstm(x):
    return layers.LSTM(48)(layers.Bidirectional(layers.LSTM(32, return_sequences=True))(x))


def gru(x):
    return layers.GRU(48)(layers.GRU(40, return_sequences=True)(x))


def unrolled(x):
    return layers.GRU(48, unroll=True)(layers.LSTM(40, return_sequences=True, unroll=True)(x))


def transformer(x):
    for _ in range(2):
        x = layers.LayerNormalization()(x + layers.MultiHeadAttention(4, 16)(x, x))
        wide = layers.Dense(128, activation="gelu")(x)
        x = layers.LayerNormalization()(x + layers.Dense(x.shape[-1])(wide))
    return layers.GlobalAveragePooling1D()(x)


def embedding(x):
    x = layers.Conv1D(40, 3, activation="relu")(layers.Embedding(WORDS, 64)(x))
    return layers.Dense(64, activation="tanh")(layers.GlobalMaxPooling1D()(x))


# Each model's body, input shape and batch. A loop with an open batch needs TensorFlow's operators.
MODELS = [
    (cnn, (32, 32, 3), None),
    (lstm, (12, 40), 1),
    (gru, (12, 40), 1),
    (unrolled, (6, 40), None),
    (transformer, (16, 64), None),
    (embedding, (20,), None),
]


def convert(folder, form, examples):
    converter = tf.lite.TFLiteConverter.from_saved_model(folder)
    if form != "float":
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
    if form == "float16":
        converter.target_spec.supported_types = [tf.float16]
    if form == "int8":
        converter.representative_dataset = lambda: ([row[None]] for row in examples)
    return converter.convert()


for body, shape, batch in MODELS:
    if body is embedding:
        examples = random.randint(0, WORDS, (32, *shape)).astype("int32")
    else:
        examples = random.uniform(-1, 1, (32, *shape)).astype("float32")
        examples *= random.uniform(0.2, 2, (32, *[1] * len(shape))).astype("float32")
    given = keras.Input(shape, batch, dtype=examples.dtype.name)
    model = keras.Model(given, layers.Dense(24)(body(given)))
    for weight in model.weights:
        if weight.name in ("bias", "beta"):  # The converter would drop zeros.
            weight.assign(random.uniform(-0.1, 0.1, weight.shape))
    # Calibrating a loop crashes the converter.
    forms = ["float", "float16", "dynamic-range", *["int8"] * (body not in (lstm, gru))]
    with tempfile.TemporaryDirectory() as folder:
        signature = [tf.TensorSpec((batch, *shape), examples.dtype)]
        model.export(folder, input_signature=signature, verbose=False)
        for form in forms:
            file = Path(sys.argv[1], f"{body.__name__}.{form}.tflite")
            file.write_bytes(convert(folder, form, examples))
            numpy.savez(file.with_suffix(".npz"), examples[:1], examples[1 : 1 + (batch or 3)])
