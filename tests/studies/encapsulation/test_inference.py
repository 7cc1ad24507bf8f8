"""The analyses on simulated measurements, where the truth is known."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from wuglab import WuglabWarning
from wuglab.materials.frequencies import load_frequencies
from wuglab.materials.tables import read_table
from wuglab.studies.encapsulation.analyses.every_head import judge_heads
from wuglab.studies.encapsulation.heads import PAPER_HEADS, PAPER_MODELS
from wuglab.studies.encapsulation.materials import PAIR, bundled_sets, read_stimuli
from wuglab.studies.encapsulation.outcome import Analysis, analyse
from wuglab.studies.encapsulation.settings import Settings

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
    monkeypatch.setattr("wuglab.studies.encapsulation.analyses.every_head.PERMUTATIONS", 199)
    random = np.random.default_rng(0)
    families = [judge_heads(weights([effect] * 20, 0.3, random), BOUND, i) for i in range(100)]
    assert np.mean([(family["verdict"] == error).any() for family in families]) <= 0.1


def test_a_head_that_clipping_flattens_is_not_called_encapsulated():
    frame = weights([0], 0.05, np.random.default_rng(0))
    found = judge_heads(frame.assign(attention=frame["attention"] * 1e-9), BOUND, 0)
    assert found[["verdict", "clipped"]].to_numpy().tolist() == [["undecided", 60]]


@pytest.fixture(scope="module")
def outcome():
    """BERT's heads with EFFECTS. In dobj's control pairs the order matters just as much."""
    stimuli = read_stimuli(read_table(bundled_sets()), Settings())
    design, random = stimuli.for_kind("masked").design, np.random.default_rng(0)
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
    heads = pd.DataFrame(
        [(name, direction, *head) for name, (head, direction) in PAPER_HEADS["masked"].items()],
        columns=["relation", "direction", "layer", "head"],
    ).assign(origin="paper", kind="masked", start_token="add")
    pairs = design.loc[design["condition"].isin(PAIR), ["row", "relation"]].merge(heads)
    measured = {
        "heads": heads,
        "measures": measures,
        "every_head": pairs.merge(measures)[["row", "layer", "head", "attention"]],
        "scores": heads[["relation", "layer", "head"]].assign(
            specialisation=0.5, scored_on="stimuli"
        ),
        "runners_up": heads[["relation"]].assign(layer=0, head=0),
    }
    frequencies = {"log_frequency": load_frequencies()}
    analysis = Analysis(stimuli, True, frequencies, None, BOUND, 0, [])
    with pytest.warns(WuglabWarning, match="1 attention weights .* clipped"):
        return analyse(
            analysis, {k: v.assign(model=PAPER_MODELS["masked"]) for k, v in measured.items()}
        )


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
    assert set(claims["deviations"]) == {"wuglab's own sentences; wordfreq, not SUBTLEX-US"}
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
    assert "it is higher for dobj" in text and "it is lower for nsubj" in text
    assert "the dobj effect reverses (runner-up head)" in text
