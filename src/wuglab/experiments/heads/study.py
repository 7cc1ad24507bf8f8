"""The study that `wuglab heads` runs: one search of the treebank for each model."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import altair as alt
import pandas as pd

from wuglab.corpora.relations import glossed
from wuglab.corpora.treebanks import Treebank, TreebankSource, read_treebank
from wuglab.errors import listing
from wuglab.experiments.heads import charts
from wuglab.experiments.heads.examples import example_attention, featured
from wuglab.experiments.heads.ranking import (
    FOLDS,
    RARE_RATIO,
    RESAMPLES,
    beats_margin,
    winner_results,
    winner_table,
)
from wuglab.experiments.heads.scoring import BLOCKS, ENDS
from wuglab.experiments.heads.search import search_heads
from wuglab.experiments.heads.settings import SearchSettings
from wuglab.models.head_names import head_in_words
from wuglab.models.spec import ModelSource, ModelSpec, model_specs
from wuglab.options import ModelOptions
from wuglab.protocol.command import Command
from wuglab.runs.plan import Tables
from wuglab.runs.run import Run
from wuglab.runs.worker import key_seed
from wuglab.stats.result import Result
from wuglab.stats.results import Results
from wuglab.stats.wording import joined

_TOKENS_A_WORD = 1.25
_RELATIONS_IN_FINDINGS, _RELATIONS_IN_ANSWER = 4, 5
_POOLING = {"mean": "the mean over its tokens", "first": "that of its first token"}
_SPACING = {"written": "spaced as written", "words": "with a space between all words"}
_START = {
    "auto": "Sentences had only the special tokens that the tokenizer adds.",
    "add": "Each sentence began with a start token.",
    "spaced": "Each sentence began with a start token and a space.",
    "none": "No start token was added.",
}

study = Command(
    "heads",
    question="Which attention heads track syntactic relations?",
    takes=["treebank"],
)


def run_heads(
    source: TreebankSource,
    model: ModelSource | Sequence[ModelSource],
    settings: SearchSettings,
    options: ModelOptions,
) -> Run:
    specs = model_specs(model, options, "a head search", "attend")
    treebank = read_treebank(source)
    return study.run(specs, options, settings, treebank=treebank)


@study.record
def record(treebank: Treebank, specs: list[ModelSpec]) -> dict[str, Any]:
    return {
        "title": f"Attention heads and syntactic relations in {treebank.name}",
        "workload": round(treebank.size.words * _TOKENS_A_WORD * len(specs)),
    }


@study.measure(gives=["best", "all_scores", "example_words"], save=False)
def search(model: Any, treebank: Treebank, settings: SearchSettings, seed: int) -> Tables:
    best, scores = search_heads(model, treebank, settings, key_seed(seed, ("search",)))
    words = example_attention(model, treebank, best, settings)
    return {"best": best, "all_scores": scores, "example_words": words}


study.results(winner_results)


@study.table
def heads(winner_results: Results, settings: SearchSettings) -> pd.DataFrame:
    """The best head for each relation. Scores, baselines and win rates are proportions; low and
    high bound the score's 95% interval; the offset is the baseline's distance, target minus
    source. Every head's score is in scores.csv."""
    return winner_table(winner_results, settings.margin)


study.table(lambda all_scores: all_scores, name="scores")
study.table(lambda example_words: example_words, name="examples")


@study.figure
def winners(heads: pd.DataFrame) -> alt.TopLevelMixin | None:
    """The best head for each relation, with its 95% interval. At the right, 2-8 stands for head 8
    of layer 2, both counted from zero. The black tick is the baseline, for the direction in which
    that head attends. The relations at the top beat their baselines by the most."""
    return charts.winners_chart(heads) if len(heads) else None


@study.figure
def by_model(
    heads: pd.DataFrame,
    scores: pd.DataFrame,
    examples: pd.DataFrame,
    models: pd.DataFrame,
    settings: SearchSettings,
) -> Iterator[tuple[str, alt.TopLevelMixin, str]]:
    for number, model in enumerate(models["model"], 1):
        suffix = f"-{number}" if len(models) > 1 else ""
        best, words = heads[heads["model"] == model], examples[examples["model"] == model]
        if len(best):
            yield (
                f"maps{suffix}",
                charts.head_maps(best, scores[scores["model"] == model]),
                f"{model}: every head's score for each relation, in the direction of its best "
                "head, which is outlined (dep, dependent; gov, governor). Layers and heads count "
                "from zero.",
            )
        if len(words):
            yield (
                f"examples{suffix}",
                charts.example_arcs(words, best, transpose=settings.transpose),
                f"{model}: the best heads on the treebank's first short sentences with each "
                "relation. The relation's two words are in bold, and a thicker arc means more "
                "attention. It is a hit when the arc between these words is the thickest.",
            )


@study.text
def background(settings: SearchSettings) -> Iterator[str]:
    yield (
        "An attention head is a part of the model that lets each word attend to other words. A "
        "relation links a governor, such as a verb, and a dependent, such as its object. A head "
        "gets it right when one of the two (the source) attends most to the other (the target)."
    )
    if settings.transpose:
        yield "A governor must instead give its dependent more attention than any other word does."
    yield "The baseline always picks the word at the most common distance."


@study.text
def question(treebank: Treebank) -> str:
    return f"Which attention heads track syntactic relations in the treebank {treebank.name}?"


