import os
from pathlib import Path

import pandas as pd
import pytest
from command_line import run_wuglab
from legibility import assert_legible
from priming_designs import changed, stimuli
from r_programs import has_lmertest, printed_by

import wuglab
from wuglab import WuglabError, WuglabWarning

TABLE = stimuli()
TEXTS = wuglab.unmark(TABLE)["text"]
TESTS = TABLE.query("phase == 'test'")


def primes_of(structure):
    return TEXTS[(TABLE["phase"] == "prime") & (TABLE["structure"] == structure)].tolist()


def per_token(table, model, by="sentence"):
    scores = wuglab.surprisal(table, model, by=by)
    return (scores["surprisal"] / scores["n_tokens"]).to_numpy()


@pytest.mark.filterwarnings("error:Primes and tests share")
@pytest.mark.parametrize("role", [None, "verb"])
def test_trials_equal_adapting_and_scoring_by_hand(causal, role):
    by = "role" if role else "sentence"
    before = per_token(TESTS, causal, by)
    trials = wuglab.prime(TABLE, causal, repeats=1, role=role).tables["trials"]
    with causal.adapted(primes_of("cleft")):
        after = per_token(TESTS, causal, by)
    assert trials.query("primed == 'cleft'")["gain"].tolist() == pytest.approx(
        before - after, abs=1e-4
    )
    assert (per_token(TESTS, causal, by) == before).all()


def test_each_choice_of_parts_is_a_condition(causal_folder, causal, tmp_path):
    TABLE.to_csv(path := tmp_path / "lists.csv", index=False)
    flags = ["--learn", "mlp", "--learn", "1-2,output", "--lr", "0.5", "-o", str(tmp_path / "run")]
    assert run_wuglab(["prime", str(path), "-m", causal_folder, *flags]) == 0
    both = wuglab.open_run(tmp_path / "run").tables
    alone = wuglab.prime(TABLE, causal, learn="1-2,output", lr=0.5).tables
    for name in ("trials", "matrix"):
        ours = both[name].query("learn == '1-2,output'")["effect"]
        assert ours.tolist() == pytest.approx(alone[name]["effect"].tolist(), abs=1e-5)
    with causal.adapted(primes_of("cleft"), lr=0.5, learn="mlp"):
        after = per_token(TESTS, causal)
    whole = both["trials"].query("learn == 'mlp' and primed == 'cleft' and primes == 'whole list'")
    assert whole["primed_surprisal"].tolist() == pytest.approx(after, abs=1e-4)
    first, second = both["tests"].query("family == 'overall'")["estimate"]
    difference = both["tests"].query("family == 'learn'")["estimate"].item()
    assert difference == pytest.approx(second - first)


def test_in_context_the_baseline_is_the_other_structures_primes(causal):
    trials = wuglab.prime(TABLE, causal, via="context", repeats=1).tables["trials"]
    active, passive, cleft = (
        per_token(TESTS.assign(context=" ".join(primes_of(name))), causal)
        for name in ("active", "passive", "cleft")
    )
    found = trials.query("primed == 'active'")["effect"].tolist()
    assert found == pytest.approx((passive + cleft) / 2 - active, abs=1e-4)


def test_in_context_the_mean_fall_is_from_no_context_and_the_role_is_named(causal):
    table = TABLE[(TABLE["phase"] == "test") == (TABLE["structure"] == "cleft")]
    run = wuglab.prime(table, causal, via="context", repeats=1, role="verb")
    stated = float(run.answer[0].split(" is ")[1].split()[0].replace("−", "-"))
    assert stated == pytest.approx(run.tables["trials"]["gain"].mean(), rel=0.05)
    assert "only at the region “verb”" in run.record["background"]


def test_a_masked_model_is_primed_reproducibly(masked):
    table = TABLE.query("structure != 'cleft'")
    first, again = (wuglab.prime(table, masked, repeats=1).tables["trials"] for _ in range(2))
    assert first["gain"].abs().max() > 1e-4
    assert first.equals(again)


