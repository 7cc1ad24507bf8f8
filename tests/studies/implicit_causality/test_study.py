import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.stats import binom, ttest_ind

import wuglab

STUDY = "implicit-causality"
AUTHORS = Path(os.environ.get("WUGLAB_DATA", "")) / "implicit-causality/results/IC_mismatch_EN.csv"
needs_data = pytest.mark.skipif(not AUTHORS.exists(), reason="needs implicit-causality")


def bundled_stimuli(language):
    return wuglab.stimuli(STUDY, language=language)


def few(language="en", pairs=("1", "2")):
    stimuli = bundled_stimuli(language)
    chosen = stimuli["verb"].isin(stimuli["verb"].unique()[::6]) & stimuli["pair"].isin(pairs)
    return stimuli[chosen].reset_index(drop=True)


@pytest.mark.parametrize("language", ["en", "es", "it"])
def test_the_bundled_design_is_balanced(language):
    stimuli = bundled_stimuli(language)
    assert stimuli["sentence"].is_unique
    assert stimuli.groupby(["bias", "pair", "subject_pronoun"]).size().tolist() == [24] * 56
    assert not stimuli["sentence"].str.contains(r" (?:a|de|di) (?:el|il|lo) | (?:a|di) l'").any()


def test_prepositions_join_their_articles():
    sentences = {*bundled_stimuli("es")["sentence"], *bundled_stimuli("it")["sentence"]}
    assert sentences >= {
        "La niña admiró al niño porque ___ era así.",
        "El niño admiró a la niña porque ___ era así.",
        "La niña desconfió del niño porque ___ era así.",
        "Il bambino crede alla bambina perché ___ è così.",
        "La bambina ammira il bambino perché ___ è così.",
        "L'amica si fida dell'amico perché ___ è così.",
        "La studentessa mente allo studente perché ___ sta cambiando.",
    }


def test_each_pronoun_goes_with_its_noun(masked):
    run = wuglab.study(STUDY, masked, stimuli=few().assign(log_odds="mine"))
    trial = run.tables["trials"].iloc[1]
    assert trial["input_log_odds"] == "mine"
    assert trial["sentence"] == "The woman annoyed the man because ___ was like that."
    ids = masked.tokenizer(
        trial["sentence"].replace("___", "[MASK]"), return_tensors="pt"
    ).input_ids
    with torch.no_grad():
        p = masked.network(ids).logits[ids == masked.tokenizer.mask_token_id][0].softmax(-1)
    she, he = p[masked.tokenizer.convert_tokens_to_ids(["she", "he"])].tolist()
    assert [trial["p_subject"], trial["p_object"]] == pytest.approx([she, he], rel=1e-3)


def with_log_odds(stimuli, log_odds):
    """Scores that give the subject's pronoun these log odds."""
    share = 1 / (1 + np.exp(-log_odds))
    return stimuli.assign(p_subject=share / 2, p_object=(1 - share) / 2)


def planted(stimuli, log_odds):
    """The study's run, and its scores."""
    scores = with_log_odds(stimuli, log_odds)
    return wuglab.study(STUDY, stimuli=scores, scored=True), scores


@pytest.mark.parametrize(("bias", "verdict"), [(1, "replicated"), (-1, "reversed")])
def test_a_planted_bias_is_found_under_a_large_gender_preference(bias, verdict):
    stimuli, random = few(pairs=("1", "2", "3", "4")), np.random.default_rng(0)
    sign = np.where(stimuli["bias"] == "subject", 1, -1)
    by_verb = random.normal(0, 0.1, 8)[stimuli["verb"].factorize()[0]]
    gender = np.where(stimuli["subject_pronoun"] == "he", 1, -1)
    log_odds = bias * sign + by_verb + gender + random.normal(0, 0.02, len(sign))
    result, scores = planted(stimuli.assign(norm=40 * sign + 20 * by_verb), log_odds)

    assert result.tables["claims"]["verdict"].tolist() == [verdict] * 4
    assert result.tables["claims"]["source"].tolist() == ["paper", "paper", "ours", "ours"]
    tests = result.tables["tests"].query("term == 'subject_biased'").set_index("analysis")
    assert tests.loc["log odds mixed", "estimate"] == pytest.approx(2 * bias, abs=0.2)
    assert tests.loc["log odds mixed", "df"] == pytest.approx(6, abs=0.1)  # verbs, not rows
    students = ttest_ind(scores["p_object"][sign > 0], scores["p_object"][sign < 0])
    assert tests.loc["object pronoun rows", "t"] == pytest.approx(students.statistic)
    assert "t(62)" not in " ".join([*result.tables["claims"]["observed"], *result.findings])
    after = scores.groupby("bias")["p_object"].mean()
    compared = result.tables["claims"]["compared"][0].removeprefix("in the paper's order, ")
    means = [float(mean) for mean in compared.split(" against ")]
    assert means == pytest.approx([after["object"], after["subject"]], abs=0.005)
    assert ("the opposite of" in result.answer[2]) == (bias < 0)
    assert "verb's bias shifts the odds" in result.answer[2]
    assert result.tables["trials"]["congruent"].mean() == np.mean(log_odds * sign > 0)
    assert f"r = {bias:.2f}" in result.tables["claims"]["observed"][3]


