import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.stats import ttest_ind

import wuglab
from wuglab.materials.tables import read_table
from wuglab.models.transformer import loading
from wuglab.studies.implicit_causality.bundled import bundled_stimuli
from wuglab.studies.implicit_causality.outcome import outcome
from wuglab.studies.implicit_causality.scoring import score_pronouns
from wuglab.studies.implicit_causality.stimuli import published_stimuli

AUTHORS = Path(os.environ.get("WUGLAB_DATA", "")) / "implicit-causality/results/IC_mismatch_EN.csv"
needs_data = pytest.mark.skipif(not AUTHORS.exists(), reason="needs implicit-causality")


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


def test_each_pronoun_goes_with_its_noun(masked, causal):
    stimuli = few()
    with pytest.warns(wuglab.WuglabWarning, match="causal"):
        run = wuglab.study("implicit-causality", [masked, causal], stimuli=stimuli)
    assert len(run.tables["claims"]) == 4
    trial = run.tables["trials"].iloc[1]
    assert trial["sentence"] == "The woman annoyed the man because ___ was like that."
    ids = masked.tokenizer(
        trial["sentence"].replace("___", "[MASK]"), return_tensors="pt"
    ).input_ids
    with torch.no_grad():
        p = masked.network(ids).logits[ids == masked.tokenizer.mask_token_id][0].softmax(-1)
    she, he = p[masked.tokenizer.convert_tokens_to_ids(["she", "he"])].tolist()
    assert [trial["p_subject"], trial["p_object"]] == pytest.approx([she, he], rel=1e-3)


@pytest.mark.parametrize(("bias", "verdict"), [(1, "replicated"), (-1, "reversed")])
def test_a_planted_bias_is_found_under_a_large_gender_preference(bias, verdict):
    stimuli, random = few(pairs=("1", "2", "3", "4")), np.random.default_rng(0)
    sign = np.where(stimuli["bias"] == "subject", 1, -1)
    by_verb = random.normal(0, 0.1, 8)[stimuli["verb"].factorize()[0]]
    gender = np.where(stimuli["subject_pronoun"] == "he", 1, -1)
    log_odds = bias * sign + by_verb + gender + random.normal(0, 0.02, len(sign))
    share = 1 / (1 + np.exp(-log_odds))
    scores = pd.DataFrame(
        {"model": "m", "trial": stimuli.index, "p_subject": share / 2, "p_object": (1 - share) / 2}
    ).assign(n_tokens=1, kind="masked")
    table = read_table(stimuli.assign(norm=50 + 40 * sign + 20 * by_verb))
    result = outcome(table, "en", "own", [], {"scores": scores})

    assert result.tables["claims"]["verdict"].tolist() == [verdict] * 2
    tests = result.tables["tests"].query("term == 'subject_biased'").set_index("analysis")
    assert tests.loc["log odds mixed", "estimate"] == pytest.approx(2 * bias, abs=0.2)
    assert tests.loc["log odds mixed", "df"] == pytest.approx(6, abs=0.1)  # verbs, not rows
    students = ttest_ind(scores["p_object"][sign > 0], scores["p_object"][sign < 0])
    assert tests.loc["object pronoun rows", "t"] == pytest.approx(students.statistic)
    assert tests.loc["object pronoun rows", "p_adjusted"] == pytest.approx(2 * students.pvalue)
    assert result.tables["trials"]["congruent"].mean() == np.mean(log_odds * sign > 0)
    assert "human norms" in result.findings[1]


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("bias", "73", "row 2.*numbers go in norm"),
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
        wuglab.study("implicit-causality", "never-loaded", stimuli=stimuli)


def test_a_papers_model_out_of_reach_suggests_multilingual_bert(monkeypatch):
    def refuse(spec):
        raise wuglab.WuglabError("The hub did not supply it.")

    monkeypatch.setattr(loading, "load", refuse)
    with pytest.raises(wuglab.WuglabError, match=r"dccuchile.*-m google-bert/bert-base-multi"):
        wuglab.study("implicit-causality", language="es")


def test_chinese_needs_the_published_stimuli():
    with pytest.raises(wuglab.WuglabError, match="--stimuli published"):
        wuglab.study("implicit-causality", language="zh")


@needs_data
@pytest.mark.real_model
def test_bert_gives_the_authors_probabilities(bert):
    sample = published_stimuli("en").iloc[::173]
    scores = score_pronouns(read_table(sample), bert, "auto")
    he_she = pd.read_csv(AUTHORS)["score_bert"].to_numpy().reshape(-1, 2)[sample.index]
    theirs = np.where((sample[["subject_pronoun"]] == "he"), he_she, he_she[:, ::-1])
    np.testing.assert_allclose(scores[["p_subject", "p_object"]], theirs, atol=1e-4)


@needs_data
def test_the_authors_scores_fall_into_the_published_cells():
    stimuli = published_stimuli("en")
    he_she = pd.read_csv(AUTHORS)["score_bert"].to_numpy().reshape(-1, 2)
    theirs = np.where((stimuli[["subject_pronoun"]] == "he"), he_she, he_she[:, ::-1])
    cells = pd.DataFrame(theirs).groupby(stimuli["bias"]).mean().to_numpy()
    np.testing.assert_allclose(cells, [[0.132, 0.719], [0.260, 0.522]], atol=5e-4)
