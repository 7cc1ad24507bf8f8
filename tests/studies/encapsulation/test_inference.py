"""The analyses on simulated measurements, where the truth is known."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from wuglab import WuglabWarning
from wuglab.protocol.engine import Engine
from wuglab.studies.encapsulation.materials import PAIR
from wuglab.studies.encapsulation.study import MODELS, study
from wuglab.studies.encapsulation.tables import inflation
from wuglab.studies.encapsulation.verdicts import judge_heads

BOUND = 0.223
EFFECTS = {"dobj": 1.0, "nsubj": -1.0, "pobj": 0.0, "iobj": 0.0}


def weights(effects, noise, random, n=30):
    """One head for each true effect."""
    index = pd.MultiIndex.from_product(
        [PAIR, range(n), range(len(effects))], names=["condition", "item", "head"]
    )
    frame = index.to_frame(index=False).assign(layer=0)
    shift = np.where(frame["condition"] == "plausible", np.take(effects, frame["head"]), 0)
    spread = np.take(np.broadcast_to(noise, len(effects)), frame["head"])
    return frame.assign(attention=expit(shift + random.normal(0, spread)))


def test_a_planted_effect_a_precise_null_and_a_noisy_null_get_the_three_verdicts():
    found = judge_heads(weights([1, 0, 0], [0.3, 0.05, 2], np.random.default_rng(1)), BOUND, 0)
    assert found["verdict"].tolist() == ["penetrable", "encapsulated", "undecided"]


@pytest.mark.parametrize("effect, error", [(0, "penetrable"), (BOUND, "encapsulated")])
def test_wrong_verdicts_stay_rare_over_a_family_of_heads(effect, error, monkeypatch):
    monkeypatch.setattr("wuglab.studies.encapsulation.verdicts.PERMUTATIONS", 199)
    random = np.random.default_rng(0)
    families = [judge_heads(weights([effect] * 20, 0.3, random), BOUND, i) for i in range(50)]
    assert np.mean([(family["verdict"] == error).any() for family in families]) <= 0.1


def test_a_head_that_clipping_flattens_is_not_called_encapsulated():
    frame = weights([0], 0.05, np.random.default_rng(0))
    found = judge_heads(frame.assign(attention=frame["attention"] * 1e-9), BOUND, 0)
    assert found[["verdict", "clipped"]].to_numpy().tolist() == [["undecided", 60]]


@pytest.fixture(scope="module")
def outcome():
    """BERT's heads with EFFECTS. In dobj's control pairs the order matters just as much."""
    engine = Engine(study, {})
    engine.read()
    engine.controls = {MODELS[0]: ""}
    design, random = engine.values("design"), np.random.default_rng(0)
    design = design[design["model_kind"] != "causal"]
    first = design["condition"].isin(["plausible", "rare"])
    first |= (design["condition"] == "control") & (design["relation"] == "dobj")
    spread = design["relation"].map({"iobj": 0.05}).fillna(0.5)
    logits = first * design["relation"].map(EFFECTS) + random.normal(0, spread)
    measures = design[["row"]].assign(
        attention=expit(logits),
        lure_attention=expit(2 - logits + random.normal(0, 0.3, len(design))),
        attention_runner_up=expit(-logits),
        surprisal=random.normal(size=len(design)),
        similarity=random.normal(size=len(design)),
        n_tokens=2,
        split_words=0,
    )
    measures.loc[(design["relation"] == "pobj").idxmax(), "lure_attention"] = 1.0
    heads = pd.DataFrame({"relation": list(EFFECTS), "layer": 7, "head": 9, "published": True})
    heads = heads.assign(direction="dependent>governor", origin="paper", start_token="add")
    pairs = design.loc[design["condition"].isin(PAIR), ["row", "relation"]].merge(heads)
    scores = heads[["relation", "layer", "head"]].assign(specialisation=0.5, scored_on="stimuli")
    measured = {
        "models": pd.DataFrame({"kind": ["masked"], "lr": 0.02}),
        "chosen": heads.assign(kind="masked"),
        "readings": measures,
        "weights": pairs.merge(measures)[["row", "relation", "layer", "head", "attention"]],
        "scores": scores.assign(chosen=True, runner_up=True),
    }
    with pytest.warns(WuglabWarning, match="1 attention weights .* clipped"):
        return engine._combine([], {k: v.assign(model=MODELS[0]) for k, v in measured.items()})


def test_verdicts_follow_the_data(outcome):
    claims = outcome.tables["claims"]
    verdicts = dict(zip(claims["claim"].str.split(":").str[0], claims["verdict"], strict=True))
    assert verdicts == {
        "dobj main": "replicated",
        "nsubj main": "reversed",
        "pobj main": "inconclusive",
        "iobj main": "also_null",
        "dobj lure": "new_effect",
        "nsubj lure": "reversed",
        "pobj lure": "inconclusive",
        "iobj lure": "also_null",
        "dobj overtaking": "replicated",
    }
    assert set(claims["deviations"]) == {
        "materials other than the paper's; frequency wordfreq, where the paper had subtlex-us"
    }
    assert "; shown to lie within" in claims["observed"][3]


def test_the_paper_s_analyses_use_only_its_two_conditions_and_are_corrected_over_relations(outcome):
    tests = outcome.tables["tests"].query("term == 'plausibility'").set_index("analysis")
    main = tests.loc[[f"{relation} main" for relation in EFFECTS]]
    assert main["estimate"].tolist() == pytest.approx(list(EFFECTS.values()), abs=0.35)
    assert set(main["n"]) == {100}
    assert main["p_adjusted"].tolist() == pytest.approx(np.minimum(1, 4 * main["p"]).tolist())
    assert "n_tokens" not in tests.loc["dobj covariates", "formula"]


def test_controls_tell_an_effect_of_the_words_from_one_of_plausibility(outcome):
    tests = outcome.tables["tests"].set_index(["analysis", "term"])
    assert tests.loc[("dobj control", "order:critical"), "p_adjusted"] > 0.05
    assert tests.loc[("nsubj control", "order:critical"), "p_adjusted"] < 0.05
    assert tests.loc[("dobj rare", "rare_vs_implausible"), "estimate"] == pytest.approx(1, abs=0.35)
    assert tests.loc[("dobj rare", "plausible_vs_rare"), "estimate"] == pytest.approx(0, abs=0.35)


def test_only_a_precise_null_is_encapsulated_and_a_noisy_one_needs_more_items(outcome):
    heads = outcome.tables["equivalence"].set_index("relation")
    assert heads["verdict"].tolist() == ["penetrable", "penetrable", "undecided", "encapsulated"]
    assert heads.loc["iobj", "items_for_bound"] < 50 < heads.loc["pobj", "items_for_bound"]


def test_findings_say_what_the_data_show(outcome):
    text = " ".join(outcome.findings)
    assert "2 of 4 tests" in outcome.answer[0] and "dobj and nsubj" in outcome.answer[0]
    assert "In 1 of those" in outcome.answer[1] and "in 1 of the 2 with no" in outcome.answer[1]
    assert "higher for dobj; lower for nsubj; no reliable difference for pobj and iobj" in text
    assert "the dobj effect is negative (runner-up head)" in text


def test_variance_inflation():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 2)), columns=["a", "b"])
    frame = frame.assign(b=frame["a"] + frame["b"], flat=1, twin=2 * frame["a"])
    r = frame["a"].corr(frame["b"])
    table = inflation(frame[["a", "b", "flat"]])
    np.testing.assert_allclose(table["vif"], [1 / (1 - r**2)] * 2 + [np.nan])
    assert table.loc["a", "r_b"] == pytest.approx(r)
    twinned = inflation(frame[["a", "b", "twin"]])
    np.testing.assert_allclose(twinned["vif"], [np.inf, 1 / (1 - r**2), np.inf])
