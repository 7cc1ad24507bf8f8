"""`Responses`: a table of people's responses, ready to be set against models."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import pandas as pd

from wuglab.corpora.response_sets import response_set
from wuglab.errors import WuglabError, require_at_least, warn
from wuglab.experiments.predict.analysis import COLUMNS, analyse
from wuglab.experiments.predict.options import (
    FALLBACKS,
    FOLDS,
    FoldOptions,
    PredictorOptions,
    ResponseOptions,
    ResponseTableOptions,
)
from wuglab.experiments.predict.reading import Reading, Rows, Sentences, Words
from wuglab.experiments.predict.settings import Settings
from wuglab.experiments.predict.units import reader_column
from wuglab.experiments.predict.variables import (
    Variables,
    formulas,
    lag_names,
    measured_columns,
    without_other_events,
)
from wuglab.measures.adapt import adapted_scores
from wuglab.measures.attention_predictors import (
    PREDICTORS,
    attention_predictors,
    chosen_heads,
    require_attention,
)
from wuglab.measures.surprisal import score_layers, score_texts
from wuglab.measures.tabulation import Layout, column
from wuglab.measures.texts import Text
from wuglab.models.scoring import Scoring
from wuglab.options import as_arguments, chosen, refuse_unknown
from wuglab.sentences.as_read import as_read, sentence_columns
from wuglab.stats.design import build_design
from wuglab.stats.exclusions import tally
from wuglab.stats.formula import Formula
from wuglab.stats.predictive import Baseline, Sample
from wuglab.stats.variables import RowError
from wuglab.tables.cells import cell_text
from wuglab.tables.columns import column_list
from wuglab.tables.reading import Table, TableSource, read_table
from wuglab.tables.selection import conditions

if TYPE_CHECKING:
    from wuglab.models.model import Model


@dataclass(frozen=True)
class _Beyond:
    """What a predictor from attention has in its baseline, besides the usual terms.

    A sum over tokens grows with their number, and entropy drifts with the length of the context,
    as reading times do. Without those terms, attention could get the credit for either.
    """

    model: str
    columns: np.ndarray  # [row, column]: its surprisal, and those terms


class BaseResponses:
    """The table as read, for wuglab's own code. Users are promised only what `Responses` adds."""

    def __init__(self, table: TableSource, **options: Unpack[ResponseTableOptions]):
        refuse_unknown(options, ResponseTableOptions.__annotations__)
        source, settings = _read(table, options)
        measured = measured_columns(source, settings)
        source = without_other_events(source, settings, measured)
        self.reading, self._readers = _reading(source, settings)
        if not settings.reader and (reader := reader_column(source, self.reading.read)):
            settings = replace(settings, reader=reader)  # type: ignore[call-arg]
            self.reading, self._readers = _reading(source, settings)
        if self.reading.whole_sentences:  # as in `surprisal --by sentence`
            settings = replace(settings, correction=False)  # type: ignore[call-arg]
        self.settings = settings
        self._labels = {"unit": np.array(self.reading.units, object)}
        if settings.reader:
            self._labels["reader"] = np.array(source.items(settings.reader), object)
        variables = Variables(self.reading, settings, measured)
        self.screening, self.baseline = variables.screening, variables.baseline
        self.formulas = formulas(source, settings, variables.baseline)
        self.columns = pd.DataFrame(
            {
                name: variables.column(name, as_numbers=name in formula.response.columns())
                for formula in self.formulas.values()
                for name in formula.columns
            }
        )
        self._faults = {
            response: variables.faults(name)
            for response, name in zip(self.formulas, measured, strict=True)
        }
        self.column_predictors = {
            name: variables.predictor(name) for name in column_list(settings.predictor)
        }


