"""Finished runs side by side: what differs in their settings, their verdicts and their numbers."""

import re
import textwrap
from dataclasses import dataclass
from itertools import chain

import altair as alt
import pandas as pd

from wuglab.errors import WuglabError, listing
from wuglab.rendering.checkpoints import training_steps
from wuglab.rendering.claims import claim_result
from wuglab.rendering.estimates import intervals
from wuglab.rendering.theme import with_short_models
from wuglab.runs.layout import is_quick, setting_text, side_by_side
from wuglab.runs.plan import Figure, Outcome, Tables
from wuglab.runs.record import Record, new_record
from wuglab.runs.run import Run, new_run
from wuglab.stats.results import Results
from wuglab.stats.wording import joined

_MAIN_VALUES = ("accuracy", "score", "effect", "estimate", "delta_loglik", "r", "loss_after")
_MOST_FIGURES, _MOST_DRAWN_ROWS, _MOST_DRAWN_CLAIMS = 3, 40, 12
_MOST_NAMED = 3  # claims in the answer
_TITLE_CHARACTERS = 56
_ROUNDING = 1e-9
_UNTESTED = (
    "The differences between the runs are not tested. Two runs can differ reliably even if their "
    "intervals overlap, and their verdicts can differ by chance."
)


@dataclass(frozen=True)
class _Column:
    """One column of a table in every run, with the `keys` that say which of its rows is which."""

    table: str
    value: str
    rows: pd.DataFrame  # with a column `series_`: the run, and its model where that is needed
    keys: list[str]

    def by_run(self) -> pd.DataFrame:
        """Each run's values, and then the ends of their intervals."""
        wide = side_by_side(self.rows, self.keys, "series_", self.value)
        for end, values in self.ends().dropna(axis=1, how="all").items():
            rows = self.rows.assign(series_=self.rows["series_"] + f" {end}", end_=values)
            wide = wide.join(
                side_by_side(rows, self.keys, "series_", "end_").iloc[:, len(self.keys) :]
            )
        return wide

    def ends(self) -> pd.DataFrame:
        """`low` and `high`, which are empty where the table's intervals are of another column."""
        ends = self.rows.rename(columns={"ci_low": "low", "ci_high": "high"})
        ends = ends.reindex(columns=["low", "high"]).astype(float)
        if self.value not in _MAIN_VALUES:
            return ends * float("nan")
        value = self.rows[self.value]
        is_outside = (value < ends["low"] - _ROUNDING) | (value > ends["high"] + _ROUNDING)
        return ends * float("nan") if is_outside.any() else ends

    def describe_widest(self) -> list[str]:
        """The row in which the runs differ most, with the intervals."""
        rows = self.rows.assign(estimate=self.rows[self.value], **self.ends().to_dict("series"))
        rows = rows.dropna(subset="estimate").fillna(dict.fromkeys(self.keys, ""))
        groups = [part for _, part in rows.groupby(self.keys, sort=False) if len(part) > 1]
        if not groups:
            return []
        part = max(groups, key=_distance)
        is_estimate = self.table == "claims" or self.value == "estimate"
        what = "the estimate" if is_estimate else self.value.replace("_", " ")
        if part["estimate"].nunique() == 1:
            return [f"In every row of {self.table}.csv that the runs share, {what} is the same."]
        part = part.sort_values("estimate").iloc[[0, -1]]
        least, most = Results(part.filter(["estimate", "low", "high", "unit", "series_"]))
        label = _label(part[[key for key in self.keys if key != "unit"]].iloc[0]).rstrip(".")
        opening = "Relative to the intervals, the" if _distance(part)[0] else "The"
        text = f"{opening} runs differ most for “{label}”, where {what} is " + joined(
            f"{each.describe_value()} in {each['series_']}" for each in (least, most)
        )
        if pd.isna(most.low - least.high):
            return [f"{text}."]
        return [f"{text}. These intervals {'do not ' if most.low > least.high else ''}overlap."]


