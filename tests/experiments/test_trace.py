"""`wuglab trace`, against plain hooks and on a planted route.

Internals compare the fast patching with its slow twin, and leave out slow tests and figures.
"""

import families
import numpy as np
import pandas as pd
import plain
import plain_patching
import pytest
import torch
from command_line import run_wuglab
from legibility import assert_legible
from plain import table

import wuglab
from wuglab import WuglabError
from wuglab.experiments.trace.study import study
from wuglab.measures.trace import THROUGH, Watched, trace_table
from wuglab.models.scoring import Scoring
from wuglab.models.transformer.blocks import Blocks
from wuglab.tables.reading import read_table

HEAD = {"head": "2-1", "source": "c", "target": "b"}
PAIR = ("the {a:man} {b:saw} {c:us} {d:there}", "the {a:dog} {b:saw} {c:them} {d:there}")
SHIFTED = (PAIR[0], "the old {a:dog} {b:saw} {c:them} {d:there}")
VERBS = ("saw", "told", "made", "gave", "took", "found", "left", "got")
PACKED = [name for name, (packs, _) in families.ALL.items() if packs]


@pytest.fixture(autouse=True)
def without_figures(request, monkeypatch):
    """They take most of a tiny run's time."""
    if "drawn" not in request.node.name:
        monkeypatch.setattr(study.parts, "figures", [])


def items(first="man", second="dog"):
    rows = [
        (verb, condition, f"the {{a:{noun}}} {{b:{verb}}} {{c:us}} {{d:there}}")
        for verb in VERBS
        for condition, noun in (("human", first), ("animal", second))
    ]
    return pd.DataFrame(rows, columns=["item", "condition", "sentence"])


def tokens(model, sentence, start):
    """The ids, and each role's token. Every word here is one token."""
    words = sentence.split()
    text = " ".join(word.split(":")[-1].strip("}") for word in words)
    is_added = start and model.kind == "causal"
    ids = plain.with_start(model, text)[0] if is_added else model.tokenizer.encode(text)
    first = len(ids) - len(words) - (model.kind == "masked")
    return ids, {word[1]: first + i for i, word in enumerate(words) if word[0] == "{"}


def plain_value(model, pair, site, watch):
    (ids, roles), (donor, its_roles) = (tokens(model, each, "role" in watch) for each in pair)
    word = ids[roles["d"]]
    if "role" in watch and model.kind == "masked":
        ids[roles["d"]] = donor[its_roles["d"]] = model.tokenizer.mask_token_id
    places = [each["d"] - (model.kind == "causal") for each in (roles, its_roles)]
    if pd.notna(site.role):
        linked = [[roles[site.role]], [its_roles[site.role]]]
    elif "role" in watch:
        linked = [[place] for place in places]
    else:
        linked = [[t for t in range(len(ids)) if site.site != "other keys" or t != roles["b"]]] * 2
    outputs = plain_patching.patched(model, ids, donor, site, *linked, 3 if "role" in watch else 2)
    if "role" in watch:
        return -outputs.logits[0, places[0]].log_softmax(-1)[word].item() / plain.BIT
    return outputs.attentions[2][0, 1, roles["c"], roles["b"]].item()


def check_against_hooks(model, pair, watch, step):
    watched = Watched(("d",)) if "role" in watch else Watched(("c", "b"), (2, 1))
    source, through = read_table(table(*pair, item=[1, 1])), watch.get("through", THROUGH)
    found = trace_table(source, model, watched, through, "item", Scoring(correction=False))
    found = found[found["row"] == 1].dropna(subset="patched_value")
    found = found[(np.arange(len(found)) % step == 0) | ~found["site"].isin(["residual", "head"])]
    expected = [plain_value(model, pair, site, watch) for site in found.itertuples()]
    assert found["patched_value"].tolist() == pytest.approx(expected, abs=1e-4)
    assert np.ptp(expected) > 1e-3
    return set(found["site"])


@pytest.mark.parametrize("family", PACKED)
def test_every_site_equals_plain_hooks(family):
    model, step = families.model(family), 1 if family in ("gpt2", "bert") else 5
    assert len(check_against_hooks(model, PAIR, HEAD, step)) == 6
    assert len(check_against_hooks(model, PAIR, {"role": "d"}, step)) == 3


@pytest.mark.parametrize("family", ["llama", "bert"])
def test_shifted_sentences_are_aligned_by_role(family):
    model = families.model(family)
    assert check_against_hooks(model, SHIFTED, {"role": "d"}, 2) == {"residual", "head", "mlp"}
    assert check_against_hooks(model, SHIFTED, HEAD | {"through": "layers"}, 2) == {"residual"}


