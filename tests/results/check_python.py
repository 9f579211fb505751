"""What newer Pythons and NumPy 2 would break in TensorFlow 2.14 and its Keras."""

import gc
import warnings
import weakref

import keras  # Before TensorFlow, which must still get to mend it.
import numpy
import tensorflow as tf

warnings.simplefilter("error", DeprecationWarning)


class Note:
    pass


tensor, note = tf.constant(1.0), Note()
tensor.note, gone = note, weakref.ref(note)
del tensor, note
gc.collect()
assert gone() is None, "A tensor's attributes outlive it."

module = tf.Module()
module.table, module.pair = {"a": tf.Variable(2.0)}, (tf.Variable(3.0), 4.0)
assert tf.function(lambda table, pair: table["a"] * pair[0])(module.table, module.pair) == 6
assert not tf.is_tensor(module.table) and not tf.is_tensor(module.pair)

assert repr(tf.constant(7)) == "<tf.Tensor: shape=(), dtype=int32, numpy=7>"
assert tf.make_ndarray(tf.make_tensor_proto([-1, 256], tf.uint8)).tolist() == [255, 0]
for value in (tf.constant([1.5], tf.bfloat16), tf.Variable([1.5])):
    numpy.array(value)[0] = 9
    assert numpy.asarray(value, "float32").tolist() == [1.5]

keras.utils.set_random_seed(1)
dropped = keras.layers.Dropout(0.5)(tf.ones([1, 3]), training=True)
assert keras.layers.Dense(2)(dropped).shape == (1, 2)
assert keras.callbacks.ModelCheckpoint("unused", save_best_only=True).best == numpy.inf
assert keras.callbacks.ReduceLROnPlateau().best == numpy.inf
assert keras.utils.pad_sequences([[1], [2, 3]]).tolist() == [[0, 1], [2, 3]]
assert keras.preprocessing.sequence.skipgrams([1, 2, 3], 4)[0]
print("true")
