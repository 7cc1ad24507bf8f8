"""A shortcut is right, and is not taken where it would be wrong or the processor lacks it.

Internal names mock processors and faults, and compare packed sentences with plain ones.
"""

import families
import plain
import pytest
import tiny_models
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from plain import table

import wuglab
from wuglab.models import kernels
from wuglab.models.transformer import architecture
from wuglab.models.transformer.packing import prefix_trees, side_by_side

TEXTS = [f"The man saw the {word} there." for word in ["dog", "cat", "boy", "girl", "fox", "house"]]
WORDS = st.sampled_from(["the", "man", "saw", "xylophone", "it.", "7"])
SENTENCES = st.lists(WORDS, min_size=1, max_size=12).map(" ".join)
SEQUENCES = st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=7).map(tuple), max_size=12)


def test_a_family_wrongly_thought_packable_falls_back(monkeypatch):
    monkeypatch.setattr(architecture, "first_position", lambda network: 0)
    model = families.model("roberta")
    assert model._runner.longest_packable == 0
    sentences = [*TEXTS[:2], "The man saw", "Go.", "A well-read xylophonist didn't say 42 things."]
    scores = wuglab.surprisal(table(*sentences), model)["surprisal"]
    assert scores.tolist() == pytest.approx(plain.words(model, *sentences), abs=1e-3)


def test_mixed_products_are_close_and_leave_other_models_exact(tmp_path):
    tokenizer = families.tokenizer("byte")
    network = tiny_models.build("gpt2", tokenizer, hidden_size=128, initializer_range=0.05)
    folder = tiny_models.save(tmp_path, network, tokenizer)
    if not kernels.has_mixed_products():
        with pytest.raises(wuglab.WuglabError, match="needs a CPU with bfloat16"):
            wuglab.load(folder, dtype="mixed")
        return
    mixed = wuglab.surprisal(table(*TEXTS), folder, dtype="mixed")["surprisal"]
    exact = wuglab.surprisal(table(*TEXTS), folder)["surprisal"]
    assert exact.tolist() == pytest.approx(plain.words(wuglab.load(folder), *TEXTS), abs=1e-4)
    assert 1e-4 < (mixed - exact).abs().max() < 0.05


def test_mixed_products_are_refused_where_bfloat16_comes_without_amx(monkeypatch, tmp_path):
    tokenizer = families.tokenizer("byte")
    folder = tiny_models.save(tmp_path, tiny_models.build("gpt2", tokenizer), tokenizer)
    monkeypatch.setattr(kernels, "_capabilities", lambda: {"avx512_bf16": True, "amx_bf16": False})
    with pytest.raises(wuglab.WuglabError, match="needs a CPU with bfloat16"):
        wuglab.load(folder, dtype="mixed")


def missing(*arguments):
    raise AttributeError("_linear_pointwise")


@pytest.mark.parametrize("product", [missing, lambda x, weight, bias, gelu: x @ weight.T])
def test_onednn_is_not_used_if_it_is_missing_or_wrong(monkeypatch, request, product):
    monkeypatch.setattr(kernels, "_onednn_product", product)
    kernels._onednn_works.cache_clear()
    request.addfinalizer(kernels._onednn_works.cache_clear)
    x, weight, bias = torch.randn(3, 4), torch.randn(2, 4), torch.randn(2)
    torch.testing.assert_close(kernels.matmul_t(x, weight, bias), x @ weight.T + bias)


@pytest.mark.skipif(
    not torch.backends.mkldnn.is_available()
    or "AVX" not in torch.backends.cpu.get_cpu_capability(),
    reason="needs oneDNN on x86",
)
def test_onednn_is_used_where_it_is_right():
    assert kernels._onednn_works()


@settings(max_examples=15)
@given(st.lists(SENTENCES, min_size=1, max_size=12), st.integers(5, 200))
def test_company_and_batch_size_change_nothing(causal, sentences, budget):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(causal._runner, "token_budget", budget)
        patch.setattr("wuglab.models.scoring._CHUNK", 2 * budget)
        ours = wuglab.surprisal(table(*sentences), causal)["surprisal"].tolist()
    assert ours == pytest.approx(plain.words(causal, *sentences), abs=1e-3)


@given(SEQUENCES, st.integers(1, 30))
def test_in_a_prefix_tree_a_token_sees_exactly_its_own_past(sentences, budget):
    placed = []
    for pack in prefix_trees(sentences, budget):
        for member, nodes in zip(pack.members, pack.nodes, strict=True):
            placed.append(member)
            for position, node in enumerate(nodes):
                seen = [pack.ids[j] for j in range(node + 1) if node < pack.reach[j]]
                assert tuple(seen) == sentences[member][: position + 1]
                assert pack.positions[node] == position
    assert sorted(placed) == list(range(len(sentences)))


@given(SEQUENCES)
def test_a_shared_prefix_is_computed_once(sentences):
    prefixes = {ids[:end] for ids in sentences for end in range(1, len(ids) + 1)}
    assert sum(len(pack.ids) for pack in prefix_trees(sentences, 1000)) == len(prefixes)


@given(SEQUENCES, st.integers(7, 30), st.integers(0, 8))
def test_packs_keep_to_the_budget_and_have_no_padding(sentences, budget, limit):
    packs = list(side_by_side(sentences, budget, limit))
    assert sum(len(pack.ids) for pack in packs) == sum(map(len, sentences))
    for pack in packs:
        lengths = {len(nodes) for nodes in pack.nodes}
        assert len(pack.ids) <= budget
        assert len(lengths) == 1 if pack.plain else max(lengths) <= limit
