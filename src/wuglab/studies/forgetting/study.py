"""Does a second genre erase the first? (van Schijndel & Linzen 2018)

The model adapts to one genre and then to another. Held-out text of the first is scored each time.
"""

import math
from collections.abc import Iterator
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

import wuglab

from .materials import PHASES, TREEBANK, corpus_genres, sample, texts, trained_on

study = wuglab.Study(
    "forgetting",
    question="Does adapting to a second genre erase what the model learnt from the first?",
    background="The model learns from sentences of one genre, and then from sentences of a second. "
    "We test it on unseen sentences of the first genre. Lower perplexity means better "
    "prediction. The tests measure changes in bits, where one bit halves or doubles perplexity.",
    models=["openai-community/gpt2"],
    needs=["predict", "adapt"],
    materials=wuglab.Materials(
        corpus_genres,
        published=corpus_genres,
        columns=["genre", "sentence"],
        optional={"phase": ""},
        levels={"phase": PHASES},
        marks="as-typed",  # bullets and apostrophes are part of a genre
    ),
    published_models="its own word-level LSTM, trained on 90 million words",
    references=["vanschijndel2018"],
)
CORPORA = {
    TREEBANK: "Silveira et al., 2014",
    "brown": "Francis & Kučera, 1979",
    "masc": "Ide et al., 2010",
}
QUICK_GENRES, QUICK_SENTENCES, FIRST_ADAPTATIONS = 6, 30, 5
PAIR = ["model", "repeat", "first", "second"]
GENRES = {"first": "first_genre", "second": "second_genre"}
STAGES = {"before": "before", "after_first": "after the first genre", "after_both": "after both"}
CONTRASTS = {  # the stage that the paper found higher, then the lower
    "learnt": ("before", "after_first"),
    "forgotten": ("after_both", "after_first"),
    "kept": ("before", "after_both"),
}
BOUND = 0.1  # bits a token: about a tenth of the paper's smallest change, from 38 to 73
CLAIMS = {
    "learnt": ("Adapting to a genre lowers its perplexity", "perplexity fell from about 240 to 38"),
    "forgotten": (
        "A second genre raises the perplexity of the first",
        "perplexity rose from about 38 to 73",
    ),
    "kept": (
        "After the second genre, perplexity is still lower than at the start",
        "perplexity fell from about 240 to 73",
    ),
}
SECOND_GENRE = (  # if the estimate is positive, negative, undecided, or within the bound
    "makes the first harder to predict",
    "makes the first easier to predict",
    "is not shown to make the first harder to predict",
    "hardly changes how well the first is predicted",
)
IN_THE_END = (
    "and some of the learning survives",
    "and the model ends worse at it than it began",
    "but this run cannot tell whether any learning survives",
    "and the model ends about as good at it as it began",
)
BETTER = "and the model ends better at it than it began"  # with no learning that could survive
DOUBT = " The learning itself is seen on average, but is not statistically reliable."
STEPS = {
    "learnt": "When the model learns the first genre",
    "forgotten": "When it then learns the second",
    "kept": "From start to end",
}


@study.settings
class Settings:
    lr: float | None = wuglab.setting(published=20, above=0)
    """The learning rate. By default 0.02, or an LSTM's own."""
    repeats: int | None = wuglab.setting(least=1)
    """How many samples of each genre to adapt to. Default: enough for five first adaptations."""
    sentences: int = wuglab.setting(quick=QUICK_SENTENCES, paper=1000, least=1)
    """The most sentences of a genre to adapt to, and to hold out."""
    corpus: str | None = None
    """Whose genres: ud-english-ewt (the default), brown or masc, or some of them, as in
    brown:news,lore,romance. The model must not have been trained on them."""


study.step(texts)


@study.step
def courses(
    items: pd.DataFrame, texts: pd.DataFrame, settings: Settings, size: str, seed: int
) -> Iterator[dict[str, Any]]:
    """Every other genre follows each first one; in a quick run, one other, in rotation."""
    genres, n = items["genre"].unique().tolist(), settings.sentences
    genres = genres[:QUICK_GENRES] if size == "quick" else genres
    for repeat in range(1, 1 + (settings.repeats or math.ceil(FIRST_ADAPTATIONS / len(genres)))):
        random = np.random.default_rng([abs(seed), repeat])
        for place, first in enumerate(genres):
            others = genres[place + 1 :] + genres[:place]
            if size == "quick":
                others = [others[(repeat - 1) % len(others)]]
            seconds = pd.concat([sample(texts, other, n, random)[0] for other in others])
            primes, held_out = sample(texts, first, n, random)
            labels = {"repeat": repeat, "first": first}
            yield labels | {"primes": primes, "seconds": seconds, "held_out": held_out}


