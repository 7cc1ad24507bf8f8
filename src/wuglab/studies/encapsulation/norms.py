"""People's judgements: raters' answers, and DTFit's."""

from pathlib import Path
from typing import Any

import pandas as pd

import wuglab

_TABLES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods")


def dtfit() -> pd.DataFrame:
    """Each sentence is "The SUBJECT VERB the OBJECT.", and a pair differs in the object."""
    rows = wuglab.Responses("dtfit").table
    rows.insert(0, "relation", "dobj")
    marked = r"{governor:\1} the {dependent:"
    return rows.assign(
        sentence=rows["sentence"].replace(r"(\S+) the \{object:", marked, regex=True)
    )


def rating_column(settings: Any, stimuli: str) -> str | None:
    """Where the ratings are in the stimuli, if they are there."""
    if settings.rating:
        return None if Path(settings.rating).suffix.lower() in _TABLES else settings.rating
    return "rating" if stimuli == "dtfit" else None


def answers(path: str, texts: pd.Series) -> pd.DataFrame:
    """Each text's mean `rating`, and the number of its `raters`.

    The file has a row for each judgement, or a row for each rater and a column for each sentence.
    """
    keys = _key(texts)
    headers = wuglab.table(path).columns.to_series()
    if sentences := list(headers[_key(headers).isin(keys)]):
        given = wuglab.table(path, numbers=sentences)[sentences]
        given = given.melt(var_name="sentence", value_name="rating")
    else:
        given = wuglab.table(path, columns=["sentence"], numbers=["rating"])
    given = given.dropna(subset="rating")
    if not (known := _key(given["sentence"]).isin(keys)).any():
        raise wuglab.WuglabError(
            f"{path} rates none of the sentences in use. Give each as it reads in the stimuli, and "
            "choose their set with --sets."
        )
    if len(others := given.loc[~known, "sentence"].unique()):
        wuglab.warn(
            f"{path} rates {wuglab.counted(len(others), 'sentence')} that the run lacks, such as "
            f"{others[0]!r}. Unless they are fillers, check their spelling and --sets."
        )
    means = given.groupby(_key(given["sentence"]))["rating"].agg(rating="mean", raters="size")
    return means.reindex(keys).set_axis(texts.index)


def _key(sentences: pd.Series) -> pd.Series:
    """A sentence without what a survey may change: markup, case, spacing and the last stop."""
    plain = sentences.astype(str).str.replace(r"\{\w+:([^}]*)\}", r"\1", regex=True)
    return plain.str.split().str.join(" ").str.casefold().str.rstrip(".")