def test_the_rate_comes_from_the_held_out_text(causal):
    held_out = pd.DataFrame({"sentence": ["Rain fell all day.", "Rain fell all night."]})
    table = TABLE.query("structure == 'active'")
    run = wuglab.prime(table, causal, lr="auto", held_out=held_out, repeats=1)
    chosen = wuglab.adapt(held_out[:1], causal, lr="auto", held_out=held_out).attrs["lr"]
    assert set(run.tables["trials"]["lr"]) == {chosen}


def test_a_rate_of_zero_primes_nothing(causal):
    run = wuglab.prime(TABLE.query("structure != 'cleft'"), causal, lr=0)
    assert run.tables["matrix"]["effect"].abs().max() < 1e-6
    assert run.tables["tests"]["p"].isna().all()


def test_shared_words_are_warned_of(causal):
    table = TABLE.query("structure == 'active'").replace("dog", "cook", regex=True)
    with pytest.warns(WuglabWarning, match=r"share content words \(cook\)"):
        wuglab.prime(table, causal, repeats=1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lr": "auto"}, "go together"),
        ({"lr": -1}, "from 0 up"),
        ({"via": "context", "lr": 0.1}, "changes no weights"),
        ({"via": "context", "where": ["structure=active"]}, "Add another structure"),
        ({"repeats": 0}, "at least 1"),
        ({"role": "noun"}, "has no role noun"),
    ],
)
def test_bad_settings_are_refused_before_a_model_loads(options, message):
    with pytest.raises(WuglabError, match=message):
        wuglab.prime(TABLE, "never-loaded", **options)


def test_a_prime_that_would_run_into_the_next_sentence_is_refused():
    table = TABLE.assign(sentence=TABLE["sentence"].str.rstrip("."))
    with pytest.raises(WuglabError, match="row 1: this prime has no final punctuation"):
        wuglab.prime(table, "never-loaded", via="context")


def test_each_run_of_one_list_adapts_to_its_own_part_of_the_primes(causal):
    run = wuglab.prime(TABLE.query("structure == 'cleft'"), causal)
    tests, by_hand = TESTS.query("structure == 'cleft'"), []
    for prime in primes_of("cleft"):
        with causal.adapted([prime]):
            by_hand.append(per_token(tests, causal).mean())
    trials = run.tables["trials"]
    found = trials.query("primes == 'intact'").groupby("prime_set")["primed_surprisal"].mean()
    assert sorted(found) == pytest.approx(sorted(by_hand), abs=1e-4)
    with causal.adapted(primes_of("cleft")):
        after_all = per_token(tests, causal).mean()
    gain = per_token(tests, causal).mean() - after_all
    assert run.tables["matrix"]["effect"].item() == pytest.approx(gain, abs=1e-4)
    assert run.tables["matrix"]["low"].isna().all()


def test_primes_that_overflow_the_window_are_refused(causal):
    table = TABLE.copy()
    table.loc[0, "sentence"] = "word " * causal.max_tokens + "."
    with pytest.raises(WuglabError, match="Spread the primes over more lists"):
        wuglab.prime(table, causal, via="context", repeats=1)


@pytest.mark.parametrize("design", [wuglab.PrimingDesign, dict])
def test_a_study_of_ones_own_tests_chosen_cells(causal, design):
    study = wuglab.Study("own", question="Do clefts prime?", materials=wuglab.Materials(TABLE))
    sample = {"without": ["passive"], "tests": 2}
    priming = wuglab.Priming(study, lambda items: design(table=items, repeats=2, sample=sample))

    @priming.test(claim=wuglab.Claim("They do", analysis="clefts", expect="positive"))
    def comparisons(mean):
        yield "clefts", "main", {"on actives": mean([("cleft", "active")], "gain")}

    tables = wuglab.study(study, causal).tables
    intact = tables["trials"].query("primes == 'intact'")
    gains = intact.query("primed == 'cleft' and tested == 'active'")["gain"]
    assert len(gains) == 4
    assert tables["claims"]["estimate"].item() == pytest.approx(gains.mean())
    with pytest.raises(WuglabError, match=r"test_prime.py, line \d+: .* Did you mean mean"):
        priming.figure(lambda means: {})


