from pathlib import Path

import pandas as pd
import pytest
from legibility import assert_legible
from scipy import stats

import wuglab

GAPS = pd.read_csv(Path(__file__).parents[2] / "examples/filler_gap.csv").query("item <= 5")
CROSSED = {"factor": "filler,gap"}
FILLER, GAP = "filler (what − that)", "gap (empty − filled)"


def test_effects_are_the_plain_differences_within_items(causal):
    run = wuglab.factorial(GAPS, causal, factor=["filler", "gap"])
    assert run.record["title"].startswith("Do the factors “filler” and “gap” change the surprisal")
    assert "At the region “object”, no item has a score in every condition" in " ".join(
        run.record["notes"]
    )
    scores = wuglab.surprisal(GAPS, causal, by="role").query("role == 'after'")
    cell = scores.pivot(index="item", columns=["filler", "gap"], values="surprisal")
    what = cell["what"] - cell["that"]
    plain = {
        FILLER: what.mean(axis=1),
        f"{FILLER} × {GAP}": what["empty"] - what["filled"],
        f"{FILLER} at gap filled": what["filled"],
    }
    effects = run.tables["effects"].query("role == 'after'").set_index("effect")
    for name, differences in plain.items():
        test = stats.ttest_1samp(differences, 0)
        expected = [differences.mean(), test.confidence_interval().high, test.pvalue]
        assert effects.loc[name, ["estimate", "high", "p"]].tolist() == pytest.approx(
            expected, 1e-3
        )
    assert run.tables["means"]["role"].unique().tolist() == ["subject", "verb", "object", "after"]
    assert f"simple effect of {FILLER} when gap was “filled” was" in run.record["results"]
    assert list(run.figures) == ["effects", "regions"] and "claims" not in run.tables
    assert_legible(run)


def test_a_third_factor_gets_the_interaction_of_the_others_at_each_of_its_levels(causal):
    asked = GAPS.assign(frame="asked", sentence="They ask if " + GAPS["sentence"])
    table = pd.concat([GAPS.assign(frame="plain"), asked], ignore_index=True)
    run = wuglab.factorial(table, causal, factor="filler,gap,frame", role="after")
    effects = run.tables["effects"].set_index("effect")["estimate"]
    alone = wuglab.factorial(asked, causal, role="after", **CROSSED).tables["effects"]
    both = f"{FILLER} × {GAP}"
    at = {level: effects[f"{both} at frame {level}"] for level in ("plain", "asked")}
    assert at["asked"] == pytest.approx(alone.set_index("effect")["estimate"][both], abs=1e-4)
    assert effects[f"{both} × frame (asked − plain)"] == pytest.approx(at["asked"] - at["plain"])
    drawn = run.figures["regions"].to_json()
    assert ', asked"' in drawn and '"what, empty"' in drawn and "what, empty, asked" not in drawn
    assert_legible(run)


def test_a_level_is_renamed_in_every_condition_that_has_it(causal, tmp_path):
    run = wuglab.factorial(GAPS, causal, **CROSSED)
    svg = wuglab.figure(run, "regions", label="empty=none", out=tmp_path / "a.svg").read_text()
    assert ">what, none<" in svg and ">that, none<" in svg and ">what, empty<" not in svg
    assert (
        wuglab.figure(run, "regions", label="Empty=none", out=tmp_path / "b.svg").read_text() == svg
    )


def test_a_named_baseline_turns_the_effect_round(causal, masked):
    one = GAPS[GAPS["gap"] == "empty"]
    first, second = (
        wuglab.factorial(one, [causal, masked], factor=factor, role="after").tables["effects"]
        for factor in ("filler", "Filler=WHAT")
    )
    assert len(first) == 2
    assert first["estimate"].tolist() == pytest.approx((-second["estimate"]).tolist())


def test_the_methods_of_a_masked_model_and_one_factor_claim_no_more(masked):
    run = wuglab.factorial(GAPS[GAPS["gap"] == "empty"], masked, factor="filler", role="after")
    methods = run.record["methods"]
    assert "pseudo-log-likelihood" in methods
    assert "word-boundary" not in methods and "interaction" not in methods


def retyped(row, old, new):
    sentences = GAPS["sentence"]
    return GAPS.assign(sentence=sentences.mask(GAPS.index == row, sentences.str.replace(old, new)))


def pairs(first, second):
    rows = [
        (noun, condition, sentence.replace("NOUN", noun))
        for noun in ("dog", "cat", "man", "fox")
        for condition, sentence in (("first", first), ("second", second))
    ]
    return pd.DataFrame(rows, columns=["item", "condition", "sentence"])


def test_spillover_stops_in_every_condition_before_one_sentence_ends(causal):
    table = pairs("The NOUN {v:ran} back home.", "A NOUN {v:ran} back home after the long day.")
    run = wuglab.factorial(table, causal, spillover=3)
    plain = wuglab.surprisal(table, causal, by="role", spillover=1)["surprisal"].to_numpy()
    assert run.tables["effects"]["estimate"].item() == pytest.approx(
        (plain[1::2] - plain[::2]).mean(), abs=1e-4
    )
    assert " after it." in run.record["background"]
    assert "4 of the 4 items have a shorter spillover" in " ".join(run.record["notes"])


def test_regions_of_unequal_length_are_not_compared(causal):
    run = wuglab.factorial(pairs("The NOUN {v:ran} home.", "The NOUN {v:has run} home."), causal)
    assert run.tables["effects"].empty and "No effect could be tested" in run.answer[0]
    assert "4 of the 4 items (cat, dog, fox, man) are left out" in " ".join(run.record["notes"])


def test_an_item_counts_once_under_several_numbers_or_endings(causal):
    table = pairs("The NOUN {v:ran} home.", "The NOUN {v:run} home.")
    again = table.assign(item=table["item"] + " 2")
    other_ending = table.assign(
        item=table["item"] + " 3", sentence=table["sentence"].str.replace("home", "away")
    )
    once = wuglab.factorial(table, causal)
    thrice = wuglab.factorial(pd.concat([table, again, other_ending]), causal)
    for name in ("effects", "means"):
        pd.testing.assert_frame_equal(once.tables[name], thrice.tables[name], atol=1e-3)
    assert "8 of the 12 items" in thrice.summary()


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (GAPS, {"factor": "filler"}, "item 1 has a second that sentence"),
        (GAPS[1:], {"factor": "filler,gap"}, "item 1 has no that, filled sentence"),
        (GAPS, {"factor": "filler=who"}, "filler = 'who'"),
        (GAPS, {"factor": "filler,gap", "role": "end"}, "no role end"),
        (GAPS.assign(sentence="A cat."), {"factor": "filler,gap"}, "marked region"),
        (retyped(5, "{after:", "{After:"), CROSSED, "row 6: the region After is after in an"),
        (retyped(5, "{after:", "{aftr:"), CROSSED, "row 6: this sentence has no region after"),
        (GAPS[:8], {"factor": "filler,gap"}, "has 2 items"),
    ],
)
def test_a_faulty_design_is_refused_before_a_model_loads(tmp_path, table, options, message):
    with pytest.raises(wuglab.WuglabError, match=message):
        wuglab.factorial(table, tmp_path / "no model", **options)
