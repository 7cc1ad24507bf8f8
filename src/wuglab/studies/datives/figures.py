import altair as alt
import pandas as pd

import wuglab

from .analysis import NEITHER, SYNTAX, WORDS

_GAIN = "Fall in surprisal (bits a token)"
_SETS = {
    WORDS: "same words, other form",
    SYNTAX: "new words, same form",
    NEITHER: "new words, other form",
}


def same_test(gains: pd.DataFrame) -> alt.TopLevelMixin | None:
    """The gain on sentences with new words, after primes of each form. Syntax was learnt if
    sentences gain most from primes of the same form. A dot is one sample of sentences."""
    rows = gains[gains["main_rate"] & (gains["shared"] != WORDS)].dropna(subset="gain")
    if rows.empty:
        return None
    return wuglab.charts.means(
        rows.assign(primed=rows["primed"] + " primes").sort_values("structure", kind="stable"),
        x="structure",
        y="gain",
        x_title="Test sentences, with new words",
        y_title=_GAIN,
        color="primed",
        tooltip=["repeat", "frozen", "adapted"],
        zero=True,
        width=300,
    )


def sweep(gains: pd.DataFrame) -> alt.TopLevelMixin | None:
    """The gain on each set of test sentences. A dot is one sample of sentences, and bars are
    95% intervals."""
    rows = pd.concat(gains[gains["shared"] == shared] for shared in _SETS).dropna(subset="gain")
    if rows.empty:
        return None
    shown = rows.assign(
        rate=rows["lr"].map("{:g}".format),
        test_set=rows["shared"].map(_SETS),
        primed=rows["primed"] + " primes",
    )
    several = shown["rate"].nunique() > 1
    return wuglab.charts.means(
        shown.sort_values("lr", kind="stable"),
        x="rate" if several else "primed",
        y="gain",
        x_title="Learning rate" if several else None,
        y_title=_GAIN,
        color="test_set",
        tooltip=["repeat", "frozen", "adapted"],
        column="primed" if several else None,
        zero=True,
        width=None if several else 300,
    )
