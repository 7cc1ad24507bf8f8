"""The analyses on simulated measurements, since a whole run for each truth would be too slow."""

import numpy as np
import pandas as pd
import pytest
from internals import Engine
from scipy.special import expit

import wuglab
from wuglab import Result, WuglabWarning
from wuglab.studies.encapsulation import routes
from wuglab.studies.encapsulation.every_head import head_verdicts, judge_heads
from wuglab.studies.encapsulation.materials import CONTROLS, PAIR
from wuglab.studies.encapsulation.sets import with_sets
from wuglab.studies.encapsulation.study import MODELS, study

BOUND = 0.223
EFFECTS = {"dobj": 1.0, "nsubj": -1.0, "pobj": 0.0, "iobj": 0.0}


def weights(effects, noise, random, n=30, sets="ab", conditions=PAIR):
    """One head for each true effect."""
    index = pd.MultiIndex.from_product(
        [conditions, list(sets), range(n), range(len(effects))],
        names=["condition", "stimulus_set", "item", "head"],
    )
    frame = index.to_frame(index=False).assign(layer=0)
    shift = np.where(frame["condition"] == conditions[0], np.take(effects, frame["head"]), 0)
    spread = np.take(np.broadcast_to(noise, len(effects)), frame["head"])
    return frame.assign(attention=expit(shift + random.normal(0, spread)))


def test_a_planted_effect_a_precise_null_and_a_noisy_null_get_the_three_verdicts():
    found = judge_heads(weights([1, 0, 0], [0.3, 0.05, 2], np.random.default_rng(1)), BOUND, 0)
    assert found["verdict"].tolist() == ["penetrable", "encapsulated", "undecided"]


def test_encapsulation_needs_power_and_two_sets_that_agree():
    random = np.random.default_rng(1)
    alone = weights([0], 0.05, random, sets="a")
    apart = [weights([e], sd, random, sets=name) for e, sd, name in [(0, 0.05, "a"), (0, 0.5, "b")]]
    lucky = weights([0], 0, random)  # no effect at all, in items that vary widely
    lucky.loc[lucky["condition"] == "plausible", "attention"] = expit(np.tile([0.6, -0.6], 30))
    for frame, lacking in [
        (alone, [1, 1, True]),
        (pd.concat(apart), [2, 1, False]),
        (lucky, [2, 2, False]),
    ]:
        found = judge_heads(frame, BOUND, 0).iloc[0]
        assert found["p_equivalence"] < 0.05 and found["verdict"] == "undecided"
        assert found[["sets", "sets_within_bound", "powered"]].tolist() == lacking


def test_sets_that_cancel_out_are_no_encapsulation():
    random = np.random.default_rng(1)
    sets = [
        weights([effect], 0.05, random, sets=name) for effect, name in [(0.5, "a"), (-0.5, "b")]
    ]
    found = judge_heads(pd.concat(sets), BOUND, 0).iloc[0]
    assert found["p_adjusted"] > 0.05 and found["verdict"] == "penetrable"


def test_heads_are_counted_by_sign_and_against_the_controls():
    random = np.random.default_rng(2)
    pairs = weights([1, 1, -1, 0], 0.3, random)
    controls = weights([0, 1, 0, 1], 0.3, random, n=20, conditions=CONTROLS)
    heads = judge_heads(pd.concat([pairs, controls]), BOUND, 0)
    counts = head_verdicts(heads.assign(model="m", relation="r")).iloc[0]
    names = ["more", "more_beyond_controls", "less", "less_beyond_controls"]
    assert counts[[*names, "in_controls"]].tolist() == [2, 1, 1, 1, 2]


@pytest.mark.parametrize("effect, error", [(0, "penetrable"), (BOUND, "encapsulated")])
def test_wrong_verdicts_stay_rare_over_a_family_of_heads(effect, error, monkeypatch):
    monkeypatch.setattr("wuglab.studies.encapsulation.every_head.PERMUTATIONS", 199)
    random = np.random.default_rng(0)
    families = [judge_heads(weights([effect] * 20, 0.3, random), BOUND, i) for i in range(20)]
    assert np.mean([(family["verdict"] == error).any() for family in families]) <= 0.15


