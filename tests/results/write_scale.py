"""Writes scale.wav: C major upwards, with half a second for each note."""

import numpy
import soundfile

RATE = 22050
time = numpy.arange(RATE // 2) / RATE
pitches = 440 * 2 ** ((numpy.array([60, 62, 64, 65, 67, 69, 71, 72]) - 69) / 12)
tones = [
    sum(numpy.sin(2 * numpy.pi * n * pitch * time) / n for n in (1, 2, 3)) for pitch in pitches
]
soundfile.write("scale.wav", 0.3 * numpy.concatenate(tones * numpy.exp(-3 * time)), RATE)