def test_a_shifted_query_keeps_the_recipients_position():
    """In layer 0 of a rotary model, the same word has the same query wherever it stands."""
    pair = table(PAIR[0], PAIR[0].replace("the ", "the old "), item=[1, 1])
    found = wuglab.trace(pair, families.model("llama"), **HEAD | {"head": "0-1"}).tables["trace"]
    same = found[found["site"].isin(["query", "key"])]
    assert same["patched_value"].tolist() == pytest.approx(same["value"].tolist(), abs=1e-6)
    assert found.loc[found["site"] == "other keys", "patched_value"].isna().all()


@pytest.mark.parametrize("name", ["causal", "masked"])
def test_patching_all_that_differs_gives_the_other_sentences_value(name, request):
    model = request.getfixturevalue(name)
    pair = [f"{{all:the {noun} {{b:saw}} the {{c:xylophonist}} there}}" for noun in ("man", "dog")]
    pair = table(*pair, item=[1, 1])
    measured = [
        wuglab.attention(pair, model, **HEAD)["attention"],
        wuglab.surprisal(pair, model, by="role").query("role == 'c'")["surprisal"],
    ]
    for watch, values in zip([HEAD, {"role": "c"}], measured, strict=True):
        found = (
            wuglab.trace(pair, model, through="layers", **watch)
            .tables["trace"]
            .query("role == 'all'")
        )
        # After a masked model's first layer, its special tokens differ too.
        for _, rows in found[(found["layer"] == 0) | (name == "causal")].groupby("layer"):
            assert rows["value"].tolist() == pytest.approx(values.tolist(), abs=1e-4)
            assert rows["patched_value"].tolist() == pytest.approx(values[::-1].tolist(), abs=1e-4)
        assert abs(values.diff().iloc[1]) > 1e-3


@pytest.fixture(scope="module")
def planted():
    """Only head 1-2 writes to the stream, and it attends evenly to all earlier words."""
    model = families.model("gpt2")
    for layer, block in enumerate(model.network.transformer.h):
        kept = block.attn.c_proj.weight.data[16:24].clone()
        block.attn.c_proj.weight.data.zero_()
        block.mlp.c_proj.weight.data.zero_()
        if layer == 1:
            block.attn.c_proj.weight.data[16:24] = kept
            block.attn.c_attn.weight.data[:, :32] = 0
    return model


def test_a_planted_route_is_traced(planted, tmp_path, monkeypatch):
    monkeypatch.setattr("wuglab.runs.run.can_draw", lambda: False)
    frame = items().rename(columns={"condition": "kind"}).sample(frac=1, random_state=0)
    run = wuglab.trace(frame, planted, role="d", correction=False, out=tmp_path / "run")
    effects = run.tables["effects"]
    reliable = effects[effects["p_adjusted"] < 0.05]
    assert reliable[["site", "layer", "head", "role"]].astype(object).fillna(
        ""
    ).values.tolist() == [
        ["residual", 0, "", "a"],
        ["residual", 1, "", "a"],
        ["residual", 2, "", "c"],
        ["head", 1, 2, ""],
    ]
    assert reliable["share"].tolist() == pytest.approx([1] * 4, abs=1e-3)
    assert (reliable["low"] > 0).all()
    others = effects.drop(reliable.index)
    assert others["estimate"].eq(0).all() and others["p"].isna().all()
    said = " ".join(run.record["findings"])
    route = "“a” on entering layers 0 to 1 and at the position of “c” on entering layer 2"
    assert "is higher when kind is “" in said and run.record["background"].startswith("Surprisal,")
    assert "must reach the word before “d”" in " ".join(run.record["notes"])
    assert route in said and "head 2 of layer 1 (100%)" in said
    paper = (tmp_path / "run" / "results.txt").read_text(encoding="utf-8")
    assert route in paper and "“c” on entering layer 2 (100%)" in paper
    assert "layer 0 (100%)" not in paper and "permutation test" in paper


def test_effects_are_mean_changes_of_the_logit_in_both_directions(masked):
    run = wuglab.trace(items(), masked, through="inputs", **HEAD)
    rows = run.tables["trace"].query("site == 'query'").set_index(["condition", "item"])
    logits = torch.tensor(rows[["value", "patched_value"]].to_numpy()).logit().numpy()
    logits = pd.DataFrame(logits, rows.index, ["own", "patched"])
    whole = run.tables["difference"].iloc[0]
    high, low = logits.loc[whole["first_label"]], logits.loc[whole["second_label"]]
    assert 0 < whole["estimate"] == pytest.approx((high["own"] - low["own"]).mean())
    moved = (high["own"] - high["patched"] + low["patched"] - low["own"]) / 2
    effect = run.tables["effects"].iloc[0]
    assert [effect["estimate"], effect["se"]] == pytest.approx([moved.mean(), moved.sem()])


