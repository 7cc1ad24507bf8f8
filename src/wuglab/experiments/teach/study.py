"""`teach` as a study: its measure, tables, figures and sentences."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import altair as alt
import pandas as pd

from wuglab import charts
from wuglab.errors import WuglabError, listing, require_at_least
from wuglab.experiments.teach.measuring import batches, teach_lists
from wuglab.experiments.teach.trials import CHOICE, PRIME, REGION, taught_words, trials
from wuglab.models.new_words import word_list
from wuglab.models.spec import ModelSource, model_specs
from wuglab.models.training.recipe import Teaching
from wuglab.options import Arguments, ExperimentOptions, as_arguments, by_name
from wuglab.protocol.command import Command
from wuglab.protocol.materials import Materials
from wuglab.runs.run import Run
from wuglab.stats.results import Results
from wuglab.stats.wording import counted, joined
from wuglab.tables.reading import TableSource, read_table

_MOST_LISTS_NAMED = 3  # in the answer
_MOST_WORDS_SHOWN = 2  # in the example

study = Command(
    "teach",
    question="Does the model use each new word in the way that it was taught?",
    background="The model learns the new words from the teaching sentences, and is then tested on "
    "others. In a gap, it must choose among the new words. The expected word is the one "
    "that the author of the sentences says should fit, given how each word was taught. Surprisal, "
    "in bits, measures how unexpected the marked words of a test sentence are for the model.",
    materials=Materials(
        columns=["phase", "sentence"],
        optional={"list": "1", "expected": ""},
        levels={"phase": ["prime", "test"]},
    ),
)


def run_teach(
    table: TableSource,
    model: ModelSource | Sequence[ModelSource],
    settings: Arguments,
    options: ExperimentOptions,
) -> Run:
    teaching = by_name(Teaching, options)
    settings = as_arguments(vars(teaching) | vars(settings)).updated(new=word_list(teaching.new))
    require_at_least("seed", settings.seed, 0)
    require_at_least("repeats", settings.repeats, 1)
    if settings.save and options.get("out") is None:
        raise WuglabError("save writes the taught model to a run folder. Name one with out=.")
    source = read_table(table, options, required=["phase", "sentence"])
    specs = model_specs(model, options, "teaching", "teach")
    return study.run(specs, options, settings, stimuli=source)


study.step(trials)
study.measure(teach_lists, over=batches, gives=["choices", "regions", "losses", "taught"])
# No estimate of time is made, since it depends on whether a model reads the words as it learns.
study.record(lambda settings: {"title": f"Teaching {listing(settings.new)}", "workload": None})


@study.results
def by_list(choices: pd.DataFrame) -> Results:
    return Results() if choices.empty else _accuracies(choices, ["model", "list"])


@study.results
def by_condition(choices: pd.DataFrame) -> Results:
    if "condition" not in choices:
        return Results()
    labels = choices["condition"].fillna("").astype(str).replace("", "no condition")
    if labels.nunique() < 2:
        return Results()
    return _accuracies(choices.assign(condition=labels), ["model", "list", "condition"])


def _accuracies(choices: pd.DataFrame, keys: list[str]) -> Results:
    sentences = _by_sentence(choices, [*keys, "expected"], "correct").groupby(keys, sort=False)
    return Results(sentences.agg(estimate="mean", n="count").reset_index(), effective_n="n")


@study.table
def accuracy(by_list: Results) -> pd.DataFrame | None:
    """How often the expected word is the likeliest of the new ones, with its 95% interval. n counts
    the test sentences; the repeats are averaged, and do not narrow the interval."""
    return _table(by_list, "list")


@study.table
def accuracy_by_condition(by_condition: Results) -> pd.DataFrame | None:
    """The same accuracy, for the gaps of each condition."""
    return _table(by_condition, "list", "condition")


def _table(results: Results, *labels: str) -> pd.DataFrame | None:
    table = results.table("model", *labels, "estimate", "low", "high", "n")
    return table.rename(columns={"estimate": "accuracy"}) if results else None


@study.step
def sentence_means(regions: pd.DataFrame) -> pd.DataFrame:
    """Each marked role's surprisal over the repeats. Without conditions, the new words serve."""
    if regions.empty:
        return regions
    label = regions["new_word"]
    if "condition" in regions:
        label = regions["condition"].fillna("").astype(str).where(lambda names: names != "", label)
    labelled = regions.assign(condition=label)
    return _by_sentence(labelled, ["model", "role", "condition"], "surprisal").reset_index()


