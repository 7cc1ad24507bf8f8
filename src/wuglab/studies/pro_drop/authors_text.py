"""The text that Davis and van Schijndel tuned on, as they released it."""

import re
from collections import Counter

import pandas as pd

import wuglab

# By person, singular and then plural. Their Italian has the Spanish tú.
_PRONOUNS = {
    "es": ["yo", "tú", "él ella", "nosotros nosotras", "vosotros vosotras", "ellos ellas"],
    "it": ["io", "tu tú", "lui lei", "noi", "voi", "loro"],
}


def authors_edits(language: str) -> pd.DataFrame:
    """In the form of `wuglab.edit_pronouns`. A sentence's id is its line."""
    if language not in _PRONOUNS:
        raise wuglab.WuglabError(
            "The authors' tuning text is in Spanish and Italian only. Leave out --corpus."
        )
    agreement = {
        form: (place % 3 + 1, "singular" if place < 3 else "plural")
        for place, forms in enumerate(_PRONOUNS[language])
        for form in forms.split()
    }
    name, rows = f"finetuning/{language}_train_finetuning", []
    pairs = zip(_lines(f"{name}_base"), _lines(name), strict=True)
    for line, (baseline, edited) in enumerate(pairs, 1):
        new = _words(edited) - _words(baseline)
        added = [word for word in new.elements() if word in agreement]
        persons, numbers = ([agreement[word][i] for word in added] for i in (0, 1))
        rows.append((str(line), baseline, edited, added, persons, numbers))
    columns = ["sent_id", "baseline", "edited", "pronoun", "person", "number"]
    return pd.DataFrame(rows, columns=columns)


def other_changes(corpora: pd.DataFrame) -> int:
    """How many sentences lose a word in the edit, as when "del" is written "di il"."""
    pairs = zip(corpora["baseline"], corpora["edited"], strict=True)
    return sum(bool(_words(baseline) - _words(edited)) for baseline, edited in pairs)


def _lines(file: str) -> list[str]:
    return wuglab.data_file("implicit-causality", file).read_text(encoding="utf-8").splitlines()


def _words(text: str) -> Counter[str]:
    return Counter(re.findall(r"\w+", text))
