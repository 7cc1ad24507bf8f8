"""Primed against control, with an adaptation as the observation."""

from dataclasses import dataclass

import altair as alt
import pandas as pd

from wuglab.errors import WuglabError, warn
from wuglab.rendering.charts import mean_with_interval
from wuglab.runs.plan import Figure, Outcome, Tables
from wuglab.stats.corrections import adjust
from wuglab.stats.mixed import fit_model
from wuglab.stats.r_script import Refit, refit_script
from wuglab.studies.claims import claims_table
from wuglab.studies.encapsulation import methods
from wuglab.studies.encapsulation.attending import CLIP, clipped_logit, is_clipped
from wuglab.studies.encapsulation.fitting import with_intervals
from wuglab.studies.encapsulation.materials import PAIR
from wuglab.studies.encapsulation.wording import and_list, answers, corrected, sign_of
from wuglab.studies.primed_heads.materials import Materials

GAP = "plausibility effect"  # plausible tests minus implausible ones
_FORMULA = "effect ~ 1"
_CELL = ["model", "comparison", "relation", "tested"]


@dataclass(frozen=True)
class Analysis:
    materials: Materials
    bundled: bool
    treebank: str | None
    lr: float
    repeats: int
    notes: list[str]


def analyse(analysis: Analysis, measured: Tables) -> Outcome:
    heads, materials = measured["heads"].drop_duplicates(ignore_index=True), analysis.materials
    trials = _trials(measured["readings"], heads, materials)
    changes = _changes(trials)
    effects = _effects(changes, materials)
    tests, refits = _tests(effects)
    shown = tests[[*_CELL, "estimate", "low", "high", "df", "t", "p", "p_adjusted"]]
    findings = [
        finding
        for condition, control in materials.controls.items()
        for finding in answers(
            f"Do {condition} primes move the heads' attention between governor and dependent, "
            f"against {control} primes? (In logits, with corrected p-values.)",
            tests[tests["comparison"] == _comparison(condition, control)],
            _answer,
        )
    ]
    return Outcome(
        findings=findings,
        tables={
            "effects": shown,
            "heads": heads,
            "claims": claims_table([]),
            "tests": tests,
            "adaptations": effects,
            "attention": trials,
        },
        figures=_figures(effects, changes),
        methods=f"{_methods(analysis)}\n\n{methods.heads(heads, analysis.treebank)}",
        captions={"effects": _TABLE, "heads": methods.HEADS_CAPTION},
        notes=["No paper reports this study, so it has no claims to judge.", *analysis.notes],
        files={"refit.R": refit_script(refits)},
        references=[methods.CLARK, methods.MCGEE, _ADAPTATION],
    )


def _comparison(condition: str, control: str) -> str:
    return f"{condition} vs {control}"


def _trials(readings: pd.DataFrame, heads: pd.DataFrame, materials: Materials) -> pd.DataFrame:
    design = materials.tests.design[["row", "relation", "condition", "sentence"]]
    heads = heads[["model", "relation", "direction", "layer", "head"]]
    trials = readings.drop(columns=["before", "after"]).merge(design).merge(heads).merge(readings)
    trials["change"] = clipped_logit(trials["after"]) - clipped_logit(trials["before"])
    trials["clipped"] = is_clipped(trials["before"]) | is_clipped(trials["after"])
    if clipped := int(trials["clipped"].sum()):
        warn(
            f"In {clipped} rows of attention.csv a weight lay within {CLIP:g} of 0 or 1, and was "
            "clipped there before the logit."
        )
    return trials


def _changes(trials: pd.DataFrame) -> pd.DataFrame:
    """Each adaptation's mean change by test condition, or for a pair their mean and difference."""
    keys = ["model", "primes", "list", "repeat", "relation"]
    cells = trials.groupby([*keys, "condition"], sort=False)["change"].mean().unstack(sort=False)
    if set(cells.columns) == set(PAIR):
        cells = pd.DataFrame({"all": cells.mean(axis=1), GAP: cells[PAIR[0]] - cells[PAIR[1]]})
    long = cells.melt(var_name="tested", value_name="change", ignore_index=False)
    return long.dropna().reset_index()


def _effects(changes: pd.DataFrame, materials: Materials) -> pd.DataFrame:
    """A row an observation. Orders of one list share their primes, so lists are averaged over."""
    keys = ["model", "relation", "tested", "list", "repeat"]
    parts = []
    for condition, control in materials.controls.items():
        primed, matched = (changes[changes["primes"] == name] for name in (condition, control))
        pairs = primed.merge(matched, on=keys, suffixes=("", "_control"))
        pairs["effect"] = pairs["change"] - pairs["change_control"]
        parts.append(pairs.assign(comparison=_comparison(condition, control)))
    unit = ["list"] if len(materials.primes) > 1 else ["list", "repeat"]
    groups = pd.concat(parts).groupby([*_CELL, *unit], sort=False)
    return groups[["change", "change_control", "effect"]].mean().reset_index()


