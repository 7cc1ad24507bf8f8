"""Text is cut and masked directly, since tuning on hundreds of random texts would be too slow."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wuglab.models.training.blocks import NO_LABEL, cut, mask

WORDS = st.sampled_from(["the", "dog", "cassowary", "[SEP]", "[MASK]", "<|endoftext|>", "él"])
TEXTS = st.lists(st.lists(WORDS, min_size=1, max_size=9).map(" ".join), min_size=1, max_size=9)


def tokens(model, text):
    return model.tokenizer(text, add_special_tokens=False, split_special_tokens=True)["input_ids"]


@given(TEXTS, st.integers(8, 30))
def test_a_causal_model_predicts_every_token_and_every_end_once(causal, texts, size):
    blocks, end = cut(causal, texts, size), causal.tokenizer.eos_token_id
    stream = [token for text in texts for token in [*tokens(causal, text), end]]
    assert np.concatenate([block.labels for block in blocks]).tolist() == stream
    assert np.concatenate([block.ids for block in blocks]).tolist() == [end, *stream[:-1]]
    assert stream.count(end) == len(texts)
    assert {len(block.ids) for block in blocks[:-1]} <= {size}


@given(TEXTS, st.integers(8, 30))
def test_a_masked_model_may_be_asked_for_every_token_but_no_separator(masked, texts, size):
    blocks, tokenizer = cut(masked, texts, size), masked.tokenizer
    labels = np.concatenate([block.labels for block in blocks])
    assert labels[labels != NO_LABEL].tolist() == [t for x in texts for t in tokens(masked, x)]
    ends = {(block.ids[0], block.ids[-1]) for block in blocks}
    assert ends == {(tokenizer.cls_token_id, tokenizer.sep_token_id)}
    assert {len(block.ids) for block in blocks[:-1]} <= {size}


def test_masking_follows_berts_shares(masked):
    block, random = cut(masked, ["the dog saw a man"] * 30, 128)[0], np.random.default_rng(0)
    posed = [mask(block, masked.vocabulary, random) for _ in range(400)]
    ids, labels = np.stack([b.ids for b in posed]), np.stack([b.labels for b in posed])
    chosen, original = labels != NO_LABEL, np.broadcast_to(block.ids, ids.shape)
    assert chosen.sum() / 400 / (block.labels != NO_LABEL).sum() == pytest.approx(0.15, abs=0.005)
    assert (ids[chosen] == masked.tokenizer.mask_token_id).mean() == pytest.approx(0.8, abs=0.02)
    assert (ids[chosen] == labels[chosen]).mean() == pytest.approx(0.1, abs=0.02)
    assert (ids[~chosen] == original[~chosen]).all()
    assert (labels[chosen] == original[chosen]).all()
    assert not chosen[:, block.labels == NO_LABEL].any()
