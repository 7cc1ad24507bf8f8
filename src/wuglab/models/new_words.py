"""New words: which are allowed, and what a model is asked in order to learn them."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass

import regex

from wuglab.errors import WuglabError
from wuglab.models.base import BaseModel
from wuglab.models.encoding import Encoding, Vocabulary, capitalised_or_not
from wuglab.models.queries import Query
from wuglab.models.scoring import Passage, causal_queries, mask_id, masked_query, wanted_tokens
from wuglab.sentences.scripts import UNSPACED
from wuglab.tables.columns import column_list

_WORD = regex.compile(r"\p{L}[\p{L}\p{M}\p{Nd}]*")


@dataclass(frozen=True)
class Lesson:
    """One teaching of the new words, which no other affects."""

    sentences: Sequence[tuple[Passage, Encoding]]
    seed: int
    rotation: int = 0  # each word starts where the one this many places before it would
    is_mirrored: bool = False  # the starts lie on the other side of the mean


def word_list(new: str | Sequence[str]) -> list[str]:
    if not (words := column_list(new)):
        raise WuglabError("No new word was given. Name them as in --new wug,blicket.")
    for place, word in enumerate(words):
        if not _WORD.fullmatch(word) or UNSPACED.search(word):
            raise WuglabError(
                f"{word!r} cannot be a new word. Write letters alone, in a script that puts spaces "
                "between words."
            )
        if word.casefold() in map(str.casefold, words[:place]):
            raise WuglabError(f"The new word {word} is given twice. Give it once, in any case.")
    return words


def words_in(text: str, words: Sequence[str]) -> list[str]:
    return [
        word
        for word in words
        if re.search(rf"(?<!\w)(?:{'|'.join(capitalised_or_not(word))})(?!\w)", text)
    ]


def require_new(model: BaseModel, words: Sequence[str]) -> None:
    for word in words:
        for form in capitalised_or_not(word):
            if _is_token(model.vocabulary, form):
                raise WuglabError(
                    f"{model.label} already has {form!r} as a token, so {word} is not new to it. "
                    "Choose another word."
                )


def _is_token(vocabulary: Vocabulary, word: str) -> bool:
    with suppress(WuglabError):  # a word list that has neither the word nor <unk>
        return any(vocabulary.named(text) is not None for text in (word, f" {word}"))
    return False


def lesson_queries(
    model: BaseModel, lesson: Lesson, new: Collection[int], *, is_tied: bool
) -> list[Query]:
    """A causal model predicts a sentence from its first new word on. A masked one predicts the
    new words, and the others too if nothing else would train the new words' input embeddings."""
    queries = []
    for passage, encoding in lesson.sentences:
        places = [place for place, token in enumerate(encoding.ids) if token in new]
        if not places:
            raise WuglabError(
                f"The sentence {passage.text!r} has no new word, so it can teach nothing. Put one "
                "in, as a whole word, or remove the sentence."
            )
        wanted = wanted_tokens(passage, encoding)
        if model.can("predict"):
            later = [place for place in wanted if place >= max(1, places[0])]
            queries += causal_queries(model, encoding, later)
            continue
        hidden = tuple(mask_id(model) if token in new else token for token in encoding.ids)
        queries.append(Query(hidden, places, [encoding.ids[place] for place in places]))
        if not is_tied:
            others = (place for place in wanted if place not in places)
            queries += [masked_query(model, encoding, range(at, at + 1)) for at in others]
    if not queries:
        raise WuglabError("The sentences leave nothing to predict. Write longer ones.")
    return queries
