import json
import re

import families
import plain
import pytest
import torch
from plain import table

from wuglab import Relations, WuglabError, attention, surprisal

MARKED = table("The {b:xylophonist} saw a {a:cassowary}")
TEXT = "The xylophonist saw a cassowary"
ROLES = {"source": "a", "target": "b"}


def tokens_of(offsets, word):
    start, stop = list(re.finditer(r"\S+", TEXT))[word].span()
    return [i for i, (a, b) in enumerate(offsets) if a < stop and b > start]


@pytest.mark.parametrize("kind", ["causal", "masked"])
@pytest.mark.parametrize("pooling", ["mean", "first"])
def test_split_words_are_pooled(request, kind, pooling):
    model = request.getfixturevalue(kind)
    weights, offsets = plain.token_attention(model, TEXT)
    sources, targets = tokens_of(offsets, 4), tokens_of(offsets, 1)
    assert len(sources) > 1 and len(targets) > 1
    to_target = weights[..., targets].sum(-1)[..., sources]
    expected = to_target.mean(-1) if pooling == "mean" else to_target[..., 0]
    found = attention(MARKED, model, head="2-1,0-3", pooling=pooling, **ROLES)
    assert found[["layer", "head"]].to_numpy().tolist() == [[2, 1], [0, 3]]
    assert found["attention"].tolist() == pytest.approx(expected[[2, 0], [1, 3]].tolist(), abs=1e-5)


def test_value_norm_weighting_equals_the_plain_twin(masked):
    layer, values = masked.network.bert.encoder.layer[1].attention, []
    with layer.self.value.register_forward_hook(lambda *call: values.append(call[2][0])):
        weights, offsets = plain.token_attention(masked, TEXT)
    passed_on = values[0][:, 16:24] @ layer.output.dense.weight.detach()[:, 16:24].T
    weighted = torch.nn.functional.normalize(weights[1, 2] * passed_on.norm(dim=1), p=1)
    expected = weighted[tokens_of(offsets, 4)][:, tokens_of(offsets, 1)].sum(1).mean().item()
    found = attention(MARKED, masked, head="1-2", weighting="value-norm", **ROLES)
    assert found["attention"].item() == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("family", ["gpt2", "bloom"])
def test_an_early_head_does_not_run_the_later_layers(family):
    model, ran = families.model(family), []
    attention(MARKED, model, head="2-0", **ROLES)
    for number, layer in enumerate(model.network.base_model.h):
        layer.register_forward_pre_hook(lambda *_, number=number: ran.append(number))
    attention(MARKED, model, head="1-0", **ROLES)
    assert ran == [0, 1]


def test_mistakes_get_one_clear_message(causal):
    with pytest.raises(WuglabError, match=r"row 1: the role a comes after b.*causal"):
        attention(MARKED, causal, head="0-0", source="b", target="a")
    with pytest.raises(WuglabError, match=r"no head 3-0. Its layers are 0 to 2"):
        attention(MARKED, causal, head="3-0", **ROLES)
    with pytest.raises(WuglabError, match=r"'7\.9' is not a head"):
        attention(MARKED, causal, head="7.9", **ROLES)
    with pytest.raises(WuglabError, match="row 1: the sentence has no role 'c'"):
        attention(MARKED, causal, head="0-0", source="c", target="a")
    with pytest.raises(WuglabError, match=r"row 1: the text has 1,10\d tokens.*at most 1,024"):
        attention(table("{b:so} " + "so " * 1100 + "{a:so}"), causal, head="0-0", **ROLES)


def test_token_counts_and_similarity_of_roles(masked):
    marked = table(
        "The {governor:man} saw {dependent:the woman}.",
        "The {governor:man} saw {dependent:the woman} and a {lure:cassowary}.",
    )
    words = Relations(marked, relation="dobj").words(masked)
    assert words[["row", "n_tokens", "split_words"]].to_numpy().tolist() == [[1, 3, 0], [2, 3, 1]]
    vectors = masked.network.get_input_embeddings().weight.detach()
    man, the, woman = vectors[masked.tokenizer.convert_tokens_to_ids(["man", "the", "woman"])]
    found = words["similarity"][0]
    assert found == pytest.approx(torch.cosine_similarity(man, the + woman, 0).item(), abs=1e-5)


def test_heads_are_read_in_every_spelling(causal):
    def heads(spelling):
        found = attention(MARKED, causal, head=spelling, **ROLES)
        return found[["layer", "head"]].to_numpy().tolist()

    for spelling in ("2-1, 0-3,2-1", ["2-1", "0-3"], [(2, 1), [0, 3]]):
        assert heads(spelling) == [[2, 1], [0, 3]]
    assert heads((2, 1)) == [[2, 1]]


@pytest.mark.parametrize(("heads", "typed"), [((2, 1), "2-1"), ([(2, 1), "0-3"], "2-1,0-3")])
def test_a_head_given_as_a_pair_is_recorded_as_it_is_typed(causal, tmp_path, heads, typed):
    attention(MARKED, causal, head=heads, out=tmp_path / "head.csv", **ROLES)
    surprisal(MARKED, causal, ablate=heads, out=tmp_path / "ablate.csv")
    for flag in ("head", "ablate"):
        record = json.loads((tmp_path / f"{flag}.csv.run.json").read_text())
        assert f" --{flag} {typed} " in record["command_line"] + " "
