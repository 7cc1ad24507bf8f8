"""Planted truths in the bundled design: the analyses must tell them apart.

The engine runs only these analyses, since whole runs of 25 simulated models would be too slow.
"""

import numpy as np
import pandas as pd
import pytest
from internals import Engine

from wuglab.studies.encapsulation.study import study

SURPRISAL = {"plausible": 8, "rare": 17, "implausible": 19}  # a model that the match misses by 2
TRUTHS = {  # each is about 0.7 logits between plausible and implausible, but for the last two
    "plausibility": lambda rows: 0.7 * rows["condition"].ne("implausible"),
    "predictability": lambda rows: -0.065 * rows["surprisal"],
    "curved predictability": lambda rows: -0.0025 * rows["surprisal"] ** 2,
    "neither": lambda rows: 0,
    "frequency": lambda rows: -0.5 * rows["log_frequency"],
}
REPEATS = 5  # times four relations


@pytest.fixture(scope="module")
def found():
    engine = Engine(study, {"sets": ("2", "3")})
    engine.read()
    design = engine.values("design").join(engine.values("frequencies"))
    rows = design[design["model_kind"].ne("causal") & design["condition"].isin(SURPRISAL)]
    items, random, parts = rows.groupby(["relation", "item"]).ngroup(), np.random.default_rng(0), []

    def noise(of_item, of_sentence):
        return random.normal(0, of_item, len(rows))[items] + random.normal(
            0, of_sentence, len(rows)
        )

    for name, truth in TRUTHS.items():
        for repeat in range(REPEATS):
            own = rows.assign(surprisal=rows["condition"].map(SURPRISAL) + noise(2, 2.5))
            parts.append(own.assign(model=f"{name}/{repeat}", logit=truth(own) + noise(1, 0.5)))
    known = engine.values.known
    known["attention"] = pd.concat(parts, ignore_index=True)
    tests = [test for test in study.parts.tests if test.on == "contrasts" and test.into == "tests"]
    known["tests"] = engine.tester.results(tests, engine.values)
    known["set_tests"] = known["tests"][:0]
    accounts = engine.values("accounts")
    assert len(accounts) == 4 * REPEATS * len(TRUTHS)
    return accounts.groupby(accounts["model"].str.partition("/")[0])


@pytest.mark.parametrize(
    "truth, verdict",
    [
        ("plausibility", "plausibility"),
        ("predictability", "predictability"),
        ("curved predictability", "predictability"),
        ("neither", "neither"),
        ("frequency", "neither"),
    ],
)
def test_a_planted_truth_is_found_nine_times_in_ten(found, truth, verdict):
    assert found.get_group(truth)["responds_to"].eq(verdict).mean() >= 0.9


def test_the_estimate_of_plausibility_is_unbiased(found):
    means = found["plausibility"].mean().drop("frequency")
    assert means.to_dict() == pytest.approx(
        dict.fromkeys(means.index, 0) | {"plausibility": 0.7}, abs=0.07
    )
