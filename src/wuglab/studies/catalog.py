"""The studies that wuglab knows. Light to import, so that listing them is instant."""

from dataclasses import dataclass
from importlib import import_module
from types import ModuleType

from wuglab.errors import require_choice


@dataclass(frozen=True)
class Entry:
    """A study is a package with `settings.Settings`, `protocol.plan` and `protocol.bundled`."""

    name: str
    summary: str
    source: str

    def module(self, part: str) -> ModuleType:
        return import_module(f"wuglab.studies.{self.name.replace('-', '_')}.{part}")


_ADAPTATION = "van Schijndel & Linzen 2018"
_CAUSALITY = "Davis & van Schijndel 2021"

STUDIES = {
    entry.name: entry
    for entry in [
        Entry("reading", "Does adapting improve the fit to reading times?", _ADAPTATION),
        Entry("datives", "Does a model adapt to words or to syntax?", _ADAPTATION),
        Entry("forgetting", "Does a second genre erase the first?", _ADAPTATION),
        Entry("relative-clauses", "Which relative clauses prime each other?", "Prasad et al. 2019"),
        Entry(
            "filler-gaps",
            "Are filler-gap dependencies and their constraints represented?",
            "Bhattacharya & van Schijndel 2020",
        ),
        Entry("context-priming", "Does a sentence prime the next one?", "Sinclair et al. 2022"),
        Entry("implicit-causality", "Do verbs bias the choice of pronoun?", _CAUSALITY),
        Entry("pro-drop", "Does pro-drop hide implicit causality?", _CAUSALITY),
    ]
}


def entry(name: str) -> Entry:
    require_choice("The study", name, STUDIES)
    return STUDIES[name]
