"""The study from its front door, on tiny models, and its reference values on real ones."""

import numpy as np
import pandas as pd
import pytest

import wuglab
from wuglab import WuglabError, WuglabWarning

pytestmark = pytest.mark.filterwarnings("ignore::wuglab.WuglabWarning")

WORDS = [
    ("teacher", "gave", "student", "book"),
    ("father", "sent", "girl", "letter"),
    ("doctor", "showed", "woman", "picture"),
    ("mother", "bought", "boy", "car"),
    ("friend", "told", "child", "story"),
    ("king", "offered", "man", "house"),
]


def items():
    return pd.DataFrame(
        [
            (i, condition, f"The {who} {{governor:{did}}} the {{lure:{a}}} a {{dependent:{b}}}.")
            for i, (who, did, whom, what) in enumerate(WORDS)
            for condition, a, b in [("plausible", whom, what), ("implausible", what, whom)]
        ],
        columns=["item", "condition", "sentence"],
    )


def run(model, stimuli=None, **options):
    stimuli = items() if stimuli is None else stimuli
    options = {"relation": "dobj", "head": "1-2"} | options
    return wuglab.study("encapsulation", model, stimuli=stimuli, **options)


def with_sentence(index, sentence):
    table = items()
    table.loc[index, "sentence"] = sentence
    return table


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("encapsulation") / "run"


@pytest.fixture(scope="module")
def whole(causal, masked, folder):
    exported = wuglab.stimuli("encapsulation", relation=("dobj",))
    extra = exported[exported["item"].isin(["1", "2", "3", "51", "52", "53"])]
    table = pd.concat([items(), extra.assign(item="x" + extra["item"])[items().columns]])
    table = table.assign(score=np.arange(len(table)) % 7, attention="mine")
    return run([causal, masked], table, rating="score", interventions=True, out=folder)


def test_a_run_has_every_part_and_keeps_the_user_s_columns(whole, folder):
    assert {path.stem for path in folder.glob("figures/*.svg")} == {
        "attention",
        "lure",
        "every_head",
    }
    analyses = ["main", "lure", "control", "rare", "covariates", "rating", "ablation in plausible"]
    assert {f"dobj {name}" for name in analyses} <= set(whole.tables["tests"]["analysis"])
    assert set(whole.tables["attention"]["input_attention"]) == {"mine"}
    claims = whole.tables["claims"]
    assert len(claims) == 14 + 2
    assert (
        (claims["verdict"] == "not_run") != claims["claim"].str.contains("the direct object")
    ).all()


@pytest.mark.parametrize(
    "column, how",
    [
        ("attention", {}),
        ("lure_attention", {"source": "lure"}),
        ("attention_other_start", {"start_token": "add"}),
        ("attention_value_norm", {"weighting": "value-norm"}),
    ],
)
def test_the_trials_are_what_the_plain_measure_gives(whole, causal, column, how):
    trials = whole.tables["attention"].query("model == @causal.label").dropna(subset=column)
    how = {"head": "1-2", "source": "dependent", "target": "governor"} | how
    plain = wuglab.attention(trials[["sentence"]], causal, **how)
    assert len(trials) >= 18
    assert trials[column].tolist() == pytest.approx(plain["attention"].tolist(), abs=1e-5)


def test_a_causal_model_is_scored_from_the_attending_word_onward(whole, causal):
    pair = items().iloc[:2]
    plain, ablated = (
        wuglab.surprisal(pair, causal, start_token="none", ablate=head).query("position == 7")
        for head in (None, "1-0")
    )
    changes = whole.tables["intervention_items"].query(
        "model == @causal.label and item == '0' and head == 0"
    )
    found = changes.set_index("intervention").loc["ablation in " + plain["condition"], "change"]
    expected = (ablated["surprisal"] - plain["surprisal"]).tolist()
    assert found.tolist() == pytest.approx(expected, abs=1e-4) != [0, 0]


@pytest.mark.parametrize("kind, words", [("causal", [2, 3, 4, 5, 6]), ("masked", [2])])
def test_the_covariate_is_the_surprisal_of_the_word_that_was_changed(request, kind, words):
    model, table = request.getfixturevalue(kind), items()
    table["sentence"] = table["sentence"].str.replace(
        r".*:(\w+)\} the .*:(\w+)\} a .*:(\w+)\}",
        r"The {dependent:\2} with the \3 {governor:\1} it",
        regex=True,
    )
    found = run(model, table, relation="nsubj").tables["attention"]["surprisal"]
    plain = wuglab.surprisal(table, model, start_token="none" if kind == "causal" else "auto")
    expected = plain[plain["position"].isin(words)].groupby("row")["surprisal"].sum()
    assert found.tolist() == pytest.approx(expected.tolist(), abs=1e-3)


def test_a_set_column_divides_the_items_unless_it_numbers_them(causal):
    table = items().assign(set=["a"] * 6 + ["b"] * 6, item=[0, 0, 1, 1, 2, 2] * 2)
    tables = run(causal, table).tables
    assert set(tables["conclusions"].query("family == 'main'")["sets"]) == {2}
    pairs = tables["attention"].pivot(index="item", columns="condition", values="lure_advantage")
    apart = tables["by_set"].set_index("analysis")["estimate"]
    assert apart["dobj overtaking in set b"] == pytest.approx(
        pairs.loc["b/0":, "implausible"].mean()
    )
    with pytest.warns(WuglabWarning, match="count as one set"):
        numbered = run(causal, items().eval("set = item"))
    assert set(numbered.tables["attention"]["stimulus_set"]) == {"1"}


