"""Reference numbers, and fast against plain, on pretrained models."""

import families
import plain
import pytest
import torch
from plain import table

import wuglab

pytestmark = pytest.mark.real_model

SENTENCES = (
    "The cook left early",
    "The cook left late",
    "In 1984 Zoë paid 7 co-authors 🙂.",
)
PRIMES = [
    f"The {noun} that the {agent} {verb} left."
    for noun in ("cook", "pilot", "farmer", "nurse", "judge")
    for agent, verb in (("boy", "saw"), ("king", "met"), ("aunt", "paid"), ("dog", "bit"))
]
PAIR = table(
    "The guide {governor:showed} the visitor a {dependent:sculpture}.",
    "The guide {governor:showed} the sculpture a {dependent:visitor}.",
    item=[1, 1],
)
OTHERS = {
    "pythia": ("EleutherAI/pythia-70m", "float64"),
    "smollm": ("HuggingFaceTB/SmolLM2-135M", None),
    "roberta": ("FacebookAI/roberta-base", None),
}


@pytest.fixture(scope="module")
def open_model(request):
    loaded = {}

    def by_name(name):
        if name not in OTHERS:
            return request.getfixturevalue(name)
        if name not in loaded:
            loaded[name] = wuglab.load(OTHERS[name][0], dtype=OTHERS[name][1], device="cpu")
        return loaded[name]

    return by_name


@pytest.mark.parametrize("name", ["gpt2", "bert", *OTHERS])
def test_the_fast_path_equals_the_plain_one(open_model, name):
    model = open_model(name)
    assert model._runner.longest_packable and model._projection.is_linear
    assert model.network.dtype == (torch.float64 if name == "pythia" else torch.float32)
    scores = wuglab.surprisal(table(*SENTENCES), model)["surprisal"]
    assert scores.tolist() == pytest.approx(plain.words(model, *SENTENCES), abs=1e-3)

    marked = table("The {b:cook} left {a:early}")
    found = wuglab.attention(marked, model, head="all", source="a", target="b")["attention"]
    weights, _ = plain.token_attention(model, SENTENCES[0])
    first = int(model.kind == "masked")
    expected = weights[:, :, first + 3, first + 1].flatten().tolist()
    assert found.tolist() == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("name", ["gpt2", "pythia", "smollm"])
def test_the_fast_step_equals_the_plain_one(open_model, name):
    model, primes = open_model(name), PRIMES if name == "gpt2" else PRIMES[:6]
    scores = wuglab.adapt(table(*primes), model, lr=0.02, by="sentence")
    ours = scores["adapted_surprisal"] / scores["n_tokens"]
    assert ours.tolist() == pytest.approx(plain.adaptation_losses(model, primes, 0.02)[0], abs=1e-3)


@pytest.mark.parametrize("name", ["gpt2", "bert", "smollm"])
def test_interventions(open_model, name):
    model, sentence = open_model(name), table(SENTENCES[0])
    before = wuglab.surprisal(sentence, model)["surprisal"].tolist()
    assert wuglab.surprisal(sentence, model, ablate=[])["surprisal"].tolist() == before
    twice = table(SENTENCES[0], SENTENCES[0], item=[1, 1])
    patched = wuglab.patch(twice, model, head="2-8")["patched_surprisal"]
    assert patched.tolist() == pytest.approx(before * 2, abs=1e-3)

    ablated = wuglab.surprisal(sentence, model, ablate="2-8")["surprisal"].tolist()
    weight = families.as_out_by_in(families.output_projections(model.network)[2])
    its_slice = weight[:, 8 * 64 : 9 * 64]
    kept = its_slice.clone()
    try:
        its_slice.zero_()
        assert ablated == pytest.approx(plain.words(model, SENTENCES[0]), abs=1e-3)
    finally:
        its_slice.copy_(kept)
    assert ablated != pytest.approx(before, abs=1e-3)


def test_the_word_boundary_correction(gpt2):
    sentence = table("While she dressed the baby cried.")
    corrected = wuglab.surprisal(sentence, gpt2)["surprisal"].tolist()
    raw = wuglab.surprisal(sentence, gpt2, correction=False)["surprisal"].tolist()
    assert corrected == pytest.approx([9.535, 7.574, 14.172, 6.785, 7.823, 20.778], abs=0.01)
    assert raw == pytest.approx([9.579, 7.408, 14.282, 6.843, 7.563, 20.512], abs=0.01)


@pytest.mark.parametrize(
    ("name", "head", "expected"),
    [("bert", "7-9", [0.09747, 0.16390]), ("gpt2", "2-8", [0.17123, 0.19919])],
)
def test_attention_of_the_object_heads(open_model, name, head, expected):
    found = wuglab.attention(
        PAIR, open_model(name), head=head, source="dependent", target="governor"
    )
    assert found["attention"].tolist() == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("name", ["gpt2", "pythia", "smollm"])
def test_exactly_one_start_token_reaches_the_model(open_model, name):
    model, seen = open_model(name), []
    embeddings = model.network.get_input_embeddings()
    wuglab.surprisal(table("Go."), model)
    with embeddings.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0][0].tolist())):
        wuglab.surprisal(table("Go <|endoftext|> now."), model)
    assert seen[0][0] == model.tokenizer.bos_token_id
    assert seen[0].count(model.tokenizer.bos_token_id) == 1


@pytest.mark.parametrize(
    ("sentence", "candidate", "token"),
    [("She peeled an ___.", "orange", ["Ġorange"]), ("___ are sweet.", "Oranges", ["Or", "anges"])],
)
def test_candidates_are_tokenised_inside_the_sentence(open_model, sentence, candidate, token):
    model = open_model("roberta")
    found = wuglab.cloze(table(sentence), model, candidates=[candidate]).iloc[0]
    filled = sentence.replace("___", f"{{gap:{candidate}}}")
    assert found["n_tokens"] == len(token)
    as_role = wuglab.surprisal(table(filled), model, by="role")["surprisal"].item()
    assert found["surprisal"] == pytest.approx(as_role, abs=1e-3)
    assert " ".join(token) in wuglab.check(table(filled), model)["tokens"].item()


def test_an_uncased_model_aligns_by_offsets(bert):
    marked = table("The {a:Café} in {b:İzmir} closed.")
    roles = wuglab.surprisal(marked, bert, by="role")
    words = plain.masked_words(bert, "The Café in İzmir closed.")
    assert roles["text"].tolist() == ["Café", "İzmir"]
    assert roles["surprisal"].tolist() == pytest.approx([words[1], words[3]], abs=1e-3)


def test_a_diverging_run_names_the_rate(gpt2):
    with pytest.raises(wuglab.Diverged, match="learning rate 20"), gpt2.adapted(PRIMES[:1], lr=20):
        pass
