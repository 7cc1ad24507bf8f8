"""What a run's report shows, and in which order."""

import json
from typing import Any

import pandas as pd

from wuglab.rendering.cells import ShownTable, show_table
from wuglab.rendering.export import Spec
from wuglab.rendering.page import Page, ShownFigure
from wuglab.rendering.theme import short_labels
from wuglab.runs.plan import Tables
from wuglab.runs.record import Record


def lay_out(record: Record, tables: Tables, specs: dict[str, Spec], svgs: dict[str, str]) -> Page:
    failed = record.get("failed", {})
    models = [model["model"] for model in record["models"] if model["model"] not in failed]
    return Page(
        title=record["title"],
        command=f"wuglab {record['command']}",
        date=record["created"][:10],
        models=list(dict.fromkeys(models)),
        alerts=[f"{model} failed and is left out. {why}" for model, why in failed.items()],
        findings=record["findings"],
        figures=[
            ShownFigure(name, record["figures"][name]["caption"], spec, svgs[name])
            for name, spec in specs.items()
        ],
        tables=[*_verdicts_by_model(tables), *_shown_tables(record, tables)],
        notes=record["notes"],
        methods=[part.strip() for part in record["methods"].split("\n\n") if part.strip()],
        references=record["references"],
        record=_record_sections(record),
        files={f"{name}.csv": f"{len(frame):,} rows" for name, frame in tables.items()}
        | dict.fromkeys(record["texts"], ""),
    )


def side_by_side(frame: pd.DataFrame, keys: list[str], across: str, value: str) -> pd.DataFrame:
    """One column of `value` for each level of `across`, with rows in their first order."""
    frame = frame.assign(nth_=frame.groupby([across, *keys], dropna=False).cumcount())
    index = [*keys, "nth_"]
    wide = frame[index].drop_duplicates()
    for level, part in frame.groupby(across, sort=False):
        name = f"{level} " if level in wide else level
        wide = wide.merge(part[[*index, value]].rename(columns={value: name}), "left", index)
    return wide.drop(columns="nth_")


def setting_text(value: Any) -> str:
    if value is None or value == []:
        return "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list) and not any(isinstance(item, list | dict) for item in value):
        return ", ".join(map(setting_text, value))
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _verdicts_by_model(tables: Tables) -> list[ShownTable]:
    claims = tables.get("claims", pd.DataFrame())
    if not {"model", "claim", "verdict"} <= set(claims) or "run" in claims:
        return []
    if claims.groupby("claim")["model"].nunique().le(1).all():
        return []
    wide = side_by_side(_with_short_models(claims), ["claim"], "model", "verdict")
    caption = "The verdict on each published claim, model by model."
    return [show_table(wide, caption, "claims.csv", verdicts=list(wide.columns[1:]))]


def _shown_tables(record: Record, tables: Tables) -> list[ShownTable]:
    return [
        show_table(_with_short_models(frame), caption, f"{name}.csv")
        for name, frame in tables.items()
        if (caption := record["tables"].get(name, {}).get("caption"))
    ]


def _with_short_models(frame: pd.DataFrame) -> pd.DataFrame:
    if "model" not in frame:
        return frame
    return frame.assign(model=frame["model"].map(short_labels(frame["model"].dropna().unique())))


def _record_sections(record: Record) -> dict[str, dict[str, str]]:
    sections = {
        "Models": {model["model"]: _model_text(model) for model in record["models"]},
        "Settings": {name: setting_text(value) for name, value in record["settings"].items()},
        "Inputs (SHA-256)": record["inputs"],
        "Software": record["packages"],
    }
    return {title: entries for title, entries in sections.items() if entries}


def _model_text(model: Record) -> str:
    parts = [model[key] for key in ("kind", "dtype", "device") if model.get(key)]
    parts += [f"start token {token}" for token in model.get("start_tokens", [])]
    parts += [f"{key} {model[key]}" for key in ("revision", "checksum") if model.get(key)]
    return ", ".join(map(str, parts))
