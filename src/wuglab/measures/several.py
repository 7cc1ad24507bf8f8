"""One measure with one model, or with each of a list."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import pandas as pd

from wuglab.materials.tables import Table
from wuglab.models.spec import ModelSource, ModelSpec, model_specs
from wuglab.options import ModelOptions

Models: TypeAlias = "ModelSource | Sequence[ModelSource]"


def with_each(
    models: Models,
    options: ModelOptions,
    table: Table,
    measure: Callable[[ModelSpec], pd.DataFrame],
) -> pd.DataFrame:
    """A list, even of one, gives a `model` column, and each model's `attrs` under "models".

    `measure` loads the model, so that only one is in memory at a time.
    """
    specs = model_specs(models, options)
    results = [measure(spec) for spec in specs]
    if not isinstance(models, list | tuple):
        return results[0]
    frame = pd.concat(results, ignore_index=True).rename(columns=table.renamed_inputs(["model"]))
    labels = pd.Index([spec.label for spec in specs])
    frame.insert(0, "model", labels.repeat([len(result) for result in results]))
    frame.attrs = {"models": {s.label: r.attrs for s, r in zip(specs, results, strict=True)}}
    return frame
