import re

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


def whole_word(model, before, ids):
    """The probability of these tokens, and then of one that does not go on with a word."""
    start = plain.with_start(model, before)[0]
    log_ps = plain.log_probabilities(model, [*start, *ids])[len(start) - 1 :]
    texts = model.tokenizer.batch_decode([[i] for i in range(log_ps.shape[1])])
    going_on = [bool(re.fullmatch(r"['’-]?(?:[^\W_]|\ufffd)+|['’]", text)) for text in texts]
    ending = 1 - log_ps[-1, going_on].exp().sum()
    return (log_ps[range(len(ids)), ids].sum().exp() * ending).item()


def test_the_top_words_of_a_causal_model_are_the_plain_twins(causal):
    found = cloze(table("I saw ___."), causal, top=3)
    first = plain.log_probabilities(causal, plain.with_start(causal, "I saw")[0])[-1].topk(40)
    words = {causal.tokenizer.decode([i]): i for i in first.indices.tolist()}
    words = {word[1:]: i for word, i in words.items() if word[0] == " " and word[1:].isalnum()}
    best = sorted(((whole_word(causal, "I saw", [i]), w) for w, i in words.items()), reverse=True)
    assert found["candidate"].tolist() == [word for _, word in best[:3]]
    assert found["probability"].tolist() == pytest.approx([p for p, _ in best[:3]], rel=1e-2)


def test_the_top_words_of_a_masked_model_are_no_pieces(masked):
    log_ps = plain.log_probabilities(masked, masked.tokenizer.encode("I saw [MASK]."))[3]
    tokens = masked.tokenizer.convert_ids_to_tokens(log_ps.argsort(descending=True).tolist())
    found = cloze(table("I saw ___."), masked, top=200)
    assert found["candidate"].tolist() == [token for token in tokens if token.isalnum()][:200]
    ids = masked.tokenizer.convert_tokens_to_ids(found["token"].tolist())
    assert found["probability"].tolist() == pytest.approx(log_ps[ids].exp().tolist(), rel=1e-3)


@pytest.mark.real_model
def test_a_word_of_several_tokens_stands_in_place_of_its_first(gpt2):
    before = "The largest meat-eating dinosaur was the"
    found = cloze(table(f"{before} ___."), gpt2, top=5).set_index("candidate")
    assert "Tyrannosaurus" in found.index and "Tyrann" not in found.index
    row, ids = found.loc["Tyrannosaurus"], gpt2.tokenizer.encode(" Tyrannosaurus")
    assert row["n_tokens"] == len(ids) > 1
    assert row["probability"] == pytest.approx(whole_word(gpt2, before, ids), rel=1e-2)


@pytest.mark.real_model
def test_an_apostrophe_of_its_own_does_not_end_a_word():
    found = cloze(table("She tried to sleep but she ___"), "EleutherAI/pythia-70m", top=10)
    assert not {"couldn", "didn"} & set(found["candidate"])
    assert found["candidate"].str.fullmatch("(could|did)n['’]t").any()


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


def test_labels_name_candidates_that_differ_from_row_to_row(masked):
    gaps = table("The key ___ here.", "The keys ___ here.").assign(candidates=["is,are", "are,is"])
    found = cloze(gaps, masked, labels="right,wrong")
    assert found["candidate"].tolist() == ["is", "are", "are", "is"]
    assert found["candidate_label"].tolist() == ["right", "wrong"] * 2
    with pytest.raises(WuglabError, match=r"row 2.*the candidates are cost\."):
        cloze(gaps.assign(candidates=["is,are", "cost,cost"]), masked, labels=["right", "wrong"])
    with pytest.raises(WuglabError, match="a different name for each"):
        cloze(gaps, masked, labels="right,right")
    with pytest.raises(WuglabError, match="cannot be used with --top"):
        cloze(gaps, masked, labels="right,wrong", top=2)