@study.measure(
    over="courses", passes={"primes": "adapt", "seconds": "adapt", "held_out": 4}, save=False
)
def scored(
    model: wuglab.Model,
    primes: pd.DataFrame,
    seconds: pd.DataFrame,
    held_out: pd.DataFrame,
    settings: Settings,
    stimuli: str,
) -> pd.DataFrame:
    corpus, genres = settings.corpus or TREEBANK, [*primes["genre"], *seconds["genre"]]
    if stimuli != "own" and (seen := trained_on(model.label, corpus, sorted(set(genres)))):
        raise wuglab.WuglabError(
            f"{model.label} was trained on {corpus.partition(':')[0]}'s {', '.join(seen)}, so has "
            "little to learn from that text. Choose another --corpus, or train without it."
        )

    def scores() -> pd.DataFrame:  # by word, as the first has no score without a start token
        words = wuglab.surprisal(held_out, model, correction=False).dropna(subset="surprisal")
        return words.groupby("row")[["n_tokens", "surprisal"]].sum()

    rows, parts = scores().rename(columns={"surprisal": "before"}).reindex(held_out.index), []
    with model.adapted(primes, lr=settings.lr):
        rows["after_first"] = scores()["surprisal"]
        for second, lessons in seconds.groupby("genre", sort=False):
            with model.adapted(lessons, lr=settings.lr):
                parts.append(rows.assign(second=second, after_both=scores()["surprisal"]))
    return pd.concat(parts).rename_axis("held_out").reset_index()


@study.table
def trials(scored: pd.DataFrame, texts: pd.DataFrame) -> pd.DataFrame:
    # The measurements hold no text, so that a piece of a run can be shared without the corpus.
    return scored.join(texts["sentence"], on="held_out")[[*PAIR, "sentence", "n_tokens", *STAGES]]


@study.table
def perplexity(trials: pd.DataFrame) -> pd.DataFrame:
    """Perplexity per token on held-out text of the first genre."""
    grouped = trials.groupby(PAIR, sort=False)
    sums = grouped[[*STAGES, "n_tokens"]].sum(min_count=1)
    return 2 ** sums[list(STAGES)].div(sums["n_tokens"], axis=0)


@study.step
def overall(perplexity: pd.DataFrame) -> pd.DataFrame:
    """Geometric means, a row a model."""
    return _geometric_means(perplexity).reset_index()


def _geometric_means(rows: pd.DataFrame) -> pd.DataFrame:
    return 2 ** np.log2(rows[list(STAGES)]).groupby(rows["model"], sort=False).mean()


@study.table
def estimates(perplexity: pd.DataFrame) -> pd.DataFrame:
    # Bits a token, for each pair of genres in each sample.
    bits = np.log2(perplexity.set_index(PAIR)).rename_axis(index=GENRES)
    parts = {name: bits[high] - bits[low] for name, (high, low) in CONTRASTS.items()}
    return pd.concat(parts, names=["analysis"]).swaplevel(0, 1).to_frame("estimate")


@study.figure
def stages(perplexity: pd.DataFrame) -> alt.TopLevelMixin:
    """Perplexity on held-out text of the first genre. A line is one pair of genres."""
    pairs = perplexity.rename(columns=STAGES)
    scale, upright = alt.Scale(type="log", nice=False, padding=12), alt.Axis(labelAngle=0)
    return (
        alt.Chart(pairs.melt(PAIR, var_name="stage", value_name="perplexity"))
        .mark_line(point=True, strokeWidth=1.5, tooltip=True)
        .encode(
            x=alt.X("stage:N", sort=list(STAGES.values()), title=None, axis=upright),
            y=alt.Y("perplexity:Q", title="Perplexity per token (log scale)", scale=scale),
            color=alt.Color("first:N", title="First genre"),
            detail=["repeat:N", "second:N"],
        )
        .properties(width=360, height=260)
        .facet(alt.Facet("model:N", sort=None, title=None), columns=2)
        .resolve_scale(x="independent", y="independent")
    )


