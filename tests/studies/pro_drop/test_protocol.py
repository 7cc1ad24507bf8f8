import numpy as np
import pandas as pd
import pytest

import wuglab
from wuglab.studies.implicit_causality.bundled import bundled_stimuli
from wuglab.studies.pro_drop.protocol import plan
from wuglab.studies.pro_drop.settings import Settings
from wuglab.studies.request import Request

STIMULI = bundled_stimuli("es").query("pair in ['1', '2', '3']")
STIMULI = STIMULI[STIMULI["verb"].isin(STIMULI["verb"].unique()[::6])].reset_index(drop=True)
VERBS = [("Vende", "vender", 3), ("Compro", "comprar", 1), ("Admira", "admirar", 3)]
NOUNS = ["casas", "libros", "coches", "flores", "sillas", "mesas", "camas", "vasos"]


@pytest.fixture(scope="module")
def treebank(tmp_path_factory):
    path = tmp_path_factory.mktemp("treebank") / "spanish.conllu"
    path.write_text(
        "".join(
            f"# text = {form} {noun}.\n"
            f"1\t{form}\t{lemma}\tVERB\t_\tMood=Ind|Number=Sing|Person={person}|Tense=Pres|"
            "VerbForm=Fin\t0\troot\t_\t_\n"
            f"2\t{noun}\t{noun}\tNOUN\t_\tNumber=Plur\t1\tobj\t_\tSpaceAfter=No\n"
            "3\t.\t.\tPUNCT\t_\t_\t1\tpunct\t_\t_\n\n"
            for form, lemma, person in VERBS
            for noun in NOUNS
        ),
        encoding="utf-8",
    )
    return str(path)


def test_tuning_on_added_pronouns_makes_them_likelier(masked, treebank, tmp_path):
    run = wuglab.study(
        "pro-drop",
        masked,
        stimuli=STIMULI,
        size="paper",
        treebank=[treebank],
        lr=0.01,
        out=tmp_path,
    )
    baseline, edited = ((tmp_path / f"{s}.txt").read_text("utf-8") for s in ("baseline", "edited"))
    assert "Compro casas." in baseline
    assert "Yo compro casas." in edited
    assert "dmira" not in baseline + edited
    assert run.tables["edits"].groupby("person")["edits"].sum().to_dict() == {1: 8, 3: 8}
    stages = run.tables["stages"].set_index("stage")["p_pronoun"]
    assert stages["edited"] > max(stages["baseline"], stages["original"])
    assert any("one seed" in note for note in run.record["notes"])
    assert not (tmp_path / "models").exists()


def combine(treebank, growth, repeats):
    """Scores in which the edits triple both pronouns, and add `growth` to the bias."""
    request = Request("pro-drop", "m", STIMULI, "paper", 0, "auto", {})
    sign, random = np.where(STIMULI["bias"] == "subject", 0.5, -0.5), np.random.default_rng(1)
    stages = [("original", 0, 0.2, 1.0)]
    for repeat in range(1, repeats + 1):
        stages += [("baseline", repeat, 0.2, 1.0), ("edited", repeat, 0.6, 1.0 + growth)]
    scores, losses = [], []
    for stage, repeat, either, bias in stages:
        share = 1 / (1 + np.exp(-bias * sign + random.normal(0, 0.05, len(sign))))
        labels = {"model": "m", "stage": stage, "repeat": repeat}
        both = {"p_subject": either * share, "p_object": either * (1 - share)}
        scores.append(
            pd.DataFrame(labels | both).assign(trial=STIMULI.index, n_tokens=1, kind="masked")
        )
        losses.append(labels | {"split": "validation", "step": 0, "epoch": 0.0, "loss": 1.0})
    tables = {"scores": pd.concat(scores, ignore_index=True), "losses": pd.DataFrame(losses[1:])}
    return plan(request, Settings(treebank=(treebank,), repeats=repeats)).combine(tables)


def test_a_rise_in_pronouns_alone_inflates_the_raw_bias_but_not_the_log_odds(treebank):
    result = combine(treebank, growth=0, repeats=1)
    assert result.tables["claims"]["verdict"].tolist()[2:] == ["replicated", "inconclusive"]
    assert "did not reliably change its implicit-causality bias" in result.findings[0]


def test_a_planted_interaction_is_found_over_seeds(treebank):
    result = combine(treebank, growth=0.5, repeats=3)
    tests = result.tables["tests"].dropna(subset="p_adjusted").set_index("analysis")["estimate"]
    assert tests["edited - baseline log odds interaction"] == pytest.approx(0.5, abs=0.03)
    assert tests["baseline - original log odds interaction"] == pytest.approx(0, abs=0.03)
    assert result.tables["claims"]["verdict"].iloc[3] == "replicated"
    assert "(0 + subject_biased | seed)" in result.files["refit.R"]
    assert not any("one seed" in note for note in result.notes)


def test_the_two_tunings_of_a_repeat_share_a_seed(treebank):
    request = Request("pro-drop", "m", STIMULI, "quick", 0, "auto", {})
    units = plan(request, Settings(treebank=(treebank,), repeats=2)).units[1:]
    a, b, c, d = (unit.work.keywords["seed"] for unit in units)
    assert a == b != c == d


def test_a_treebank_in_another_language_is_refused(treebank):
    with pytest.raises(wuglab.WuglabError, match="--language"):
        wuglab.study("pro-drop", "never-loaded", language="en", treebank=[treebank])