def compare(runs: list[Run]) -> Run:
    named = dict(zip(_names(runs), runs, strict=True))
    stacked, differences = _stacked_tables(named), _differences(named)
    tables, captions, figures = {"differences": differences}, {}, {}
    settings = "The runs have the same models, settings, inputs and software."
    if len(differences):
        settings = f"These differ between the runs: {listing(differences.iloc[:, 0])}."
        captions["differences"] = "What differs between the runs. All else in their records agrees."
    answer, findings = [], []
    shown = [name for name in stacked if runs[0].record["tables"].get(name, {}).get("caption")]
    columns = [c for name in shown if name != "claims" and (c := _main_column(name, stacked[name]))]
    if {"claim", "verdict"} <= set(stacked.get("claims", ())):
        shown.append("claims")
        rows, keys = _with_series(stacked["claims"])
        verdicts = _Column("claims", "verdict", rows, [*keys, "claim"])
        tables["verdicts"] = verdicts.by_run()
        captions["verdicts"] = "The verdict on each claim, run by run."
        findings = _verdict_findings(verdicts)
        answer = findings[:_MOST_NAMED]
        if estimates := _shared_estimates(verdicts):
            tables["estimates"] = estimates.by_run()
            captions["estimates"] = (
                "The estimate for each claim, run by run, with its 95% interval."
            )
            figures["estimates"] = _estimates_figure(estimates)
            answer += estimates.describe_widest()
    for column in columns:
        name = f"{column.table}_by_run"
        tables[name] = column.by_run()
        captions[name] = f"The column {column.value} of {column.table}.csv, run by run."
    findings += columns[0].describe_widest() if columns else []
    if not stacked:
        findings.append("The runs have no table in common, so only their records are compared.")
    outcome = Outcome(
        list(dict.fromkeys([settings, *answer, *findings])),
        tables | {name: stacked[name] for name in shown if name not in tables},
        figures | {column.table: _figure(column) for column in columns[:_MOST_FIGURES]},
        question=f"Do the runs {listing(list(named)[:-1], 4)} and {list(named)[-1]} agree?",
        answer=[*(answer or findings[:1]), settings],
        methods="The runs' own tables are set side by side. No difference between runs is tested. "
        "Each run's report gives its methods.",
        captions=captions,
        notes=[_UNTESTED, *_notes(named)],
        background=_shared_background(runs),
    )
    return new_run(_record(named), outcome)


def _shared_background(runs: list[Run]) -> str:
    """A sentence about one run's options, such as its spillover, is false of the others."""
    texts = [re.split(r"(?<=\.) (?=[A-Z])", run.record.get("background", "")) for run in runs]
    return " ".join(part for part in texts[0] if all(part in text for text in texts))


def _names(runs: list[Run]) -> list[str]:
    """Each run's folder, with as many of its parents as it takes to tell the runs apart."""
    paths = [
        run.folder.resolve().parts if run.folder else (f"run {number}",)
        for number, run in enumerate(runs, 1)
    ]
    if len(set(paths)) < len(paths):
        raise WuglabError("The same run is given twice. Name each run once.")
    depth = 1
    while len({path[-depth:] for path in paths}) < len(paths):
        depth += 1
    return ["/".join(path[-depth:]) for path in paths]


def _stacked_tables(runs: dict[str, Run]) -> Tables:
    """The tables that two or more runs have, one run below another."""
    stacked = {}
    for table in dict.fromkeys(chain(*(run.tables for run in runs.values()))):
        parts = {
            name: run.tables[table].rename(columns={"run": "input_run"})
            for name, run in runs.items()
            if table in run.tables
        }
        if len(parts) > 1:
            stacked[table] = pd.concat(parts, names=["run"]).reset_index(0).reset_index(drop=True)
    return stacked


