"""The claims of Sinclair et al. (2022), their tests, and the figure."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

from wuglab.errors import listing
from wuglab.experiments.prime.analysis import SINCLAIR
from wuglab.experiments.prime.effects import context_effect
from wuglab.experiments.prime.inference import describe, fitted_term
from wuglab.materials.tables import Table
from wuglab.rendering.charts import mean_with_interval
from wuglab.runs.plan import Figure, Outcome, Tables
from wuglab.stats.corrections import adjust
from wuglab.stats.r_script import Refit, refit_script
from wuglab.studies.claims import ALPHA, Claim, claims_table, tally
from wuglab.studies.context_priming.materials import ALTERNATIONS, OVERLAPS
from wuglab.studies.cumulative_priming import weigh

_NAMES = {
    "po": "prepositional dative",
    "do": "double object",
    "active": "active",
    "passive": "passive",
}
_OVERLAP_NAMES = {"none": "no shared word", "verb": "shared verb"}
CLAIMS = {
    f"{code} none": Claim(f"The {name} is primed with no word shared", "effect > 0", 1)
    for code, name in _NAMES.items()
} | {
    f"{code} boost": Claim(f"A shared verb boosts priming of the {name}", "boost > 0", 1)
    for code, name in _NAMES.items()
}
_METHODS = (
    "Following Sinclair et al. (2022), {models} scored each target sentence after a prime of the "
    "same structure and after the same prime in the alternative structure; no weights changed. The "
    "priming effect is the difference in the target's log probability, summed over its tokens, in "
    "bits. Prime and target shared either no content word or their verb. There were {pairs} prime "
    "and target pairs. We averaged the effect over each target's primes, tested it against zero "
    "over targets, and tested the boost from a shared verb by regression, with a random intercept "
    "for a target that occurred in both conditions. P-values are Holm-corrected within a model. "
    "Priming counted as structural only if it was positive for both structures of an alternation."
)


def combine(
    table: Table, pairs: pd.DataFrame, deviations: tuple[str, ...], notes: list[str], tables: Tables
) -> Outcome:
    trials = _trials(table, pairs, tables["scores"])
    keys = ["model", "alternation", "structure", "overlap", "target", "sentence"]
    targets = trials.groupby(keys, sort=False, as_index=False)["effect"].mean()
    parts, refits, evidence, findings = [], [], [], []
    for model, own in targets.groupby("model", sort=False):
        analyses = list(_analyses(own))
        tests = pd.DataFrame([_test(own, refit) for refit in analyses])
        tests["p_adjusted"] = adjust(tests["p"], "holm")
        parts.append(tests)
        refits += [r for r, p in zip(analyses, tests["p"], strict=True) if pd.notna(p)]
        evidence += [weigh(str(model), c, tests, name, deviations) for name, c in CLAIMS.items()]
        findings += [f"{model}: {text}" for text in _findings(tests.set_index("analysis"))]
    claims = claims_table(evidence)
    tests = pd.concat(parts, ignore_index=True)
    return Outcome(
        findings=[*tally(claims), *findings],
        tables={"claims": claims, "tests": tests, "targets": targets, "trials": trials},
        figures={"priming": _figure(targets)},
        methods=_METHODS.format(
            models=listing(trials["model"].unique(), 50), pairs=len(pairs) // 2
        ),
        captions={
            "claims": "Each published claim beside this run's result, in bits a target.",
            "tests": "The priming effect with no shared word (none) and with a shared verb, and "
            "their difference (boost), in bits a target.",
        },
        notes=notes,
        files={"refit.R": refit_script(refits)} if refits else {},
        references=[SINCLAIR],
    )


def _trials(table: Table, pairs: pd.DataFrame, scores: pd.DataFrame) -> pd.DataFrame:
    scores = scores.rename(columns={"surprisal": "primed_surprisal"})
    scores["effect"] = context_effect(scores, ["model", "row"])
    own = scores[scores["congruent"]].drop(columns="congruent")
    own["other_surprisal"] = own["primed_surprisal"] + own["effect"]
    trials = own.merge(pairs.assign(row=table.rows[pairs.index], index=pairs.index), on="row")
    columns = ["model", "item", "alternation", "overlap", "structure", "target", "prime"]
    columns += [
        "other_prime",
        "sentence",
        "n_tokens",
        "primed_surprisal",
        "other_surprisal",
        "effect",
    ]
    read = [
        table.column(name)
        for name in ("item", "overlap", "structure", "prime", "sentence")
        if table.has(name)
    ]
    joined = replace(table, frame=table.frame.drop(columns=read)).extend(
        trials["index"], trials[columns]
    )
    return joined[columns + [name for name in joined if name not in columns]]


def _analyses(targets: pd.DataFrame) -> Iterator[Refit]:
    for structure, own in targets.groupby("structure", sort=False):
        where = {"model": own["model"].iloc[0], "structure": structure}
        for overlap in own["overlap"].unique():
            yield Refit(
                f"{structure} {overlap}", "targets", "effect ~ 1", where | {"overlap": overlap}
            )
        if own["overlap"].nunique() > 1:
            # A few chance repeats cannot carry a random effect.
            paired = own["target"].duplicated().mean() > 0.25
            formula = "effect ~ overlap" + (" + (1|target)" if paired else "")
            yield Refit(f"{structure} boost", "targets", formula, where)


def _test(targets: pd.DataFrame, refit: Refit) -> dict[str, Any]:
    rows = targets[(targets[list(refit.where)] == pd.Series(refit.where)).all(axis=1)]
    means = rows.groupby("overlap")["effect"].mean()
    found = {"model": refit.where["model"], "analysis": refit.analysis}
    if len(means) == 1:
        return (
            found | fitted_term(rows, refit.formula, "(Intercept)", means.iloc[0]) | {"means": ""}
        )
    fit = fitted_term(rows, refit.formula, "overlapverb", means["verb"] - means["none"])
    return found | fit | {"means": f"{means['verb']:.2f} against {means['none']:.2f}"}


def _findings(tests: pd.DataFrame) -> Iterator[str]:
    for alternation, structures in ALTERNATIONS.items():
        for overlap in OVERLAPS:
            own = tests.reindex([f"{structure} {overlap}" for structure in structures])
            if own["estimate"].isna().any():
                continue
            structural = ((own["estimate"] > 0) & (own["p_adjusted"] < ALPHA)).all()
            verdict = "structural" if structural else "not shown to be structural"
            effects = "; ".join(
                f"{_NAMES[name]} {describe(test)}"
                for name, (_, test) in zip(structures, own.iterrows(), strict=True)
            )
            yield (
                f"{alternation} priming ({_OVERLAP_NAMES[overlap]}) is {verdict}. In bits a "
                f"target: {effects}."
            )


def _figure(targets: pd.DataFrame) -> Figure:
    shown = targets.assign(
        structure=targets["structure"].map(_NAMES), overlap=targets["overlap"].map(_OVERLAP_NAMES)
    )
    dots = len(shown) <= 3000
    chart = mean_with_interval(
        shown,
        x="structure",
        y="effect",
        y_title="Priming effect (bits)",
        color="overlap",
        tooltip=["sentence"],
        row="model" if shown["model"].nunique() > 1 else None,
        dots=dots,
        zero=True,
        width=130 * shown["structure"].nunique(),
    )
    caption = (
        "How much likelier a target is after a prime of its own structure than after the "
        "alternative: means over targets with 95% intervals"
    )
    return Figure(chart, caption + (", and a dot for each target." if dots else "."))