def test_the_condition_comes_from_any_column_and_not_from_the_order(planted):
    def estimate(frame):
        return wuglab.trace(frame, planted, role="d", through="layers").tables["difference"][
            "estimate"
        ][0]

    mixed = items().rename(columns={"condition": "kind"}).sample(frac=1, random_state=1)
    assert estimate(mixed) == pytest.approx(estimate(items().drop(columns="condition")), abs=1e-4)
    mixed["side"] = mixed.groupby("item").cumcount()
    with pytest.raises(WuglabError, match=r"kind, side .*--condition"):
        estimate(mixed)


def test_pairs_that_do_not_line_up_or_repeat_are_named_and_counted(causal):
    frame = items()
    frame.loc[1, "sentence"] = frame.loc[1, "sentence"].replace("dog", "xylophonist")
    frame.loc[3, "sentence"] = frame.loc[3, "sentence"].replace("there", "xylophonists")
    run = wuglab.trace(pd.concat([frame, frame[4:6].assign(item="again")]), causal, role="d")
    n = run.tables["effects"].query("site == 'residual'").groupby("role")["n"].max()
    assert n.to_dict() == {"a": 6, "b": 7, "c": 7, "d": 7}
    notes = " ".join(run.record["notes"])
    assert "1 of the 9 pairs (items told). They are left out of every site's test" in notes
    assert "1 of the 9 pairs (items saw). They are left out of some" in notes
    assert "(items again) repeat" in notes


def test_no_pass_grows_with_the_number_of_sites(monkeypatch):
    model, sizes, run = families.model("gpt2", num_hidden_layers=4), [], Blocks.run
    expected = wuglab.trace(items(), model, role="d").tables["trace"]["patched_value"].tolist()

    def noted(self, ids, positions, attention, **more):
        sizes.append(len(attention.pack.ids))
        return run(self, ids, positions, attention, **more)

    monkeypatch.setattr(Blocks, "run", noted)
    monkeypatch.setattr(model._runner, "token_budget", 80)
    found = wuglab.trace(items(), model, role="d").tables["trace"]["patched_value"].tolist()
    assert found == pytest.approx(expected, abs=1e-4)
    assert max(sizes) <= 80


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Say what to watch"),
        ({"head": "0-1", "role": "d"}, "Say what to watch"),
        (HEAD | {"head": "0-1,0-2"}, "watches one head"),
        (HEAD | {"head": "9-1"}, "has no head 9-1"),
        (HEAD | {"source": "a"}, "cannot attend to later words"),
        (HEAD | {"head": "0-1", "through": "components"}, "No head or MLP comes before"),
        ({"role": "d", "through": "inputs"}, "needs --head"),
        ({"role": "d", "through": "neurons"}, "neurons"),
        ({"role": "z"}, "row 1: the sentence has no role 'z'"),
        ({"role": "d", "item": "condition"}, "item human has 8 rows"),
        ({"role": "d", "condition": "item"}, "one row for each of two values"),
    ],
)
def test_what_cannot_be_traced_is_refused(causal, options, message):
    with pytest.raises(WuglabError, match=message):
        wuglab.trace(items(), causal, **options)


def test_a_trace_is_drawn_and_repeated_from_its_folder(causal_folder, tmp_path):
    items().to_csv(tmp_path / "pairs.csv", index=False)
    flags = [word for name, value in HEAD.items() for word in (f"--{name}", value)]
    line = ["trace", tmp_path / "pairs.csv", "-m", causal_folder, "-o", tmp_path / "run"]
    assert run_wuglab([*line, *flags]) == 0
    (tmp_path / "pairs.csv").unlink()
    again = wuglab.rerun(tmp_path / "run")
    assert list(again.figures) == ["layers", "inputs", "components"]
    assert_legible(again)
    assert again.tables["effects"].equals(wuglab.open_run(tmp_path / "run").tables["effects"])


@pytest.mark.real_model
@pytest.mark.parametrize(
    ("name", "head", "expected"),
    [
        ("bert", "7-9", [0.10335, 0.27866, 0.10164, 0.10031, 0.33777, 0.27359]),
        ("gpt2", "2-8", [0.29135, 0.38522, 0.29135, 0.27456, 0.49929, 0.47354]),
    ],
)
def test_reference_values(name, head, expected, request):
    pair = wuglab.stimuli("encapsulation").query("relation == 'dobj' and item == '1'")[:2]
    watch = {"head": head, "source": "dependent", "target": "governor"}
    found = wuglab.trace(pair, request.getfixturevalue(name), through="inputs,layers", **watch)
    rows = found.tables["trace"].query("condition == 'plausible'")
    residual = rows.query("site == 'residual' and role == 'dependent'")
    ours = [rows["value"].iloc[0], *rows["patched_value"][:3], *residual["patched_value"][:2]]
    assert ours == pytest.approx(expected, abs=1e-4)
