"""Runs with today's tensorflow-cpu: writes models that need TensorFlow's own operators.

Beside each are inputs at batches of 1, 3 and 1, and in answers.json what TensorFlow makes of them.
"""

import json
import sys
import tempfile
from pathlib import Path

import keras
import numpy
import tensorflow as tf

layers = keras.layers
keras.utils.set_random_seed(0)
random = numpy.random.RandomState(0)
folder, answers = Path(sys.argv[1]), {}
SENTENCES = ["Ärger, und ÄRGER!", "a b c d e", "The cat; the CAT.", "", "one more"]


def of_layers(shape, *body):
    return keras.Sequential([keras.Input(shape), *body, layers.Dense(10)]), noise(*shape)


def noise(*shape):
    return random.uniform(-1, 1, (5, *shape)).astype("float32")


def count_words(text):
    plain = tf.strings.regex_replace(tf.strings.lower(text, "utf-8"), "[[:punct:]]", "")
    words = tf.compat.v1.string_split(plain, " ")
    buckets = tf.strings.to_hash_bucket_fast(words.values, 1000)
    dense = tf.sparse.to_dense(tf.SparseTensor(words.indices, buckets, words.dense_shape))
    return tf.cast(dense, "float32")


def running_sum(x):
    """Through tf.data, which calls back into the model's subgraphs."""
    rows = tf.data.Dataset.from_tensor_slices(x)
    return rows.reduce(tf.zeros(4), lambda total, row: total / 2 + row)


def assorted(x):
    """Sparse, ragged and linear algebra operators, and arithmetic in float64."""
    square = tf.linalg.inv(tf.matmul(x, x, transpose_a=True) + tf.eye(4))
    product = tf.sparse.sparse_dense_matmul(tf.sparse.from_dense(tf.nn.relu(x)), square)
    steps = tf.ragged.range(tf.shape(x)[0] + 2).flat_values
    floors = tf.math.floordiv(tf.cast(x, "float64"), 0.3)
    return product + tf.cast(floors, "float32") + tf.cast(tf.reduce_sum(steps), "float32")


MODELS = {
    "lstm": lambda: of_layers((20, 32), layers.LSTM(64)),
    "gru": lambda: of_layers((20, 32), layers.Bidirectional(layers.GRU(48))),
    "erf": lambda: of_layers(
        (16, 16, 16, 8),
        layers.Activation(tf.math.erf),
        layers.MaxPool3D(2),
        layers.AveragePooling3D(2),
        layers.Flatten(),
    ),
    "text": lambda: (count_words, numpy.array([text.encode() for text in SENTENCES])),
    "dataset": lambda: (running_sum, noise(4)),
    "assorted": lambda: (assorted, noise(4)),
    "roll": lambda: (lambda x: tf.roll(x, 1, 1), noise(4)),
}

for name in sys.argv[2:] or MODELS:
    model, examples = MODELS[name]()
    signature = [tf.TensorSpec((None, *examples.shape[1:]), tf.constant(examples).dtype)]
    with tempfile.TemporaryDirectory() as saved:
        if isinstance(model, keras.Model):
            model.export(saved, input_signature=signature, verbose=False)
        else:
            tf.saved_model.save(tf.Module(), saved, tf.function(model, signature))
        converter = tf.lite.TFLiteConverter.from_saved_model(saved)
        sets = [tf.lite.OpsSet.TFLITE_BUILTINS, tf.lite.OpsSet.SELECT_TF_OPS]
        converter.target_spec.supported_ops = sets
        (folder / f"{name}.float.tflite").write_bytes(converter.convert())
    inputs = [examples[:1], examples[1:4], examples[4:]]
    numpy.savez(folder / f"{name}.float.npz", *inputs)
    outputs = [model(tf.constant(values)).numpy() for values in inputs]
    answers[f"{name}.float"] = {"runs": [[[one.shape, one.ravel().tolist()]] for one in outputs]}
(folder / "answers.json").write_text(json.dumps(answers))
