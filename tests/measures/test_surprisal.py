import math
import unicodedata

import families
import numpy as np
import pandas as pd
import plain
import pytest
from plain import table

import wuglab
from wuglab import WuglabError, WuglabWarning, surprisal


@pytest.fixture(params=["causal", "masked"])
def model(request):
    return request.getfixturevalue(request.param)


def bits(sentences, model, **options):
    return surprisal(sentences, model, **options)["surprisal"].tolist()


def test_original_masking_hides_one_token(masked):
    text = "The xylophonist sang."
    ours = bits(table(text), masked, masking="token")
    assert ours == pytest.approx(plain.masked_words(masked, text, mask_word=False), abs=1e-3)
    assert ours != pytest.approx(bits(table(text), masked), abs=1e-3)


def test_without_a_start_token_the_whole_first_word_is_missing(causal):
    sentence = table("Xylophonists bark.")
    first, second = bits(sentence, causal, start_token="none")
    assert math.isnan(first) and second > 0
    assert math.isnan(bits(sentence, causal, start_token="none", by="sentence")[0])


def test_a_tokenizer_that_adds_a_start_token_gets_no_second():
    model, seen = families.model("llama"), []
    surprisal(table("Go."), model)
    embeddings = model.network.get_input_embeddings()
    with embeddings.register_forward_pre_hook(lambda _, ids: seen.append(ids[0][0].tolist())):
        for start_token in ("auto", "add", "none"):
            surprisal(table("We <s> go"), model, start_token=start_token)
    assert [ids.count(model.tokenizer.bos_token_id) for ids in seen] == [1, 1, 0]


def test_a_context_conditions_without_being_scored(model):
    expected = plain.words(model, "I drank the tea slowly")[3:]
    for context, sentence in [("I drank the", "tea slowly"), ("I drank the ", " tea  slowly\n")]:
        scores = surprisal(table(sentence, context=[context]), model)
        assert scores[["position", "word"]].to_numpy().tolist() == [[1, "tea"], [2, "slowly"]]
        assert scores["surprisal"].tolist() == pytest.approx(expected, abs=1e-3)


def test_tokenised_text_is_scored_as_typed_with_one_warning(causal):
    with pytest.warns(WuglabWarning, match="looks tokenised") as caught:
        ours = bits(table("the kettle boiled .", "it did ."), causal)
    assert len(caught) == 1
    assert ours == pytest.approx(plain.words(causal, "the kettle boiled .", "it did ."), abs=1e-3)


def test_a_role_is_the_marked_occurrence_and_may_spill_over(model):
    marked = table("The dog that the {x:dog} chased barked.", "{x:We} {y:go home}")
    words = plain.words(model, "The dog that the dog chased barked.", "We go home")
    assert bits(marked, model, by="role") == pytest.approx(
        [words[4], words[7], words[8] + words[9]], abs=1e-3
    )
    spilt = surprisal(marked, model, by="role", spillover=2)
    assert spilt["text"].tolist() == ["dog chased barked.", "We go home", "go home"]
    assert spilt["surprisal"][0] == pytest.approx(sum(words[4:7]), abs=1e-3)


@pytest.mark.parametrize("form", ["NFC", "NFD"])
@pytest.mark.parametrize("space", [" ", "\u00a0", " \u200b"])
def test_bytes_and_accents_are_counted_once_and_come_back_as_typed(causal, form, space):
    text = unicodedata.normalize(form, f"Zoë met{space}Čapek 🙂 in 東京.")
    for marks, read in [("as-typed", text), ("auto", "Zoë met Čapek 🙂 in 東京.")]:
        scores = surprisal(table(text), causal, marks=marks)
        assert scores["word"].tolist() == text.split()
        assert scores["n_tokens"].sum() == len(causal.tokenizer.encode(read))
        assert (scores["surprisal"] > 0).all()


def test_a_word_without_tokens_is_missing_and_an_unknown_one_is_reported(masked):
    with pytest.warns(WuglabWarning, match="no token for '東'"):
        scores = surprisal(table("We \u200b go 東"), masked, marks="as-typed")
    assert scores["n_tokens"].tolist() == [1, 0, 1, 1]
    assert scores["surprisal"].isna().tolist() == [False, True, False, False]


def test_typed_special_tokens_are_text(model):
    text = "We <|endoftext|> [SEP] [MASK] {{x}} go"
    assert bits(table(text), model) == pytest.approx(plain.words(model, text), abs=1e-3)
    assert surprisal(table(text), model)["n_tokens"][1:4].min() > 1