def _by_sentence(rows: pd.DataFrame, keys: list[str], column: str) -> pd.Series:
    """Repeats and copies of a sentence count as one observation."""
    texts = rows.filter(["context", "sentence"]).columns
    return rows.groupby([*keys, *texts], sort=False, dropna=False)[column].mean()


@study.table
def means(sentence_means: pd.DataFrame) -> pd.DataFrame | None:
    """The mean surprisal of each marked role after teaching, in bits, over n sentences."""
    if sentence_means.empty:
        return None
    groups = sentence_means.groupby(["model", "role", "condition"], sort=False)["surprisal"]
    return groups.agg(surprisal="mean", n="count")


@study.figure
def figures(
    accuracy: pd.DataFrame, sentence_means: pd.DataFrame, trials: pd.DataFrame
) -> Iterator[tuple[str, Any, str]]:
    if len(accuracy):
        chance, rows = _chance(trials), accuracy.rename(columns={"accuracy": "estimate"})
        rows["list"] = "list " + rows["list"]
        chart = charts.intervals(rows, y="list", title="Accuracy", baseline=chance, domain=(0, 1))
        line = " The dashed line marks chance." if chance else ""
        yield "accuracy", chart, f"How often the expected word is chosen, with 95% intervals.{line}"
    if len(sentence_means):
        chart = charts.means(
            sentence_means, x="condition", y="surprisal", y_title="Surprisal (bits)", column="role"
        )
        caption = "Surprisal after teaching: means with 95% intervals. A dot is a sentence."
        yield "regions", chart, caption


@study.figure
def loss(losses: pd.DataFrame) -> alt.TopLevelMixin | None:
    """The loss on the teaching sentences before each step, averaged over lists and repeats."""
    if losses.empty:
        return None
    curve = losses.groupby(["model", "step"], sort=False)["loss"].mean().reset_index()
    lines = alt.Chart(curve).mark_line()
    return lines.encode(
        x=alt.X("step:Q", title="Step"),
        y=alt.Y("loss:Q", title="Loss (nats)"),
        color=alt.Color("model:N", legend=alt.Legend(title=None, orient="top")),
    )


def _chance(trials: pd.DataFrame) -> float | None:
    """None if the lists teach different numbers of words."""
    counts = {len(taught_words(rows)) for _, rows in trials.groupby("list")}
    return 1 / counts.pop() if len(counts) == 1 else None


@study.text
def example(items: pd.DataFrame, trials: pd.DataFrame) -> Iterator[str]:
    """From the first list: a prime, a gap and a sentence with a marked role for each word."""
    rows = trials.assign(sentence=items["sentence"], word=trials["words"].str[0])
    rows["word"] = rows["word"].where(rows["kind"] != CHOICE, rows["expected"])
    rows = rows[rows["list"] == rows["list"].iloc[0]].drop_duplicates(["kind", "word"])
    for kind, label in {PRIME: "teaches {}", CHOICE: "expects {}", REGION: "test"}.items():
        for row in rows[rows["kind"] == kind].head(_MOST_WORDS_SHOWN).itertuples():
            yield f"{label.format(row.word)}: {row.sentence}"


