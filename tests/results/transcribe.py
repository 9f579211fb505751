"""Prints the notes that Spotify's basic-pitch hears in a scale, called as its README says."""

import json

import write_scale  # noqa: F401  # Importing it writes the file.
from basic_pitch import ICASSP_2022_MODEL_PATH
from basic_pitch.inference import predict

assert ICASSP_2022_MODEL_PATH.is_dir(), "It has taken another runtime than TensorFlow."
_, _, notes = predict("scale.wav")
print(json.dumps(sorted([float(number) for number in note[:4]] for note in notes)))
