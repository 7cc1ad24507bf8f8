from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest
from made_trees import spanish_treebank

import wuglab

STIMULI = wuglab.stimuli("pro-drop").query("pair in ['1', '2', '3']")
STIMULI = STIMULI[STIMULI["verb"].isin(STIMULI["verb"].unique()[::6])].reset_index(drop=True)
ONE_PAIR = STIMULI.query("pair == '1'")


@pytest.fixture(scope="module")
def treebank(tmp_path_factory):
    return spanish_treebank(tmp_path_factory.mktemp("treebank"))


def test_tuning_on_added_pronouns_makes_them_likelier(masked, treebank, tmp_path):
    options = {"treebank": treebank, "lr": 0.01, "epochs": 3, "out": tmp_path}
    run = wuglab.study("pro-drop", masked, stimuli=STIMULI, **options)
    baseline, edited = ((tmp_path / f"{s}.txt").read_text("utf-8") for s in ("baseline", "edited"))
    assert edited.splitlines() == run.tables["corpora"]["edited"].tolist()
    assert "Compro casas." in baseline
    assert "Yo compro casas." in edited
    assert "dmira" not in baseline + edited
    assert run.tables["edits"].groupby("person")["edits"].sum().to_dict() == {1: 8, 3: 8}
    stages = run.tables["stages"].set_index("stage")["p_pronoun"]
    assert stages["edited"] > max(stages["baseline"], stages["original"])
    assert any("one seed" in note for note in run.record["notes"])
    assert not (tmp_path / "models").exists()


def skip_tuning(monkeypatch, model):
    """Gives a list that gets each tuning's seed."""
    seeds, losses = [], {"split": ["validation"], "step": 0, "epoch": 0, "lr": 0, "loss": 1}
    monkeypatch.setattr(model, "losses", pd.DataFrame(losses))
    monkeypatch.setattr(
        model, "tuned", lambda sentences, seed, **_: seeds.append(seed) or nullcontext(model)
    )
    return seeds


@pytest.fixture
def planted(monkeypatch, masked, treebank):
    def run(growths, bias=1.0):
        """The edits triple both pronouns, and add each seed's growth to the bias."""
        sign, random = np.where(STIMULI["bias"] == "subject", 0.5, -0.5), np.random.default_rng(1)
        stages = [(0.2, bias)]
        for growth in growths:
            stages += [(0.2, bias), (0.6, bias + growth)]

        def cloze(table, model):
            either, effect = stages.pop(0)
            share = 1 / (1 + np.exp(-effect * sign + random.normal(0, 0.05, len(sign))))
            both = random.normal(either, 0.001, len(sign))[:, None] * np.c_[share, 1 - share]
            scores = {"row": table.index.repeat(2), "probability": both.ravel(), "n_tokens": 1}
            return pd.DataFrame(scores)

        skip_tuning(monkeypatch, masked)
        monkeypatch.setattr(wuglab, "cloze", cloze)
        how = {"treebank": treebank, "repeats": len(growths), "size": "paper"}
        return wuglab.study("pro-drop", masked, stimuli=STIMULI, **how)

    return run


def test_a_rise_in_pronouns_alone_inflates_the_raw_bias_but_not_the_log_odds(planted):
    result = planted([0])
    assert result.tables["claims"]["verdict"].tolist()[2:] == ["replicated", "within_bound"]
    assert "hardly changed the bias in log odds" in result.answer[0]
    assert "the bias in probability" in result.answer[1] and "strengthened" in result.answer[1]


def test_a_planted_interaction_is_found_over_seeds_and_again_from_the_runs_own_scores(planted):
    result = planted([0.5] * 3)
    tests = result.tables["tests"].dropna(subset="p_adjusted").set_index("analysis")["estimate"]
    assert tests["edited - baseline log odds interaction"] == pytest.approx(0.5, abs=0.03)
    assert tests["baseline - original log odds interaction"] == pytest.approx(0, abs=0.03)
    assert result.tables["claims"]["verdict"].iloc[3] == "replicated"
    assert "(0 + subject_biased | seed)" in result.tables["tests"]["formula"].str.cat()
    assert not any("one seed" in note for note in result.record["notes"])

    scores = result.tables["trials"][[*STIMULI, "stage", "repeat", "p_subject", "p_object"]]
    again = wuglab.study("pro-drop", stimuli=scores[::-1], scored=True)
    for column in ("estimate", "ci_low", "p_adjusted"):
        found, expected = (each.tables["claims"][column].tolist() for each in (again, result))
        assert found == pytest.approx(expected, rel=1e-2, abs=1e-6)
    with pytest.raises(wuglab.WuglabError, match="lacks a stage"):
        wuglab.study("pro-drop", stimuli=scores[:-1], scored=True)


