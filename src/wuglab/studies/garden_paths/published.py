"""The distinct sentences of Grusha Prasad's self-paced-reading lists, with their verbs marked."""

import pandas as pd

import wuglab

# Model-labelled: the disambiguating word of the sentences RRC1 to RRC40, from 1.
_VERB_POSITIONS = (
    *(8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 7, 7, 8, 8, 8, 8, 8, 8),
    *(8, 8, 8, 8, 8, 8, 8, 7, 8, 7, 8, 8, 8, 7, 8, 8, 8, 8, 7, 8),
)
_CONDITIONS = {"RRC": "ambiguous", "URC": "unambiguous", "Filler": "filler"}


def published_items() -> pd.DataFrame:
    lists = pd.read_csv(wuglab.data_file("garden-paths", "stimuli.csv"), dtype=str)
    rows = []
    for line in lists.drop_duplicates("Type").itertuples():
        item, condition, words = line.Type, _CONDITIONS[line.Condition], line.Sentence.split()
        if condition != "filler":
            item = item.removeprefix(line.Condition)
            added = 2 * (condition == "unambiguous")  # the pronoun and the auxiliary
            place = _VERB_POSITIONS[int(item) - 1] - 1 + added
            words[place] = f"{{verb:{words[place]}}}"
        rows.append((item, condition, " ".join(words)))
    return pd.DataFrame(rows, columns=["item", "condition", "sentence"])
