import numpy as np
import pandas as pd
import pytest
from command_line import run_wuglab
from legibility import assert_legible
from made_suites import PAIRS, blimp, syntaxgym, write
from r_programs import has_lmertest, printed_by
from scipy.stats import binomtest

import wuglab
from wuglab import WuglabError, WuglabWarning

VERB = "(3;%match%) < (3;%mismatch%)"


def sentence_bits(sentences, model, **options):
    frame = pd.DataFrame({"sentence": sentences})
    return wuglab.surprisal(frame, model, by="sentence", **options)["surprisal"].to_numpy()


@pytest.mark.parametrize("kind", ["causal", "masked"])
def test_pairs_are_judged_by_sentence_surprisal_and_ties_are_wrong(tmp_path, request, kind):
    model = request.getfixturevalue(kind)
    pairs = [*PAIRS, ("We sing.", "We sing."), ("We go.", "We go go go go.")]
    run = wuglab.suite(blimp(tmp_path / "b.jsonl", pairs), model)
    margins = np.array([np.diff(sentence_bits(pair, model))[0] for pair in pairs])
    row, right = run.tables["accuracy"].iloc[0], (margins > 1e-3).sum()
    np.testing.assert_allclose(run.tables["items"]["margin"], margins, atol=1e-3)
    assert (row["suite"], row["accuracy"], row["n"], row["ties"]) == ("agreement", right / 5, 5, 1)
    assert (row["low"], row["high"]) == pytest.approx(
        binomtest(right, 5).proportion_ci(method="wilson")
    )
    assert run.answer[0].startswith(f"Accuracy on agreement is {right / 5:.1%} (95% CI")
    assert f"correct in {right / 5:.1%} of 5 items, 95% CI [" in run.record["results"]


def test_a_larger_item_is_judged_by_its_closest_pair(causal):
    sentences = ["We go.", "We go go go go go.", "We go go go.", "We go go go go go go go."]
    frame = pd.DataFrame(
        {"item": 1, "sentence": sentences, "acceptable": [1, 1, 0, 0], "model": "x"}
    )
    with pytest.warns(WuglabWarning, match="more than two|input_model"):
        run = wuglab.suite(frame, causal)
    item = run.tables["items"].iloc[0]
    assert item[["result", "acceptable", "unacceptable"]].tolist() == ["wrong", *sentences[1:3]]
    assert run.tables["sentences"]["input_model"].eq("x").all()


@pytest.mark.parametrize("correction", [True, False])
def test_predictions_use_the_words_of_each_region(tmp_path, causal, correction):
    whole = "(*;%match%) = (1;%match%) + (3;%match%) + (4;%match%) & (2;%match%) = 0"
    tie = "(1;%match%) > (1;%match%)"
    path = write(tmp_path / "s.json", syntaxgym(VERB, whole, tie))
    run = wuglab.suite(path, causal, correction=correction)
    words = wuglab.surprisal(path, causal, correction=correction)
    verbs = words[words["word"].isin(["are", "is"])]["surprisal"].to_numpy()
    np.testing.assert_allclose(
        run.tables["regions"].query("region == 3")["surprisal"], verbs, atol=1e-3
    )
    right = (verbs[::2] < verbs[1::2]).sum()
    assert run.tables["prediction_accuracy"]["correct"].tolist() == [right, 3, 0]
    assert run.tables["accuracy"][["accuracy", "ties"]].iloc[0].tolist() == [0, right]


def test_only_the_first_prediction(tmp_path, causal):
    path = write(tmp_path / "s.json", syntaxgym("(3;%match%) > 0", "(3;%match%) = 0"))
    whole, first = (wuglab.suite(path, causal, first_prediction=flag) for flag in (False, True))
    assert [run.tables["accuracy"]["accuracy"][0] for run in (whole, first)] == [0, 1]
    assert "--first-prediction" in " ".join(whole.record["notes"])
    assert "its first prediction held" in first.record["methods"]


def test_categories_weigh_each_suite_alike_and_the_answer_comes_first(causal):
    short, long = "We go.", "We go go go go go go"
    rows = [("a", "x", short, f"{long} {word}.") for word in ("on", "in", "up")]
    rows += [("b", "x", long, short), ("c", "y", short, long)]
    run = wuglab.suite(pd.DataFrame(rows, columns=["suite", "category", "good", "bad"]), causal)
    categories = run.tables["category_accuracy"][["category", "accuracy", "suites"]]
    assert categories.to_numpy().tolist() == [["x", 0.5, 2], ["y", 1, 1]]
    assert run.answer[0].startswith("Accuracy, averaged over the 3 suites, is 66.7% for")
    assert run.answer[1] == "It is highest on y (100.0%) and lowest on x (50.0%)."
    assert list(run.figures)[:2] == ["categories", "accuracy"]


