"""`predict` as a study: its measure, tables and figures."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import altair as alt
import pandas as pd

from wuglab import charts
from wuglab.errors import WuglabError
from wuglab.experiments.predict import ratings, wording
from wuglab.experiments.predict.options import FoldOptions, PredictorOptions, ResponseTableOptions
from wuglab.experiments.predict.responses import Responses, require_folds
from wuglab.measures.attention_predictors import require_attention
from wuglab.models.spec import ModelSource, model_specs
from wuglab.options import Arguments, ExperimentOptions, as_arguments, chosen
from wuglab.protocol.command import Command
from wuglab.rendering.theme import short_labels
from wuglab.runs.plan import Tables
from wuglab.runs.run import Run
from wuglab.runs.timing import STEP_PASSES, scoring_workload
from wuglab.stats.results import Results
from wuglab.tables.reading import TableSource

_MOST_CURVES = 4  # for each response
_TABLES = {
    "power": "What each predictor adds to the baseline, in nats an observation, with a 95% "
    "interval. slope is in the response's units, for a bit or one unit of the column. curve_gain "
    "is what a curve adds to the straight line.",
    "differences": "Each predictor's gain less that of another, on the same rows and folds.",
    "slopes": "The slope on this word's value, and on those of the words before it.",
    "shape": "",
    "gains": "",
    "reader_gains": "",
    "counts": "How many rows were left out for each reason, and how many remain (n). A row with "
    "several reasons is counted under the first.",
    "observations": "",
}

study = Command(
    "predict",
    question="What predicts people's responses?",
    background="A baseline predicts people's responses, such as reading times or ratings, from "
    "simple properties of the words. We add each predictor, such as a model's surprisal, and "
    "measure how much better the prediction becomes. That gain is in nats: 0 means no gain, and "
    "0.01 means that the prediction gives each real response about 1% more probability. Gains are "
    "usually small, and can be compared only on the same responses. A word's surprisal says how "
    "unexpected the model finds it, in bits: one more bit means half the probability.",
    takes=["source", "reading_options"],
    references=["goodkind2018", "wilcox2023"],
)


def run_predict(
    table: TableSource,
    model: ModelSource | Sequence[ModelSource] | None,
    options: ExperimentOptions,
) -> Run:
    settings = as_arguments(chosen(options, PredictorOptions) | chosen(options, FoldOptions))
    require_folds(settings.folds)
    specs = model_specs(model, options) if model else []
    if (settings.adapt or settings.attention or settings.layers is not None) and not specs:
        raise WuglabError("--adapt, --attention and --layers need a model. Name one with -m.")
    require_attention(specs, settings.attention, settings.head)
    if settings.lr is not None and not settings.adapt:
        raise WuglabError("--lr goes with --adapt. Add that, or leave this out.")
    for spec in specs:
        if settings.adapt:
            spec.require("adapt", purpose="--adapt")
        if settings.layers is not None:
            spec.require("layers", purpose="--layers")
    reading = {n: v for n, v in options.items() if n in ResponseTableOptions.__annotations__}
    return study.run(specs, options, settings, source=table, reading_options=reading)


@study.step
def people(source: TableSource, reading_options: Mapping[str, Any], specs: list) -> Responses:
    responses = Responses(source, **reading_options)
    if not (specs or responses.column_predictors):
        raise WuglabError("Nothing to predict with. Name a model with -m, or a --predictor.")
    return responses


@study.record
def recorded(people: Responses, settings: Arguments, specs: list) -> dict:
    texts = (text.text for text in people.reading.texts) if specs else ()
    passes = 1 + (1 + STEP_PASSES if settings.adapt else 0) + (1 if settings.attention else 0)
    return {
        "title": "Predicting people's responses",
        "settings": asdict(people.settings) | asdict(settings),
        "inputs": {people.reading.table.name: people.reading.table.checksum},
        "workload": passes * scoring_workload(specs, texts),
    }


@study.measure(save=False)
def scores(model: Any, people: Responses, settings: Arguments) -> pd.DataFrame:
    return people.score(model, **chosen(vars(settings), PredictorOptions))


@study.step
def compared(people: Responses, scores: pd.DataFrame, settings: Arguments) -> Tables:
    return people.compare(scores if len(scores) else None, **chosen(vars(settings), FoldOptions))


study.tables_of(compared, _TABLES)
study.tables_of(study.step(ratings.rating_tables), ratings.CAPTIONS)
study.results(
    ratings.correlation_results, keep=["response", "measure"], family="{response}: {measure}"
)
study.results(ratings.pair_results, keep="response", family="{response}")
study.table(ratings.correlation_differences)


@study.results(unit=wording.UNIT)
def gain_results(power: pd.DataFrame) -> Results:
    plain = power[power["beyond"].isna()] if "beyond" in power else power
    return Results(plain, estimate="delta_loglik")


@study.results(unit=wording.UNIT)
def attention_results(power: pd.DataFrame) -> Results:
    added = power[power["beyond"].notna()] if "beyond" in power else power[:0]
    return Results(added, estimate="delta_loglik")


@study.results(unit=wording.UNIT)
def difference_results(differences: pd.DataFrame) -> Results:
    return Results(differences, estimate="delta_loglik")


@study.step
def labels(power: pd.DataFrame) -> dict[str, str]:
    """A column may have a model's short name, so the predictors are shortened together."""
    return short_labels(power["model"])


