"""Do what has gone wrong in people's own builds. Every release has the graph API."""

import glob
import os

import numpy
from check_lite import run_users_model

EXAMPLES, BATCH, EPOCHS = 100, 32, 3


def check(job, tell):
    tell("doing", "importing tensorflow")
    import tensorflow

    tf = getattr(tensorflow.compat, "v1", tensorflow)
    with tf.Graph().as_default() as graph:
        tell("doing", "training")
        _train(tf)
        tell("doing", "writing a TensorBoard graph")
        tf.summary.FileWriter("board", graph).close()
        events = tf.train.summary_iterator(glob.glob("board/*tfevents*")[0])
        if not any(event.graph_def for event in events):
            raise ValueError("the event file holds no graph")
    tell("doing", "making a nested relative folder")
    tf.gfile.MakeDirs("outer/middle/inner")
    if not os.path.isdir("outer/middle/inner"):
        raise ValueError("outer/middle/inner was not made")
    tell(
        "passed", "It trains with a short last batch, writes a TensorBoard graph and makes folders."
    )
    if tf.executing_eagerly() and hasattr(tensorflow, "keras"):
        tell("doing", "training with Keras")
        _train_keras(tensorflow.keras)
        tell("passed", "Keras trains a model.")
    if job["model"]:
        run_users_model(job, tell, tf.lite.Interpreter)


def _examples(random):
    digits = numpy.arange(EXAMPLES) % 10
    return random.randn(10, 28, 28, 1)[digits] + 0.1 * random.randn(EXAMPLES, 28, 28, 1), digits


def _require_learning(before, after):
    if not after < before / 2:
        raise ValueError("the loss went from {} to {}".format(before, after))


def _train_keras(keras):
    layers = keras.layers
    stack = [layers.Conv2D(4, 3, activation="relu"), layers.MaxPool2D(), layers.Flatten()]
    model = keras.Sequential([*stack, layers.Dense(10, activation="softmax")])
    model.compile(keras.optimizers.Adam(0.01), "sparse_categorical_crossentropy")
    pictures, digits = _examples(numpy.random.RandomState(0))
    callbacks = [keras.callbacks.EarlyStopping("loss", patience=EPOCHS)]
    done = model.fit(pictures, digits, BATCH, EPOCHS, verbose=0, callbacks=callbacks)
    _require_learning(done.history["loss"][0], done.history["loss"][-1])


def _train(tf):
    random = numpy.random.RandomState(0)
    pictures, digits = _examples(random)

    def weights(*shape):
        return tf.Variable(0.05 * random.randn(*shape).astype("float32"))

    images = tf.placeholder(tf.float32, [None, 28, 28, 1])
    labels = tf.placeholder(tf.int64, [None])
    hidden = tf.nn.relu(tf.nn.conv2d(images, weights(3, 3, 1, 4), [1, 1, 1, 1], "SAME"))
    hidden = tf.nn.max_pool(hidden, [1, 2, 2, 1], [1, 2, 2, 1], "VALID")
    logits = tf.matmul(tf.reshape(hidden, [-1, 14 * 14 * 4]), weights(14 * 14 * 4, 10))
    loss = tf.reduce_mean(
        tf.nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits)
    )
    step = tf.train.GradientDescentOptimizer(0.05).minimize(loss)
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        before = session.run(loss, {images: pictures, labels: digits})
        for start in list(range(0, EXAMPLES, BATCH)) * EPOCHS:
            batch = slice(start, start + BATCH)
            session.run(step, {images: pictures[batch], labels: digits[batch]})
        after = session.run(loss, {images: pictures, labels: digits})
    _require_learning(before, after)
