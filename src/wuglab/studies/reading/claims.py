"""What the paper found on Natural Stories, and how this run's results are worded beside it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from wuglab.stats.wording import describe_p
from wuglab.studies.claims import Claim
from wuglab.studies.reading.perplexity import ALL, RESET, gain_name
from wuglab.studies.reading.regression import ADAPTED, FROZEN, PUBLISHED, Regression, slope_name
from wuglab.studies.reading.stimuli import DOCUMENTARIES, FAIRY_TALES

FROZEN_ALONE = slope_name(PUBLISHED, "frozen", FROZEN)
ADAPTED_BESIDE = slope_name(PUBLISHED, "both", ADAPTED)
FROZEN_BESIDE = slope_name(PUBLISHED, "both", FROZEN)

CLAIMS = {
    gain_name(ALL): Claim("Adapting lowers perplexity on the stories", "141.49 to 86.99", 1),
    gain_name(FAIRY_TALES): Claim("It does so on the fairy tales", "160.05 to 86.47", 1),
    gain_name(DOCUMENTARIES): Claim("It does so on the documentaries", "99.33 to 73.20", 1),
    RESET: Claim("Resetting for each story keeps most of the gain", "little change", 1),
    FROZEN_ALONE: Claim("Frozen surprisal alone predicts reading times", "6.64 ms", 1),
    ADAPTED_BESIDE: Claim(
        "Adapted surprisal predicts reading times beyond frozen", "8.45 ms, t = 13.42", 1
    ),
    FROZEN_BESIDE: Claim("Beside it, frozen surprisal predicts nothing", "-0.89 ms, n.s.", 0),
}

_TEXTS = {gain_name(texts): texts for texts in (ALL, FAIRY_TALES, DOCUMENTARIES)}


@dataclass(frozen=True)
class Wording:
    perplexity: pd.DataFrame
    comparisons: pd.DataFrame

    def observed(self, model: str, analysis: str, test: pd.Series | None) -> str:
        if test is None:
            return _why_not(analysis)
        if analysis == RESET:
            return f"{self.kept(model):.0%} of the gain in bits is kept"
        if analysis in _TEXTS:
            return self.fall(model, _TEXTS[analysis])
        return f"{test['estimate']:.2f} ms, the mean of {test['n']} stories' slopes"

    def fall(self, model: str, texts: str) -> str:
        row = self._row(model, texts)
        return f"{row['frozen']:.1f} to {row['not_reset']:.1f} ({row['reset']:.1f} with resetting)"

    def kept(self, model: str) -> float:
        row = self._row(model, ALL)
        return np.log(row["frozen"] / row["reset"]) / np.log(row["frozen"] / row["not_reset"])

    def ratio_test(self, model: str, regression: Regression, added: str) -> str | None:
        rows = self.comparisons.set_index(["model", "regression", "added"])
        if (model, regression.name, added) not in rows.index:
            return None
        row = rows.loc[model, regression.name, added]
        return f"χ²({row['df']}) = {row['chi2']:.1f}, {describe_p(row['p'])}"

    def _row(self, model: str, texts: str) -> pd.Series:
        return self.perplexity.set_index(["model", "texts"]).loc[model, texts]


def _why_not(analysis: str) -> str:
    if analysis == RESET:
        return "there is one story, or no gain without resetting"
    if analysis in _TEXTS:
        return f"no story has the genre {_TEXTS[analysis]}"
    return "no story has enough reading times"