class Responses(BaseResponses):
    """People's responses to words or sentences: a table, or a data set by name.

    It takes the options with which `wuglab.predict` reads its table, and does that function's two
    steps for a study: `score` in a measure, and `compare` on what the measure gave.
    """

    @property
    def table(self) -> pd.DataFrame:
        """The rows as they were read."""
        return self.reading.table.frame.copy()

    @property
    def has_few_texts(self) -> bool:
        """Whether the texts are too few to test over, so that each sentence counts as a text."""
        return self.reading.few_texts

    def score(self, model: Model, **options: Unpack[PredictorOptions]) -> pd.DataFrame:
        """The model reads each text once. Gives `variant`, `part`, `word`, `surprisal`, `unknown`.

        A part is a word or a marked span. The variants are the model as it is (empty), each of its
        `layers`, and with `adapt` the model as it learns from each sentence in turn. With
        `attention`, the model as it is also has `attention_entropy` and `attention_shift`, summed
        over `head` or the last layer, and the `n_tokens` and `tokens_in_view` that control them.
        These `options`, and `lr`, are as in `wuglab.predict`.
        """
        refuse_unknown(options, PredictorOptions.__annotations__)
        asked = as_arguments(chosen(options, PredictorOptions))
        require_attention([], asked.attention, asked.head)
        heads = chosen_heads(model, asked.head) if asked.attention else []
        settings, reading, layout = self.settings, self.reading, Layout()
        scoring = Scoring(settings.start_token, settings.correction)
        depths = [] if asked.layers is None else model.parse_layers(asked.layers)
        # The last layer is the model itself.
        depths = sorted({*depths, model.last_layer}) if depths else []
        names = [f"layer {layer}" for layer in depths[:-1]] + [""]
        scored = score_layers(model, reading.texts, layout, scoring, depths)
        found = [
            self._scores(n, reading.texts, each) for n, each in zip(names, scored, strict=True)
        ]
        if asked.attention:
            more = attention_predictors(model, reading.texts, layout.by, scoring, heads)
            more["n_tokens"] = column(scored[-1], "n_tokens")
            found[-1] = found[-1].join(pd.DataFrame(more))
        if asked.adapt:
            texts, resets = reading.sentences
            if texts is not reading.texts:  # or adapting would seem to cost what context is worth
                frozen = score_texts(model, texts, layout, scoring)
                found.append(self._scores("by sentence", texts, frozen))
            rate = model.default_lr if asked.lr is None else asked.lr
            given = (model, reading.first_rows, texts, resets, layout, scoring, rate, 0)
            found.append(self._scores("adapted", texts, adapted_scores(*given)))
        return pd.concat(found, ignore_index=True)

    def compare(
        self, scores: pd.DataFrame | None = None, **options: Unpack[FoldOptions]
    ) -> dict[str, pd.DataFrame]:
        """The tables of `wuglab.predict`, by name. `scores` are `score`'s, with a `model` column.

        In `gains`, the mean over units of the held-out `gain` is a model's predictive power. The
        `options` are `folds` and `seed`, as in `wuglab.predict`.
        """
        refuse_unknown(options, FoldOptions.__annotations__)
        asked = chosen(options, FoldOptions)
        folds, seed = asked["folds"], asked["seed"]
        require_folds(folds)
        predictors, beyond = self._predictors(scores)
        if clash := predictors.keys() & self.column_predictors.keys():
            raise WuglabError(f"{min(clash)} names a model and a column. Use --rename.")
        if not (predictors := predictors | self.column_predictors):
            raise WuglabError("Nothing to predict with. Name a model with -m, or a --predictor.")
        units, names = pd.factorize(np.array(self.reading.units), sort=True)
        fold = np.random.default_rng(abs(seed)).permutation(len(names))[units] % (folds or FOLDS)
        parts: dict[str, list[pd.DataFrame]] = {name: [] for name in (*COLUMNS, "counts")}
        rows = self._observations(predictors).assign(fold=fold + 1)
        for response, formula in self.formulas.items():
            used, counts = self._usable(response, predictors)
            self._require_units(response, fold[used], counts)
            readers = None if self._readers is None else self._readers[used]
            sample = Sample(units[used], fold[used], readers, abs(seed))
            kept = {name: values[used] for name, values in predictors.items()}
            tables = self._tables(response, formula, used, kept, beyond, sample, counts, not folds)
            for name, table in tables.items():
                parts[name].append(table.assign(response=response))
            rows[f"used_{response}"] = used
        order = COLUMNS | {"counts": ["response", *parts["counts"][0].columns[:-1]]}
        if beyond:
            order["power"] = ["model", "beyond", *order["power"][1:]]
        return {
            name: pd.concat(found or [pd.DataFrame()], ignore_index=True).reindex(
                columns=order[name]
            )
            for name, found in parts.items()
        } | {"observations": rows}

    def _scores(self, variant: str, texts: list[Text], summaries: list[Any]) -> pd.DataFrame:
        parts = [part for text in texts for part in text.indices]
        columns: dict[str, Any] = {"variant": variant, "part": parts}
        columns["word"] = [self.reading.words[part] for part in parts]
        columns["surprisal"] = column(summaries, "surprisal")
        columns["unknown"] = column(summaries, "unknown").astype(bool)
        return pd.DataFrame(columns).sort_values("part")

    def _predictors(
        self, scores: pd.DataFrame | None
    ) -> tuple[dict[str, np.ndarray], dict[str, _Beyond]]:
        """Each predictor's [row, lag], and for those from attention what they must add to."""
        if scores is None:
            return {}, {}
        scores = scores.assign(
            model=scores.get("model", "model"), variant=scores["variant"].astype(object).fillna("")
        )
        predictors, beyond = {}, {}
        for (model, variant), rows in scores.groupby(["model", "variant"], sort=False):
            parts = rows.set_index("part").reindex(range(len(self.reading.words)))
            bits = self._with_lags(parts["surprisal"])
            predictors[predictor_name(model, variant)] = bits
            if "tokens_in_view" in parts and parts["tokens_in_view"].notna().any():
                in_view = parts["tokens_in_view"].to_numpy(float)
                context = [self.reading.values(each, 0) for each in (in_view, np.log1p(in_view))]
                columns = np.column_stack([bits, self._with_lags(parts["n_tokens"]), *context])
                for name in PREDICTORS:
                    predictors[predictor_name(model, name)] = self._with_lags(parts[name])
                    beyond[predictor_name(model, name)] = _Beyond(str(model), columns)
        return predictors, beyond

    def _with_lags(self, of_parts: pd.Series) -> np.ndarray:
        values = of_parts.to_numpy(float)
        values = np.where(np.isfinite(values), values, np.nan)
        lags = range(self.settings.lag + 1)
        return np.column_stack([self.reading.values(values, lag) for lag in lags])

    def _usable(
        self, response: str, predictors: dict[str, np.ndarray]
    ) -> tuple[np.ndarray, dict[str, int]]:
        faults = self._faults[response] | {
            "no_baseline": self.columns[self.formulas[response].columns]
            .isna()
            .to_numpy()
            .any(axis=1),
            "no_predictor": np.isnan(np.hstack(list(predictors.values()))).any(axis=1),
        }
        return tally(faults)

    def _require_units(self, response: str, folds: np.ndarray, counts: dict[str, int]) -> None:
        if len(np.unique(folds)) < 2:
            lost = ", ".join(f"{name.replace('_', ' ')} {n:,}" for name, n in counts.items() if n)
            flags = "--group, --lag and --language"
            if counts["out_of_range"]:
                flags = "--within, which is in the units of the table's column"
            raise WuglabError(
                f"{response} needs usable rows from two {self.reading.unit_name} or more, and "
                f"{self.reading.table.name} has too few ({lost}). Check {flags}."
            )

    def _tables(
        self,
        response: str,
        formula: Formula,
        used: np.ndarray,
        predictors: dict[str, np.ndarray],
        beyond: dict[str, _Beyond],
        sample: Sample,
        counts: dict[str, int],
        in_sample: bool,
    ) -> dict[str, pd.DataFrame]:
        table = self.reading.table
        try:
            design = build_design(self.columns[used], formula, "treatment", {})
        except RowError as error:
            raise table.error(error.label, error.problem) from None
        if (baseline := Baseline(design.y, design.x, sample)).leaves_nothing:
            raise WuglabError(f"The baseline leaves nothing of {response} to predict. Change it.")
        baselines = dict.fromkeys(predictors, baseline)
        for name, more in beyond.items():
            baselines[name] = Baseline(design.y, np.hstack([design.x, more.columns[used]]), sample)
        found = {name: baselines[name].plus(values) for name, values in predictors.items()}
        added = {name: each for name, each in found.items() if each is not None}
        for name in found.keys() - added.keys():
            fault = f"{name} is constant, or the same as {response} or as a term of the baseline"
            if added.keys() <= beyond.keys():
                raise WuglabError(f"{fault}. Choose another predictor.")
            warn(f"{fault}, so it is left out.")
        gains = pd.DataFrame({name: each.held_out for name, each in added.items()})
        readers = 0 if sample.readers is None else sample.readers.max() + 1
        counts |= {"units": sample.units.max() + 1, "readers": readers}
        plain = {name: each for name, each in added.items() if name not in beyond}
        tables = analyse(baselines, predictors, plain, in_sample=in_sample)
        if attention := {name: each for name, each in added.items() if name in beyond}:
            theirs = analyse(baselines, predictors, attention, in_sample=in_sample)
            theirs["power"]["beyond"] = [beyond[name].model for name in attention]
            for name in ("power", "slopes"):
                tables[name] = pd.concat([tables[name], theirs[name]])
        tables["gains"] = self._gains(gains, used, ["unit"])
        if sample.is_crossed:
            tables["reader_gains"] = self._gains(gains, used, ["unit", "reader"])
        return tables | {"counts": pd.DataFrame([counts])}

    def _gains(self, gains: pd.DataFrame, used: np.ndarray, by: list[str]) -> pd.DataFrame:
        """Summed by unit or by unit and reader, and scaled so that their mean is that over rows."""
        sums = gains.groupby([self._labels[name][used] for name in by]).sum()
        scaled = sums.rename_axis(by) * len(sums) / len(gains)
        return scaled.melt(var_name="model", value_name="gain", ignore_index=False).reset_index()

    def _observations(self, predictors: dict[str, np.ndarray]) -> pd.DataFrame:
        table, settings = self.reading.table, self.settings
        columns: dict[str, Any] = {"row": table.rows, **self._labels}
        design = ["item", "condition", *column_list(settings.group or ()), settings.order]
        columns |= {name: table.texts(name) for name in design if name and table.has(name)}
        if settings.words:
            columns["word"] = table.texts(settings.words)
        columns |= dict(self.columns.items())
        for name, values in predictors.items():
            name = f"predictor_{name}" if name in columns else name
            columns |= dict(zip(lag_names(name, settings.lag), values.T, strict=True))
        return pd.DataFrame(columns)


