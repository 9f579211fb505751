"""Prints the notes that Spotify's basic-pitch hears in a scale, called as its README says."""

import json

import numpy
import soundfile
from basic_pitch import ICASSP_2022_MODEL_PATH
from basic_pitch.inference import predict

RATE = 22050
assert ICASSP_2022_MODEL_PATH.is_dir(), "It has taken another runtime than TensorFlow."
time = numpy.arange(RATE // 2) / RATE
pitches = 440 * 2 ** ((numpy.array([60, 62, 64, 65, 67, 69, 71, 72]) - 69) / 12)
tones = [
    sum(numpy.sin(2 * numpy.pi * n * pitch * time) / n for n in (1, 2, 3)) for pitch in pitches
]
soundfile.write("scale.wav", 0.3 * numpy.concatenate(tones * numpy.exp(-3 * time)), RATE)
_, _, notes = predict("scale.wav")
print(json.dumps(sorted([float(number) for number in note[:4]] for note in notes)))