def test_own_names_no_lure_and_a_word_without_a_frequency(causal):
    table = with_sentence(0, "The teacher {governor:gave} the student a {dependent:zzxqy}.")
    table["sentence"] = table["sentence"].str.replace(r"\{lure:(\w+)\}", r"\1", regex=True)
    table["condition"] = table["condition"].map({"plausible": "good", "implausible": "bad"})
    with pytest.warns(WuglabWarning) as warned:
        result = run(causal, table, condition="good=plausible,bad=implausible")
    messages = " ".join(str(warning.message) for warning in warned)
    assert "no frequency for 'zzxqy'" in messages and "splits 1 of the marked words" in messages
    n = result.tables["tests"].groupby("analysis")["n"].first()
    assert (n["dobj main"], n["dobj no frequency covariate"]) == (11, 12)
    assert "dobj lure" not in n


@pytest.mark.parametrize("paired", [True, False])
def test_ratings_stand_in_for_conditions(causal, paired):
    table = items().drop(columns="condition").assign(score=[7, 2, 6, 1, 5, 3] * 2)
    result = run(causal, table if paired else table.assign(item=range(12)), rating="score")
    analyses = set(result.tables["tests"]["analysis"])
    assert "dobj rating" in analyses and ("dobj main" in analyses) == paired
    assert result.tables["attention"]["condition"][0] == ("plausible" if paired else "rated")


def test_a_treebank_chooses_the_head_and_the_runner_up(masked, tmp_path):
    lines = [
        f"1\t{who}\t_\tNOUN\t_\t_\t2\tnsubj\t_\t_\n2\t{did}\t_\tVERB\t_\t_\t0\troot\t_\t_\n"
        f"3\t{what}\t_\tNOUN\t_\t_\t2\tobj\t_\t_\n\n"
        for who, did, _, _ in WORDS
        for what in [word for words in WORDS for word in words[2:]]
    ]
    treebank = tmp_path / "small.conllu"
    treebank.write_text("".join(lines))
    result = run(masked, head=(), treebank=str(treebank))
    keys = ["direction", "layer", "head", "score"]
    best = wuglab.heads(treebank, masked).tables["heads"].query("relation == 'dobj'")
    assert result.tables["heads"][keys].to_numpy().tolist() == best[keys].to_numpy().tolist()
    assert set(result.tables["every_head"]["scored_on"]) == {"treebank"}
    second = result.tables["every_head"].query("not chosen")["specialisation"].max()
    assert result.tables["every_head"].query("runner_up")["specialisation"].tolist() == [second]
    with pytest.raises(WuglabError, match="too few instances of amod"):
        run(masked, relation="amod", head=(), treebank=str(treebank))


def test_relations_serve_outside_a_study_and_refuse_repeats(causal):
    with pytest.raises(WuglabError, match="row 3: this repeats an earlier sentence"):
        wuglab.Relations(with_sentence(2, items()["sentence"][0]), relation="obj")
    table = items()
    with pytest.raises(WuglabError, match="row 1: attention is read without a context"):
        wuglab.Relations(table.assign(context="It rained."), relation="obj")
    relations = wuglab.Relations(table, relation="obj", head="1-2")
    found = relations.attention(causal, relations.heads(causal)).query("role == 'lure'")
    plain = wuglab.attention(table, causal, head="1-2", source="lure", target="governor")
    assert found["row"].tolist() == plain["row"].tolist()
    assert found["attention"].tolist() == pytest.approx(plain["attention"].tolist(), abs=1e-6)


LONG = "The {governor:saw} {dependent:it}" + " again" * 1100
LATE_LURE = "The {dependent:boy} {governor:ran} to the {lure:house}."


@pytest.mark.parametrize(
    "table, options, message",
    [
        (items(), {"head": "9-0"}, "has no head 9-0"),
        (items(), {"head": "1-2,1-3"}, "a relation has one head"),
        (items(), {"head": "amod=1-2"}, "no relation 'amod'"),
        (items(), {"head": "1-2:verb"}, "--head cannot be"),
        (items(), {"head": "1-2:governor"}, "row 1: .*cannot attend to later words"),
        (items(), {"relation": ()}, "--relation dobj"),
        (items(), {"sets": "4"}, "--sets 4: there is no such set"),
        (items(), {"bound": 0}, "bound must be a number above 0"),
        (items(), {"condition": "plausible=good"}, "your name comes first"),
        (items().drop(columns="item"), {}, "no column 'item'"),
        (items().drop(index=3), {}, "row 3: item 1 is unpaired"),
        (items().assign(item=[0] * 12), {}, "row 3: item 0 has a second plausible"),
        (items().head(4), {}, "2 plausible-implausible pairs"),
        (items().replace("implausible", "odd"), {}, "row 2: .*--condition odd=plausible"),
        (items().assign(model_kind="masked"), {}, "no sentence to test"),
        (with_sentence(4, "The {governor:cat} sat."), {}, "row 5: .*no role 'dependent'"),
        (with_sentence(4, LONG), {}, "row 5: .*tokens"),
        (with_sentence(4, LATE_LURE), {}, "row 5: the lure and the dependent"),
        ("published", {}, "no published materials"),
    ],
)
def test_bad_input_gets_one_clear_message(causal, table, options, message):
    with pytest.raises(WuglabError, match=message):
        run(causal, table, **options)


@pytest.mark.real_model
def test_the_paper_s_models_get_the_paper_s_heads_with_no_treebank(bert, gpt2):
    relations = wuglab.Relations(wuglab.stimuli("encapsulation"))
    heads = pd.concat([relations.heads(bert), relations.heads(gpt2)])
    assert heads[["layer", "head"]].to_numpy().tolist() == [
        *([7, 9], [7, 1], [7, 10], [6, 9]),
        *([2, 8], [4, 3], [2, 0]),
    ]
    assert set(heads["origin"]) == {"paper"} and heads["published"].all()
