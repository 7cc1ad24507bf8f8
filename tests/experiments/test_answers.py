"""The short answer follows the data."""

import pandas as pd
import pytest

from wuglab.experiments.prime import outcome as prime
from wuglab.experiments.tune import outcome as tune


@pytest.mark.parametrize(
    ("estimate", "p", "opening"),
    [
        (0.5, 0.01, "Yes, for m."),
        (-0.5, 0.01, "No, they help less, for m."),
        (0.5, 0.2, "The data leave it open for m."),
        (0.5, float("nan"), "It could not be tested for m."),
    ],
)
def test_priming(estimate, p, opening):
    test = {"model": "m", "estimate": estimate, "low": 0.1, "high": 0.9, "p": p, "p_adjusted": p}
    assert prime._answer(pd.DataFrame([test]))[0] == opening


@pytest.mark.parametrize(
    ("after", "opening"),
    [([4, 4], "Yes:"), ([6, 6], "No:"), ([4, 6], "In 1 of 2 tunings:"), ([4.999, 5], "Hardly:")],
)
def test_tuning(after, opening):
    tuned = pd.DataFrame({"model": "m", "folder": "f", "loss_before": 5.0, "loss_after": after})
    assert tune._answer(tuned)[0].startswith(opening)
