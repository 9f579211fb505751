"""Runs with tensorflow-cpu 2.21: converts models of a usual size, whose length is open."""

import sys
from pathlib import Path

import keras
import tensorflow as tf
from keras import layers


def transformer() -> keras.Model:
    """As wide and deep as MiniLM."""
    x = first = keras.Input((None, 384), batch_size=1)
    for _ in range(6):
        x = layers.LayerNormalization()(x + layers.MultiHeadAttention(12, 32)(x, x))
        wide = layers.Dense(1536, activation="gelu")(x)
        x = layers.LayerNormalization()(x + layers.Dense(384)(wide))
    return keras.Model(first, layers.GlobalAveragePooling1D()(x))


def sound_classifier() -> keras.Model:
    x = first = keras.Input((None, 64, 1), batch_size=1)
    x = layers.Conv2D(32, 3, 2, "same", activation="relu")(x)
    for channels, stride in (64, 1), (128, 2), (128, 1), (256, 2), (256, 1), (512, 2), (512, 1):
        x = layers.SeparableConv2D(channels, 3, stride, "same", activation="relu")(x)
    return keras.Model(first, layers.Dense(521)(layers.GlobalAveragePooling2D()(x)))


keras.utils.set_random_seed(0)
for make in transformer, sound_classifier:
    converter = tf.lite.TFLiteConverter.from_keras_model(make())
    for form, optimizations in ("float", []), ("dynamic-range", [tf.lite.Optimize.DEFAULT]):
        converter.optimizations = optimizations
        Path(sys.argv[1], f"{make.__name__}-{form}.tflite").write_bytes(converter.convert())
