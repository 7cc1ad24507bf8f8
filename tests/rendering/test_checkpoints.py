import pandas as pd
import pytest

import wuglab


def drawn(models):
    rows = pd.DataFrame({"model": models, "analysis": "a", "estimate": 1, "low": 0.5, "high": 1.5})
    return wuglab.charts.intervals(rows)


def steps_drawn(models):
    spec = drawn(models).to_dict(validate=False)
    return [row["step"] for rows in spec["datasets"].values() for row in rows if "step" in row]


@pytest.mark.parametrize(
    "label", ["lab/m@step{}", "lab/m@step{}-tokens4B", "run/models/step-{}/", "lstm_step{}.pt"]
)
def test_checkpoints_are_drawn_at_their_steps(label):
    assert steps_drawn([label.format(step) for step in (1000, 0, 200, 0)]) == [1000, 0, 200, 0]


@pytest.mark.parametrize(
    "labels",
    [
        [],
        ["m@step1"],
        ["m@step1", "m@step2", "m"],
        ["small@step1", "large@step2"],
        ["a/step-1", "b/step-2"],
        ["m@step1", "m@step01"],
        ["footstep1", "footstep2"],
        ["m@step1", "m@step2 (untrained)"],
    ],
)
def test_other_models_are_not_taken_for_checkpoints(labels):
    assert not steps_drawn(labels)


@pytest.mark.parametrize(
    ("steps", "scale"), [([0, 8, 512, 143000], "symlog"), ([*range(0, 5000, 100)], None)]
)
def test_steps_that_grow_by_factors_get_a_logarithmic_axis(steps, scale):
    spec = drawn([f"m@step{step}" for step in steps]).to_dict(validate=False)
    _, curve, _ = spec.get("spec", spec)["layer"]
    band = curve["layer"][0]["encoding"]
    assert band["x"]["scale"].get("type") == scale
    assert (band["y"]["field"], band["y2"]["field"]) == ("low", "high")