def predictor_name(model: object, variant: object) -> str:
    return f"{model} ({variant})" if variant else str(model)


def require_folds(folds: int) -> None:
    if folds < 0 or folds == 1:
        raise WuglabError(f"folds must be 2 or more, or 0 for gains in sample, not {folds}.")


def _read(source: TableSource, options: ResponseTableOptions) -> tuple[Table, Settings]:
    given = {n: v for n, v in chosen(options, ResponseOptions).items() if v is not None}
    if named := response_set(source):
        table = replace(read_table(named.rows, options, required=()), name=str(source))
        exclude = [*_as_texts(named.protocol.get("exclude")), *_as_texts(given.get("exclude"))]
        given = named.protocol | given | {"exclude": exclude}
    else:
        sought = [name for name in column_list(given.get("response", ())) if "(" not in name]
        words = [given["words"]] if "words" in given else []
        table = read_table(source, options, required=[*words, *sought])
    if "words" not in given and table.has("word") and not table.has("sentence"):
        given["words"] = "word"
    given.setdefault("lag", 2 if given.get("words") else 0)
    settings = Settings(**FALLBACKS | given)
    require_at_least("lag", settings.lag, 0)
    if settings.words and settings.role:
        raise WuglabError("--words is for a word a row, and --role for sentences. Give one.")
    columns = ["context"] if settings.words else sentence_columns(table)
    return as_read(table, columns, words=settings.words), settings


def _as_texts(exclude: Any) -> Iterator[str]:
    """Conditions as they would be typed, so that those of a mapping and a list can be joined."""
    for name, relation, value in conditions(exclude, "--exclude"):
        values = map(cell_text, value if pd.api.types.is_list_like(value) else [value])
        for each in values if relation == "=" else [",".join(values)]:
            yield f"{name}{relation}{each}"


def _reading(table: Table, settings: Settings) -> tuple[Reading, np.ndarray | None]:
    """What was read, and a number for each row's reader."""
    readers = None
    if settings.reader:
        readers = pd.factorize(np.array(table.items(settings.reader)), sort=True)[0]
    if settings.words or settings.order:
        return Words(table, settings, readers), readers
    return (Sentences if table.has("sentence") else Rows)(table, settings), readers
