"""Ambiguous and unambiguous sentences with the disambiguating verb marked, and fillers."""

from dataclasses import dataclass, replace
from importlib.resources import files

import pandas as pd

from wuglab.errors import WuglabError, warn
from wuglab.materials.datasets import dataset_file
from wuglab.materials.markup import Marked, read_marked, render_markup, word_spans
from wuglab.materials.tables import Table
from wuglab.studies.adaptation import read_labels

AMBIGUOUS, UNAMBIGUOUS, FILLER = "ambiguous", "unambiguous", "filler"
CRITICAL = (AMBIGUOUS, UNAMBIGUOUS)
ROLE = "verb"

_MIN_ITEMS = 4  # a list needs two trials of each condition for a slope
# Model-labelled: the disambiguating word of the published sentences RRC1 to RRC40, from 1.
_VERB_POSITIONS = (
    *(8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 7, 7, 8, 8, 8, 8, 8, 8),
    *(8, 8, 8, 8, 8, 8, 8, 7, 8, 7, 8, 8, 8, 7, 8, 8, 8, 8, 7, 8),
)
_PUBLISHED_CONDITIONS = {"RRC": AMBIGUOUS, "URC": UNAMBIGUOUS, "Filler": FILLER}


@dataclass(frozen=True)
class Stimuli:
    # item, condition, sentence, and the region's first and last word, from 1 (0 in a filler)
    table: Table
    pairs: list[tuple[int, int]]  # each item's ambiguous and unambiguous row
    fillers: list[int]

    def first(self, n_items: int, n_fillers: int) -> "Stimuli":
        return replace(self, pairs=self.pairs[:n_items], fillers=self.fillers[:n_fillers])


def bundled_items() -> pd.DataFrame:
    with files(__package__).joinpath("stimuli.csv").open(encoding="utf-8") as file:
        return pd.read_csv(file, dtype=str)


def published_items() -> pd.DataFrame:
    """The distinct sentences of Grusha Prasad's self-paced-reading lists."""
    lists = pd.read_csv(dataset_file("garden-paths", "stimuli.csv"), dtype=str)
    rows = []
    for line in lists.drop_duplicates("Type").itertuples():
        condition, sentence = _PUBLISHED_CONDITIONS[line.Condition], line.Sentence.strip()
        if condition == FILLER:
            rows.append((line.Type, condition, sentence))
            continue
        item = line.Type.removeprefix(line.Condition)
        added = 2 * (condition == UNAMBIGUOUS)  # the pronoun and the auxiliary
        span = word_spans(sentence)[_VERB_POSITIONS[int(item) - 1] - 1 + added]
        rows.append((item, condition, render_markup(sentence, {ROLE: span})))
    return pd.DataFrame(rows, columns=["item", "condition", "sentence"])


def read_stimuli(table: Table, spillover: int) -> Stimuli:
    conditions = read_labels(table, "condition", (*CRITICAL, FILLER))
    sentences = read_marked(table)
    regions = [
        (0, 0) if condition == FILLER else _region(table, index, sentence, spillover)
        for index, (condition, sentence) in enumerate(zip(conditions, sentences, strict=True))
    ]
    frame = pd.DataFrame(regions, columns=["first_word", "last_word"]).assign(
        item=table.texts("item"), condition=conditions, sentence=table.texts("sentence")
    )
    pairs = _pairs(table, frame[frame["condition"] != FILLER])
    lengths = frame["last_word"] - frame["first_word"]
    if unequal := [first for first, second in pairs if lengths[first] != lengths[second]]:
        warn(
            f"In {len(unequal)} items the two regions differ in length, first at "
            f"{table.place(unequal[0])}. Their penalty compares different words."
        )
    fillers = frame.index[frame["condition"] == FILLER].tolist()
    return Stimuli(replace(table, frame=frame), pairs, fillers)


def _region(table: Table, index: int, sentence: Marked, spillover: int) -> tuple[int, int]:
    if ROLE not in sentence.roles:
        raise table.error(
            index,
            f"the disambiguating verb is not marked. Write {{{ROLE}:word}}, or use wuglab mark.",
        )
    (start, end), words = sentence.roles[ROLE], word_spans(sentence.text)
    covered = [place for place, span in enumerate(words, 1) if span[0] < end and start < span[1]]
    if covered[0] == 1:
        raise table.error(index, f"the {ROLE} is the first word, so it disambiguates nothing.")
    return covered[0], min(covered[-1] + spillover, len(words))


def _pairs(table: Table, critical: pd.DataFrame) -> list[tuple[int, int]]:
    pairs = []
    for item, rows in critical.groupby("item", sort=False):
        if not item:
            raise table.error(rows.index[0], "item is empty. Only a filler may go without one.")
        if sorted(rows["condition"]) != sorted(CRITICAL):
            raise table.error(
                rows.index[-1],
                f"item {item} has {', '.join(rows['condition'])}. Give it one {AMBIGUOUS} and one "
                f"{UNAMBIGUOUS} sentence.",
            )
        first, second = rows.sort_values("condition").index
        pairs.append((int(first), int(second)))
    if len(pairs) < _MIN_ITEMS:
        raise WuglabError(
            f"{table.name} has {len(pairs)} items. A change over trials needs {_MIN_ITEMS} or more."
        )
    return pairs
