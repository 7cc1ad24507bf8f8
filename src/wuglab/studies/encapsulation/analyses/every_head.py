"""Is any head encapsulated? The effect in every head, and evidence that an effect is small."""

import numpy as np
import pandas as pd

from wuglab.runs.plan import Figure
from wuglab.stats.corrections import adjust
from wuglab.stats.equivalence import equivalence_test, items_for_power
from wuglab.stats.permutation import max_t_test
from wuglab.studies.claims import ALPHA
from wuglab.studies.encapsulation.analyses.section import Results, Section
from wuglab.studies.encapsulation.attending import clipped_logit, is_clipped
from wuglab.studies.encapsulation.charts import VERDICTS, specialisation_scatter
from wuglab.studies.encapsulation.fitting import stacked
from wuglab.studies.encapsulation.wording import and_list, answers

PERMUTATIONS = 9999
_KEYS = ["model", "relation"]
_HEAD = [*_KEYS, "layer", "head"]


def encapsulation(results: Results, bound: float, seed: int) -> Section:
    if results.main.empty:
        return Section()
    chosen = _chosen_heads(results, bound)
    weights = results.measured["every_head"].merge(
        results.trials[[*_KEYS, "row", "item", "condition"]]
    )
    every = stacked(
        [
            judge_heads(own, bound, seed).assign(model=model, relation=relation)
            for (model, relation), own in weights.groupby(_KEYS, sort=False)
        ]
    )
    every = results.main[_KEYS].merge(results.measured["scores"]).merge(every, on=_HEAD)
    tested = results.measured["heads"][_HEAD].assign(chosen=True)
    every["chosen"] = every.merge(tested, how="left", on=_HEAD)["chosen"].notna()
    every.insert(1, "analysis", every["relation"] + " every head")
    findings = [
        *answers(
            f"Is the relation's head encapsulated, its effect within ±{bound:g} logits?",
            chosen,
            _chosen_answer,
        ),
        *answers("Is any other head?", every[~every["chosen"]], _every_answer),
    ]
    on_stimuli = (every["scored_on"] == "stimuli").any()
    figure = Figure(specialisation_scatter(every, bound), _FIGURE)
    return Section(
        findings,
        {"every_head": figure},
        {"equivalence": (chosen, _CHOSEN_TABLE), "head_verdicts": (_counts(every), _COUNTS_TABLE)},
        {"every_head": every},
        _METHODS.format(bound=bound, permutations=PERMUTATIONS),
        [_SCORED_ON_STIMULI] if on_stimuli else [],
    )


def verdicts(p_effect: pd.Series, p_equivalence: pd.Series) -> np.ndarray:
    """A reliable effect is penetration, however small. No effect alone is no evidence."""
    return np.select([p_effect < ALPHA, p_equivalence < ALPHA], VERDICTS[:2], VERDICTS[2])


def judge_heads(weights: pd.DataFrame, bound: float, seed: int) -> pd.DataFrame:
    """A row a head, from one relation's `item, condition, layer, head, attention`."""
    shares = weights.pivot(
        index=["condition", "item"], columns=["layer", "head"], values="attention"
    )
    logits = clipped_logit(shares)
    differences = logits.loc["plausible"] - logits.loc["implausible"]  # item, head
    table = max_t_test(differences, permutations=PERMUTATIONS, seed=seed).set_axis(shares.columns)
    table.insert(1, "se", differences.sem())
    table["clipped"] = is_clipped(shares).sum()
    p_small = equivalence_test(table["estimate"], table["se"], len(differences) - 1, bound)
    # Clipping shrinks differences, so it could make any head look encapsulated.
    table["p_equivalence"] = adjust(np.where(table["clipped"] > 0, np.nan, p_small), "holm")
    table["verdict"] = verdicts(table["p_adjusted"], table["p_equivalence"])
    return table.reset_index()