def simulated(effect, runs):
    """The tests of many runs, each as a model, whose verbs and noun pairs differ at random."""
    items, random = few(pairs=("1", "2", "3", "4")), np.random.default_rng(0)
    sign = np.where(items["bias"] == "subject", 0.5, -0.5)
    gender = np.where(items["subject_pronoun"] == "he", 0.2, -0.2)
    scores = []
    for run in range(runs):
        verb, pair = (random.normal(0, 0.3, 8)[items[c].factorize()[0]] for c in ("verb", "pair"))
        log_odds = effect * sign + verb + pair + gender + random.normal(0, 0.1, 64)
        scores.append(with_log_odds(items, log_odds).assign(model=f"run {run}"))
    tables = wuglab.study(STUDY, stimuli=pd.concat(scores), scored=True).tables
    return tables["tests"].query("tested_term")


def test_the_mixed_model_keeps_its_error_rate_where_the_test_over_rows_does_not():
    tests = simulated(effect=0, runs=40)
    alarms = tests.groupby(["family", "model"])["p_adjusted"].min().lt(0.05).groupby("family").sum()
    assert max(alarms["mixed"], alarms["log odds"]) <= binom.ppf(0.99, 40, 0.05) < alarms["rows"]


def test_the_mixed_model_finds_a_bias_among_verbs_that_vary():
    tests = simulated(effect=1.2, runs=8)
    assert (tests["p_adjusted"] < 0.05).groupby(tests["analysis"]).sum().min() >= 7


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("bias", "73", "row 2.*object, subject"),
        ("bias", "object", "row 2.*one bias"),
        ("object_pronoun", "she", "row 2.*differ"),
        ("verb", "", "row 2.*verb is empty"),
        ("sentence", "No gap here.", "row 2.*gap"),
    ],
)
def test_a_bad_row_is_named_before_any_model_loads(column, value, message):
    stimuli = few()
    stimuli.loc[1, column] = value
    with pytest.raises(wuglab.WuglabError, match=message):
        wuglab.study(STUDY, "never-loaded", stimuli=stimuli)


def test_a_repeated_sentence_is_refused():
    stimuli = few()
    stimuli.loc[1, "sentence"] = stimuli.loc[0, "sentence"]
    with pytest.raises(wuglab.WuglabError, match=r"row 2.*same sentence"):
        wuglab.study(STUDY, "never-loaded", stimuli=stimuli)


@pytest.mark.filterwarnings("error::wuglab.WuglabWarning")  # so that it stops before it loads one
def test_a_papers_model_that_may_be_out_of_reach_suggests_multilingual_bert():
    with pytest.raises(wuglab.WuglabWarning, match=r"dccuchile.*-m google-bert/bert-base-multi"):
        wuglab.study(STUDY, language="es")


def test_chinese_needs_the_published_stimuli():
    with pytest.raises(wuglab.WuglabError, match="--stimuli published"):
        wuglab.study(STUDY, "never-loaded", language="zh")


def scored():
    stimuli = few(pairs=("1", "2", "3"))
    noise = np.random.default_rng(0).uniform(0, 0.02, (2, len(stimuli)))
    subject = np.where(stimuli["bias"] == "subject", 0.4, 0.2)
    return stimuli.assign(p_subject=subject + noise[0], p_object=0.2 + noise[1])


def test_given_scores_need_no_model_and_a_zero_takes_its_pair_out_of_the_odds(tmp_path):
    scores = scored()
    scores.loc[0, "p_object"] = 0
    scores.to_csv(file := tmp_path / "scores.csv", index=False)
    run = wuglab.study(STUDY, stimuli=file, scored=True, out=tmp_path / "run")
    odds = run.tables["claims"].iloc[2]
    assert odds["estimate"] == pytest.approx(np.log(0.41 / 0.21), abs=0.03)
    assert odds["n"] == len(scores) / 2 - 1
    assert run.record["models"] == []
    assert any("lacked a value were left out: 1 of" in note for note in run.record["notes"])


@pytest.mark.parametrize("value", [-1.2, 35, 0.9])
def test_given_scores_must_be_probabilities(value):
    scores = scored()
    scores.loc[1, "p_subject"] = value
    with pytest.raises(wuglab.WuglabError, match=r"row 2.*must be probabilities"):
        wuglab.study(STUDY, stimuli=scores, scored=True)


@pytest.fixture(scope="module")
def released():
    scores = wuglab.stimuli(STUDY, "published", scored=True)
    return scores.query("model == 'English BERT' and stage == 'original'")


@needs_data
@pytest.mark.real_model
def test_bert_gives_the_authors_probabilities(bert, released):
    sample, columns = released.iloc[::173], ["p_subject", "p_object"]
    run = wuglab.study(STUDY, bert, stimuli=sample.drop(columns=["model", "stage", *columns]))
    np.testing.assert_allclose(run.tables["trials"][columns], sample[columns], atol=1e-4)


@needs_data
def test_the_authors_scores_fall_into_the_published_cells(released):
    cells = released.groupby("bias")[["p_subject", "p_object"]].mean()
    np.testing.assert_allclose(cells, [[0.132, 0.719], [0.260, 0.522]], atol=5e-4)