@study.text
def answer(
    by_list: Results,
    by_condition: Results,
    means: pd.DataFrame,
    regions: pd.DataFrame,
    taught: pd.DataFrame,
    trials: pd.DataFrame,
) -> Iterator[str]:
    by_chance = f" Chance is {chance:.0%}." if (chance := _chance(trials)) else ""
    for model, results in by_list.by("model").items():
        yield f"The model {model} chooses the expected word in {_shares(results)}.{by_chance}"
    for model, of_model in by_condition.by("model").items():
        for name, results in of_model.by("condition").items():
            yield f"For “{name}”, {model} chooses it in {_shares(results)}."
    if not by_list:
        yield from findings(means, regions)
    if len(taught):
        yield f"The run folder holds the taught models, for -m: {listing(taught['folder'], 3)}."


@study.text
def findings(means: pd.DataFrame, regions: pd.DataFrame) -> Iterator[str]:
    if not len(means):
        return
    for (model, role), rows in means.groupby(["model", "role"], sort=False):
        values = zip(rows["condition"], rows["surprisal"], strict=True)
        each = joined(f"{bits:.2f} bits for {_named(name, regions)}" for name, bits in values)
        yield f"In {model}, the mean surprisal of the words marked as “{role}” is {each}."
    yield "These means are not tested. To compare them, give regions.csv to wuglab fit."


def _named(condition: str, regions: pd.DataFrame) -> str:
    """With its new word, if it always has the same one."""
    labels = regions.get("condition", regions["new_word"]).astype(str)
    words = regions.loc[labels == condition, "new_word"].unique()
    is_tied = len(words) == 1 and words[0] != condition
    return f"“{condition}” ({words[0]})" if is_tied else f"“{condition}”"


def _shares(results: Results) -> str:
    if len(results) > _MOST_LISTS_NAMED:
        shares = pd.Series(results.column("estimate"))
        return (
            f"{shares.mean():.1%} of the gaps, as a mean over {len(shares)} lists that range from "
            f"{shares.min():.1%} to {shares.max():.1%}"
        )
    where = " in list {list}" if len(results) > 1 else ""
    return ", and ".join(
        f"{each.describe_percent()} of the {each.n:.0f} test sentences with a gap"
        f"{where.format_map(each)}"
        for each in results
    )


def _teaching(trials: pd.DataFrame) -> str:
    sentences = counted((trials["kind"] == PRIME).sum(), "teaching sentence")
    lists = trials["list"].nunique()
    return f"{sentences}, in {lists} separately taught lists" if lists > 1 else sentences


@study.text
def notes(trials: pd.DataFrame) -> Iterator[str]:
    yield (
        f"The run has {_teaching(trials)}. The intervals allow only for the choice of test "
        "sentences, so other teaching sentences may give other results."
    )
    if (trials["kind"] == CHOICE).any():
        yield "A model can also fill a gap by surface cues, such as the length of the sentence."


@study.text
def methods(trials: pd.DataFrame, models: pd.DataFrame, settings: Arguments) -> Iterator[str]:
    yield (
        f"Following Kim and Smolensky (2021), we added {joined(settings.new)} to the "
        "vocabulary. Each word's embedding started at the mean of the others, plus noise with a "
        "tenth of their standard deviation. All other weights were frozen. We used "
        f"{_teaching(trials)}. Teaching took {counted(settings.steps, 'step')} of Adam at a rate "
        f"of {settings.lr:g}, each on all the sentences that were taught together, and was done "
        f"from {counted(settings.repeats, 'random start')}."
    )
    if trials["list"].nunique() > 1 and len(settings.new) > 1:
        yield "The words exchanged their starts from one list to the next."
    if settings.repeats > 1:
        yield "Every second start reversed the noise of the one before."
    has_gaps = (trials["kind"] == CHOICE).any()
    if (models["kind"] == "masked").any():
        likewise = ", and filled a gap likewise" if has_gaps else ""
        yield f"A masked model learnt to predict the masked new words{likewise}."
    if (models["kind"] == "causal").any():
        yield "A causal model learnt to predict each sentence from its first new word on."
        if has_gaps:
            yield "Its choice for a gap was the word that made the whole sentence likeliest."
