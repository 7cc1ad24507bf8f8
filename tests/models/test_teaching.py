"""New words: `Model.taught` against a plain loop, its tokens, and what it leaves behind."""

import copy
import math

import families
import pytest
import tiny_models
import torch
import transformers
from plain import table
from plain_lstm import random_lstm, save_folder

import wuglab

pytestmark = pytest.mark.filterwarnings("ignore::wuglab.WuglabWarning")

NEW = ["wug", "blicket"]
SENTENCES = ["Wug saw the old man.", "We blicket the wug now.", "The dogs did blicket things."]
STEPS, RATE = 4, 0.05
UNTIED = {"tie_word_embeddings": False}
MODELS = {
    "gpt2": lambda _: families.model("gpt2", torch.float64),
    "llama, untied": lambda _: families.model("llama", torch.float64, **UNTIED),
    "gemma2, scaled and capped": lambda _: families.model("gemma2", torch.float64),
    "bloom, unpacked, with spare rows": lambda _: families.model(
        "bloom", torch.float64, vocab_size=len(families.tokenizer("byte")) + 5
    ),
    "bert": lambda _: families.model("bert", torch.float64),
    "bert, untied": lambda _: families.model("bert", torch.float64, **UNTIED),
    "lstm": lambda folder: wuglab.load(save_folder(folder, random_lstm(tied=False))),
}


@pytest.fixture(scope="module", params=MODELS)
def model(request, tmp_path_factory):
    return MODELS[request.param](tmp_path_factory.mktemp("lstm"))


def is_lstm(model):
    return not model.can("attend")


def ids_of(model, text):
    if is_lstm(model):
        return model.tokenizer.ids(text)
    return model.tokenizer(text, add_special_tokens=False)["input_ids"]


def tables_of(network):
    if hasattr(network, "rnn"):
        layers = network.encoder, network.decoder
    else:
        layers = network.get_input_embeddings(), network.get_output_embeddings()
    return list(dict.fromkeys(layer.weight for layer in layers))


def plain_losses(model, network, text, new):
    """One sentence's loss at each token that counts, by the network's ordinary forward pass."""

    def log_ps(ids):
        output = network(torch.tensor([ids]))
        return getattr(output, "logits", output)[0].log_softmax(-1)

    if model.kind == "causal":
        start = model.tokenizer.start if is_lstm(model) else model.tokenizer.bos_token_id
        ids = [start, *ids_of(model, text)]
        found, first = log_ps(ids), min(i for i, token in enumerate(ids) if token in new)
        return [-found[i - 1, ids[i]] for i in range(first, len(ids))]
    ids, mask = model.tokenizer(text)["input_ids"], model.tokenizer.mask_token_id
    found = log_ps([mask if token in new else token for token in ids])
    losses = [-found[i, token] for i, token in enumerate(ids) if token in new]
    if len(tables_of(network)) == 2:
        others = (i for i in range(1, len(ids) - 1) if ids[i] not in new)
        losses += [-log_ps([*ids[:i], mask, *ids[i + 1 :]])[i, ids[i]] for i in others]
    return losses


def test_teaching_equals_a_plain_loop_and_changes_no_other_weight(model):
    before = copy.deepcopy(model.network.state_dict())
    with model.taught(SENTENCES, new=NEW, steps=0):
        twin, new = copy.deepcopy(model.network), ids_of(model, " ".join(NEW))
        optimiser = torch.optim.Adam(tables_of(twin), RATE)
        for _ in range(STEPS):
            optimiser.zero_grad()
            losses = [each for text in SENTENCES for each in plain_losses(model, twin, text, new)]
            torch.stack(losses).mean().backward()
            for weight in tables_of(twin):
                weight.grad[[i for i in range(len(weight)) if i not in new]] = 0
            optimiser.step()
    with model.taught(SENTENCES, new=NEW, steps=STEPS, lr=RATE):
        for taught, plain in zip(tables_of(model.network), tables_of(twin), strict=True):
            torch.testing.assert_close(taught[new], plain[new], atol=1e-4, rtol=0)
        for name, weight in model.network.state_dict().items():
            old = before[name]
            rows = min(len(old), new[0]) if len(old) >= new[0] else len(old)
            assert torch.equal(weight[:rows], old[:rows]), name
    assert all(weight.grad is None for weight in model.network.parameters())


def state_of(model):
    weights = {name: (w.data_ptr(), w.tolist()) for name, w in model.network.state_dict().items()}
    scores = wuglab.surprisal(table(*SENTENCES), model)["surprisal"].tolist()
    return weights, scores, model.tokenizer, repr(model.network), model.describe()


@pytest.mark.parametrize("kind", ["gpt2", "lstm"])
def test_the_model_is_as_it_was_after_a_block_an_error_or_an_interrupt(kind, tmp_path, monkeypatch):
    model = MODELS[kind](tmp_path)
    before = state_of(model)
    with model.taught(SENTENCES, new=NEW, steps=1):
        assert state_of(model)[1] != before[1]
        assert model.describe()["changes"][0].startswith("taught")
    assert state_of(model) == before
    with pytest.raises(ZeroDivisionError), model.taught(SENTENCES, new=NEW, steps=1):
        raise ZeroDivisionError

    def interrupt(optimiser):
        raise KeyboardInterrupt

    monkeypatch.setattr(torch.optim.Adam, "step", interrupt)
    with pytest.raises(KeyboardInterrupt), model.taught(SENTENCES, new=NEW):
        pass
    assert state_of(model) == before


