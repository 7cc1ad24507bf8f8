"""One measure with one model, or with each of a list."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeAlias

import pandas as pd

from wuglab.materials.tables import Table
from wuglab.models.spec import ModelSource, model_specs
from wuglab.options import ModelOptions

if TYPE_CHECKING:
    from wuglab.models.model import Model

Models: TypeAlias = "ModelSource | Sequence[ModelSource]"


def with_each(
    models: Models,
    options: ModelOptions,
    table: Table,
    measure: Callable[["Model"], pd.DataFrame],
    purpose: str = "",
    *needs: str,
) -> pd.DataFrame:
    """A list, even of one, gives a `model` column, and each model's `attrs` under "models".

    A model that lacks what `purpose` needs is refused before any loads. They load one at a time.
    """
    specs = model_specs(models, options, purpose, *needs)
    results = [measure(spec.load()) for spec in specs]
    if not isinstance(models, list | tuple):
        return results[0]
    frame = pd.concat(results, ignore_index=True).rename(columns=table.renamed_inputs(["model"]))
    labels = pd.Index([spec.label for spec in specs])
    frame.insert(0, "model", labels.repeat([len(result) for result in results]))
    frame.attrs = {"models": {s.label: r.attrs for s, r in zip(specs, results, strict=True)}}
    return frame
