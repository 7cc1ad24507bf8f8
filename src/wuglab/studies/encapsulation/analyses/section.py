"""What an analysis is given, and what it adds to the report."""

from dataclasses import dataclass, field

import pandas as pd

from wuglab.runs.plan import Figure, Tables
from wuglab.studies.encapsulation.fitting import Fits

SHOWN = ["estimate", "low", "high", "df", "t", "p", "p_adjusted"]


@dataclass(frozen=True)
class Results:
    measured: Tables  # as the units gave them
    trials: pd.DataFrame
    fits: Fits
    main: pd.DataFrame  # the paper's main analysis, to which the others compare themselves


@dataclass(frozen=True)
class Section:
    findings: list[str] = field(default_factory=list)
    figures: dict[str, Figure] = field(default_factory=dict)
    shown: dict[str, tuple[pd.DataFrame, str]] = field(default_factory=dict)  # with captions
    saved: Tables = field(default_factory=dict)  # too long for the page
    methods: str = ""
    notes: list[str] = field(default_factory=list)
