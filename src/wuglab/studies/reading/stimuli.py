"""Stories with a word a row and its reading time: Natural Stories, or the user's own."""

import csv
import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from wuglab.errors import WuglabError, warn
from wuglab.materials.datasets import dataset_file
from wuglab.materials.tables import Table
from wuglab.materials.treebanks import read_treebank

FAIRY_TALES, DOCUMENTARIES = "fairy tales", "documentaries"
PLACE = ["story", "zone"]

_LAST_FAIRY_TALE = 7
_STOP = re.compile(r"[.!?…][\"'’”»)\]]*$")
_TITLE_OR_INITIAL = re.compile(r"\W*(Mr|Mrs|Ms|Dr|Prof|St|Sr|Sra|Jr|[A-HJ-Z])\.")


@dataclass(frozen=True)
class Corpus:
    words: Table  # in reading order: story, genre, sentence, zone, word
    times: pd.DataFrame  # story, zone, rt, and reader if there are any

    @property
    def stories(self) -> list[str]:
        return self.words.frame["story"].unique().tolist()

    @property
    def genres(self) -> dict[str, list[str]]:
        """The stories of each genre."""
        grouped = self.words.frame.groupby("genre", sort=False)["story"]
        return {str(genre): list(stories.unique()) for genre, stories in grouped if genre}

    def of_stories(self, stories: list[str]) -> Table:
        return self.words.subset(self.words.frame["story"].isin(stories))

    def openings(self, n_stories: int, n_sentences: int) -> "Corpus":
        words = self.of_stories(self.stories[:n_stories])
        return replace(self, words=words.subset(words.frame["sentence"] <= n_sentences))


def natural_stories() -> pd.DataFrame:
    """The words, the treebank's sentence boundaries, and the mean times moved to their words."""
    words = _read("all_stories.tok")
    times = _read("processed_wordinfo.tsv")[["item", "zone", "meanItemRT"]]
    times["zone"] += 1  # the file lists each time one word early
    words = words.merge(times, on=["item", "zone"], how="left").sort_values(["item", "zone"])
    starts = {
        tuple(map(int, sentence.words[0].misc["TokenId"].split(".")[:2]))
        for sentence in read_treebank("natural-stories")
    }
    words["starts"] = [place in starts for place in zip(words["item"], words["zone"], strict=True)]
    columns = {
        "story": words["item"],
        "genre": np.where(words["item"] <= _LAST_FAIRY_TALE, FAIRY_TALES, DOCUMENTARIES),
        "sentence": words.groupby("item")["starts"].cumsum(),
        "zone": words["zone"],
        "word": words["word"],
        "rt": words["meanItemRT"].round(4),
    }
    return pd.DataFrame(columns).reset_index(drop=True)


def read_corpus(table: Table) -> Corpus:
    rows = _rows(table)
    _refuse_repeats(table, rows)
    story_order = pd.factorize(rows["story"])[0]
    words = rows.iloc[np.lexsort((rows["zone"], story_order))].drop_duplicates(PLACE)
    starts = _changes(words["story"]) | (
        _changes(words["sentence"]) if table.has("sentence") else _after_stops(words["word"])
    )
    words = words.assign(sentence=starts.groupby(words["story"]).cumsum())
    if words["sentence"].max() < 2:
        raise WuglabError(
            f"Every story of {table.name} is one sentence, so the model has nothing to adapt to. "
            "Give the sentences that were read in a row one story, with zones that run through it."
        )
    if zeros := int((rows["rt"] == 0).sum()):
        warn(f"{zeros} reading times are 0 and count as such. Leave a skipped word's time empty.")
    frame = words[["story", "genre", "sentence", "zone", "word"]].reset_index(drop=True)
    times = rows[[*PLACE, *(["reader"] if table.has("reader") else []), "rt"]]
    return Corpus(replace(table.subset(words.index), frame=frame), times)


def _read(file: str) -> pd.DataFrame:
    path = dataset_file("natural-stories", file)
    return pd.read_csv(path, sep="\t", quoting=csv.QUOTE_NONE, keep_default_na=False)


def _rows(table: Table) -> pd.DataFrame:
    """The table's cells under our names, with what it leaves out filled in."""
    defaults = {"word": "", "story": "1", "genre": "", "sentence": "", "reader": ""}
    rows = pd.DataFrame(
        {name: table.items(name) if table.has(name) else cell for name, cell in defaults.items()}
    )
    rows["rt"] = table.numbers("rt")
    if not table.has("zone"):
        rows["zone"] = rows.groupby(["story", "reader"]).cumcount() + 1
        return rows
    zones = table.numbers("zone")
    if (wrong := zones % 1 != 0).any():
        raise table.error(int(wrong.argmax()), "zone must be a whole number: the word's place.")
    return rows.assign(zone=zones.astype(int))


def _refuse_repeats(table: Table, rows: pd.DataFrame) -> None:
    if (repeated := rows.duplicated([*PLACE, "reader"])).any():
        index = int(repeated.argmax())
        raise table.error(
            index,
            f"zone {rows['zone'][index]} occurs twice. Zones run through a whole story; name the "
            "columns that tell stories and readers apart with --rename OLD=story and OLD=reader.",
        )
    for column, keys in (("word", PLACE), ("genre", ["story"])):
        first = rows.groupby(keys)[column].transform("first")
        if (differs := rows[column] != first).any():
            index = int(differs.argmax())
            raise table.error(
                index,
                f"{column} is {rows[column][index]!r}, but an earlier row with the same "
                f"{' and '.join(keys)} has {first[index]!r}. If the texts differ, give each its "
                "own story.",
            )


def _changes(values: pd.Series) -> pd.Series:
    return values != values.shift()


def _after_stops(words: pd.Series) -> pd.Series:
    stops = words.map(lambda w: bool(_STOP.search(w)) and not _TITLE_OR_INITIAL.fullmatch(w))
    return stops.shift(fill_value=False) & ~words.str[0].str.islower()
