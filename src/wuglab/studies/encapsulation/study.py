"""Does plausibility reach syntactic heads? (McGee & Blank 2024)

If a head is an encapsulated syntactic module, meaning cannot move it. For each relation, take the
head most specialised for it. Give it pairs of sentences with the same structure, one plausible and
one not, and test whether its attention along the relation differs.
"""

from collections.abc import Callable
from typing import Any

import pandas as pd

import wuglab

from . import every_head, figures, materials, measuring, routes, sets, tables, texts, trials
from .published import claims_about

MODELS = ["google-bert/bert-base-uncased", "openai-community/gpt2"]
FEWEST_MATCHED = 10
study = wuglab.Study(
    "encapsulation",
    question="Do the attention heads that track syntax also respond to plausibility?",
    background="An attention head is a part of the model that lets each word attend to other "
    "words. For each grammatical relation, we test one head that is known to link its two "
    "words: the governor (such as a verb) and the dependent (such as its object). If "
    "that head is encapsulated, it follows syntax alone, and the link should be as strong in an "
    "implausible sentence as in a plausible one. A lure is another noun that competes with the "
    "dependent. This study repeats McGee and Blank (2024), which is called “the paper” below. "
    "The heads were chosen beforehand, on other sentences.",
    models=MODELS,
    needs="attend",
    materials=materials.required,
    published_models=MODELS,
    references=["mcgee2024", "mcgee2026"],
    correction="bonferroni",
)


@study.settings
class Settings:
    relation: tuple[str, ...] = ()
    """The relation that your sentences test, such as dobj. Where the table has a relation column,
    the ones to keep."""
    item: str = "item"
    """The column that pairs sentences, or several as A,B."""
    condition: tuple[str, ...] = ()
    """What your conditions are, as good=plausible,bad=implausible. The others are rare, control and
    control-swapped."""
    sets: tuple[str, ...] = ()
    """The values of the set column to run. By default all, but a quick run of the bundled
    sentences takes the first."""
    rating: str | None = None
    """People's ratings, higher for more plausible: a numeric column, or a file of raters' answers.
    They can stand in for the conditions."""
    head: tuple[str, ...] = ()
    """The head to test: 7-9, or dobj=7-9 for one relation. Add :governor or :dependent to say which
    word attends."""
    treebank: str | None = None
    """Search this treebank, a name or a file, for the heads. Models other than the paper's search
    ud-english-ewt."""
    frequency: str = wuglab.setting("wordfreq", published="subtlex-us")
    """Word frequencies: wordfreq, subtlex-us (the paper's) or a table."""
    language: str = "en"
    """The language of the sentences, for wordfreq."""
    bound: float = wuglab.setting(0.223, above=0)
    """The largest effect, in logits, that still counts as encapsulated. The default is a factor of
    1.25 in the odds."""
    interventions: bool | None = None
    """Also ablate and patch each head and the others of its layer, which takes most of the time.
    By default, only --size paper does."""
    routes: bool | None = None
    """Also trace how each head's effect arrives, which takes minutes. By default, only --size paper
    does."""


@study.step
def relations(in_use: pd.DataFrame, settings: Settings) -> wuglab.Relations:
    return wuglab.Relations(
        in_use, relation=settings.relation, head=settings.head, treebank=settings.treebank
    )


for step in (materials.in_use, materials.design, materials.intervened, trials.frequencies):
    study.step(step)
study.step(routes.traced)
study.measure(
    measuring.measure,
    gives=["chosen", "readings", "weights", "scores", "lesions", "swaps"],
    passes={"design": 1.2, "intervened": 30, "traced": 6},
    save=False,
)
study.table(trials.attention)
study.table(trials.intervention_items)
study.table(trials.contrasts)


def test(
    name: str,
    formula: str,
    *terms: str,
    only: Callable[[pd.DataFrame], Any] = len,
    needs: str = "item",
    by_set: bool = True,
    **options: Any,
) -> None:
    """An analysis of each relation whose rows pass `only`, if the run has the column that it
    `needs`. It is corrected over the relations, and made of all sets together and again of each."""

    def together(rows: pd.DataFrame, design: pd.DataFrame, frequencies: pd.DataFrame) -> str | None:
        return formula if only(rows) and needs in [*design, *frequencies] else None

    def apart(rows: pd.DataFrame, design: pd.DataFrame, frequencies: pd.DataFrame) -> str | None:
        return together(rows, design, frequencies) if design["stimulus_set"].nunique() > 1 else None

    name, family = f"{{relation}} {name}", f"{name}, {{term}}" if len(terms) > 1 else name
    options = {"on": "attention", "term": terms, "unit": "logits"} | options
    study.test(together, name=name, family=family, **options)
    if by_set:
        name, family = (sets.in_set(each, "{stimulus_set}") for each in (name, family))
        options.pop("claim", None)
        study.test(apart, name=name, family=family, into="set_tests", **options)


def has(column: str, value: str) -> Callable[[pd.DataFrame], bool]:
    return lambda rows: rows[column].eq(value).any()


def changes_animacy(rows: pd.DataFrame) -> bool:
    return rows.loc[rows["plausibility"].notna(), "logit_animacy_kept"].isna().any()


