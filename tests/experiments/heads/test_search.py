import os
from collections import Counter, defaultdict
from itertools import product
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from made_trees import conllu, random_treebank

import wuglab
from wuglab import WuglabError, WuglabWarning


def search(model, treebank, **options):
    return wuglab.heads(treebank, model, **options).tables


def plain_attention(network, tokenizer, sentence, choices):
    """[layer, head, from, to] by transformers alone, a word at a time."""
    encoded = tokenizer(" ".join(sentence["word"]), return_offsets_mapping=True)
    ids, offsets = encoded["input_ids"], encoded["offset_mapping"]
    if choices.get("start_token") == "add":
        ids, offsets = [tokenizer.bos_token_id, *ids], [(0, 0), *offsets]
    with torch.no_grad():
        weights = torch.cat(network(torch.tensor([ids]), output_attentions=True).attentions).numpy()
    lengths = sentence["word"].str.len()
    ends = (lengths + 1).cumsum() - 1
    words = [
        [at for at, (left, right) in enumerate(offsets) if left < end and start < right]
        for start, end in zip(ends - lengths, ends, strict=True)
    ]
    pooled = np.zeros((*weights.shape[:2], len(words), len(words)))
    for (i, source), (j, target) in product(enumerate(words), repeat=2):
        rows = source[:1] if choices.get("pooling") == "first" else source
        pooled[:, :, i, j] = weights[:, :, rows][..., target].sum(-1).mean(-1)
    return pooled


def plain_instances(sentence):
    for word in sentence[sentence["governor"] > 0].itertuples():
        governor, dependent = word.governor - 1, word.position - 1
        yield {"obj": "dobj"}.get(word.relation, word.relation), governor, dependent
        if word.relation == "case":
            yield "pobj", dependent, governor


def plain_search(folder, causal, treebank, choices):
    network = transformers.AutoModel.from_pretrained(folder, attn_implementation="eager")
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    outcomes, offsets = defaultdict(list), defaultdict(Counter)
    for _, sentence in wuglab.treebank(treebank).groupby("sentence"):
        attention = plain_attention(network, tokenizer, sentence, choices)
        for relation, governor, dependent in plain_instances(sentence):
            for direction, source, target in [
                ("dependent>governor", dependent, governor),
                ("governor>dependent", governor, dependent),
            ]:
                if causal and target > source:
                    continue
                offsets[relation, direction][target - source] += 1
                for layer, head in np.ndindex(attention.shape[:2]):
                    matrix, word, answer = attention[layer, head], source, target
                    if choices.get("transpose") and source == governor:
                        matrix, word, answer = matrix.T, target, source
                    others = [other for other in range(len(matrix)) if other != word]
                    chosen = max(others, key=matrix[word].__getitem__)
                    outcomes[relation, direction, layer, head].append(chosen == answer)
    return outcomes, offsets


@pytest.mark.parametrize(
    ("kind", "choices"),
    [
        ("masked", {}),
        ("masked", {"pooling": "first", "transpose": True}),
        ("causal", {}),
        ("causal", {"start_token": "add", "pooling": "first", "transpose": True}),
    ],
)
def test_the_search_equals_a_plain_loop(request, tmp_path, kind, choices):
    treebank = random_treebank(tmp_path / "random.conllu", 40)
    # With no winners there are no figures to build.
    scores = search(request.getfixturevalue(kind), treebank, min_instances=999, **choices)["scores"]
    folder = request.getfixturevalue(f"{kind}_folder")
    outcomes, offsets = plain_search(folder, kind == "causal", treebank, choices)

    assert len(scores) == len(outcomes)
    for row in scores.itertuples():
        won = outcomes[row.relation, row.direction, row.layer, row.head]
        distances = offsets[row.relation, row.direction]
        assert (row.score, row.n) == (pytest.approx(np.mean(won)), len(won))
        assert distances[row.offset] == max(distances.values()) == round(row.baseline * row.n)


def test_spacing_by_words_reads_tokenised_text(tmp_path, causal):
    tree = "(+ X 2 punct; we+ X 3 nsubj; 'll X 0 root; go+ X 3 obj; .+ X 3 punct; ) X 3 punct"
    (tmp_path / "written.conllu").write_text(conllu(tree))
    (tmp_path / "words.conllu").write_text(
        "# text = ( we 'll go . )\n" + conllu(tree.replace("+", ""))
    )
    spaced = search(causal, tmp_path / "written.conllu")["scores"]
    for name, same in (("words.conllu", True), ("written.conllu", False)):
        assert spaced.equals(search(causal, tmp_path / name, spacing="written")["scores"]) == same


def test_a_sentence_too_long_is_left_out_and_named(tmp_path, masked):
    long = "go X 0 root" + "; on X 1 dep" * masked.max_tokens
    (tmp_path / "t.conllu").write_text(conllu("we X 2 nsubj; go X 0 root") + conllu(long))
    with pytest.warns(WuglabWarning, match="start at line 4"):
        scores = search(masked, tmp_path / "t.conllu")["scores"]
    assert set(scores["relation"]) == {"nsubj"}


@pytest.mark.parametrize(
    "choices", [{"margin": 10}, {"margin": np.nan}, {"min_instances": 0}, {"pooling": "max"}]
)
def test_bad_settings_are_refused_by_name(choices):
    with pytest.raises(WuglabError, match=next(iter(choices))):
        search("no-model", "no-treebank", **choices)


@pytest.mark.real_model
def test_bert_s_object_head_stands_out_on_a_slice_of_real_text(request, tmp_path):
    dev = Path(os.environ.get("WUGLAB_DATA", ""), "ud-english-ewt", "en_ewt-ud-dev.conllu")
    if not dev.is_file():
        pytest.skip("WUGLAB_DATA lacks ud-english-ewt")
    blocks = dev.read_text(encoding="utf-8").split("\n\n")
    short = [block for block in blocks if "\tobj\t" in block and "\n11\t" not in block]
    (tmp_path / "slice.conllu").write_text("\n\n".join(short[:60]), encoding="utf-8")
    best = search(request.getfixturevalue("bert"), tmp_path / "slice.conllu")["heads"]
    dobj = best.set_index("relation").loc["dobj"]
    assert (dobj["layer"], dobj["head"], dobj["direction"]) == (7, 9, "dependent>governor")
    assert dobj["specialised"]
