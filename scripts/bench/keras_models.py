"""Keras models with seeded weights, for Keras 2 and 3 alike. Each classifies into ten."""

import numpy

CLASSES = 10


def _normalised(layers, x):
    return layers.BatchNormalization()(x)


def residual(layers, x):
    x = layers.Conv2D(16, 3, padding="same")(x)
    for filters, stride in ((16, 1), (32, 2), (64, 2)):
        y = layers.Conv2D(filters, 3, stride, padding="same", use_bias=False)(x)
        y = layers.ReLU()(_normalised(layers, y))
        y = _normalised(layers, layers.Conv2D(filters, 3, padding="same", use_bias=False)(y))
        shortcut = layers.Conv2D(filters, 1, stride)(x) if stride > 1 else x
        x = layers.ReLU()(layers.Add()([shortcut, y]))
    return layers.GlobalAveragePooling2D()(x)


def separable(layers, x):
    x = layers.Conv2D(32, 3, 2, padding="same", activation="relu")(x)
    for filters, stride in ((64, 1), (128, 2), (128, 1), (256, 2)):
        x = layers.DepthwiseConv2D(3, stride, padding="same", use_bias=False)(x)
        x = layers.ReLU(6)(_normalised(layers, x))
        x = layers.ReLU(6)(_normalised(layers, layers.Conv2D(filters, 1, use_bias=False)(x)))
    return layers.GlobalAveragePooling2D()(x)


def attention(layers, x, width=128, heads=4):
    for _ in range(2):
        x = layers.LayerNormalization()(x + layers.MultiHeadAttention(heads, width // heads)(x, x))
        wide = layers.Dense(4 * width, activation="gelu")(x)
        x = layers.LayerNormalization()(x + layers.Dense(width)(wide))
    return layers.GlobalAveragePooling1D()(x)


def lstm(layers, x):
    return layers.LSTM(128)(layers.LSTM(128, return_sequences=True)(x))


def dense(layers, x):
    for width in (1024, 1024, 512):
        x = layers.Dense(width, activation="relu")(x)
    return x


# Each model's layers, and the shape of a batch.
MODELS = {
    "residual": (residual, (32, 32, 32, 3)),
    "separable": (separable, (16, 64, 64, 3)),
    "attention": (attention, (16, 64, 128)),
    "lstm": (lstm, (32, 50, 64)),
    "dense": (dense, (128, 784)),
}


def build(keras, name, optimizer):
    body, shape = MODELS[name]
    inputs = keras.Input(shape[1:])
    model = keras.Model(inputs, keras.layers.Dense(CLASSES)(body(keras.layers, inputs)))
    random = numpy.random.RandomState(0)
    for weight in model.trainable_weights:
        sizes = tuple(weight.shape)
        if len(sizes) > 1 and numpy.any(weight.numpy()):  # Not a bias or a scale.
            spread = numpy.prod(sizes[:-1]) ** -0.5
            weight.assign(random.normal(0, spread, sizes).astype("float32"))
    model.compile(optimizer, keras.losses.SparseCategoricalCrossentropy(from_logits=True))
    return model


def examples(name, seed, count=None):
    """Inputs and their labels. By default, one batch."""
    random, (batch, *shape) = numpy.random.RandomState(seed), MODELS[name][1]
    inputs = random.uniform(-1, 1, (count or batch, *shape)).astype("float32")
    return inputs, random.randint(0, CLASSES, count or batch)


class KerasModel:
    """`what` is such as train-lstm, a step of Adam as `fit` takes it, or infer-lstm."""

    quantised, notes = False, ()

    def __init__(self, tf, what, threads):
        tf.config.threading.set_intra_op_parallelism_threads(threads)
        tf.config.threading.set_inter_op_parallelism_threads(threads)
        use, self._name = what.split("-")
        model = build(tf.keras, self._name, "adam")
        steps = {
            "train": lambda x, y: model.train_step((x, y))["loss"],
            "infer": lambda x, y: model(x, training=False),
        }
        self._tf, self._step, self._batch = tf, tf.function(steps[use]), ()

    def invoke(self):
        return self._step(*self._batch)

    def predict(self, seed):
        self._batch = [self._tf.constant(part) for part in examples(self._name, seed)]
        return [self.invoke().numpy()]
