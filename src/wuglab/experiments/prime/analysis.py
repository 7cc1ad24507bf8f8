"""What every priming run reports, whether it is `prime` or a study built on it."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property

import pandas as pd

from wuglab.errors import listing
from wuglab.experiments.prime.charts import matrix_chart, means_chart, tree_chart
from wuglab.experiments.prime.comparisons import on_both_sides
from wuglab.experiments.prime.design import Design
from wuglab.experiments.prime.effects import Effects, trial_table
from wuglab.experiments.prime.inference import Comparison, Conditions, Ledger
from wuglab.experiments.prime.units import Procedure
from wuglab.experiments.prime.words import cautions
from wuglab.runs.plan import Figure, Tables

PRASAD = (
    "Prasad, G., van Schijndel, M., & Linzen, T. (2019). Using priming to uncover the organization "
    "of syntactic representations in neural language models. CoNLL."
)
SINCLAIR = (
    "Sinclair, A., Jumelet, J., Zuidema, W., & Fernández, R. (2022). Structural persistence in "
    "language models: Priming as a window into abstract language representations. TACL, 10."
)
CAPTIONS = {
    "tests": "Each comparison, in bits per token, with its 95% interval. p_adjusted is Holm's "
    "correction within the family.",
    "matrix": "The effect of each structure's primes on each structure's tests, in bits per token, "
    "with its 95% interval.",
}
GAIN = "Fall in surprisal (bits per token)"


class Analysis:
    def __init__(self, design: Design, procedure: Procedure, tables: Tables) -> None:
        self.design, self.procedure = design, procedure
        self.trials = trial_table(design, tables, procedure.via)
        self.effects = Effects.by_model(self.trials)
        self.ledger = Ledger()
        self.measure = "Priming effect" if procedure.via == "context" else "Adaptation effect"
        self.axis = f"{self.measure} (bits per token)"

    @cached_property
    def matrix(self) -> pd.DataFrame:
        rows = [
            self.ledger.estimate(each.model, f"cell: {p} on {t}", each.effect.mean([(p, t)]))
            | {"primed": p, "tested": t}
            for each in self.effects
            for p in self.design.primed
            for t in self.design.tested
        ]
        matrix = pd.DataFrame(rows).rename(columns={"estimate": "effect"})
        return matrix[["model", "primed", "tested", "effect", "low", "high", "runs"]]

    def tests(self, comparisons: Callable[[Effects], Iterable[Comparison]]) -> pd.DataFrame:
        parts = [self.ledger.tests(each.model, comparisons(each)) for each in self.effects]
        return pd.concat(parts, ignore_index=True)

    def means_figure(
        self,
        groups: Callable[[Effects], Mapping[str, Conditions]],
        caption: str,
        title: str | None = None,
        baseline: float = 0,
    ) -> Figure | None:
        means = pd.concat([self.ledger.means(each.model, groups(each)) for each in self.effects])
        if means.empty:
            return None
        if means["low"].notna().any():
            caption += (
                " Bars are 95% intervals of the means; the tests are of the paired differences."
            )
        return Figure(means_chart(means, title or self.axis, baseline), caption)

    def figures(self, **more: Figure | None) -> dict[str, Figure]:
        """The heat map, the given figures that have something to show, and the tree."""
        caption = f"{self.measure} of each structure's primes on each structure's test sentences."
        figures = {"matrix": Figure(matrix_chart(self.matrix, "Bits per token"), caption)}
        figures |= {name.replace("_", "-"): figure for name, figure in more.items() if figure}
        if len(structures := on_both_sides(self.design)) > 2:
            figures["tree"] = Figure(
                tree_chart(self.matrix, structures),
                "The structures, clustered by average linkage. The distance between two is how "
                "much less they prime each other than they prime themselves.",
            )
        return figures

    def tables(self) -> Tables:
        """Call this last: it holds the data of every model fitted so far."""
        return {"matrix": self.matrix, "trials": self.trials} | self.ledger.tables()

    def notes(self) -> list[str]:
        notes = cautions(self.design)
        if self.trials["run"].nunique() == 1:
            notes.append(
                "There is one run (one list in one prime order), so there are no intervals or "
                "tests: its test sentences all share the same primes and are not independent "
                "observations. Add lists, or use --repeats."
            )
        elif len(self.design.lists) == 1:
            notes.append(
                "There is one list. Intervals and tests generalise over prime orders and test "
                "sentences, but not to other primes. For that, add lists with different primes."
            )
        return notes

    def methods(self) -> str:
        return "\n\n".join([f"{self._materials()} {self._procedure()}", self._statistics()])

    def _materials(self) -> str:
        design, repeats = self.design, self.procedure.repeats
        primes, tests = (_span(design.sizes(phase)) for phase in ("prime", "test"))
        return (
            f"We primed {listing((each.model for each in self.effects), 50)} with "
            f"{counted(len(design.primed), 'structure')} and tested on {len(design.tested)}, in "
            f"{counted(len(design.lists), 'list')} of {primes} primes and {tests} test sentences "
            f"per structure. Each list was run in {counted(repeats, 'prime order')}, "
            f"{'beginning with ' if repeats > 1 else ''}the order of the stimulus table."
        )

    def _procedure(self) -> str:
        role = self.procedure.role
        where = f"the tokens of its region '{role}'" if role else "its tokens"
        score = (
            f"A test sentence's score was the mean surprisal of {where}, in bits (for a masked "
            "model, by pseudo-log-likelihood)."
        )
        if self.procedure.shuffled:
            score += " As a control, the primes were also given with their words shuffled."
        if self.procedure.via == "context":
            return (
                "No weights changed: a structure's primes stood before each test sentence as its "
                f"context. {score} The priming effect is the mean score after the other "
                "structures' primes, less the score after these (Sinclair et al., 2022)."
            )
        return (
            "For each list, structure and order we restored the original weights and took one "
            "step of stochastic gradient descent on each prime, on the model's own objective, "
            f"with the gradient's norm clipped to 0.25 and a learning rate of {self._rate()}. We "
            f"then froze the weights and scored every test sentence. {score} We regressed the "
            "fall in this score on the centred score before adaptation; the adaptation effect is "
            "the intercept plus the residual (Prasad et al., 2019). Comparisons on the same test "
            "sentences use the fall itself."
        )

    def _rate(self) -> str:
        if self.procedure.lr not in ("auto", None):
            return f"{self.procedure.lr:g}"
        rates = self.trials.groupby("model", sort=False)["lr"].first()
        chosen = ", ".join(f"{rate:g} for {model}" for model, rate in rates.items())
        return f"{chosen}, chosen by perplexity on held-out text" if self.procedure.lr else chosen

    def _statistics(self) -> str:
        if self.trials["run"].nunique() == 1:
            return "With a single run we report means only."
        return (
            "Each mean and difference was computed for each run (a list in one prime order) and "
            "each matched set of test sentences, and estimated as the intercept of a linear mixed "
            "model with random intercepts for run, list and set, wherever the design separates "
            "them (REML, Satterthwaite degrees of freedom). Intervals are 95%, those of ratios by "
            "the delta method, and p-values are Holm-corrected within each family of tests."
        )


def groups_of(comparisons: Iterable[Comparison]) -> dict[str, Conditions]:
    return {each.analysis: each.conditions for each in comparisons}


def counted(n: int, noun: str) -> str:
    return f"{n} {noun}{'' if n == 1 else 's'}"


def _span(sizes: pd.Series) -> str:
    low, high = sizes.min(), sizes.max()
    return str(low) if low == high else f"{low} to {high}"