def is_enough(rows: pd.DataFrame) -> bool:
    return len(rows) >= FEWEST_MATCHED


def bound(settings: Settings) -> float:
    return settings.bound


def paper_test(name: str, formula: str, *terms: str, **options: Any) -> None:
    """One of the paper's analyses. Its claims are judged on the set that has the paper's design,
    where the run has other sets beside it."""

    def in_paper_set(beside_other_sets: bool) -> str | None:
        return formula if beside_other_sets else None

    options["figure"] = "attention" if name == "main" else "lure"
    test(name, formula, *terms, claim=claims_about(name, in_paper_set=False), **options)
    family = sets.in_paper_design(name)
    options["where"] = options.get("where", {}) | {"stimulus_set": sets.PAPER_SET}
    study.test(
        in_paper_set,
        on="attention",
        term=terms,
        name=f"{{relation}} {family}",
        family=family,
        unit="logits",
        claim=claims_about(name, in_paper_set=True),
        **options,
    )


study.coding("plausibility", {"plausible": 1, "implausible": 0})
study.coding("order", {"original words": 1, "changed words": 0})
study.coding("critical", {"critical pairs": 1, "control pairs": 0})

# The paper's analyses.
MAIN = "logit ~ plausibility + log_frequency + (1|item)"
LURE = "lure_logit ~ plausibility + lure_log_frequency + (1|item)"
paper_test("main", MAIN, "plausibility", bound=bound, means="attention")
paper_test("lure", LURE, "plausibility", bound=bound, means="lure_attention")
paper_test("overtaking", "lure_advantage ~ 1", where={"condition": "implausible"})

# Is it plausibility at all? Frequency is the manipulation of the rare items, so no covariate there.
CONTROL = "logit ~ order + critical + order:critical + log_frequency + (1|item)"
STEPS = ["rare_vs_implausible", "plausible_vs_rare"]
BY_ITEM = "(rare_vs_implausible|item)"  # an item's three rows can bear one slope
COVARIATES = f"{' + '.join(tables.COVARIATES)} + (1|item)"
test("control", CONTROL, "order", "order:critical", only=has("condition", "control"))
for name, more in [("rare", BY_ITEM), ("rare with surprisal", f"surprisal + {BY_ITEM}")]:
    test(name, f"logit ~ {' + '.join(STEPS)} + {more}", *STEPS, only=has("condition", "rare"))
test("covariates", f"logit ~ plausibility + {COVARIATES}", "plausibility")
for name, more in [("rating", "log_frequency + (1|item)"), ("rating with covariates", COVARIATES)]:
    test(name, f"logit ~ rating + {more}", "rating", needs="rating", unit="logits a point")

# Plausibility, or only predictability?
for name, contrast, right in [
    ("word alone", "word alone", "1"),
    ("matched", "matched", "surprisal_gap"),
    ("matched with frequency", "matched", "surprisal_gap + frequency_gap"),
    ("predictability", "predictability", "1"),
]:
    rows: dict[str, Any] = {"on": "contrasts", "where": {"contrast": contrast, "in_test": "yes"}}
    test(name, f"difference ~ {right}", "(Intercept)", only=is_enough, **rows)

# Does the head matter more than the others of its layer?
study.test(
    "excess ~ 1",
    on="intervention_items",
    name="{relation} {intervention}",
    family="{intervention}",
    unit="bits",
)

# Do the sets that did not suggest a route confirm it?
study.step(routes.site_items)
study.step(routes.suggested)
study.table(routes.sites)
study.table(routes.route_items)
study.test(
    "effect ~ 1",
    on="route_items",
    name="{relation} {part}",
    family="{part}",
    unit="logits",
    bound=bound,
)

# The main analysis again, under each other defensible choice.
for name, response, only in [
    ("with a start token", "logit_other_start", has("start_token", "none")),
    ("without a start token", "logit_other_start", has("start_token", "add")),
    ("runner-up head", "logit_runner_up", len),
    ("value-norm weighting", "logit_value_norm", len),
    ("animacy kept", "logit_animacy_kept", changes_animacy),
]:
    test(name, MAIN.replace("logit", response), "plausibility", only=only, by_set=False)
for source, column in trials.SOURCES.items():
    formula = MAIN.replace("log_frequency", column)
    test(f"{source} frequencies", formula, "plausibility", needs=column, by_set=False)
test("no frequency covariate", "logit ~ plausibility + (1|item)", "plausibility", by_set=False)

study.step(sets.beside_other_sets)
study.step(sets.judged)
study.table(tables.heads)
study.table(tables.accounts)
study.table(routes.routes)
study.table(tables.equivalence)
study.table(tables.conclusions)
study.table(tables.by_set)
study.table(tables.predictability)
study.table(tables.covariates)
study.table(tables.robustness)
study.table(every_head.every_head)
study.table(every_head.head_verdicts)
for figure in (figures.attention, figures.lure, figures.surprisal, figures.every_head):
    study.figure(figure)
study.figure(routes.figure, name="routes")
for text in (
    texts.example,
    texts.answer,
    texts.findings,
    texts.methods,
    texts.deviations,
    texts.notes,
):
    study.text(text)
study.text(routes.findings)
