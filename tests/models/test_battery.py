"""What every family must pass. A new family adds a line to `FAMILIES`.

A model's spec is what a run sends to a worker, which would be too slow to start for each family.
"""

import copy
import math
import pickle

import pandas as pd
import pytest
import torch
import word_models
from plain import table
from plain_lstm import random_lstm, save_folder

import wuglab
from wuglab.models.spec import model_spec

pytestmark = pytest.mark.filterwarnings("ignore::wuglab.WuglabWarning")

# For each, what `-m` would take, or a loaded model if there is no such thing.
FAMILIES = {
    "causal transformer": lambda request, folder: request.getfixturevalue("causal_folder"),
    "masked transformer": lambda request, folder: request.getfixturevalue("masked_folder"),
    "LSTM": lambda request, folder: save_folder(folder, random_lstm(tied=True)),
    "n-gram": lambda request, folder: word_models.arpa(folder),
    "user's network": lambda request, folder: word_models.custom(),
}
ABILITIES = {
    *("predict", "fill", "attend", "intervene", "adapt"),
    *("tune", "teach", "embed", "layers", "chat"),
}
TEXTS = (
    "The man saw the woman with the telescope.",
    "The man saw the dog.",
    "The man saw",
    "Go.",
    'The well-read woman didn\'t say: "no".',
    "We go",
)
PAIR = table("The {b:man} saw {a:dogs}", "The {b:dog} saw {a:dogs}", item=[1, 1])


@pytest.fixture(scope="module", params=FAMILIES)
def spec(request, tmp_path_factory):
    return model_spec(FAMILIES[request.param](request, tmp_path_factory.mktemp("family")), {})


@pytest.fixture(scope="module")
def model(spec):
    return spec.load()


def bits(model, *sentences, **options):
    return wuglab.surprisal(table(*sentences), model, **options)["surprisal"].tolist()


def needs(model, ability):
    if not model.can(ability):
        pytest.skip(f"cannot {ability}")


def test_words_and_tokens_sum_to_the_sentence(model):
    whole = bits(model, *TEXTS, by="sentence")
    for by in ("word", "token"):
        parts = wuglab.surprisal(table(*TEXTS), model, by=by, correction=False)
        assert parts.groupby("row")["surprisal"].sum().tolist() == pytest.approx(whole, abs=1e-3)
    in_nats = bits(model, *TEXTS, by="sentence", base="e")
    assert in_nats == pytest.approx([value * math.log(2) for value in whole])


def test_a_batch_equals_its_sentences_alone_with_or_without_details(model):
    alone = [value for text in TEXTS for value in bits(model, text)]
    assert bits(model, *TEXTS) == pytest.approx(alone, abs=1e-3)
    assert bits(model, *TEXTS, extras=["rank"]) == pytest.approx(alone, abs=1e-3)


def test_a_prediction_does_not_see_the_future(model):
    needs(model, "predict")
    one, other, cut = (bits(model, f"The man saw {end}") for end in ("the dog", "a man", ""))
    assert one[:3] == pytest.approx(other[:3], abs=1e-4) == cut
    assert one[3] != pytest.approx(other[3], abs=1e-3)


def test_the_likeliest_word_is_as_likely_when_it_is_offered(model):
    best = wuglab.cloze(table("The man saw ___"), model, top=40)
    assert best["probability"].is_monotonic_decreasing and best["probability"].sum() <= 1
    assert best["candidate"].str.match(r"\w").all() and best["candidate"].is_unique
    word = best.iloc[0]
    offered = wuglab.cloze(table("The man saw ___"), model, candidates=word["candidate"])
    ended = offered["probability"].item() * word["end_probability"]
    assert ended == pytest.approx(word["probability"], rel=1e-3)


def test_each_sentence_is_scored_before_the_step_on_it(model):
    needs(model, "adapt")
    scores = wuglab.adapt(table(*TEXTS[:3]), model, lr=0.5)
    for row, text in enumerate(TEXTS[:3]):
        with model.adapted(TEXTS[:row], lr=0.5):
            expected = bits(model, text)
        ours = scores.loc[scores["row"] == row + 1, "adapted_surprisal"]
        assert ours.tolist() == pytest.approx(expected, abs=1e-3)


def test_restoring_is_exact_even_after_an_error(model):
    needs(model, "adapt")
    weights, before = copy.deepcopy(model.network.state_dict()), bits(model, *TEXTS)
    with pytest.raises(KeyboardInterrupt), model.adapted(TEXTS, lr=0.5):
        outer = bits(model, *TEXTS)
        assert sum(outer) < sum(before)
        with model.adapted(["We go home."], lr=0.5):
            pass
        assert bits(model, *TEXTS) == outer
        raise KeyboardInterrupt
    assert bits(model, *TEXTS) == before
    assert all(torch.equal(weights[name], w) for name, w in model.network.state_dict().items())
    assert all(parameter.grad is None for parameter in model.network.parameters())


def test_an_untrained_twin_is_seeded_and_different(spec, model):
    needs(model, "adapt")
    by_spec, loaded = (model_spec(model, {}).untrained(3).load(), spec.untrained(3).load())
    assert by_spec.label.endswith("(untrained)")
    assert bits(by_spec, *TEXTS) == bits(loaded, *TEXTS) != bits(model, *TEXTS)


def test_a_worker_gets_the_same_model_through_pickle(spec, model):
    sent = pickle.loads(pickle.dumps(spec)).load()
    pd.testing.assert_frame_equal(*(wuglab.surprisal(PAIR, each) for each in (sent, model)))


def test_what_it_lacks_is_refused_by_name_before_loading(spec, model, monkeypatch, tmp_path):
    # Only loading shows whether it has a chat template.
    assert spec.abilities() - {"chat"} == model.abilities <= ABILITIES
    monkeypatch.setattr(type(spec), "load", None)
    source = spec.loaded or spec.name
    asks = {
        "attend": lambda: wuglab.attention(PAIR, source, head="all", source="a", target="b"),
        "intervene": lambda: wuglab.surprisal(PAIR, source, ablate="0-0"),
        "adapt": lambda: wuglab.adapt(PAIR, source),
        "tune": lambda: wuglab.tune(table(*TEXTS), source, out=tmp_path / "run"),
    }
    for ability in ABILITIES - spec.abilities():
        with pytest.raises(wuglab.WuglabError, match=rf"\({ability}\), and .* needs a"):
            asks.get(ability, lambda: spec.require(ability, purpose="this"))()  # noqa: B023
    assert not (tmp_path / "run").exists()


def test_a_name_may_carry_a_revision():
    spec = model_spec("EleutherAI/pythia-70m@step1000", {})
    assert (spec.name, spec.revision) == ("EleutherAI/pythia-70m", "step1000")