@study.text
def example(examples: pd.DataFrame) -> Iterator[str]:
    for _, words in islice(examples.groupby(["model", "example"], sort=False), 1):
        marked = (
            word if role == "other" else f"{{{role}:{word}}}"
            for word, role in zip(words["word"], words["role"], strict=True)
        )
        yield f"{glossed(words['relation'].iloc[0])}: {' '.join(marked)}"


@study.text
def answer(heads: pd.DataFrame, settings: SearchSettings) -> Iterator[str]:
    if heads.empty:
        yield (
            f"No relation has the {settings.min_instances} instances that are needed to choose a "
            "head. Use a larger treebank, or lower --min-instances."
        )
    for model, results in Results(heads, estimate="score").by("model").items():
        ranked = sorted(results, key=lambda r: (not r["specialised"], r["baseline"] - r.estimate))
        if named := [glossed(each["relation"]) for each in ranked if each["specialised"]]:
            found = f"there is a specialised head for {listing(named, _RELATIONS_IN_ANSWER)}"
        else:
            found = "no head is specialised for a relation"
        yield (
            f"In {model}, {found}. {'Among these, the' if named else 'The'} lead over the "
            f"baseline is largest for {ranked[0]['relation']}, where {_described(ranked[0])}."
        )


@study.text
def results_paragraph(heads: pd.DataFrame) -> Iterator[str]:
    for model, rows in heads.groupby("model", sort=False):
        for each in Results(featured(rows).head(_RELATIONS_IN_FINDINGS), estimate="score"):
            yield (
                f"In {model}, the best head for {each['relation']} "
                f"({head_in_words(each['layer'], each['head'])}) was correct in "
                f"{each.describe_percent_of('instances')}, against a "
                f"baseline of {each['baseline']:.1%}, and "
                f"{'met' if each['specialised'] else 'did not meet'} the criterion for "
                "specialisation."
            )


@study.text
def notes(
    winner_results: Results, scores: pd.DataFrame, models: pd.DataFrame, settings: SearchSettings
) -> Iterator[str]:
    yield (
        f"A head is called specialised if it beats the baseline by {_points(settings.margin)} and "
        "by more than chance. That does not show that the model uses the head for syntax."
    )
    if 0 < len(causal := models["model"][models["kind"] == "causal"]) < len(models):
        yield (
            f"In {joined(causal)}, a word can attend only to earlier words, so instances with a "
            "later target are left out. The models therefore have different baselines, and their "
            "scores and numbers of specialised heads cannot be compared."
        )
    named = set(zip(winner_results.column("model"), winner_results.column("relation"), strict=True))
    scored = set(zip(scores["model"], scores["relation"], strict=True))
    if rare := sorted({relation for _, relation in scored - named}):
        yield (
            f"No head is named where a relation has fewer than {settings.min_instances} instances "
            f"({listing(rare)}). Those scores are in scores.csv."
        )
    large = Results(each for each in winner_results if beats_margin(each, settings.margin))
    if unsure := large.where(significant=False):
        yield (
            f"The best head beats the baseline by {_points(settings.margin)} or more for "
            f"{unsure.describe_in_models('{relation}')}. It is not called specialised, because "
            "with so few instances the best of so many heads could do that by chance."
        )


@study.text
def methods(
    treebank: Treebank, models: pd.DataFrame, settings: SearchSettings, start_token: str
) -> Iterator[str]:
    yield (
        f"Following Clark et al. (2019), we scored every attention head on {treebank.name} "
        f"({treebank.size.sentences:,} sentences, {treebank.size.words:,} words), "
        f"{_SPACING[settings.spacing]}. For each relation and direction, a head's score was the "
        "share of instances in which the source word gave the target more attention than it gave "
        "any other word, itself and special tokens aside. Attention to a split word was the sum "
        f"over its tokens, and attention from it {_POOLING[settings.pooling]}."
    )
    yield _START.get(start_token, f"Each sentence began with the token {start_token}.")
    if settings.transpose:
        yield (
            "From governor to dependent the matrix was transposed: the governor had to give the "
            "dependent more attention than any other word gave it."
        )
    if (models["kind"] == "causal").any():
        yield (
            "For causal models, instances whose target follows the source were left out of scores "
            "and baselines."
        )
    yield (
        "Where the treebank follows Universal Dependencies, obj is reported as dobj, and pobj was "
        "derived from case on an adposition, with the adposition as governor.\n\n"
        "The baseline was the share of instances at the most common signed distance. The best "
        f"head was chosen among directions with at least {settings.min_instances} instances, and "
        f"at least 1/{RARE_RATIO} as many as the other direction, and was called specialised if "
        f"it beat the baseline by {_points(settings.margin)} or more, and significantly by a "
        "one-sided binomial test on the effective sample size, with Bonferroni's correction for "
        f"the number of heads and directions. Sentences were dealt in turn into {BLOCKS} blocks, "
        f"with a sentence's copies in one block. The held-out score came from {FOLDS}-fold "
        "cross-validation over blocks, with the winner picked afresh for each fold; the win rate "
        f"from {RESAMPLES:,} bootstrap samples of blocks; and the 95% interval was Wilson's, on "
        "the effective sample size given the variance between blocks."
    )


def _described(best: Result) -> str:
    source, target = ENDS[best["direction"]]
    return (
        f"{head_in_words(best['layer'], best['head'])} links the {source} to its {target} in "
        f"{best.describe_percent()} of {best.n:,} instances, against {best['baseline']:.1%} for "
        "the baseline"
    )


def _points(share: float) -> str:
    return f"{share * 100:.10g} percentage point{'' if share == 0.01 else 's'}"