def _differences(runs: dict[str, Run]) -> pd.DataFrame:
    facts = pd.DataFrame({name: _facts(run.record) for name, run in runs.items()})
    # A revision is of interest only for a model that the runs share.
    is_revision = facts.index.isin([n for run in runs.values() for n in _revisions(run.record)])
    differ = facts.nunique(axis=1, dropna=False).where(~is_revision, facts.nunique(axis=1)) > 1
    return facts[differ].rename_axis("setting").reset_index(allow_duplicates=True)


def _revisions(record: Record) -> dict[str, str]:
    return {
        f"revision of {model['model']}": (model.get("revision") or model["checksum"])[:12]
        for model in record["models"]
        if model.get("revision") or model.get("checksum")
    }


def _facts(record: Record) -> dict[str, str]:
    models = record["models"]
    return {
        "command": record["command"],
        "models": ", ".join(dict.fromkeys(model["model"] for model in models)),
        "dtype": ", ".join(dict.fromkeys(model["dtype"] for model in models)),
        **_revisions(record),
        **{name: setting_text(value) for name, value in record["settings"].items()},
        **{f"input {name}": checksum[:12] for name, checksum in record["inputs"].items()},
        **{f"{name} version": version for name, version in record["packages"].items()},
    }


def _with_series(stacked: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Name what is compared. Where the runs share their models, `model` is a key instead."""
    if "model" not in stacked:
        return stacked.assign(series_=stacked["run"]), []
    rows = with_short_models(stacked)
    by_run = rows.groupby("run")["model"].agg(frozenset)
    if all(len(models) == 1 for models in by_run):
        return rows.assign(series_=rows["run"]), []
    if by_run.nunique() == 1:
        return rows.assign(series_=rows["run"]), ["model"]
    return rows.assign(series_=rows["run"] + ": " + rows["model"]), []


def _main_column(name: str, stacked: pd.DataFrame) -> _Column | None:
    numbers = list(stacked.select_dtypes("floating"))
    if not numbers:
        return None
    value = next((column for column in _MAIN_VALUES if column in numbers), numbers[0])
    rows, keys = _with_series(stacked)
    if "term" in rows:
        rows = rows[rows["term"] != "(Intercept)"]
    before = stacked.columns[: stacked.columns.get_loc(value)]
    for column in (column for column in before if column not in ("run", "model", *numbers)):
        if column == "term" or keys in ([], ["model"]) or rows.duplicated(["series_", *keys]).any():
            keys.append(column)
    if not keys:  # one number for each model
        rows, keys = rows.assign(measure=value), ["measure"]
    if not rows.duplicated(keys).any() or rows.duplicated(["series_", *keys]).any():
        return None
    return _Column(name, value, rows, keys)


def _verdict_findings(column: _Column) -> list[str]:
    verdicts, keys = column.by_run(), column.keys
    given = verdicts.drop(columns=keys)
    given = given.mask(given == "not_run")
    shared = given[given.count(axis=1) > 1]
    if shared.empty:
        return ["No claim was tested in more than one run."]
    differing = shared[shared.nunique(axis=1) > 1]
    findings = []
    for index, row in differing.iterrows():
        outcomes = joined(f"“{v.replace('_', ' ')}” in {run}" for run, v in row.dropna().items())
        claim = _label(verdicts.loc[index, keys]).rstrip(".")
        findings.append(f"For “{claim}”, the verdict is {outcomes}.")
    return findings or ["The runs give the same verdict on every claim that they share."]


def _shared_estimates(verdicts: _Column) -> _Column | None:
    """Of the claims that more than one run estimates in the same unit."""
    if not {"estimate", "unit"} <= set(verdicts.rows):
        return None
    rows = verdicts.rows.dropna(subset="estimate").fillna({"unit": ""})
    keys = [*verdicts.keys, "unit"]
    rows = rows[rows.groupby(keys)["run"].transform("nunique") > 1]
    return _Column("claims", "estimate", rows, keys) if len(rows) else None


def _results(estimates: _Column, *columns: str) -> pd.DataFrame:
    results = Results(map(claim_result, estimates.rows.to_dict("records")))
    return results.table(*estimates.keys, *columns, "run", "estimate", "low", "high")


def _distance(rows: pd.DataFrame) -> tuple[float, float]:
    """How far apart the estimates are: in widths of their intervals, since units may differ."""
    spread, width = (
        rows["estimate"].max() - rows["estimate"].min(),
        (rows["high"] - rows["low"]).mean(),
    )
    return spread / width if width > 0 else 0, spread


def _estimates_figure(estimates: _Column) -> Figure:
    rows = _results(estimates, "series_").rename(columns={"series_": "line"})
    if "model" in rows:
        rows = rows.sort_values("model", kind="stable")
        rows["line"] = rows.pop("model") + " in " + rows["run"]
    panels = [
        intervals(part, y="line", title=unit).properties(
            title=alt.Title(textwrap.wrap(claim, _TITLE_CHARACTERS), fontSize=12)
        )
        for (claim, unit), part in rows.groupby(["claim", "unit"], sort=False)
    ]
    caption = "Each claim's estimate in each run, with its 95% interval. Scales differ by panel."
    if len(panels) > _MOST_DRAWN_CLAIMS:
        caption += f" The first {_MOST_DRAWN_CLAIMS} of {len(panels)} claims are drawn."
    return Figure(alt.concat(*panels[:_MOST_DRAWN_CLAIMS], columns=2, spacing=24), caption)


def _figure(column: _Column) -> Figure:
    rows, value, ends = column.rows, column.value, column.ends()
    in_training = training_steps(rows.get("model", ()))
    keys = [key for key in column.keys if key != "model" or not in_training]
    frame = ends.assign(
        model=rows["model" if in_training else "series_"],
        run=rows["run"],
        row=[_label(row) for _, row in rows[keys].iterrows()],
        estimate=rows[value],
    )
    labels = frame["row"].unique()
    frame = frame[frame["row"].isin(labels[:_MOST_DRAWN_ROWS])]
    # Runs on different checkpoints make one line, and runs on the same ones a line each.
    y, group = ("run", "row") if frame.duplicated(["row", "model"]).any() else ("row", None)
    title = value.replace("_", " ")
    chart = intervals(frame, y=y, group=group, title=title, baseline=None)
    across, by = "over training" if in_training else "in each run", f", for each {joined(keys)}"
    caption = f"The {title} {across}{by if keys else ''} (from {column.table}.csv)."
    caption += " Each has its 95% interval." if ends["low"].notna().any() else ""
    if len(labels) > _MOST_DRAWN_ROWS:
        caption += f" The first {_MOST_DRAWN_ROWS} of {len(labels)} rows are drawn."
    return Figure(chart, caption)


def _label(keys: pd.Series) -> str:
    return ", ".join(filter(None, map(str, keys.dropna())))


def _notes(runs: dict[str, Run]) -> list[str]:
    notes: dict[str, list[str]] = {}
    for name, run in runs.items():
        for note in run.record["notes"]:
            notes.setdefault(note, []).append(name)
    return [f"{', '.join(names)}: {note}" for note, names in notes.items()]


def _record(runs: dict[str, Run]) -> Record:
    models = {
        model["model"]: model
        for run in runs.values()
        for model in run.record["models"]
        if model["model"] not in run.record.get("failed", {})
    }
    settings = {
        name: f"wuglab {run.record['command']}, {run.record['created']}"
        for name, run in runs.items()
    }
    record = new_record("report", settings, list(models.values()))
    quick = [name for name, run in runs.items() if is_quick(run.record)]
    return record | {
        "title": f"Runs compared: {listing(runs, 4)}",
        "status": "finished",
        "alerts": [
            f"In {name}, {model} failed and is left out."
            for name, run in runs.items()
            for model in run.record.get("failed", {})
        ],
        "notices": [f"Run at the quick size: {listing(quick)}."] if quick else [],
    }