def _chosen_heads(results: Results, bound: float) -> pd.DataFrame:
    """The heads chosen beforehand are judged on the paper's model, corrected over relations."""
    main = results.main.merge(results.measured["heads"][_HEAD])
    p_small = pd.Series(equivalence_test(main["estimate"], main["se"], main["df"], bound))
    table = main[[*_HEAD, "estimate", "low", "high", "p_adjusted"]].copy()
    table["p_equivalence"] = p_small.groupby(main["model"]).transform(adjust)
    table["verdict"] = verdicts(table["p_adjusted"], table["p_equivalence"])

    pairs = results.trials.dropna(subset="plausibility")
    logits = pairs.pivot(index=[*_KEYS, "item"], columns="condition", values="logit")
    differences = (logits["plausible"] - logits["implausible"]).groupby(_KEYS)
    table = table.join(differences.agg(items="count", sd="std"), on=_KEYS)
    alphas = ALPHA / table.groupby("model")["relation"].transform("size")
    effects = {"items_for_effect": table["estimate"], "items_for_bound": [bound] * len(table)}
    for column, sizes in effects.items():
        table[column] = [
            items_for_power(size, sd, alpha=alpha)
            for size, sd, alpha in zip(sizes, table["sd"], alphas, strict=True)
        ]
    return table.drop(columns="sd")


def _counts(every: pd.DataFrame) -> pd.DataFrame:
    rows = [
        (*key, *((own["verdict"] == verdict).sum() for verdict in VERDICTS), _correlation(own))
        for key, own in every.groupby(_KEYS, sort=False)
    ]
    return pd.DataFrame(rows, columns=[*_KEYS, *VERDICTS, "rank_correlation"])


def _correlation(heads: pd.DataFrame) -> float:
    return heads[["specialisation", "estimate"]].corr("spearman").iloc[0, 1]


def _chosen_answer(heads: pd.DataFrame) -> str:
    says = dict(
        zip(VERDICTS, ["penetrable", "encapsulated within the bound", "undecided"], strict=True)
    )
    parts = [
        f"{phrase} for {and_list(relations)}"
        for verdict, phrase in says.items()
        if len(relations := heads.loc[heads["verdict"] == verdict, "relation"])
    ]
    undecided = heads[heads["verdict"] == "undecided"]
    needed = and_list(f"{n:,.0f}" for n in undecided["items_for_bound"]) if len(undecided) else ""
    power = f" (80% power for an effect at the bound would take {needed} items)" if needed else ""
    return f"it is {'; '.join(parts)}{power}"


def _every_answer(heads: pd.DataFrame) -> str:
    penetrable, encapsulated, undecided = ((heads["verdict"] == v).sum() for v in VERDICTS)
    return (
        f"of {len(heads)} tests of a head on a relation, {penetrable} find it penetrable, "
        f"{encapsulated} encapsulated within the bound, and {undecided} are undecided"
    )


_FIGURE = (
    "Every head's effect of plausibility against its specialisation for the relation. The ring "
    "marks the head that the study tests, and the grey band the equivalence bound. Verdicts are "
    "corrected over all the heads of a panel."
)
_CHOSEN_TABLE = (
    "The tested heads. Penetrable: a reliable effect. Encapsulated: no reliable effect, and "
    "reliably within the bound. Undecided: neither. The last two columns give the items that a "
    "corrected paired test needs for 80% power, at the observed effect and at the bound."
)
_COUNTS_TABLE = (
    "How many heads get each verdict, and the rank correlation over heads of specialisation with "
    "the effect. every_head.csv has each head."
)
_METHODS = (
    "In every head we took each item's difference in logit attention, in the direction of the "
    "relation's own head, and controlled the family-wise error over a relation's heads by the "
    "largest t of {permutations:,} random sign flips of whole items. Equivalence to zero was "
    "tested by two one-sided t tests against ±{bound:g} logits, Holm-corrected over heads; for "
    "the heads chosen beforehand we used the main analysis's estimate and correction."
)
_SCORED_ON_STIMULI = (
    "Where no treebank was searched, a head's specialisation is its mean attention along the "
    "relation in the stimuli, over both conditions; it also picks the runner-up. Sentences of one "
    "shape cannot tell a syntactic head from one that attends a fixed distance away. For scores "
    "from parsed text, add --treebank ud-english-ewt."
)
