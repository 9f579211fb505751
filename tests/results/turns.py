"""Run run_in_turn.py, and compare what it prints."""

import json

from results.built import HERE, output

# Of an output's largest number, by the end of the model's name.
TOLERANCES = {"float": 2e-4, "float16": 2e-4, "dynamic-range": 0.04, "int8": 0.06}


def run(python, module, folder, threads=1, resolver="AUTO", env=None):
    words = (HERE / "run_in_turn.py", module, folder, threads, resolver)
    return json.loads(output(*python, *words, env=env))


def disagreements(found, expected):
    assert found.keys() == expected.keys()
    for name, model in expected.items():
        assert model["runs"][0] and model["runs"][-1], name
        for number, (mine, theirs) in enumerate(
            zip(found[name]["runs"], model["runs"], strict=True)
        ):
            if not (mine and theirs):
                yield from [f"{name}: only one side refuses input {number}"] * (mine != theirs)
                continue
            for (shape, values), (right_shape, right) in zip(mine, theirs, strict=True):
                allowed = TOLERANCES[name.rpartition(".")[2]] * max(map(abs, right))
                close = all(abs(a - b) <= allowed for a, b in zip(values, right, strict=False))
                if shape != right_shape or not close:
                    yield f"{name}: input {number}"
