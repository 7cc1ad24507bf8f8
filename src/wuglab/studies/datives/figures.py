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
    """The two adapted models on the same new sentences, at the main rate. Syntax was learnt if
    each form gains most from its own primes. The tests pair the dots by repetition."""
    rows = gains[gains["main_rate"] & (gains["shared"] != WORDS)].dropna(subset="gain")
    if rows.empty:
        return None
    return wuglab.charts.means(
        rows.assign(primed="adapted to " + rows["primed"]).sort_values("structure", kind="stable"),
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
    """The gain on each test set, over rates. A dot is one adaptation, and bars are 95% intervals
    over repetitions. Adaptations that diverged are missing."""
    rows = pd.concat(gains[gains["shared"] == shared] for shared in _SETS).dropna(subset="gain")
    if rows.empty:
        return None
    shown = rows.assign(
        rate=rows["lr"].map("{:g}".format),
        test_set=rows["shared"].map(_SETS),
        primed="adapted to " + rows["primed"],
    )
    return wuglab.charts.means(
        shown.sort_values("lr", kind="stable"),
        x="rate",
        y="gain",
        x_title="Learning rate",
        y_title=_GAIN,
        color="test_set",
        tooltip=["repeat", "frozen", "adapted"],
        column="primed",
        zero=True,
    )
