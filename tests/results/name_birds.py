"""Prints birdnet's likeliest species and its confidence for each recording: MODEL LABELS FILE..."""

import json
import sys

import birdnet

if __name__ == "__main__":
    file, labels, *recordings = sys.argv[1:]
    model = birdnet.load_custom("acoustic", "2.4", "tf", file, labels, library="litert")
    rows = [model.predict(recording).to_dataframe() for recording in recordings]
    best = [table.loc[table["confidence"].idxmax()] for table in rows]
    print(json.dumps([[row["species_name"], float(row["confidence"])] for row in best]))
