"""What an experiment hands over to be run: keyed units of work, and a way to combine them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from wuglab.models.spec import ModelSpec

if TYPE_CHECKING:
    import altair as alt

    from wuglab.models.model import Model

Tables = dict[str, pd.DataFrame]


@dataclass(frozen=True)
class Job:
    """What a unit is given when its turn comes."""

    model: Model  # shared with later units: leave it as it was found
    seed: int  # from the run's seed and the unit's key, so the same for every model
    scratch: Path  # the unit's own; survives a kill and is removed once the unit is done
    folder: Path  # what the unit writes under models/ here joins the run folder when it ends


@dataclass(frozen=True)
class Unit:
    model: ModelSpec
    key: tuple[str | int, ...]  # unique for its model
    work: Callable[[Job], Tables]  # a module-level function, or a partial of one
    size: int = 1  # its share of the time, in proportion to the other units' sizes


@dataclass(frozen=True)
class Figure:
    chart: alt.TopLevelMixin
    caption: str


@dataclass(frozen=True)
class Outcome:
    findings: list[str]  # plain sentences, computed from the data
    tables: Tables  # in the report's order; each becomes <name>.csv
    figures: dict[str, Figure]
    methods: str  # ready for a paper; blank lines part paragraphs
    captions: dict[str, str] = field(default_factory=dict)  # of the tables that the page shows
    notes: list[str] = field(default_factory=list)  # the limits of the answer, the main one first
    quick_notice: str = ""  # what a quick run left out, if that is known
    files: dict[str, str] = field(default_factory=dict)  # further text files, such as refit.R
    references: list[str] = field(default_factory=list)  # keys of references.bib, or free text
    results: str = ""  # ready for a paper; else the answer
    warnings: list[str] = field(default_factory=list)  # notes that the user has been shown
    question: str = ""
    background: str = ""  # what is measured, for a reader who has no docs
    example: list[str] = field(default_factory=list)  # each line is "label: sentence"
    answer: list[str] = field(default_factory=list)  # two or three sentences; else first findings
    lead: str | None = None  # the name of the figure at the top; the first by default
    claim_figures: dict[str, str] = field(default_factory=dict)  # a claim -> its figure's name


@dataclass(frozen=True)
class Plan:
    command: str  # "heads", "study encapsulation"
    title: str
    seed: int
    settings: Mapping[str, Any]  # everything else that moves a number, as JSON
    # Name -> checksum, recorded as `contents`. Files are checked without it. It catches a change
    # in a table that code made, and names the part of a data set that was read.
    inputs: Mapping[str, str]
    units: Sequence[Unit]
    # Gets the units' tables joined by name, in the plan's order, with a first column `model`.
    # A model with a failed unit is left out whole.
    combine: Callable[[Tables], Outcome]
    # Tokens through a model's layers over all units, where a learnt token counts several times.
    # Where it is given, the run prints an estimate of its time before it starts.
    workload: int | None = None
    # Files that units will keep, as far as is known: one in the way is then found before the work.
    keeps: Sequence[str] = ()
    # Whether `combine` is wuglab's own code. A finished run then stands as it is until an input,
    # wuglab or a library changes.
    settled: bool = False
