"""What each adaptation gained on each test set, and the contrasts between those gains."""

import numpy as np
import pandas as pd

from wuglab.studies.adaptation import estimates_table
from wuglab.studies.datives.stimuli import STRUCTURES

WORDS, SYNTAX, NEITHER = "shared words", "shared syntax", "neither"
HIGH_RATE = "syntax lost at the highest rate"
OTHER = dict(zip(STRUCTURES, STRUCTURES[::-1], strict=True))

_ADAPTATION = ["model", "repeat", "primed", "lr"]


def gain_name(shared: str, primed: str) -> str:
    return f"{shared}, primed {primed}"


def advantage_name(tested: str) -> str:
    return f"own against other form, tested {tested}"


def trials_table(frozen: pd.DataFrame, adapted: pd.DataFrame) -> pd.DataFrame:
    trials = adapted.merge(frozen, on=["model", "repeat", "item", "phase", "structure"])
    same_form = trials["structure"] == trials["primed"]
    trials["shared"] = np.select([trials["phase"] == "prime", same_form], [WORDS, SYNTAX], NEITHER)
    sentences = ["shared", "item", "structure", "sentence", "n_tokens"]
    return trials[[*_ADAPTATION, "diverged", *sentences, "surprisal", "adapted_surprisal"]]


def gains_table(trials: pd.DataFrame) -> pd.DataFrame:
    """A row an adaptation and test set: perplexities, and the gain in bits a token."""
    keys = [*_ADAPTATION, "diverged", "shared", "structure"]
    grouped = trials.groupby(keys, sort=False)[["surprisal", "adapted_surprisal", "n_tokens"]]
    sums = grouped.sum(min_count=1)
    before, after = (sums[name] / sums["n_tokens"] for name in ("surprisal", "adapted_surprisal"))
    gains = {"frozen": 2**before, "adapted": 2**after, "gain": before - after}
    return pd.DataFrame(gains).reset_index()


def sweep_table(gains: pd.DataFrame) -> pd.DataFrame:
    """The mean over the repetitions that did not diverge. `fall` is a share of perplexity."""
    sweep = gains.groupby(["model", "primed", "lr", "shared"], sort=False).agg(
        gain=("gain", "mean"), n=("gain", "count"), n_diverged=("diverged", "sum")
    )
    sweep.insert(1, "fall", 1 - 2 ** -sweep["gain"])
    return sweep.reset_index()


def estimates(gains: pd.DataFrame, lr: float) -> pd.DataFrame:
    """One estimate a repetition: at the rate fixed in advance, but for the claim about rates."""
    at_rate = _by_repeat(gains, lr)
    wide = {
        gain_name(shared, primed): at_rate[shared, primed]
        for primed in STRUCTURES
        for shared in (WORDS, SYNTAX)
    }
    for tested in STRUCTURES:
        wide[advantage_name(tested)] = at_rate[SYNTAX, tested] - at_rate[NEITHER, OTHER[tested]]
    losses = [_excess_loss(own, lr) for _, own in gains.groupby("model", sort=False)]
    wide[HIGH_RATE] = pd.concat(losses)
    return estimates_table(pd.DataFrame(wide))


def highest_stable_rate(gains: pd.DataFrame) -> float:
    """Of one model. NaN if some adaptation diverged at every rate."""
    diverged = gains.groupby("lr")["diverged"].any()
    return float(diverged.index[~diverged].max())


def _by_repeat(gains: pd.DataFrame, lr: float) -> pd.DataFrame:
    rows = gains[gains["lr"] == lr]
    return rows.pivot(index=["model", "repeat"], columns=["shared", "primed"], values="gain")


def _excess_loss(gains: pd.DataFrame, lr: float) -> pd.Series:
    """How much more the highest rate costs shared syntax than shared words, if it costs either."""
    highest = highest_stable_rate(gains)
    loss = _by_repeat(gains, lr) - _by_repeat(gains, highest if highest > lr else lr)
    syntax, words = (loss[shared].mean(axis=1, skipna=False) for shared in (SYNTAX, WORDS))
    hurts = syntax.mean() > 0 or words.mean() > 0
    return syntax - words if hurts else syntax * np.nan
