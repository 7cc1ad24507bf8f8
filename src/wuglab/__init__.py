"""Psycholinguistic experiments on language models.

Only the names in `__all__` are public. They load on first use, so importing wuglab is instant.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from wuglab.errors import WuglabError, WuglabWarning

if TYPE_CHECKING:
    from wuglab.experiments.heads.experiment import heads
    from wuglab.experiments.prime.experiment import prime
    from wuglab.experiments.suite.experiment import suite
    from wuglab.experiments.train.experiment import train
    from wuglab.experiments.tune.experiment import tune
    from wuglab.models.loading import load
    from wuglab.models.model import Model
    from wuglab.runs.reporting import report
    from wuglab.runs.run import Run, open_run
    from wuglab.runs.table_functions import (
        adapt,
        attention,
        check,
        cloze,
        data,
        fit,
        mark,
        patch,
        surprisal,
    )
    from wuglab.studies.study import study

__version__ = "0.1.0"

__all__ = [
    "Model",
    "Run",
    "WuglabError",
    "WuglabWarning",
    "adapt",
    "attention",
    "check",
    "cloze",
    "data",
    "fit",
    "heads",
    "load",
    "mark",
    "open_run",
    "patch",
    "prime",
    "report",
    "study",
    "suite",
    "surprisal",
    "train",
    "tune",
]

_HOMES = {
    "Model": "models.model",
    "Run": "runs.run",
    "adapt": "runs.table_functions",
    "attention": "runs.table_functions",
    "check": "runs.table_functions",
    "cloze": "runs.table_functions",
    "data": "runs.table_functions",
    "fit": "runs.table_functions",
    "heads": "experiments.heads.experiment",
    "load": "models.loading",
    "mark": "runs.table_functions",
    "open_run": "runs.run",
    "patch": "runs.table_functions",
    "prime": "experiments.prime.experiment",
    "report": "runs.reporting",
    "study": "studies.study",
    "suite": "experiments.suite.experiment",
    "surprisal": "runs.table_functions",
    "train": "experiments.train.experiment",
    "tune": "experiments.tune.experiment",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'wuglab' has no attribute {name!r}")
    return getattr(import_module(f"wuglab.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
