"""What `match` writes: the chosen rows, their balance and its figure."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import altair as alt
import pandas as pd

from wuglab import charts
from wuglab.disk import note_output
from wuglab.models.identity import note_model
from wuglab.models.spec import ModelSpec
from wuglab.rendering.export import can_draw
from wuglab.runs.table_files import TableOutput
from wuglab.tables.writing import write_table

_PANELS_A_ROW = 3


class MatchOutput(TableOutput):
    def __init__(
        self, out: str | Path | None, plot: str | Path | None, models: Sequence[ModelSpec]
    ) -> None:
        if plot is None and out is not None and can_draw():
            plot = Path(out).with_suffix(".balance.svg")
        super().__init__(out, plot=plot)
        self.models = list(models)
        for spec in models:
            note_model(spec)
        self._has_plot = plot is not None
        if self.out is not None:
            note_output(self.out.with_suffix(".balance.csv"))

    def save_match(
        self, chosen: pd.DataFrame, variables: pd.DataFrame, titles: Mapping[str, str]
    ) -> pd.DataFrame:
        self.save(chosen)
        if self.out is not None:
            write_table(pd.DataFrame(chosen.attrs["balance"]), self.out.with_suffix(".balance.csv"))
        if self._has_plot:
            self.draw(_chart(variables, titles))
        return chosen


def _chart(variables: pd.DataFrame, titles: Mapping[str, str]) -> alt.TopLevelMixin:
    """A panel a variable, with a dot for each chosen row over its `condition`."""
    panels = []
    for name in variables.columns.drop("condition"):
        title = titles.get(name, name)
        values = pd.DataFrame({"condition": variables["condition"], "value": variables[name]})
        panels.append(charts.means(values, x="condition", y="value", y_title=title))
    return alt.concat(*panels, columns=_PANELS_A_ROW)
