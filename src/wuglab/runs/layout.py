"""What a run's report shows, and in which order: on its page, in a notebook and in a terminal."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from wuglab.characters import printable
from wuglab.models.seed_names import group_of_each_seed
from wuglab.rendering.cells import ShownTable, show_table
from wuglab.rendering.claims import ShownClaim, deviations, show_claims, verdict_grid
from wuglab.rendering.page import ShownFigure
from wuglab.rendering.theme import with_short_models
from wuglab.runs.plan import Tables
from wuglab.runs.record import Record
from wuglab.runs.shared_notes import once_for_all_seeds

_QUICK = "This is a quick run. For the whole study, add --size paper."
_KEPT = (
    "Measurements of an earlier run were kept and analysed again, although {}. "
    "The numbers hold unless that affects the measuring. To be sure, run again with --overwrite."
)
_MOST_FINDINGS, _MOST_CHARACTERS = 3, 450  # of an answer made of the first findings
_MOST_PRINTED, _MOST_UNFOLDED = 2, 6  # notes


@dataclass(frozen=True)
class Report:
    """The templates read these properties, and the record's own keys."""

    record: Record
    frames: Tables
    figures: dict[str, ShownFigure] = field(default_factory=dict)  # those that could be drawn

    def __str__(self) -> str:
        """The answer and its main limits. Warnings were printed when they arose."""
        notes = [each for each in self.notes if each not in self.warnings]
        limits = [*self.alerts, *notes[:_MOST_PRINTED], *self.notices]
        if notes[_MOST_PRINTED:]:
            limits.append("The report lists further limits.")
        paragraphs = [self.heading, "\n".join(self.answer), "\n".join(limits)]
        return printable("\n\n".join(filter(None, paragraphs)))

    @property
    def heading(self) -> str:
        return self.record.get("question") or self.record["title"]

    @property
    def answer(self) -> list[str]:
        first = self.record["findings"][:_MOST_FINDINGS]
        while len(first) > 1 and sum(map(len, first)) > _MOST_CHARACTERS:
            first.pop()
        return self.record.get("answer") or first

    @property
    def findings(self) -> list[str]:
        """Those that the answer does not hold."""
        answer = " ".join(self.answer)
        return [finding for finding in self.record["findings"] if finding not in answer]

    @property
    def alerts(self) -> list[str]:
        """What is missing."""
        failed = self.record.get("failed", {})
        failures = [f"{model} failed and is left out. {why}" for model, why in failed.items()]
        return [*failures, *self.record.get("alerts", [])]

    @property
    def notices(self) -> list[str]:
        """What limits the answer."""
        record, kept = self.record, self.record.get("kept_measurements")
        return [
            *record.get("rerun", {}).get("sentences", []),
            *([record.get("quick_notice") or _QUICK] if is_quick(record) else []),
            *([_KEPT.format("; ".join(kept))] if kept else []),
            *record.get("notices", []),
            *record.get("version_changes", []),
        ]

    @property
    def models(self) -> list[str]:
        labels = dict.fromkeys(model["model"] for model in self.record["models"])
        measured = [label for label in labels if label not in self.record.get("failed", {})]
        group_of = group_of_each_seed(measured)
        return list(dict.fromkeys(group_of.get(label, label) for label in measured))

    @cached_property
    def notes(self) -> list[str]:
        return once_for_all_seeds(self.record["notes"])

    @cached_property
    def warnings(self) -> list[str]:
        return once_for_all_seeds(self.record.get("warnings", []))

    @property
    def limits(self) -> list[str]:
        return [*(note for note in self.notes if note not in self.further_limits), *self.notices]

    @property
    def further_limits(self) -> list[str]:
        """Only warnings are folded away. What a study says of its own result is always shown."""
        return [each for each in self.warnings if each not in self.notes[:_MOST_UNFOLDED]]

    @cached_property
    def claims(self) -> list[ShownClaim]:
        return show_claims(self._tested)

    @property
    def _tested(self) -> pd.DataFrame:
        table = self.frames.get("claims", pd.DataFrame())
        return table[table["verdict"] != "not_run"] if "verdict" in table else table

    @property
    def untested(self) -> list[str]:
        """Claims that were not tested. A user's own stimuli need not have been meant for them."""
        if self.record["settings"].get("stimuli") == "own":
            return []
        tested = {claim.text for claim in self.claims}
        every = show_claims(self.frames.get("claims", pd.DataFrame()))
        return [claim.text for claim in every if claim.text not in tested]

    @property
    def deviations(self) -> dict[str, list[str]]:
        return deviations(self.claims)

    @property
    def lead(self) -> ShownFigure | None:
        return self.figures.get(
            self.record.get("lead", ""), next(iter(self.figures.values()), None)
        )

    @property
    def groups(self) -> dict[ShownFigure | None, list[ShownClaim]]:
        """The claims by their figure. The leading figure's come first, next to it."""
        groups: dict[ShownFigure | None, list[ShownClaim]] = {self.lead: []}
        for claim in self.claims:
            name = self.record.get("claim_figures", {}).get(claim.text)
            groups.setdefault(self.figures.get(name), []).append(claim)
        return {figure: claims for figure, claims in groups.items() if claims}

    @property
    def further_figures(self) -> list[ShownFigure]:
        return [each for each in self.figures.values() if each not in (self.lead, *self.groups)]

    def number(self, figure: ShownFigure) -> int:
        order = dict.fromkeys(filter(None, [self.lead, *self.groups, *self.further_figures]))
        return list(order).index(figure) + 1

    @cached_property
    def tables(self) -> list[ShownTable]:
        """The claims have a section of their own."""
        several = any(claim.results[1:] for claim in self.claims) and "run" not in self._tested
        grid = [verdict_grid(self.claims)] if several else []
        return grid + [
            show_table(with_short_models(frame), caption, f"{name}.csv")
            for name, frame in self.frames.items()
            if (caption := self.record["tables"].get(name, {}).get("caption"))
            and not (name == "claims" and "verdict" in frame and "claim" in frame)
        ]

    @property
    def record_sections(self) -> dict[str, dict[str, str]]:
        record = self.record
        of_what = "SHA-256" if "call" in record else "checksums of their content"
        sections = {
            "Command": {"to repeat this run": record["command_line"]} if "call" in record else {},
            "Models": {model["model"]: _model_text(model) for model in record["models"]},
            "Settings": {name: setting_text(value) for name, value in record["settings"].items()},
            f"Inputs ({of_what})": record["inputs"],
            "Software": record["packages"],
        }
        return {title: entries for title, entries in sections.items() if entries}


def is_quick(record: Record) -> bool:
    return record["settings"].get("size") == "quick"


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


def _model_text(model: Record) -> str:
    parts = [model[key] for key in ("kind", "dtype", "quantisation", "device") if model.get(key)]
    parts += [f"start token {token}" for token in model.get("start_tokens", [])]
    parts += [f"{key} {model[key]}" for key in ("revision", "checksum") if model.get(key)]
    return ", ".join(map(str, parts))
