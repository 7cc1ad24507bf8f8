import pandas as pd

from wuglab.rendering.charts import mean_with_interval
from wuglab.runs.plan import Figure
from wuglab.studies.datives.analysis import NEITHER, SYNTAX, WORDS

_GAIN = "Fall in surprisal (bits a token)"
_SETS = {
    WORDS: "same words, other form",
    SYNTAX: "new words, same form",
    NEITHER: "new words, other form",
}


def sweep_figure(gains: pd.DataFrame) -> Figure:
    ordered = pd.concat(gains[gains["shared"] == shared] for shared in _SETS)
    shown = ordered.assign(
        rate=ordered["lr"].map("{:g}".format),
        test_set=ordered["shared"].map(_SETS),
        primed="adapted to " + ordered["primed"],
    ).sort_values("lr", kind="stable")
    chart = mean_with_interval(
        shown,
        x="rate",
        y="gain",
        x_title="Learning rate",
        y_title=_GAIN,
        color="test_set",
        tooltip=["repeat", "frozen", "adapted"],
        column="primed",
        row="model",
        zero=True,
    )
    return Figure(
        chart,
        "The gain on each test set, over rates. A dot is one adaptation, and bars are 95% "
        "intervals over repetitions. Adaptations that diverged are missing.",
    )


def same_test_figure(gains: pd.DataFrame, lr: float) -> Figure:
    rows = gains[(gains["lr"] == lr) & (gains["shared"] != WORDS)]
    chart = mean_with_interval(
        rows.assign(primed="adapted to " + rows["primed"]).sort_values("structure", kind="stable"),
        x="structure",
        y="gain",
        x_title="Test sentences, with new words",
        y_title=_GAIN,
        color="primed",
        tooltip=["repeat", "frozen", "adapted"],
        column="model",
        zero=True,
        width=300,
    )
    return Figure(
        chart,
        f"The two adapted models on the same new sentences, at the rate {lr:g}. Syntax was learnt "
        "if each form gains most from its own primes. The tests pair the dots by repetition.",
    )
