"""make_small_classifiers.py FOLDER: models that score a picture's red, green and blue."""

import sys
from pathlib import Path

import tensorflow as tf
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

folder = Path(sys.argv[1])


def means(pixels):
    return tf.reduce_mean(tf.reshape(tf.cast(pixels, tf.float32), [-1, 3]), 0)


def freeze(name, function, *inputs):
    traced = tf.function(function, input_signature=inputs).get_concrete_function()
    graph = convert_variables_to_constants_v2(traced).graph.as_graph_def()
    (folder / f"{name}.pb").write_bytes(graph.SerializeToString())


SQUARE = tf.TensorSpec([None, 8, 8, 3], name="pixels")
freeze("last", means, SQUARE)
freeze("first", lambda x: tf.reduce_mean(x, [0, 2, 3]), tf.TensorSpec([1, 3, 6, 8]))
freeze("unbatched", means, tf.TensorSpec([8, 6, 3]))
freeze("open", means, tf.TensorSpec([None, None, None, 3]))
freeze("bytes", lambda x: means(x) / 255, tf.TensorSpec([1, 8, 8, 3], tf.uint8))
freeze("file", lambda x: means(tf.io.decode_png(x, 3)) / 255, tf.TensorSpec([], tf.string))
freeze("two", lambda x: (means(x), -means(x)), SQUARE)
freeze("row", lambda x: x + 1, tf.TensorSpec([1, 784]))
keras = tf.keras.Sequential([tf.keras.layers.GlobalAveragePooling2D(input_shape=[8, 8, 3])])
keras.save(folder / "keras")
colour = tf.tile(tf.constant([[[51, 204, 102]]], tf.uint8), [20, 30, 1])
tf.io.write_file(str(folder / "green.png"), tf.io.encode_png(colour))