def test_a_head_that_clipping_flattens_is_not_called_encapsulated():
    frame = weights([0], 0.05, np.random.default_rng(0))
    found = judge_heads(frame.assign(attention=frame["attention"] * 1e-9), BOUND, 0)
    assert found[["verdict", "clipped"]].to_numpy().tolist() == [["undecided", 120]]


@pytest.fixture(scope="module")
def outcome():
    """BERT's heads with EFFECTS. In dobj's control pairs the order matters just as much, and for
    nsubj surprisal all but repeats the condition."""
    engine = Engine(study, {"sets": ("1", "2")})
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
    subjects = design["relation"] == "nsubj"
    measures.loc[subjects, "surprisal"] -= 20 * design["condition"].eq("plausible")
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
    verdicts = dict(
        zip(
            claims["analysis"].str.removesuffix(" in the paper's design"),
            claims["verdict"],
            strict=True,
        )
    )
    assert verdicts == {
        "dobj main": "replicated",
        "nsubj main": "reversed",
        "pobj main": "inconclusive",
        "iobj main": "replicated",
        "dobj lure": "new_effect",
        "nsubj lure": "reversed",
        "pobj lure": "inconclusive",
        "iobj lure": "replicated",
        "dobj overtaking": "replicated",
    }
    assert set(claims["deviations"]) == {
        "materials other than the paper's; "
        "--frequency set to wordfreq, where the paper had subtlex-us"
    }
    assert "; shown to lie within" in claims["observed"][3]


def test_the_paper_s_claims_are_judged_on_the_set_with_its_design(outcome):
    alone = outcome.tables["by_set"].set_index("analysis").loc["nsubj main in set 1"]
    claim = outcome.tables["claims"].iloc[1]
    assert claim["n"] == 100
    assert claim[["estimate", "p_adjusted"]].tolist() == alone[["estimate", "p_adjusted"]].tolist()


def test_the_paper_s_analyses_use_only_its_two_conditions_and_are_corrected_over_relations(outcome):
    tests = outcome.tables["tests"].query("term == 'plausibility'").set_index("analysis")
    main = tests.loc[[f"{relation} main" for relation in EFFECTS]]
    assert main["estimate"].tolist() == pytest.approx(list(EFFECTS.values()), abs=0.35)
    assert set(main["n"]) == {180}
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
    assert heads.loc["iobj", "items_for_bound"] < 90 < heads.loc["pobj", "items_for_bound"]


def test_the_report_says_what_the_data_show_and_in_how_many_sets(outcome):
    overall, first_set, pooled, in_sets, reversal, accounts = outcome.answer
    assert overall.startswith("The heads treat plausible and") and "on set 1" in overall
    assert "in plausible than in implausible sentences for the direct object (" in first_set
    assert "weaker in plausible than in implausible sentences for the subject (" in first_set
    assert "No difference is shown for the object of a preposition (" in first_set
    assert pooled.startswith("Over all sets") and "No difference is shown for the" in pooled
    assert "about equally strong for the indirect object" in first_set
    assert "in every set of items for the direct object and the subject" in in_sets
    assert "reversed for the direct object" in reversal and "second-best head" in reversal
    assert accounts.startswith("For the direct object and the subject in")
    assert accounts.endswith("plausibility, beyond predictability.")
    main = outcome.tables["conclusions"].query("family == 'main'").set_index("relation")
    assert main["by_set"].to_dict() == {"dobj": "↑↑", "nsubj": "↓↓", "pobj": "··", "iobj": "··"}
    assert main["holds_in"].to_dict() == {"dobj": 2, "nsubj": 2, "pobj": 0, "iobj": 0}
    choices = outcome.tables["robustness"].set_index(["relation", "choice"])
    assert choices.loc[("dobj", "runner-up head 7-9"), "high"] < 0
    assert outcome.tables["claims"]["observed"][1].count("× untested): ↓↓; ") == 1
    assert "control pairs is negative for the subject; not" in " ".join(outcome.findings)
    (weak,) = (note for note in outcome.notes if "larger than in control pairs" in note)
    assert "direct object" in weak and "subject" not in weak
    assert list(outcome.figures)[:3] == ["attention", "lure", "surprisal"]