@pytest.fixture(scope="module")
def folder(causal_folder, tmp_path_factory):
    root = tmp_path_factory.mktemp("prime")
    TABLE.to_csv(root / "table.csv", index=False)
    flags = ["--shuffled", "--untrained", "--seed", "1", "-o", str(root / "run")]
    assert not run_wuglab(["prime", str(root / "table.csv"), "-m", causal_folder, *flags])
    return root / "run"


def test_the_command_runs_both_controls(folder):
    gains = pd.read_csv(folder / "trials.csv").groupby(["model", "primes"])["gain"].mean()
    assert gains.nunique() == 2 * 3  # intact, shuffled and the whole list
    assert {"matrix.svg", "tree.svg", "shuffled.svg"} <= {f.name for f in folder.glob("figures/*")}
    assert_legible(wuglab.open_run(folder))


@pytest.mark.skipif(not has_lmertest(), reason="needs R with lmerTest")
def test_r_refits_the_tests(folder):
    tests = pd.read_csv(folder / "tests.csv")
    both = tests.merge(printed_by(folder / "refit.R"), on=["model", "analysis"])
    assert len(both) == len(tests)
    assert both["t_x"].tolist() == pytest.approx(both["t_y"].tolist(), rel=1e-2)


@pytest.mark.real_model
def test_gpt2_learns_the_structure_that_it_is_primed_with(gpt2):
    table = stimuli(primes=5, tests=2).query("structure != 'active'")
    matrix = wuglab.prime(table, gpt2, repeats=1).tables["matrix"]
    effect = matrix.set_index(["primed", "tested"])["effect"]
    assert effect["cleft", "cleft"] > effect["passive", "cleft"] > 0
    assert effect["passive", "passive"] > effect["cleft", "passive"] > 0


@pytest.mark.real_model
@pytest.mark.skipif(not os.environ.get("WUGLAB_SLOW"), reason="takes minutes: set WUGLAB_SLOW=1")
def test_list_6_gives_the_reference_effects(gpt2):
    if not Path(os.environ.get("WUGLAB_DATA", "."), "relative-clauses").is_dir():
        pytest.skip("WUGLAB_DATA lacks relative-clauses")
    table = wuglab.stimuli("relative-clauses", "published").query("list == 6 and item <= 20")
    matrix = wuglab.prime(table, gpt2, repeats=1).tables["matrix"]
    four = ["orc", "orrc", "prc", "prrc"]
    matrix = matrix[matrix["primed"].isin(four) & matrix["tested"].isin(four)]
    features = table.groupby("structure")[["voice", "reduction"]].first()
    differs = [
        matrix["primed"].map(feature) != matrix["tested"].map(feature)
        for _, feature in features.items()
    ]
    means = matrix.groupby(differs)["effect"].mean()
    assert means.tolist() == pytest.approx([0.78, 0.57, 0.57, 0.43], abs=0.05)


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (changed(1, "phase", "filler"), "row 2: phase is 'filler'"),
        (changed(2, "structure", ""), "row 3: structure is empty"),
        (changed(0, "structure", "actve"), "list 2 has no prime sentence of actve"),
        (changed(20, "sentence", "No role here."), "row 21: this test sentence has no role verb"),
        (stimuli().query("phase == 'test'"), "no row whose phase is prime"),
        (stimuli().drop(columns="phase"), "no column 'phase'"),
    ],
)
def test_a_faulty_table_is_refused_with_its_place(causal, frame, message):
    with pytest.raises(WuglabError, match=message):
        wuglab.prime(frame, causal, role="verb")


@pytest.mark.filterwarnings("error::wuglab.WuglabWarning")  # which stops the run before any work
def test_shared_content_words_are_found_through_their_endings(causal):
    with pytest.raises(WuglabWarning, match=r"content words \(call, cooks\)"):
        wuglab.prime(changed(20, "sentence", "The Cooks call."), causal)