def claims(model: str, overall: pd.DataFrame) -> Iterator[wuglab.Claim]:
    means = overall.set_index("model").loc[model]
    for name, (text, published) in CLAIMS.items():
        values = (means[stage] for stage in STAGES if stage in CONTRASTS[name])
        observed = "perplexity from " + " to ".join(f"{value:.1f}" for value in values)
        yield wuglab.Claim(
            text, expect="positive", published=published, analysis=name, observed=observed
        )


study.test(
    "estimate ~ 1",
    on=estimates,
    sampled=list(GENRES.values()),
    name="{analysis}",
    bound=BOUND,
    unit="bits a token",
    claim=claims,
    figure=stages,
)


@study.text
def example(texts: pd.DataFrame) -> Iterator[str]:
    first, second = texts["genre"].unique()[:2]
    for label, genre, phase in [
        ("learns from", first, "prime"),
        ("then learns from", second, "prime"),
        ("is tested on", first, "test"),
    ]:
        own = texts[(texts["genre"] == genre) & (texts["phase"] == phase)]
        is_whole = own["sentence"].str.match(r"[^\W\d](?:\S*\s){4}")  # no bullet or greeting
        row = own.iloc[int(is_whole.argmax())]
        yield f"{label} {row['genre']}: {row['sentence']}"


@study.text
def answer(results: wuglab.Results, overall: pd.DataFrame) -> Iterator[str]:
    for model, of_model in results.by("model").items():
        second = of_model.one(analysis="forgotten").choose(*SECOND_GENRE)
        learnt, kept = (of_model.one(analysis=name) for name in ("learnt", "kept"))
        end = BETTER if kept.sign > 0 >= learnt.estimate else kept.choose(*IN_THE_END)
        is_doubtful = learnt.estimate > 0 and not learnt.significant
        yield f"In {model}, the second genre {second}, {end}.{DOUBT if is_doubtful else ''}"
        means = _geometric_means(overall).loc[model]
        yield from (_change(each, means) for each in of_model)


def _change(result: wuglab.Result, means: pd.Series) -> str:
    start, end = (means[stage] for stage in STAGES if stage in CONTRASTS[result.analysis])
    how = (
        "consistent enough across genres to be"
        if result.significant
        else "too uneven in size to be"
    )
    test = f"is {how} reliable ({result.describe_p()})" if result.tested else "was not tested"
    return (
        f"{STEPS[result.analysis]}, perplexity on the first {'falls' if end < start else 'rises'} "
        f"from {start:,.1f} to {end:,.1f}. This change {test}."
    )


@study.text
def deviations(courses: list[dict[str, Any]], settings: Settings, stimuli: str) -> Iterator[str]:
    if stimuli != "own":
        yield f"the genres of {settings.corpus or TREEBANK}"
    yield f"{_sentences(courses, 'primes')} a genre"


@study.text
def notes(
    items: pd.DataFrame, texts: pd.DataFrame, trials: pd.DataFrame, settings: Settings
) -> Iterator[str]:
    yield (
        f"The tests generalise over genres, and this run has {trials['first'].nunique()}. With few "
        "genres, even a large change may not be significant."
    )
    if settings.sentences <= QUICK_SENTENCES:
        yield (
            "With so few sentences, the model may learn more about isolated sentences than about "
            "a genre."
        )
    if repeated := len(items) - len(texts):
        yield (
            f"We left out {wuglab.counted(repeated, 'repeated sentence')}, so that no held-out "
            "sentence is also adapted to."
        )


@study.text
def methods(
    courses: list[dict[str, Any]], trials: pd.DataFrame, settings: Settings, stimuli: str
) -> str:
    name = (settings.corpus or TREEBANK).partition(":")[0]
    source = "" if stimuli == "own" else f", from {name} ({CORPORA[name]})"
    return (
        f"The genres were {', '.join(trials['first'].unique())}{source}. For "
        f"{trials.groupby(['first', 'second']).ngroups} ordered pairs of genres, the model adapted "
        f"to {_sentences(courses, 'primes')} drawn at random from the first and then to a sample "
        f"of the second. We scored {_sentences(courses, 'held_out')} held out from the first "
        "genre, with the weights frozen, before adapting, after the first genre and after both. "
        "Differences between stages in surprisal per token were tested over first and second "
        f"genres. Perplexities are geometric means over the {len(courses)} adaptations."
    )


def _sentences(courses: list[dict[str, Any]], part: str) -> str:
    return wuglab.counted((len(course[part]) for course in courses), "sentence")