def test_plausibility_is_not_separable_from_a_covariate_that_repeats_it(outcome):
    table = outcome.tables["covariates"].set_index("analysis")
    assert table.index[~table["separable"]].tolist() == ["nsubj covariates"]
    pairs = outcome.tables["attention"].query("relation == 'nsubj'").dropna(subset="plausibility")
    values = pairs[["plausibility", "log_frequency", "surprisal", "similarity"]].astype(float)
    within = values - values.groupby(pairs["item"]).transform("mean")
    vif = np.linalg.inv(within.corr())[0, 0]
    assert table.loc["nsubj covariates", "vif_within_items"] == pytest.approx(vif)


@pytest.mark.parametrize("p, verdict", [(0.02, "penetrable"), (0.03, "undecided")])
def test_an_effect_in_all_sets_and_in_one_are_corrected_together(p, verdict):
    def result(p):
        return Result(estimate=1, p=p, p_adjusted=p, labels={"powered": True})

    assert with_sets(result(p), [result(0.5), result(0.5)])["verdict"] == verdict
    assert with_sets(result(p), [result(p)])["verdict"] == "penetrable"


SHARES = {("query", 2, "dependent"): 0.1, ("key", 2, "governor"): 0.8}
SHARES |= {("residual", n, "dependent"): share for n, share in enumerate([1, 0.7, 0.2])}
SHARES |= {("residual", n, "governor"): share for n, share in enumerate([0, 0.5, 0.8])}


@pytest.mark.parametrize(
    ("fit", "route_test", "due_to"),
    [(1, "confirmed", "fit"), (0, "not confirmed", "identity"), (-1, "reversed", "fit, reversed")],
)
def test_a_planted_route_and_its_cause_are_found(fit, route_test, due_to):
    """Nouns have large effects of their own, which cancel only among items that exchange them."""
    stimuli = wuglab.stimuli("encapsulation").query("relation == 'dobj' and set != '3'")
    stimuli = stimuli[stimuli["condition"].isin(PAIR)]
    stimuli = stimuli[stimuli["set"].eq("2") | stimuli["item"].astype(int).le(8)]
    random = np.random.default_rng(0)
    rows = stimuli.assign(model="m", stimulus_set=stimuli["set"])
    rows["dependent"] = rows["sentence"].str.extract(r"dependent:(\w+)")
    own = {noun: random.normal(0, 2) for noun in rows["dependent"]}
    nouns = rows.pivot(index=["set", "item"], columns="condition", values="dependent").map(own.get)
    gaps = (nouns["plausible"] - nouns["implausible"] + fit).where(
        nouns.index.isin(["2"], "set"), 1
    )
    gaps += random.normal(0, 0.1, len(gaps))
    swaps = pd.DataFrame(
        [
            ("m", "dobj", item, *site, gap, gap * share)
            for (_, item), gap in gaps.items()
            for site, share in SHARES.items()
        ],
        columns=["model", "relation", "item", "site", "layer", "role", "difference", "effect"],
    )
    items = routes.site_items(swaps, rows)
    suggested = routes.suggested(routes.sites(items).reset_index(), rows)
    tested = routes.route_items(items, suggested, rows).reset_index()
    assert set(tested["stimulus_set"]) == {"2"} and tested["items"].min() > 1
    tests = wuglab.paired_tests(
        tested.pivot(index="group", columns="part", values="effect"), bound=0.2
    )
    judged = wuglab.Results(tests.assign(model="m", relation="dobj", family=tests.index))
    main = pd.DataFrame([{"model": "m", "analysis": "dobj main in set 1", "estimate": 1, "p": 0}])
    chosen = pd.DataFrame([{"model": "m", "relation": "dobj", "layer": 2, "head": 0}])
    [found] = routes.routes(suggested, tested, judged, main, chosen, rows).itertuples()
    assert (found.route, found.word, found.from_layer) == ("key", "governor", 1)
    assert (found.route_test, found.word_test, found.due_to) == (route_test, route_test, due_to)
