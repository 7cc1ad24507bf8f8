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
    from wuglab.materials.datasets import data
    from wuglab.materials.marking import mark
    from wuglab.measures.adapt import adapt
    from wuglab.measures.attention import attention
    from wuglab.measures.check import check
    from wuglab.measures.cloze import cloze
    from wuglab.measures.patch import patch
    from wuglab.measures.surprisal import surprisal
    from wuglab.models.loading import load
    from wuglab.models.model import Model
    from wuglab.runs.reporting import report
    from wuglab.runs.run import Run, open_run
    from wuglab.stats.fit import fit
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
    "adapt": "measures.adapt",
    "attention": "measures.attention",
    "check": "measures.check",
    "cloze": "measures.cloze",
    "data": "materials.datasets",
    "fit": "stats.fit",
    "heads": "experiments.heads.experiment",
    "load": "models.loading",
    "mark": "materials.marking",
    "open_run": "runs.run",
    "patch": "measures.patch",
    "prime": "experiments.prime.experiment",
    "report": "runs.reporting",
    "study": "studies.study",
    "suite": "experiments.suite.experiment",
    "surprisal": "measures.surprisal",
    "train": "experiments.train.experiment",
    "tune": "experiments.tune.experiment",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'wuglab' has no attribute {name!r}")
    return getattr(import_module(f"wuglab.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