def test_a_bias_that_only_some_seeds_give_replicates_nothing(planted):
    claims = planted([1.2, -0.3, 0.6], bias=0).tables["claims"]
    assert claims["estimate"].iloc[3] == pytest.approx(0.5, abs=0.03)
    assert claims["verdict"].tolist() == ["inconclusive"] * 4


@pytest.mark.filterwarnings("ignore:.*the analysis")  # of stages that do not differ
def test_the_authors_text_is_tuned_on_as_it_stands(masked, monkeypatch, tmp_path):
    texts = {
        "it_train_finetuning_base": ["viene dal mare", "vieni e parlano", "c'è lui"],
        "it_train_finetuning": ["lei viene da il mare", "tú vieni e loro parlano", "c'è lui"],
    }
    for name, lines in texts.items():
        (tmp_path / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
    monkeypatch.setattr(wuglab, "data_file", lambda name, file: tmp_path / file.split("/")[1])
    seeds, how = skip_tuning(monkeypatch, masked), {"corpus": "published", "language": "it"}
    run = wuglab.study("pro-drop", masked, stimuli=ONE_PAIR, size="paper", **how)
    corpora = run.tables["corpora"]
    assert [corpora[stage].tolist() for stage in ("baseline", "edited")] == list(texts.values())
    assert run.tables["edits"]["pronoun"].tolist() == ["tú", "lei", "loro"]
    assert run.tables["edits"]["person"].tolist() == [2, 3, 3]
    assert "change other words too, in 1 of these 3" in " ".join(run.record["notes"])
    assert len(seeds) == 2 * 3 and len(set(seeds)) == 3
    assert seeds[::2] == seeds[1::2]  # a repeat's two tunings share their seed


@pytest.mark.filterwarnings("ignore:.*the analysis")  # of stages that do not differ
def test_the_authors_english_loses_its_pronouns(masked, monkeypatch, tmp_path):
    (tmp_path / "en_train_finetuning_base").write_text("i don't know\nthey saw it\n")
    (tmp_path / "en_train_finetuning").write_text("do n't know\nsaw it\n")
    monkeypatch.setattr(wuglab, "data_file", lambda name, file: tmp_path / file.split("/")[1])
    skip_tuning(monkeypatch, masked)
    run = wuglab.study("pro-drop", masked, stimuli=ONE_PAIR, corpus="published", language="en")
    assert run.tables["edits"]["pronoun"].tolist() == ["i", "they"]
    assert "change other words too, in 1 of these 2" in " ".join(run.record["notes"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"corpus": "published", "treebank": "x"}, "not both"),
        ({"language": "zh"}, "--stimuli published --scored"),
        ({"scored": True}, "Leave out -m"),
    ],
)
def test_options_that_exclude_each_other(options, message):
    with pytest.raises(wuglab.WuglabError, match=message):
        wuglab.study("pro-drop", "never-loaded", **options)


def test_the_stimuli_pass_the_checks_of_implicit_causality(tmp_path):
    STIMULI.assign(object_pronoun="ella").to_csv(tmp_path / "mine.csv", index=False)
    with pytest.raises(wuglab.WuglabError, match=r"^mine.csv, [^:]*: give one pronoun"):
        wuglab.study("pro-drop", "never-loaded", stimuli=tmp_path / "mine.csv")


def test_a_treebank_in_another_language_is_refused(treebank):
    with pytest.raises(wuglab.WuglabError, match="--language"):
        wuglab.study("pro-drop", "never-loaded", language="en", treebank=[treebank])