@pytest.mark.parametrize("kind", ["gpt2", "llama, untied", "bert", "lstm"])
def test_a_new_word_is_one_token_and_stays_so_in_the_saved_model(kind, tmp_path):
    model = MODELS[kind](tmp_path)
    inside = ["The wugs saw a swug.", "The man saw the dog."]
    usual, rows = [ids_of(model, text) for text in inside], table(*SENTENCES, "We saw Wug.")
    with model.taught(SENTENCES, new=NEW, steps=2):
        (wug,) = ids_of(model, "wug")
        assert ids_of(model, "Wug wug Wug") == [wug] * 3
        assert ids_of(model, "The man wug saw.") == [
            *ids_of(model, "The man saw.")[:2],
            wug,
            *ids_of(model, "The man saw.")[2:],
        ]
        assert [ids_of(model, text) for text in inside] == usual
        scores, text = wuglab.surprisal(rows, model), ids_of(model, SENTENCES[0] + " A wug")
    primes = table(*SENTENCES, phase="prime")
    how = {"steps": 2, "repeats": 1, "save": True, "out": tmp_path / "run"}
    run = wuglab.teach(primes, model, new=NEW, **how)
    folder = run.folder / run.tables["taught"]["folder"].item()
    again = wuglab.surprisal(rows, folder)
    assert again["surprisal"].tolist() == pytest.approx(scores["surprisal"].tolist(), abs=1e-3)
    assert (again.loc[again["word"].str.contains("ug|blicket"), "n_tokens"] <= 2).all()
    if not is_lstm(model):
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        assert tokenizer(SENTENCES[0] + " A wug", add_special_tokens=False)["input_ids"] == text
        assert tokenizer.decode(text).lower().endswith("a wug")


def test_a_taught_model_adapts_and_the_untaught_one_adapts_as_before(causal):
    def adapted():
        return wuglab.adapt(table(*SENTENCES[:2]), causal, by="sentence")

    before = adapted()
    with causal.taught(SENTENCES, new=NEW, steps=1):
        inside = adapted()
    assert inside["n_tokens"].tolist() == [6, 6]
    assert inside["adapted_surprisal"][1] != inside["surprisal"][1]
    assert adapted().equals(before)


@pytest.mark.parametrize("start_token", ["auto", "spaced"])
def test_the_boundary_correction_knows_the_new_words(causal, start_token):
    with causal.taught(SENTENCES, new=NEW, steps=20, lr=RATE):
        tokenizer, new = causal.tokenizer, ids_of(causal, " ".join(NEW))
        spaced = [i for token, i in tokenizer.get_vocab().items() if token.startswith("Ġ")]
        ends = [*spaced, *new, tokenizer.eos_token_id]
        opens = ends if start_token == "spaced" else list({*range(len(tokenizer))} - {*spaced})
        with torch.no_grad():
            ps = causal.network(torch.tensor([[ends[-1], *new]])).logits[0].softmax(-1)
        first = ps[0, new[0]] / ps[0, opens].sum() * ps[1, ends].sum()
        second = ps[1, new[1]] / ps[1, ends].sum() * ps[2, ends].sum()
        found = wuglab.surprisal(table("Wug blicket"), causal, start_token=start_token)
    expected = [-math.log2(first), -math.log2(second)]
    assert found["surprisal"].tolist() == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("new", "message"),
    [
        (["wug", "dogs"], "already has 'dogs'"),
        (["wug", "Man"], "already has '[Mm]an'"),
        (["wug", "Wug"], "given twice"),
        (["wug", "a.*"], "cannot be a new word"),
        (["wug", "blicket", "zorp"], "No sentence has the new word zorp"),
        (["wug"], "has no new word"),
        ([], "No new word"),
    ],
)
def test_words_that_cannot_be_taught_are_refused(causal, new, message):
    with pytest.raises(wuglab.WuglabError, match=message), causal.taught(SENTENCES, new=new):
        pass


@pytest.mark.real_model
@pytest.mark.parametrize("name", ["openai-community/gpt2", "google-bert/bert-base-uncased"])
def test_a_real_tokenizer_keeps_its_new_words_when_saved(name, tmp_path):
    original = transformers.AutoTokenizer.from_pretrained(name)
    config = transformers.AutoConfig.from_pretrained(name)
    network = tiny_models.build(config.model_type, original, masked="bert" in name)
    with wuglab.load(network, tokenizer=original).taught(["A wug"], new="wug", steps=0) as model:
        (wug,) = ids_of(model, "wug")
        model.tokenizer.save_pretrained(tmp_path)
    config.save_pretrained(tmp_path)
    opened = transformers.AutoTokenizer.from_pretrained(tmp_path)
    assert opened("Wug wug Wug", add_special_tokens=False)["input_ids"] == [wug] * 3
    assert opened("The wugs don't swug.") == original("The wugs don't swug.")
    assert set(opened.all_special_ids) == set(original.all_special_ids)