def _tests(effects: pd.DataFrame) -> tuple[pd.DataFrame, list[Refit]]:
    rows, refits = [], []
    for key, own in effects.groupby(_CELL, sort=False):
        cell = dict(zip(_CELL, key, strict=True))
        name = f"{cell['relation']} {cell['comparison']}, {cell['tested']}"
        try:
            terms = fit_model(own, _FORMULA).terms
        except WuglabError as error:
            warn(f"{cell['model']}, {name}, was not tested: {error}")
            terms = pd.DataFrame({"term": ["(Intercept)"], "estimate": own["effect"].mean()})
        else:
            refits.append(Refit(name, "adaptations", _FORMULA, cell))
        rows.append(terms.assign(analysis=name, **cell))
    columns = ["model", "analysis", "term", "estimate", "se", "df", "t", "p", "singular"]
    tests = pd.concat(rows, ignore_index=True).reindex(columns=[*columns, "converged", *_CELL[1:]])
    tests["p_adjusted"] = tests.groupby("model")["p"].transform(adjust)
    return with_intervals(tests), refits


def _answer(tests: pd.DataFrame) -> str:
    parts = [
        f"{_subject(test.relation, test.tested)} {'rises' if sign_of(test) > 0 else 'falls'} by "
        f"{abs(test.estimate):.2g} ({corrected(test)})"
        for test in tests.itertuples()
        if sign_of(test)
    ]
    if not parts:
        return f"nothing changes reliably for {and_list(tests['relation'].unique())}"
    return "; ".join(parts + ["nothing else changes reliably"] * (len(parts) < len(tests)))


def _subject(relation: str, tested: str) -> str:
    if tested == GAP:
        return f"the {relation} head's advantage for plausible sentences"
    return f"{relation} attention" + ("" if tested == "all" else f" in {tested} sentences")


def _figures(effects: pd.DataFrame, changes: pd.DataFrame) -> dict[str, Figure]:
    def dots(frame: pd.DataFrame, y: str, title: str, color: str) -> alt.TopLevelMixin:
        shown = frame.assign(tested=frame["tested"].replace({"all": "all test sentences"}))
        return mean_with_interval(
            shown,
            x="relation",
            y=y,
            y_title=title,
            color=color,
            tooltip=["list"],
            column="tested",
            row="model",
            zero=True,
            width=280,
        )

    unit = ["list"] if "repeat" not in effects else ["list", "repeat"]
    means = changes.groupby(["model", "relation", "tested", "primes", *unit], sort=False)["change"]
    return {
        "effects": Figure(
            dots(effects, "effect", "Primed − control (logits)", "comparison"), _EFFECTS
        ),
        "changes": Figure(
            dots(means.mean().reset_index(), "change", "After − before (logits)", "primes"),
            _CHANGES,
        ),
    }


def _methods(analysis: Analysis) -> str:
    materials = analysis.materials
    sizes = sorted({len(primes) for own in materials.primes.values() for primes in own.values()})
    size = f"{sizes[0]}" if len(sizes) == 1 else f"{sizes[0]} to {sizes[-1]}"
    compared = and_list(f"{a} with {b} primes" for a, b in materials.controls.items())
    unit = "lists, averaging over a list's orders" if len(materials.primes) > 1 else "orders"
    origin = " The sentences are wuglab's, model-written and fixed before any was measured."
    return (
        f"We adapted the model to {len(materials.primes)} list(s) of {size} primes a condition, "
        f"each in {analysis.repeats} random order(s) shared by the conditions, taking one clipped "
        f"gradient step a sentence at a rate of {analysis.lr:g} (van Schijndel & Linzen 2018) and "
        "restoring the weights after each list. Before and after, we read the attention between "
        "governor and dependent in each relation's head on the test sentences. An adaptation gave "
        "one observation: the mean change in logit attention and, where the tests were plausible "
        f"and implausible, the change in the difference between them. We compared {compared} by "
        f"paired t tests over {unit}, Bonferroni-corrected over all of a model's tests."
        f"{origin if analysis.bundled else ''}"
    )


_TABLE = (
    "The change after the first-named primes minus the change after their controls, in logits, "
    "with 95% intervals over adaptations."
)
_EFFECTS = (
    "How much more the primes change a head's attention than their matched controls do. A dot is "
    "one list of primes (one order, if there is a single list); black is the mean and its 95% "
    "interval. The plausibility effect is attention in plausible minus implausible test sentences."
)
_CHANGES = "The change from the unadapted model under each kind of prime, drawn in the same way."
_ADAPTATION = (
    "van Schijndel, M., & Linzen, T. (2018). A neural model of adaptation in reading. EMNLP."
)