study.figure(ratings.scatter)
study.figure(ratings.correlation_chart, name="correlations")


@study.figure(name="power")
def power_chart(
    compared: Tables, labels: dict[str, str], attention_names: wording.Names
) -> alt.TopLevelMixin:
    """What each predictor adds to the baseline, with its 95% interval."""
    shown = compared["power"].rename(columns={"model": "name", "delta_loglik": "estimate"})
    labels = labels | {name: f"{text}, beyond surprisal" for name, text in attention_names.items()}
    title = f"Gain in log-likelihood ({wording.UNIT})"
    return charts.intervals(
        shown.replace({"name": labels}), y="name", group="response", title=title
    )


@study.figure(name="shape")
def shape_chart(
    compared: Tables, labels: dict[str, str], people: Responses
) -> alt.TopLevelMixin | None:
    """The response along each of the best predictors, with everything else held constant: a
    natural spline, relative to its mean, with a 95% band."""
    power, rows = compared["power"], []
    for response, curves in compared["shape"].groupby("response", sort=False):
        ranked = power[(power["response"] == response) & power["model"].isin(curves["model"])]
        panels: list[alt.LayerChart] = []
        for name in ranked.nlargest(_MOST_CURVES, "delta_loglik")["model"]:
            title = (
                name if name in people.column_predictors else f"Surprisal, {labels[name]} (bits)"
            )
            x = alt.X("value:Q", title=title, scale=alt.Scale(nice=False, zero=False))
            y = alt.Y("estimate:Q", title=None if panels else "Change in the response")
            base = alt.Chart().encode(x=x, color=alt.value(charts.PALETTE[0]))
            zero = charts.dashed().encode(y=alt.datum(0))
            points = curves.loc[curves["model"] == name, ["value", "estimate", "low", "high"]]
            panel = alt.layer(charts.with_interval(base, y, band=True), zero, data=points)
            panels.append(panel.properties(width=190, height=150))
        heading = alt.Title(str(response), fontSize=11, anchor="start")
        rows.append(alt.hconcat(*panels, title=heading).resolve_scale(y="shared"))
    return alt.vconcat(*rows) if rows else None


study.step(wording.attention_names)
study.step(wording.names)
study.text(ratings.rating_answer, name="answer")
for text in (wording.question, wording.answer, wording.findings, wording.notes, wording.methods):
    study.text(text)
study.text(ratings.rating_notes, name="notes")
study.text(ratings.rating_results, name="results_paragraph")
study.text(wording.example)
study.text(wording.results_paragraph)
study.text(ratings.rating_methods, name="methods")
