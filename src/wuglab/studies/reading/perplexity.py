"""How well the model predicts the stories, frozen and adapted. Perplexity is per word."""

import pandas as pd

from wuglab.studies.adaptation import estimates_table
from wuglab.studies.reading.stimuli import PLACE, Corpus

ALL = "all stories"
RESET = "gain kept after resetting"
KEPT_SHARE = 0.5

_CORPUS = ("corpus", "all")


def passes(corpus: Corpus) -> dict[tuple[str, str], list[str]]:
    """The stories of each adaptation: one story, all of them, or a genre's."""
    found = {("story", story): [story] for story in corpus.stories}
    found[_whole_pass(corpus)] = corpus.stories
    for genre, stories in corpus.genres.items():
        found.setdefault(_genre_pass(corpus, genre), stories)
    return found


def words_table(corpus: Corpus, scores: pd.DataFrame) -> pd.DataFrame:
    """A row a word and model, with its surprisal frozen and under each way of adapting."""
    keys = ["model", *PLACE]
    of_pass = dict(list(scores.groupby(["scope", "name"])))
    afresh = scores.loc[scores["scope"] == "story", [*keys, "surprisal", "adapted_surprisal"]]
    words = afresh[keys].merge(corpus.words.frame, on=PLACE).merge(afresh, on=keys)
    longer = {"corpus_surprisal": of_pass[_whole_pass(corpus)]}
    if corpus.genres:
        read = [(of_pass[_genre_pass(corpus, name)], own) for name, own in corpus.genres.items()]
        longer["genre_surprisal"] = pd.concat(part[part["story"].isin(own)] for part, own in read)
    for column, part in longer.items():
        named = part[[*keys, "adapted_surprisal"]].rename(columns={"adapted_surprisal": column})
        words = words.merge(named, on=keys)
    return words


def perplexity_table(corpus: Corpus, words: pd.DataFrame) -> pd.DataFrame:
    """Without resetting, a genre's figure is from adapting through that genre alone."""
    rows = []
    for model, own in words.groupby("model", sort=False):
        rows.append({"model": model, "texts": ALL, **_perplexities(own, "corpus_surprisal")})
        for genre in corpus.genres:
            found = _perplexities(own[own["genre"] == genre], "genre_surprisal")
            rows.append({"model": model, "texts": genre, **found})
    return pd.DataFrame(rows)


def story_perplexities(words: pd.DataFrame) -> pd.DataFrame:
    columns = ["surprisal", "adapted_surprisal", "corpus_surprisal"]
    means = words.groupby(["model", "story"], sort=False)[columns].mean()
    return (2**means).set_axis(["frozen", "reset", "not_reset"], axis=1).reset_index()


def gain_estimates(corpus: Corpus, words: pd.DataFrame) -> pd.DataFrame:
    """Each story's gain in bits a word, when the model adapts to it from its original weights."""
    fall = words["surprisal"] - words["adapted_surprisal"]
    gains = fall.groupby([words["model"], words["story"]], sort=False).mean()
    stories = gains.index.get_level_values("story")
    wide = {gain_name(ALL): gains}
    wide |= {gain_name(name): gains.where(stories.isin(own)) for name, own in corpus.genres.items()}
    # The pass through all the stories is one adaptation, so it serves only as a fixed yardstick.
    yardstick = (words["surprisal"] - words["corpus_surprisal"]).groupby(words["model"]).mean()
    if len(corpus.stories) > 1:
        least = KEPT_SHARE * yardstick.where(yardstick > 0)
        wide[RESET] = gains - gains.index.get_level_values("model").map(least)
    return estimates_table(pd.DataFrame(wide))


def gain_name(texts: str) -> str:
    return f"gain, {texts}"


def _perplexities(words: pd.DataFrame, not_reset: str) -> dict[str, float]:
    return {
        "n_stories": words["story"].nunique(),
        "n_words": words["surprisal"].count(),
        "frozen": 2 ** words["surprisal"].mean(),
        "not_reset": 2 ** words[not_reset].mean(),
        "reset": 2 ** words["adapted_surprisal"].mean(),
    }


def _whole_pass(corpus: Corpus) -> tuple[str, str]:
    return _CORPUS if len(corpus.stories) > 1 else ("story", corpus.stories[0])


def _genre_pass(corpus: Corpus, genre: str) -> tuple[str, str]:
    """A genre needs no pass of its own if it is one story, or opens the corpus."""
    stories = corpus.genres[genre]
    if len(stories) == 1:
        return "story", stories[0]
    return _CORPUS if stories == corpus.stories[: len(stories)] else ("genre", genre)
