"""From labs' files and the named data sets to a run."""

import shlex
from pathlib import Path

import made_responses
import numpy as np
import pandas as pd
import pytest
from command_line import run_wuglab
from legibility import assert_legible
from plain import table

import wuglab

pytestmark = pytest.mark.filterwarnings("ignore::wuglab.WuglabWarning")
HOW = {"response": "rt", "group": "text", "order": "position", "reader": "reader"}


def power(rows, model, **options):
    people = wuglab.Responses(rows, **options)
    return people.compare(people.score(model))["power"].drop(columns="response")


def test_a_text_is_scored_once_and_whole_though_no_reader_has_every_word(causal):
    rows = made_responses.small()
    rows = rows[rows["position"] % 3 != rows["reader"].str[1].astype(int)]
    whole = rows.drop_duplicates(["text", "position"]).sort_values(["text", "position"])
    expected = wuglab.surprisal(whole, causal, words="word", group="text", lag=2)
    people = wuglab.Responses(rows, **HOW)
    scores = people.score(causal)
    assert len(scores) == len(whole) == 8 * 14
    found = people.compare(scores)["observations"]
    own = rows[["text", "position"]].merge(expected, how="left")
    for lag in ("", "_lag1", "_lag2"):
        assert np.allclose(found[f"model{lag}"], own[f"surprisal{lag}"], atol=1e-4, equal_nan=True)


def test_what_is_left_out_is_counted_and_every_predictor_has_the_same_rows(causal_folder, tmp_path):
    rows = made_responses.small().assign(correct="yes")
    rows.loc[[3, 4], "correct"] = "no"
    rows.loc[4:8, "rt"] = [0, np.nan, 0, 0, 9000]
    rows.loc[rows.eval("text == 2 and position == 14"), "bits"] = np.nan
    rows.to_csv(tmp_path / "times.csv", index=False)
    flags = [f"--{name}={value}" for name, value in HOW.items()]
    flags += ["--exclude", "correct=no", "--within", "50,3000", "--predictor", "bits"]
    flags += ["-m", causal_folder, "--layers", "2", "--adapt", "-o", str(tmp_path / "run")]
    assert run_wuglab(["predict", str(tmp_path / "times.csv"), *flags]) == 0
    run = wuglab.open_run(tmp_path / "run")
    counts = run.tables["counts"].iloc[0]
    assert counts["excluded":"n"].tolist() == [2, 1, 2, 1, 0, 8 * 2 * 3, 3, 336 - 57]
    names = [causal_folder + end for end in (" (layer 2)", "", " (adapted)")]
    assert run.tables["power"]["model"].tolist() == [*names, "bits"]
    assert set(run.tables["power"]["n"]) == set(run.tables["differences"]["n"]) == {279}
    assert run.answer[0].endswith("length and frequency, of each word and of the 2 before it.")
    assert any("(adapted) less" in finding for finding in run.findings)
    assert "2 skipped, with a time of 0" in (tmp_path / "run" / "report.html").read_text()


def test_an_adapting_model_starts_afresh_on_each_text_beside_one_that_reads_alike(causal):
    rows = made_responses.small(readers=1)
    rows["word"] = rows["word"].mask(rows["position"] == 7, rows["word"] + ".")
    rows["word"] = rows["word"].mask(rows["position"] == 8, "The")
    scores = wuglab.Responses(rows, **HOW).score(causal, adapt=True, lr=0.1)
    found = scores.pivot(index="part", columns="variant", values="surprisal")
    rows["half"] = rows["position"] > 7
    how = {"words": "word", "group": "text,half", "reset_by": "text", "lr": 0.1}
    expected = wuglab.adapt(rows, causal, **how)
    assert np.allclose(found["adapted"], expected["adapted_surprisal"], atol=1e-4)
    assert np.allclose(found["by sentence"], expected["surprisal"], atol=1e-4)
    assert not np.allclose(found[""], found["by sentence"], atol=0.01)


def test_roles_their_lags_and_their_controls(masked):
    rows = made_responses.garden_paths().dropna()
    people = wuglab.Responses(rows, response="effect", baseline="1", lag=1)
    found = people.compare(people.score(masked))["observations"]
    sides = [wuglab.surprisal(table(*rows[side]), masked) for side in ("sentence", "control")]
    for column, back in (("model", -2), ("model_lag1", -3)):
        hard, easy = (side.groupby("row")["surprisal"].nth(back).to_numpy() for side in sides)
        assert np.allclose(found[column], hard - easy, atol=1e-4)
    assert found["unit"].tolist() == ["0", "0", "1", "1", "2", "2"]
    saved = people.score(masked).assign(variant=np.nan)  # as a CSV file gives it back
    assert people.compare(saved)["power"]["model"].tolist() == ["model"]
    with pytest.raises(wuglab.WuglabError, match="row 1: control has no marked sentence"):
        wuglab.Responses(rows.assign(control=["", *rows["control"][1:]]), response="effect")