def test_a_missing_score_is_never_zero(tmp_path, causal):
    verb = write(tmp_path / "verb.json", syntaxgym(VERB))
    assert wuglab.suite(verb, causal, start_token="none").tables["accuracy"]["n"][0] == 3
    first = write(tmp_path / "first.json", syntaxgym("(1;%match%) < 1"))
    for path in (first, blimp(tmp_path / "b.jsonl")):
        with pytest.raises(WuglabError, match="Leave out --start-token none"):
            wuglab.suite(path, causal, start_token="none")


@pytest.mark.parametrize("reference", [None, pd.DataFrame({"sentence": ["It is a good day."]})])
def test_ablation(tmp_path, causal, reference):
    options = {"ablate": "0-1,1-2", "ablate_reference": reference}
    run = wuglab.suite(blimp(tmp_path / "b.jsonl"), causal, **options)
    scores = run.tables["sentences"]
    np.testing.assert_allclose(
        scores["surprisal"], sentence_bits(scores["sentence"], causal, **options)
    )
    assert not np.allclose(scores["surprisal"], sentence_bits(scores["sentence"], causal))
    assert "0-1,1-2 ablated" in run.findings[0]


def test_command_with_two_models_and_both_formats(tmp_path, causal_folder, masked_folder, capsys):
    files = [blimp(tmp_path / "b.jsonl"), write(tmp_path / "s.json", syntaxgym(VERB))]
    arguments = ["suite", *files, "-m", causal_folder, "-m", masked_folder, "-o", tmp_path / "run"]
    assert run_wuglab(arguments) == 0
    accuracy = pd.read_csv(tmp_path / "run" / "accuracy.csv")
    assert accuracy["suite"].tolist() == ["agreement", "number"] * 2
    printed = " ".join(capsys.readouterr().out.split())
    for _, rows in accuracy.groupby("model"):
        assert f"{rows['accuracy'].mean():.1%} for" in printed
    assert len(list((tmp_path / "run" / "figures").glob("*.pdf"))) == 3
    assert_legible(wuglab.open_run(tmp_path / "run"))
    write(files[1], syntaxgym(VERB.replace("<", ">")))
    assert run_wuglab(arguments) == 1  # another prediction is another experiment


@pytest.mark.real_model
def test_gpt2_knows_agreement(tmp_path, gpt2):
    files = [blimp(tmp_path / "b.jsonl", PAIRS[:2]), write(tmp_path / "s.json", syntaxgym(VERB))]
    assert wuglab.suite(files, gpt2).tables["accuracy"]["accuracy"].tolist() == [1, 1]


def test_pairs_that_share_an_item_do_not_narrow_the_interval(causal):
    good = [f"The {noun} left." for noun in ("man", "cook", "dog", "woman")]
    frame = pd.DataFrame({"good": good, "bad": [f"{text} left left" for text in good]})
    shared, two = (
        wuglab.suite(table, causal).tables["accuracy"].iloc[0]
        for table in (frame.assign(item=[1, 1, 2, 2]), frame[:2])
    )
    assert (shared["n"], shared["correct"], shared["low"]) == (4, 4, pytest.approx(two["low"]))


def test_copies_of_items_do_not_narrow_the_interval(causal):
    nouns = ["dog", "cat", "man", "fox", "key"]
    pairs = pd.DataFrame(
        [(f"The {noun} is.", f"The {noun} are.") for noun in nouns],
        columns=["sentence_good", "sentence_bad"],
    )
    table = pd.concat([pairs.assign(suite="once"), *[pairs.assign(suite="thrice")] * 3])
    accuracy = wuglab.suite(table, causal).tables["accuracy"]
    once, thrice = accuracy[["accuracy", "low", "high"]].to_numpy()
    assert thrice == pytest.approx(once) and accuracy["n"].tolist() == [5, 15]


def test_a_run_holds_the_comparison_and_r_agrees(tmp_path, causal, masked):
    random, words = np.random.default_rng(0), ["we", "go", "the", "men", "sing", "keys", "are"]
    good, bad = ([" ".join(random.choice(words, 4)) for _ in range(120)] for _ in range(2))
    pairs = pd.DataFrame({"sentence_good": good, "sentence_bad": bad, "suite": np.arange(120) % 20})
    run = wuglab.suite(pairs, [causal, masked], out=tmp_path / "run")
    row = run.tables["comparison"].iloc[0]
    assert run.answer[1].startswith("Compared with")
    assert "Across suites" in run.record["results"]
    if has_lmertest():
        theirs = printed_by(tmp_path / "run" / "refit.R").iloc[1]
        assert (row.estimate, row.z) == pytest.approx((theirs.estimate, theirs.t), abs=0.01)
