from contextlib import nullcontext

import plain
import pytest
import tiny_models
import transformers
from plain import table
from tokenizers import Tokenizer, models, pre_tokenizers, processors

import wuglab
from wuglab import WuglabError, WuglabWarning, surprisal

pytestmark = pytest.mark.filterwarnings("error::wuglab.WuglabWarning")
SPECIAL = {"bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>", "mask_token": "<mask>"}
PIECES = [*SPECIAL.values(), *"▁小猫吃了鱼。也喝水abc.", "也喝"]


def made(family, **settings):
    """Its tokenizer is like XLM-R's: a word is all that stands between two spaces."""
    tokenizer = Tokenizer(models.Unigram([(piece, -1.0) for piece in PIECES], unk_id=2))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="never")
    tokenizer.post_processor = processors.BertProcessing(("</s>", 1), ("<s>", 0))
    fast = transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **SPECIAL)
    return wuglab.load(tiny_models.build(family, fast, **settings), tokenizer=fast)


@pytest.fixture(scope="module")
def filler():
    return made("bert", masked=True, intermediate_size=64)


@pytest.fixture(scope="module")
def predictor():
    return made("gpt2")


def bits(frame, model, **options):
    return surprisal(frame, model, **options)["surprisal"].tolist()


def by_hand(model, *words):
    """Each word's sum, if each character is a token and is hidden with the rest of its word."""
    ids, sums, start = model.tokenizer.encode("".join(words)), [], 1
    for word in words:
        stop, total = start + len(word), 0.0
        for place in range(start, stop):
            if model.kind == "masked":
                hidden = [*ids[:place], *[3] * (stop - place), *ids[stop:]]
                total -= plain.log_probabilities(model, hidden)[place, ids[place]].item()
            else:
                total -= plain.log_probabilities(model, ids)[place - 1, ids[place]].item()
        sums.append(total / plain.BIT)
        start = stop
    return sums


@pytest.mark.parametrize("kind", ["filler", "predictor"])
def test_a_role_or_a_rows_word_is_the_plain_sum_of_its_own_tokens(request, kind):
    model, words = request.getfixturevalue(kind), ["小猫", "吃了", "鱼。"]
    sums = by_hand(model, *words)
    expected = pytest.approx(sums, abs=1e-3)
    marked = table("{a:小猫}{b:吃了}{c:鱼。}", "{a:小猫}{b:吃了}鱼。", item=[1, 1])
    assert bits(marked, model, by="role") == pytest.approx([*sums, *sums[:2]], abs=1e-3)
    assert bits(table(*words), model, words="sentence") == expected
    adapted = wuglab.adapt(marked[:1], model, by="role")["adapted_surprisal"]
    assert adapted.tolist() == expected
    patched = wuglab.patch(marked.iloc[[0, 0]], model, head="0-0", by="role")["patched_surprisal"]
    assert patched.tolist()[:3] == expected


def test_a_masked_sentence_hides_a_token_at_a_time_but_a_spaced_word_whole(filler):
    assert bits(table("小猫吃了ab"), filler, by="sentence") == pytest.approx(
        [sum(by_hand(filler, *"小猫吃了", "ab"))], abs=1e-3
    )
    parts = bits(table("{x:a}{y:bc}"), filler, by="role")
    assert [sum(parts)] == pytest.approx(by_hand(filler, "abc"), abs=1e-3)


def test_a_context_is_joined_without_a_space(predictor):
    scores = surprisal(table("鱼。", context=["小猫吃了"]), predictor)
    assert scores["word"].tolist() == ["鱼。"]
    assert scores["surprisal"][0] == pytest.approx(
        by_hand(predictor, "小猫吃了", "鱼。")[1], abs=1e-3
    )


def test_a_quoted_word_leaves_a_spaced_sentence_corrected(causal):
    text = "We met in 東京"
    assert bits(table(text), causal) == pytest.approx(plain.words(causal, text), abs=1e-3)


def test_a_token_that_straddles_two_roles_counts_once(predictor):
    with pytest.warns(WuglabWarning, match=r"straddle the edge of a role: '也\|喝'"):
        scores = surprisal(table("{both:{left:猫也}{right:喝水}}。"), predictor, by="role")
    both, left, right = scores["surprisal"]
    assert scores["n_tokens"].tolist() == [3, 2, 1]
    assert left + right == pytest.approx(both)
    with pytest.warns(WuglabWarning, match="straddle the edge of a word"):
        rows = surprisal(table("猫", "也", "喝", "水"), predictor, words="sentence")
    assert rows["surprisal"].isna().tolist() == [False, False, True, False]
    assert rows["surprisal"].sum() == pytest.approx(both, abs=1e-3)


def test_attention_to_two_such_roles_counts_it_once_too(predictor):
    marked = table("{both:{left:猫也}{right:喝水}}{end:。}")
    with pytest.warns(WuglabWarning, match="straddle"):
        shares = wuglab.attention(
            marked, predictor, head="1-1", source="end", target=["both", "left", "right"]
        )["attention"]
    assert shares[1] + shares[2] == pytest.approx(shares[0], abs=1e-6)


def test_spillover_cannot_count_words_without_spaces(predictor):
    with pytest.raises(WuglabError, match="--spillover counts words between spaces"):
        surprisal(table("{a:小猫}吃了"), predictor, by="role", spillover=1)


@pytest.mark.parametrize(
    ("text", "unspaced"),
    [("我用iPhone", True), ("我用 iPhone 拍照", True), ("We met in 東京.", False), ("é", False)],
)
def test_a_quoted_word_does_not_decide_the_script(causal, text, unspaced):
    with pytest.raises(WuglabError, match="counts words between") if unspaced else nullcontext():
        assert len(surprisal(table(f"{{a:{text}}}"), causal, by="role", spillover=1))