def test_a_skipped_word_gives_the_next_no_time_of_zero():
    rows = made_responses.small()
    rows.loc[5, "rt"] = 0
    people = wuglab.Responses(rows, predictor="bits", baseline=". + log(rt_lag1)", **HOW)
    before = people.compare()["observations"]["rt_lag1"]
    assert np.isnan(before[6]) and before[[7, 118]].tolist() == rows["rt"][[6, 117]].tolist()


def eyelink(rows, path):
    times = rows["rt"].astype(str).replace("nan", None).fillna(".")
    names = {"reader": "RECORDING_SESSION_LABEL", "position": "IA_ID", "word": "IA_LABEL"}
    rows = rows.assign(word=rows["word"] + " ", IA_FIRST_RUN_DWELL_TIME=times).drop(columns="rt")
    rows.rename(columns=names).to_csv(path, sep="\t", index=False, encoding="utf-16")
    how = {"words": "IA_LABEL", "order": "IA_ID", "reader": "RECORDING_SESSION_LABEL"}
    return how | {"group": "text", "response": "IA_FIRST_RUN_DWELL_TIME"}


def ibex(rows, path, names, missing):
    def header(*more):
        own = ["Results reception time", "MD5 hash of participant's IP address", "Label", *more]
        numbered = (f"# {n}. {name}." for n, name in enumerate(own, 1))
        return ["# Columns below this comment are as follows:", *numbered]

    lines = []
    for (reader, _), own in rows.groupby(["reader", "text"]):
        start, sentence = f"170000000{reader[1]},same,trial", " ".join(own["word"])
        lines += [*header("Parameter", "Value"), f"{start},_Trial_,Start", *header(*names)]
        for row in own.itertuples():
            time = missing if np.isnan(row.rt) else row.rt
            lines.append(f"{start},{row.position},{row.word},{time},{sentence}")
    path.write_text("\n".join(lines))
    how = dict(zip(["order", "words", "response", "group"], names, strict=True))
    return how | {"reader": "Results reception time"}


def self_paced(rows, path):
    return ibex(rows, path, ["Parameter", "Value", "Reading time", "Sentence (or MD5)"], "NULL")


def maze(rows, path):
    names = ["Word number", "Word", "Reading time to first answer", "Sentence"]
    return ibex(rows, path, names, "None")


@pytest.mark.parametrize("export", [eyelink, self_paced, maze])
def test_a_labs_export_gives_what_the_clean_table_gives(export, causal, tmp_path):
    rows = made_responses.small()
    rows.loc[[5, 40], "rt"] = np.nan
    found = power(tmp_path / "export.txt", causal, **export(rows, tmp_path / "export.txt"))
    sure = ["n", "delta_loglik", "se", "slope"]
    pd.testing.assert_frame_equal(found[sure], power(rows, causal, **HOW)[sure])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"reader": None}, "row 113: this word is also in row 1.*--reader"),
        ({"group": None}, "row 15: the word is .* row 1 has .*--group item,condition"),
        ({"response": None}, "Name the column to predict with --response"),
        ({"response": "word"}, "row 1: word is .*, not a number"),
        ({"baseline": "len + (1|reader)"}, "fixed terms alone"),
        ({"baseline": ". + log(position - 3)"}, "row 3: log.* is not a finite number"),
        ({"baseline": "typo"}, "row 2: typo is '1O', not a number"),
        ({"within": "3000"}, "--within 100,3000"),
        ({"within": "1,2"}, "too few .*out of range 336"),
        ({"predictor": "reader"}, "A predictor is a column of numbers"),
        ({"predictor": "len"}, "len is constant, or the same as"),
        ({"predictor": None}, "Name a model with -m, or a --predictor"),
        ({"response": "right"}, "right is 0 or 1.*--family binomial"),
        ({"language": "fa"}, "no frequency for .* words.*--language"),
        ({"folds": 1}, "folds must be 2 or more"),
        ({"adapt": True}, "need a model"),
    ],
)
def test_mistakes_are_named(change, message):
    rows = made_responses.small().assign(typo=["1", "1O", *map(str, range(334))])
    rows["right"] = rows["position"] % 2
    with pytest.raises(wuglab.WuglabError, match=message):
        wuglab.predict(rows, **HOW | {"predictor": "bits"} | change)


def test_with_few_texts_sentences_are_the_units_and_the_report_says_so():
    rows = made_responses.small(readers=1)
    rows["word"] = rows["word"].str.capitalize() + np.where(rows["position"] == 14, ".", "")
    run = wuglab.predict(rows, order="row", response="log(rt)", predictor="bits")
    assert run.tables["counts"]["units"].item() == 8
    assert "go by sentence" in run.answer[2]


