from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from made_runs import given_study, run_given
from r_programs import has_lmertest, printed_by

import wuglab

PAIRED = pd.read_csv(Path(__file__).parent / "lmertest" / "paired.csv")
ODD = 'say "NA"\\ ñ'


def test_the_script_runs_from_any_folder_and_agrees(tmp_path):
    if not has_lmertest():
        pytest.skip("needs R with lmerTest")
    models = {"one": PAIRED, "two": PAIRED.assign(y=PAIRED["opposed"])}
    trials = pd.concat(frame.assign(model=name) for name, frame in models.items())
    trials = trials.assign(set=np.where(trials["item"] > 5, ODD, "NA"), late=trials["item"] > 20)
    trials["block"] = trials["item"] % 5  # a study would drop a lone intercept that is singular
    trials["y"] += 3 * trials["block"]
    trials = trials.assign(lr=2e-05, item=["1." + "0" * i for i in trials["item"]])
    formula = "y ~ condition + late + `log freq` + (1|item) + (1|block)"
    settings = {"reml": False, "contrasts": "sum", "reference": {"condition": "plausible"}}
    where = {"set": ODD, "lr": 2e-05, "late": [True, False]}
    study = given_study(trials.reset_index(drop=True))
    study.test(formula, on="scores", name=ODD, where=where, as_written=True, **settings)
    found = printed_by(run_given(study, out=tmp_path / "a run").folder / "refit.R")
    in_fit = settings | {"contrasts": "simple"}  # which a study calls "sum"
    expected = pd.concat(
        wuglab.fit(rows, formula, as_written=True, similar_labels="keep", **in_fit)
        for _, rows in trials[trials["set"] == ODD].groupby("model")
    )
    assert found["singular"].tolist() == expected["singular"].tolist()
    assert set(found["singular"]) == {True, False}
    assert found["term"].tolist() == expected["term"].tolist()
    numbers = ["estimate", "se", "df"]
    np.testing.assert_allclose(found[numbers], expected[numbers], rtol=1e-4)
