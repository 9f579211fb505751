"""Runs with a full wheel: compares src/training and src/fusion with TensorFlow's own kernels.

Those run in doubles, which our loops leave alone. Prints how many cases agreed.
"""

import numpy
import tensorflow as tf

tf.config.threading.set_intra_op_parallelism_threads(3)
random = numpy.random.RandomState(0)
EINSUMS = (
    *("abc,cde->abde", "aecd,abcd->acbe", "acbe,aecd->abcd", "abcd,cde->abe", "abde,abc->cde"),
    *("ab,cb->ca", "a,b->ab", "...ab,...bc->...ac", "ab,ab->ab", "aab,bc->ac", "abd,bc->ac"),
)
agreed = 0


def array(*shape):
    return random.uniform(-1, 1, shape).astype("float32")


def size(most):
    return int(random.choice([random.randint(1, 20), random.randint(1, most)]))


def agree(function, *arrays, tolerance=1e-5):
    """The tolerance is a share of the largest number in a result."""
    global agreed
    wanted = tf.nest.flatten(function(*(tf.cast(one, "float64") for one in arrays)))
    for run in (function, tf.function(function, autograph=False)):
        found = tf.nest.flatten(run(*map(tf.constant, arrays)))
        for ours, right in zip(found, wanted, strict=True):
            assert ours.shape == right.shape, (ours.shape, right.shape)
            room = tolerance * max(1, numpy.abs(right).max(initial=0))
            numpy.testing.assert_allclose(ours, right, rtol=0, atol=room)
    agreed += 1


def with_gradients(function):
    def both(*inputs):
        with tf.GradientTape() as tape:
            tape.watch(inputs)
            result = function(*inputs)
        return result, tape.gradient(result, inputs, tf.sin(3 * result))

    return both


def check_product():
    height, width, depth = size(300), size(500), size(random.choice([300, 6000]))
    flip_a, flip_b = map(bool, random.randint(2, size=2))
    a = array(*(height, depth)[:: -1 if flip_a else 1])
    b = array(*(depth, width)[:: -1 if flip_b else 1])
    agree(lambda a, b: tf.matmul(a, b, flip_a, flip_b), a, b)
    finish = random.choice([tf.nn.relu, tf.identity, tf.nn.elu])
    agree(
        lambda a, b, c: finish(tf.nn.bias_add(tf.matmul(a, b, flip_a, flip_b), c)),
        *(a, b, array(width)),
    )


def check_einsum(equation):
    sizes = {label: random.choice([1, 3, 13, 16, 20]) for label in "abcde"}
    operands = equation.partition("->")[0].replace("...", "de").split(",")
    agree(
        lambda a, b: tf.einsum(equation, a, b),
        *(array(*map(sizes.get, labels)) for labels in operands),
    )


def check_filters():
    taps, strides = random.randint(1, 5, 2), [1, *random.randint(1, 4, 2), 1]
    padding, channels = random.choice(["SAME", "VALID"]), size(40)
    images = array(size(9), size(30) + 4, size(30) + 4, channels)
    agree(
        with_gradients(lambda x, w, b: tf.nn.bias_add(tf.nn.conv2d(x, w, strides, padding), b)),
        *(images, array(*taps, channels, outputs := size(70)) / 9, array(outputs)),
        tolerance=1e-4,  # The gradients start from a sine of the result, which widens its error.
    )
    strides[2] = strides[1]
    agree(
        with_gradients(lambda x, w: tf.nn.depthwise_conv2d(x, w, strides, padding)),
        *(images, array(*taps, channels, random.choice([1, 1, 2]))),
        tolerance=1e-4,
    )


def check_normalisation():
    layout, channels, relu = random.choice(["NHWC", "NCHW"]), size(300), random.rand() < 0.5
    sizes = {"N": size(9) + 1, "H": size(40), "W": random.choice([1, 2, 9]), "C": channels}
    others = [axis for axis, label in enumerate(layout) if label != "C"]

    def normalise(x, scale, offset):
        if x.dtype == "float32":
            y = tf.compat.v1.nn.fused_batch_norm(x, scale, offset, data_format=layout)[0]
        else:
            mean, variance = tf.nn.moments(x, others, keepdims=True)
            scale, offset = (tf.reshape(one, mean.shape) for one in (scale, offset))
            y = tf.nn.batch_normalization(x, mean, variance, offset, scale, 1e-3)
        return y

    # Far from zero, where a variance from plain squares would be wrong.
    inputs = array(*map(sizes.get, layout)) + 20, array(channels), array(channels)
    function = (lambda *inputs: tf.nn.relu(normalise(*inputs))) if relu else normalise
    agree(function if relu else with_gradients(function), *inputs, tolerance=1e-3)


def fused_steps(function, *inputs):
    """Calls the function, and gives its result and the number of fused operators that it ran."""
    from tensorflow.python.eager import context

    with context.collect_graphs(optimized=True):
        context.enable_run_metadata()
        result = function(*inputs)
        graphs = context.export_run_metadata().function_graphs
    nodes = (node for one in graphs for part in one.partition_graphs for node in part.node)
    return result, sum(node.op == "_FusedElementwise" for node in nodes)


def check_formula():
    """With any mix of broadcast shapes, fusing changes no number."""
    global agreed
    shape = random.randint(0 if random.rand() < 0.1 else 1, 6, random.randint(0, 5))
    shape = shape * random.choice([1, 1, 11], len(shape))
    shapes = [[random.choice([1, n, n]) for n in shape[random.randint(3) :]] for _ in range(4)]
    inputs = [tf.constant(array(*one)) + 2 for one in shapes]

    def formula(a, b, c, d):
        shared = tf.sqrt(a * b)
        return tf.tanh(-(shared / c)) - tf.square(d - shared)

    specs = [tf.TensorSpec(None)] * 4
    found, count = fused_steps(tf.function(formula, specs, autograph=False), *inputs)
    assert count == 1 and found.shape == formula(*inputs).shape
    numpy.testing.assert_allclose(found, formula(*inputs), rtol=1e-6, atol=1e-6)
    agreed += 1


def check_updates():
    variable, step = tf.Variable(array(70, 33)), tf.constant(array(33))
    before, copy = variable.read_value(), variable.numpy().copy()

    @tf.function(autograph=False)
    def update(x):
        variable.assign_add((x - variable) * 0.5)

    assert fused_steps(update, step)[1] == 1
    update(step)
    numpy.testing.assert_array_equal(before, copy)
    for _ in range(2):
        copy += (step.numpy() - copy) * 0.5
    numpy.testing.assert_array_equal(variable, copy)

    loose = tf.function(update.python_function, [tf.TensorSpec(None)], autograph=False)
    for wrong in (array(32), array(2, 70, 33)):
        numpy.testing.assert_raises(tf.errors.InvalidArgumentError, loose, wrong)
    numpy.testing.assert_array_equal(variable, copy)


def check_a_session_with_other_fetches():
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        x = tf.compat.v1.placeholder("float32")
        middle = tf.square(x + 1)
        end = tf.sqrt(middle * 4)
        assert session.run(end, {x: 2}) == 6
        assert session.run([end, middle], {x: 2}) == [6, 9]
        assert session.run(end, {middle: 16}) == 8


for _ in range(4):
    for equation in EINSUMS:
        check_einsum(equation)
for _ in range(30):
    check_product()
    check_filters()
    check_normalisation()
    check_formula()
check_updates()
check_a_session_with_other_fetches()
print(agreed)