def test_the_conditions_of_an_item_share_a_fold():
    random = np.random.default_rng(0)
    rows = made_responses.readings(made_responses.texts(random, 12, 9), random, 1)
    people = wuglab.Responses(rows.assign(item=(rows["text"] + 1) // 2), predictor="bits", **HOW)
    assert set(people.compare()["observations"].groupby("item")["fold"].nunique()) == {1}


def needs(name):
    if wuglab.data().set_index("dataset").loc[name, "status"] != "here":
        pytest.skip(f"needs {name}")


def test_an_option_that_is_given_wins_over_a_named_sets_even_at_its_usual_value():
    needs("meco-l1")

    def gain(**options):
        people = wuglab.Responses("meco-l1:fi", predictor="mgpt_lc", **options)
        return people.compare(folds=0)["power"]["delta_loglik"].item()

    assert gain(baseline=".") != gain()
    with pytest.raises(wuglab.WuglabError, match="no frequency for"):  # Finnish words, in English
        gain(baseline=".", language="en")


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("dtfit", {"correction": True}),
        ("sap-benchmark", {"correction": True, "start_token": "auto"}),
    ],
)
def test_a_named_sets_way_of_scoring_can_be_set_back_to_the_usual_one(name, given):
    needs(name)
    usual, changed = (wuglab.Responses(name, **options).settings for options in ({}, given))
    for option, value in given.items():
        assert getattr(usual, option) != value == getattr(changed, option)


def test_the_published_gains():
    needs("ucl-predictability")
    needs("meco-l1")
    people = wuglab.Responses("ucl-predictability", predictor="s_GPT2,cloze_s,rnn")
    found = people.compare(folds=0)["power"]
    published = [20.6923, 14.1334, 4.4069, 2.7360, 1.5170, 5.2594, 24.2839, 20.8479, 12.8866]
    assert (found["delta_loglik"] * 1466).tolist() == pytest.approx(published, abs=1e-3)
    for language, gain in {"fi": 0.0293, "he": 0.0123, "en": 0.0206}.items():
        people = wuglab.Responses(f"meco-l1:{language}", predictor="mgpt_lc", keep_punctuated=True)
        found = people.compare(folds=0)
        assert found["power"]["delta_loglik"].item() == pytest.approx(gain, abs=1e-4)
    assert found["power"]["n"].item() == 2041
    by_default = wuglab.Responses("meco-l1", predictor="mgpt_lc").compare(folds=0)
    assert by_default["counts"]["punctuated"].item() > 0


@pytest.mark.parametrize(
    ("name", "response", "n"),
    [
        ("natural-stories-maze", "rt", 56426),
        ("sap-benchmark", "effect", 3 * (3 * 24 + 18 + 2 * 24)),
        ("completion-norms", "share", 56156),
        ("dtfit", "rating", 790),
    ],
)
def test_each_named_set_joins_its_text(name, response, n):
    needs(name)
    assert wuglab.Responses(name).table[response].count() == n


@pytest.mark.real_model
@pytest.mark.parametrize("files", ["ClassicGP", "Agreement", "AttachmentAmbiguity"])
def test_gpt2s_surprisals_for_sap_are_the_authors(gpt2, files):
    needs("sap-benchmark")
    theirs = pd.read_csv(wuglab.data_file("sap-benchmark", f"items_{files}.gpt2.csv.scaled"))
    theirs = theirs[theirs["item"].isin(theirs["item"].unique()[:4])]
    items = ",".join(map(str, theirs["item"].unique()))
    people = wuglab.Responses("sap-benchmark", where=[f"item={items}"])
    scores = people.score(gpt2).set_index("part")["surprisal"]
    bits = theirs.set_index(["Sentence", "word_pos"])["sum_surprisal_base2"].to_dict()
    pairs = [
        (scores[part], bits[key])
        for text in people.reading.texts
        for part, (start, _) in zip(text.indices, text.parts, strict=True)
        if (key := (text.text, len(text.text[:start].split()))) in bits
    ]
    assert len(pairs) >= 40 and np.abs(np.subtract(*np.transpose(pairs))).max() < 1e-3


def test_the_docs_command_goes_from_an_eyelink_report_to_a_figure(causal_folder, tmp_path):
    root = Path(__file__).parents[3]
    page = (root / "docs" / "people.md").read_text(encoding="utf-8").replace("\\\n", "")
    words = shlex.split(next(line for line in page.splitlines() if "predict examples/" in line))
    mine = {"openai-community/gpt2": causal_folder, "runs/eyes": tmp_path}
    mine["examples/eyelink.txt"] = root / "examples" / "eyelink.txt"
    assert run_wuglab([str(mine.get(word, word)) for word in words[1:]]) == 0
    assert "IA_FIRST_RUN_DWELL_TIME" in (tmp_path / "figures" / "power.svg").read_text()
    assert_legible(wuglab.open_run(tmp_path))
