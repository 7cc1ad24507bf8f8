import math

import plain
import pytest
from plain import table

from wuglab import WuglabError, WuglabWarning, cloze

CANDIDATES = ["cat", "cassowary", "sea lion"]


def test_causal_candidates_are_scored_whole_from_what_comes_before(causal):
    with pytest.warns(WuglabWarning, match="words after a gap do not affect"):
        found = cloze(table("I saw a ___ there."), causal, candidates=CANDIDATES)
    for candidate, row in zip(CANDIDATES, found.itertuples(), strict=True):
        expected = sum(plain.causal_words(causal, f"I saw a {candidate}", correction=False)[3:])
        assert row.surprisal == pytest.approx(expected, abs=1e-3)
        assert row.probability == pytest.approx(2**-expected, rel=1e-3)
        assert row.n_tokens == len(causal.tokenizer.encode(f" {candidate}"))


def test_masked_candidates_are_unmasked_left_to_right(masked):
    found = cloze(table("I saw a [MASK] there."), masked, candidates=CANDIDATES)
    for candidate, row in zip(CANDIDATES, found.itertuples(), strict=True):
        ids = masked.tokenizer.encode(f"I saw a {candidate} there.")
        end, total = len(ids) - 3, 0
        for place in range(4, end):
            hidden = [*ids[:place], *[masked.tokenizer.mask_token_id] * (end - place), *ids[end:]]
            total -= plain.log_probabilities(masked, hidden)[place, ids[place]].item() / plain.BIT
        assert (row.surprisal, row.n_tokens) == (pytest.approx(total, abs=1e-3), end - 4)


@pytest.mark.parametrize("kind", ["causal", "masked"])
def test_single_token_candidates_share_one_pass(request, kind):
    model, sizes = request.getfixturevalue(kind), []
    cloze(table("Then ___"), model, top=1)
    embeddings = model.network.get_input_embeddings()
    with embeddings.register_forward_pre_hook(lambda _, ids: sizes.append(ids[0].numel())):
        cloze(table("I saw ___"), model, candidates="him")
        cloze(table("I saw ___"), model, candidates="him,her,it,us")
    assert len(sizes) == 2 and sizes[0] == sizes[1]


@pytest.mark.parametrize("kind", ["causal", "masked"])
def test_the_top_tokens_are_the_plain_twins(request, kind):
    model = request.getfixturevalue(kind)
    if kind == "causal":
        log_ps = plain.log_probabilities(model, plain.with_start(model, "I saw")[0])[-1]
    else:
        log_ps = plain.log_probabilities(model, model.tokenizer.encode("I saw [MASK]."))[3]
    log_ps[model.tokenizer.all_special_ids] = -math.inf
    found, best = cloze(table("I saw ___."), model, top=4), log_ps.topk(4)
    assert found["token"].tolist() == model.tokenizer.convert_ids_to_tokens(best.indices.tolist())
    assert found["probability"].tolist() == pytest.approx(best.values.exp().tolist(), rel=1e-3)


def test_stray_spaces_change_nothing(causal):
    messy = table(" ___", "I drank the  ___", context=["I drank the ", ""], candidates=[" tea"] * 2)
    clean = cloze(table("I drank the ___"), causal, candidates="tea")["surprisal"].item()
    assert cloze(messy, causal)["surprisal"].tolist() == pytest.approx([clean] * 2, abs=1e-4)


def test_an_unknown_candidate_is_missing(masked):
    with pytest.warns(WuglabWarning, match="no probability for 東"):
        found = cloze(table("I saw ___."), masked, candidates="東,it")
    assert found["probability"].isna().tolist() == [True, False]


def test_mistakes_name_the_row():
    with pytest.raises(WuglabError, match="row 2: the sentence has 0 gaps"):
        cloze(table("I saw ___.", "I saw."), "unused", candidates="it")
    with pytest.raises(WuglabError, match="row 2: candidates is empty"):
        cloze(table("I ___.", "We ___.", candidates=["go", None]), "unused")
    with pytest.raises(WuglabError, match="Nothing to put in the gaps"):
        cloze(table("I ___."), "unused")
