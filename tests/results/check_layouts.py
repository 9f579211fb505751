"""Runs with a full wheel: compares the kernels that use src/strided with NumPy, on seeded shapes.

Prints how many cases agreed.
"""

import numpy
import tensorflow as tf

random = numpy.random.RandomState(0)
TYPES = ("bool", "int8", "float16", "float32", "int64", "complex128", "S3")
MODES = {"REFLECT": "reflect", "SYMMETRIC": "symmetric"}
agreed = 0


def same(ours, wanted):
    global agreed
    wanted = numpy.asarray(wanted)
    assert tuple(ours.shape) == wanted.shape, (ours.shape, wanted.shape)
    numpy.testing.assert_array_equal(numpy.asarray(ours.numpy()).astype(wanted.dtype), wanted)
    agreed += 1


def array(shape, dtype="float32"):
    return random.randint(1, 50, shape).astype(dtype)


def some_shape():
    """Now and then large enough for several threads."""
    shape = random.randint(1, 6, random.randint(1, 6))
    shape[random.randint(len(shape))] *= random.choice([1, 1, 7, 900])
    return tuple(shape)


def some_slices(shape):
    ends = [random.randint(-size - 1, size + 2, 2) for size in shape]
    return tuple(slice(*pair, random.choice([1, 1, 2, -1, -3])) for pair in ends)


def gradient(function, x, seed):
    x = tf.constant(x)
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = function(x)
    return tape.gradient(y, x, tf.constant(seed))


def check_moves(x):
    slices, repeats = some_slices(x.shape), random.randint(1, 3, x.ndim)
    same(tf.constant(x)[slices], x[slices])
    same(tf.tile(x, repeats), numpy.tile(x, repeats))
    axes = [axis for axis in range(x.ndim) if random.rand() < 0.5]
    same(tf.reverse(x, axes), numpy.flip(x, axes))
    thin = x[tuple(slice(1 if axis in axes else None) for axis in range(x.ndim))]
    same(tf.broadcast_to(thin, x.shape), numpy.broadcast_to(thin, x.shape))
    variable, wanted = tf.Variable(x), x.copy()
    wanted[slices] = x.flat[0]
    same(variable[slices].assign(x.flat[0]), wanted)
    padding = [random.randint(0, min(size, 3), 2) for size in x.shape]
    filler = x.flat[-1]
    same(tf.pad(x, padding, constant_values=filler), numpy.pad(x, padding, constant_values=filler))
    for ours, theirs in MODES.items():
        same(tf.pad(x, padding, ours), numpy.pad(x, padding, theirs))


def check_gradients(x):
    """Of a kernel that only moves elements, each gets the sum of the places that it went to."""
    slices, repeats = some_slices(x.shape), random.randint(1, 3, x.ndim)
    padding = [random.randint(0, min(size, 3), 2) for size in x.shape]
    places = numpy.arange(x.size).reshape(x.shape)
    pairs = [
        (lambda x: x[slices], places[slices]),
        (lambda x: tf.tile(x, repeats), numpy.tile(places, repeats)),
        *(
            (lambda x, mode=ours: tf.pad(x, padding, mode), numpy.pad(places, padding, theirs))
            for ours, theirs in MODES.items()
        ),
    ]
    for function, moved in pairs:
        seed = array(moved.shape)
        wanted = numpy.bincount(moved.ravel(), seed.ravel(), x.size).reshape(x.shape)
        same(gradient(function, x, seed), wanted)


def check_broadcasts(shape, dtype):
    x, y = (array([random.choice([1, size]) for size in shape], dtype) for _ in range(2))
    y = y[(0,) * random.randint(y.ndim + 1)]
    same(tf.subtract(x, y), x - y)
    same(tf.less(y, x), y < x)
    same(tf.maximum(x, y), numpy.maximum(x, y))
    same(tf.math.floormod(x, y), x % y)


for _ in range(60):
    for name in TYPES:
        check_moves(array(some_shape(), name))
    check_gradients(array(some_shape()))
    for name in ("int16", "int32", "float16", "float32", "float64"):
        check_broadcasts(some_shape(), name)
print(agreed)
