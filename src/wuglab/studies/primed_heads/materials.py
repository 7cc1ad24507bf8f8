"""Lists of primes, each beside its matched control, and the test sentences."""

from collections import defaultdict
from dataclasses import dataclass, replace
from importlib.resources import files

import pandas as pd

from wuglab.errors import WuglabError, listing, warn
from wuglab.materials.markup import read_marked
from wuglab.materials.tables import Table
from wuglab.studies.encapsulation.sentences import Stimuli, read_sentences, warn_of_repeats

COLUMNS = ("phase", "condition", "sentence")


@dataclass(frozen=True)
class Materials:
    primes: dict[str, dict[str, Table]]  # list -> condition -> sentences
    controls: dict[str, str]  # condition -> the condition that it is compared with
    tests: Stimuli


def bundled_table() -> pd.DataFrame:
    path = files("wuglab.studies.primed_heads") / "stimuli.csv"
    with path.open(encoding="utf-8") as file:
        return pd.read_csv(file, dtype=str, keep_default_na=False)


def read_materials(table: Table, relations: tuple[str, ...]) -> Materials:
    primes, tests = _phases(table)
    stimuli = read_sentences(tests, relations)
    conditions = pd.Series([name or "all" for name in tests.texts("condition")])
    stimuli = replace(stimuli, design=stimuli.design.assign(condition=conditions))
    warn_of_repeats(stimuli)
    _warn_of_shared_words(primes, stimuli)
    controls = _controls(primes)
    return Materials(_lists(primes, controls), controls, stimuli)


def _phases(table: Table) -> tuple[Table, Table]:
    phases = pd.Series(table.texts("phase")).str.lower()
    for index in phases.index[~phases.isin(["prime", "test"])]:
        raise table.error(index, f"phase is {phases[index]!r}. Write prime or test.")
    for phase in ("prime", "test"):
        if not (phases == phase).any():
            raise WuglabError(f"{table.name} has no row whose phase is {phase}. It needs both.")
    return table.subset(phases == "prime"), table.subset(phases == "test")


def _controls(primes: Table) -> dict[str, str]:
    conditions = primes.items("condition")
    if primes.has("control"):
        named = primes.texts("control")
    else:
        named = ["" if condition == "control" else "control" for condition in conditions]
    controls: dict[str, str] = {}
    for index, (condition, control) in enumerate(zip(conditions, named, strict=True)):
        if control and (control == condition or control not in conditions):
            raise primes.error(
                index,
                f"{condition} primes are to be compared with {control!r}, which is not another "
                f"condition of the primes ({listing(dict.fromkeys(conditions))}). Call the control "
                "primes' condition control, or name it in a column called control.",
            )
        if control and controls.setdefault(condition, control) != control:
            raise primes.error(index, f"{condition} primes have two controls. Give them one.")
    if not controls:
        raise WuglabError(
            f"{primes.name} compares no primes. It needs two conditions of them, with one called "
            "control or named in a column called control."
        )
    return controls


def _lists(primes: Table, controls: dict[str, str]) -> dict[str, dict[str, Table]]:
    names = primes.items("list") if primes.has("list") else ["1"] * len(primes)
    places: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for index, (name, condition) in enumerate(zip(names, primes.texts("condition"), strict=True)):
        if condition in controls or condition in controls.values():
            places[name][condition].append(index)
    for name, found in places.items():
        for condition, control in controls.items():
            n, n_control = len(found.get(condition, [])), len(found.get(control, []))
            if n != n_control or not n:
                raise WuglabError(
                    f"{primes.name}: list {name} has {n} {condition} primes and {n_control} "
                    f"{control} primes. Give every list equally many of each, so that they match."
                )
    sentences = replace(primes, frame=primes.frame[["sentence"]])
    return {
        name: {condition: sentences.subset(rows) for condition, rows in found.items()}
        for name, found in places.items()
    }


def _warn_of_shared_words(primes: Table, tests: Stimuli) -> None:
    primed = {w.strip(".,;:!?").lower() for m in read_marked(primes) for w in m.text.split()}
    tested = tests.design.loc[tests.design["relation"] != "pobj", "governor"]
    words = pd.concat([tested, tests.design["dependent"]]).str.lower()
    if shared := sorted(primed.intersection(words)):
        warn(
            f"The primes contain words that the tests measure: {listing(shared)}. A change of "
            "attention may then belong to those words, not to the structure."
        )
