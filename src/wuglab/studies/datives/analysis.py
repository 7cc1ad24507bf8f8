"""What each adaptation gained on each test set, and the contrasts between those gains."""

from typing import Any

import numpy as np
import pandas as pd

from .materials import STRUCTURES

WORDS, SYNTAX, NEITHER = "shared words", "shared syntax", "neither"
ADVANTAGE = "own against other form, tested"
HIGH_RATE = "syntax lost at the highest rate"

SENTENCE = ["item", "phase", "structure"]
_ADAPTATION = ["model", "repeat", "primed", "lr", "main_rate", "diverged"]


def trials(
    items: pd.DataFrame,
    frozen: pd.DataFrame,
    adapted: pd.DataFrame,
    models: pd.DataFrame,
    settings: Any,
) -> pd.DataFrame:
    # The measurements hold no text, so that a piece of a run can be shared without the materials.
    rows = adapted.merge(frozen, on=["model", *SENTENCE])
    rows = rows.merge(items[[*SENTENCE, "sentence"]], on=SENTENCE)
    main = settings.lr or rows["model"].map(models.set_index("model")["lr"])
    rows["main_rate"] = np.isclose(rows["lr"], main, rtol=1e-9, atol=0)
    same_form = rows["structure"] == rows["primed"]
    rows["shared"] = np.select([rows["phase"] == "prime", same_form], [WORDS, SYNTAX], NEITHER)
    sentences = ["shared", "item", "structure", "sentence", "n_tokens"]
    return rows[[*_ADAPTATION, *sentences, "surprisal", "adapted_surprisal"]]


def gains(trials: pd.DataFrame) -> pd.DataFrame:
    # A row an adaptation and test set: perplexities, and the gain in bits a token.
    grouped = trials.groupby([*_ADAPTATION, "shared", "structure"], sort=False)
    sums = grouped[["surprisal", "adapted_surprisal", "n_tokens"]].sum(min_count=1)
    before, after = (sums[name] / sums["n_tokens"] for name in ("surprisal", "adapted_surprisal"))
    return pd.DataFrame({"frozen": 2**before, "adapted": 2**after, "gain": before - after})


def sweep(gains: pd.DataFrame) -> pd.DataFrame:
    """The mean gain in bits a token at each learning rate, and the share by which perplexity
    fell, over the repetitions that did not diverge."""
    means = gains.groupby(["model", "primed", "lr", "shared"], sort=False).agg(
        gain=("gain", "mean"), n=("gain", "count"), n_diverged=("diverged", "sum")
    )
    means.insert(1, "fall", 1 - 2 ** -means["gain"])
    return means


def estimates(gains: pd.DataFrame) -> pd.DataFrame:
    # One estimate a repetition: at the rate fixed in advance, but for the claim about rates.
    parts: dict[tuple[object, str], pd.Series] = {}
    for model, rows in gains.groupby("model", sort=False):
        main, highest = (_by_repeat(rows, lr) for lr in main_and_highest_rate(rows))
        for form in STRUCTURES:
            parts |= {
                (model, f"{kind}, primed {form}"): main[kind, form] for kind in (WORDS, SYNTAX)
            }
        for form, other in (STRUCTURES, STRUCTURES[::-1]):
            parts[model, f"{ADVANTAGE} {form}"] = main[SYNTAX, form] - main[NEITHER, other]
        syntax, words = ((main - highest)[k].mean(axis=1, skipna=False) for k in (SYNTAX, WORDS))
        if syntax.mean() > 0 or words.mean() > 0:  # the claim is about a rate that hurts
            parts[model, HIGH_RATE] = syntax - words
    found = pd.concat(parts).rename_axis(["model", "analysis", "repeat"])
    return found.dropna().to_frame("estimate")


def main_and_highest_rate(gains: pd.DataFrame) -> tuple[float, float]:
    """Of one model. The second is the highest at which nothing diverged, or else the main one."""
    main, diverged = gains["lr"][gains["main_rate"]].iloc[0], gains.groupby("lr")["diverged"].any()
    return main, max([main, *diverged.index[~diverged]])


def _by_repeat(gains: pd.DataFrame, lr: float) -> pd.DataFrame:
    rows = gains[gains["lr"] == lr]
    return rows.pivot(index="repeat", columns=["shared", "primed"], values="gain")
