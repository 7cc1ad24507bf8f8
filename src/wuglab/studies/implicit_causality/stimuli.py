"""Bundled, published or the user's stimuli, checked and in one shape."""

import numpy as np
import pandas as pd

from wuglab.errors import WuglabError, warn
from wuglab.materials.datasets import dataset_file
from wuglab.materials.tables import Table, read_table
from wuglab.measures.cloze import read_gaps
from wuglab.studies.implicit_causality.bundled import bundled_stimuli
from wuglab.studies.implicit_causality.languages import LANGUAGES
from wuglab.studies.request import Request

COLUMNS = ("verb", "bias", "pair", "subject_pronoun", "object_pronoun", "sentence")
BIASES = ("subject", "object")


def read_stimuli(request: Request, language: str) -> Table:
    """`COLUMNS`, `norm` as a number, and `lemma`; the last two may be missing throughout."""
    source = request.stimuli
    if request.materials == "bundled":
        source = bundled_stimuli(language)
    elif request.materials == "published":
        source = published_stimuli(language)
    table = read_table(source, request.options, required=COLUMNS)
    table = table.with_columns(
        **{column: table.items(column) for column in COLUMNS},
    )
    table = table.with_columns(
        bias=[bias.lower() for bias in table.texts("bias")],
        **{table.column("norm") if table.has("norm") else "norm": _norms(table)},
    )
    _check(table)
    read_gaps(table)  # so that a missing gap is reported before any model loads
    return table


def published_stimuli(language: str) -> pd.DataFrame:
    paper = LANGUAGES[language]
    path = dataset_file("implicit-causality", paper.file)
    rows = pd.read_csv(path, keep_default_na=False).rename(columns=str.strip)
    he, she = paper.pronouns
    male_subject = rows["isHigh"] == 1
    return pd.DataFrame(
        {
            "verb": rows["verb"],
            "bias": np.where(rows["bias"] > paper.neutral_norm, "subject", "object"),
            "norm": rows["bias"].astype(float),
            "pair": (rows["item"] + 1).astype(str),
            "subject_pronoun": np.where(male_subject, he, she),
            "object_pronoun": np.where(male_subject, she, he),
            "sentence": rows["sent"],
        }
    )


def first_pairs(table: Table, most_sentences: int) -> tuple[Table, list[str]]:
    """Every verb with as many noun pairs as fit, two at least, and a note if some do not."""
    pairs = table.frame["pair"]
    sizes = pairs.groupby(pairs, sort=False).size()
    n = max(2, int((sizes.cumsum() <= most_sentences).sum()))
    if n >= len(sizes):
        return table, []
    note = f"This quick run scores the first {n} of the {len(sizes)} noun pairs."
    return table.subset(pairs.isin(sizes.index[:n]).to_numpy()), [note]


def _norms(table: Table) -> pd.Series | float:
    return table.numbers("norm") if table.has("norm") else np.nan


def _check(table: Table) -> None:
    bias_of: dict[str, str] = {}
    for i, row in enumerate(table.frame[list(COLUMNS)].to_dict("records")):
        verb, bias = row["verb"], row["bias"]
        pronouns = (row["subject_pronoun"], row["object_pronoun"])
        if bias not in BIASES:
            raise table.error(i, f"bias is {bias!r}. Write subject or object; numbers go in norm.")
        if bias_of.setdefault(verb, bias) != bias:
            raise table.error(
                i, f"{verb!r} is {bias_of[verb]}-biased in an earlier row. Give a verb one bias."
            )
        if pronouns[0] == pronouns[1] or "," in "".join(pronouns):
            raise table.error(
                i, f"the pronouns are {pronouns}. Give one for each noun, and let them differ."
            )
    for bias in BIASES:
        if (n := list(bias_of.values()).count(bias)) < 2:
            raise WuglabError(f"{table.name} has {n} {bias}-biased verbs. Give at least two.")
    if repeats := int(table.frame["sentence"].duplicated().sum()):
        warn(f"{repeats} sentences of {table.name} repeat others, so they are not independent.")
