"""relative-clauses, filler-gaps and context-priming."""

import os
import re
from pathlib import Path

import pandas as pd
import pytest

import wuglab
from wuglab import WuglabError

RELATIVES, GAPS = (
    wuglab.stimuli(name).astype({"list": int, "item": int})
    for name in ("relative-clauses", "filler-gaps")
)
PAIRS = wuglab.stimuli("context-priming").reset_index(drop=True)
CELL = ["primed", "tested"]


@pytest.mark.filterwarnings("error::wuglab.WuglabWarning")
@pytest.mark.parametrize(
    ("name", "primes", "tests"), [("relative-clauses", 20, 50), ("filler-gaps", 15, 25)]
)
def test_bundled_lists_have_the_papers_sizes_and_no_shared_word(causal, name, primes, tests):
    with pytest.raises(WuglabError, match="pieces"):  # after every check, and before any work
        wuglab.study(name, causal, size="paper", piece="1/999")
    sizes = wuglab.stimuli(name).groupby(["phase", "list", "structure"]).size()
    assert (set(sizes["prime"]), set(sizes["test"])) == ({primes}, {tests})


def test_bundled_pairs_share_the_verb_or_nothing():
    datives = PAIRS[PAIRS["structure"] == "do"]
    for row in datives.itertuples():
        prime, target = (
            set(re.findall(r"\w+", each.lower())) for each in (row.prime, row.sentence)
        )
        assert prime & target == ({row.sentence.split()[2]} if row.overlap == "verb" else set())
    assert not (PAIRS["prime"] + PAIRS["sentence"]).str.contains(r"\b[Aa] (?!uni)[aeiou]").any()


def test_shuffled_primes_are_followed_only_by_the_tests_that_are_compared(causal):
    frame = GAPS.query("list == 1 and item <= 1 and structure in ['wh', 'adjunct', 'object']")
    trials = wuglab.study("filler-gaps", causal, stimuli=frame, repeats=1).tables["trials"]
    cells = trials.groupby("primes")[CELL].apply(lambda rows: set(map(tuple, rows.values)))
    across = {("wh", "object"), ("adjunct", "object"), ("object", "wh"), ("object", "adjunct")}
    assert cells["shuffled"] == across and len(cells["intact"]) == 9


def test_relative_clauses_runs_on_some_structures_with_its_control(causal):
    frame = RELATIVES.query("list <= 2 and item <= 1 and structure in ['orc', 'prc', 'ocont']")
    run = wuglab.study(
        "relative-clauses", causal, stimuli=frame, repeats=1, untrained="quick", seed=1
    )
    claims = run.tables["claims"]
    assert claims["model"].nunique() == 1 and run.tables["matrix"]["model"].nunique() == 2
    missing = claims.loc[claims["verdict"] == "not_run", "claim"].str.cat()
    assert "(src)" in missing and "(orc)" not in missing
    d = run.tables["tests"].query("analysis == 'D any relative - 1' and model != @causal.label")
    assert claims["estimate"].dropna().iloc[-1] == pytest.approx(d["estimate"].item())


def test_filler_gaps_reads_the_authors_columns_and_scores_d_linking(causal):
    frame = GAPS.query("list == 1 and item <= 3 and structure in ['wh', 'wh_d_linked']")
    frame = frame.rename(columns={"structure": "construction", "phase": "split"})
    run = wuglab.study("filler-gaps", causal, stimuli=frame.replace("prime", "adapt"), repeats=1)
    frozen = run.tables["trials"].groupby("tested")["surprisal"].mean()
    test = run.tables["tests"].iloc[-1]
    assert (test["estimate"], test["df"]) == pytest.approx(
        (frozen["wh_d_linked"] - frozen["wh"], 2)
    )


def test_the_context_effect_is_the_difference_in_log_probability(causal):
    few = PAIRS.groupby(["overlap", "structure"]).head(5)
    run = wuglab.study(
        "context-priming", causal, stimuli=few.sample(frac=1, random_state=0), targets=3
    )
    trials = run.tables["trials"]
    for trial in trials.iloc[[0, 1, -1]].itertuples():
        pair = PAIRS[(PAIRS["item"] == trial.item) & (PAIRS["overlap"] == trial.overlap)]
        own = (pair["structure"] == trial.structure).to_numpy()
        table = pd.DataFrame({"context": pair["prime"], "sentence": trial.sentence})
        bits = wuglab.surprisal(table, causal, by="sentence")["surprisal"]
        assert trial.effect == pytest.approx(bits[~own].sum() - bits[own].sum(), abs=1e-3)
    assert len(trials) == 3 * 8
    assert run.tables["tests"]["p_adjusted"].notna().sum() == 12


@pytest.mark.parametrize(
    ("name", "frame", "message"),
    [
        ("relative-clauses", RELATIVES.replace("orrc", "rrc"), "row 2: the structure is 'rrc'"),
        ("context-priming", PAIRS[1:], "row 1: item dative 1 needs one po row and one do row"),
        ("context-priming", PAIRS.replace("verb", "noun"), "row 3: overlap is 'noun'"),
    ],
)
def test_faulty_stimuli_are_refused(causal, name, frame, message):
    with pytest.raises(WuglabError, match=message):
        wuglab.study(name, causal, stimuli=frame)


@pytest.mark.parametrize(
    ("name", "units"), [("relative-clauses", 2 * 5 * 8), ("filler-gaps", 1 + 5 * 16 + 8)]
)
def test_the_published_lists_make_the_whole_protocol(causal, tmp_path, name, units):
    if not Path(os.environ.get("WUGLAB_DATA", "."), name).is_dir():
        pytest.skip(f"WUGLAB_DATA lacks {name}")
    with pytest.raises(WuglabError, match=f"at most {units} pieces"):  # a unit each
        wuglab.study(name, causal, stimuli="published", size="paper", piece="1/999", out=tmp_path)