@pytest.mark.parametrize("length", [15, 16, 17, 50])
@pytest.mark.parametrize("family", ["gpt2", "bert"])
def test_beyond_the_window_each_token_is_scored_once(family, length):
    model = families.model(family, max_position_embeddings=16)
    long_word = "qzqzq"
    pieces = len(model.tokenizer.tokenize(f" {long_word}"))
    before = min(13, length - pieces)
    text = " ".join([*["the"] * before, long_word, *["man"] * (length - pieces - before)])
    tokens = surprisal(table(text), model, by="token")
    words = surprisal(table(text), model)
    assert len(tokens) == words["n_tokens"].sum() == length
    assert np.isfinite(tokens["surprisal"]).all() and np.isfinite(words["surprisal"]).all()
    if family == "gpt2":
        ids = plain.with_start(model, text)[0]
        for token in range(1, length + 1):
            shift = math.ceil(max(0, token - 16) / 7) * 7
            log_ps = plain.log_probabilities(model, [ids[0], *ids[1 + shift : token]])
            expected = -log_ps[-1, ids[token]].item() / plain.BIT
            assert tokens["surprisal"][token - 1] == pytest.approx(expected, abs=1e-3)


def test_masked_scoring_of_a_long_text_keeps_to_the_token_budget(masked):
    sizes = []
    embeddings = masked.network.get_input_embeddings()
    with embeddings.register_forward_pre_hook(lambda _, ids: sizes.append(ids[0].numel())):
        scores = surprisal(table(" ".join(["the", "man"] * 175)), masked)
    assert len(scores) == 350 and max(sizes) <= masked._runner.token_budget


def test_repeated_rows_are_scored_once_and_returned_for_each(model):
    sizes = []
    surprisal(table("Go."), model)
    embeddings = model.network.get_input_embeddings()
    with embeddings.register_forward_pre_hook(lambda _, ids: sizes.append(ids[0].numel())):
        once = bits(table("We go home"), model)
        many = surprisal(table(*["We go home"] * 16, list=range(16)), model)
    assert sizes[0] == sizes[1] and len(sizes) == 2
    assert many["surprisal"].tolist() == once * 16
    assert many["row"].tolist() == [row for row in range(1, 17) for _ in range(3)]


def test_extra_columns(causal):
    scores = surprisal(table("We go"), causal, extras=["entropy", "rank", "frequency", "length"])
    ids = plain.with_start(causal, "We go")[0]
    log_ps = plain.log_probabilities(causal, ids)[-2].numpy()
    last = scores.iloc[-1]
    assert last["entropy"] == pytest.approx(-(np.exp(log_ps) * log_ps).sum() / plain.BIT, abs=1e-3)
    assert last["rank"] == (log_ps > log_ps[ids[-1]]).sum() + 1
    assert last["length"] == 2 and 5 < last["frequency"] < 7


def test_the_input_is_unchanged_and_clashing_columns_are_kept(causal):
    given = table("We go", surprisal=["mine"])
    before = given.copy()
    with pytest.warns(WuglabWarning, match="input_surprisal"):
        assert surprisal(given, causal)["input_surprisal"].tolist() == ["mine"] * 2
    pd.testing.assert_frame_equal(given, before)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "letter"}, "by cannot be 'letter'"),
        ({"by": "role"}, "has no roles"),
        ({"spillover": 1}, "--spillover goes with --by role"),
        ({"group": "story"}, "go with --words"),
        ({"base": 3}, "base cannot be 3"),
    ],
)
def test_bad_settings_are_refused_before_the_model_loads(options, message):
    with pytest.raises(WuglabError, match=message):
        wuglab.surprisal(table("We go"), "a model that is never opened", **options)


@pytest.mark.parametrize("marker", ["<|im_start|>", "[INST]", "<start_of_turn>", "<|user|>"])
def test_a_chat_templates_markers_are_refused_without_chat(causal, marker):
    given = table("{a:We} {b:go} ___", "{a:I} {b:go} ___", context=["", f"{marker}\nSay it.\n"])
    for measure, options in [
        (surprisal, {}),
        (wuglab.cloze, {"top": 1}),
        (wuglab.attention, {"head": "0-0", "source": "b", "target": "a"}),
    ]:
        with pytest.raises(WuglabError, match=r"row 2: .* is a chat template's marker"):
            measure(given, causal, **options)
        assert len(measure(given, causal, marks="as-typed", **options))
    with pytest.warns(WuglabWarning, match=r"chat marker \(1\)"):
        wuglab.check(given, causal)
