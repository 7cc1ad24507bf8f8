"""A fit that is made to fail, by replacing the engine's fitter."""

from dataclasses import replace

import pytest
from made_studies import paired, with_scores

import wuglab
from wuglab.protocol import fitting


@pytest.mark.parametrize("ever", [True, False])
def test_an_unconverged_fit_loses_its_slopes_and_then_its_p(causal, monkeypatch, ever):
    def fit_model(rows, formula, fit=fitting.fit_model, **how):
        return replace(fit(rows, formula, **how), converged=ever and "condition |" not in formula)

    monkeypatch.setattr(fitting, "fit_model", fit_model)
    study = with_scores(paired({"a": 3, "b": 3, "c": 3}))
    claim = wuglab.Claim("It costs", expect="positive")
    study.test("y ~ condition + (condition|item)", on="scores", claim=claim)
    with pytest.warns(wuglab.WuglabWarning, match="did not converge"):
        run = wuglab.study(study, causal)
    assert run.tables["claims"]["verdict"][0] == ("replicated" if ever else "inconclusive")
    assert run.tables["tests"]["p"].notna().all() == ever
