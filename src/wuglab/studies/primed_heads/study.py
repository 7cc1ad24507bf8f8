"""Does priming move the syntactic heads' attention? (original)

Adapt a model to a list of primes, and separately to the same words in a control form. Then measure
how each relation's head attends on new sentences, and compare the two adaptations.
"""

from zlib import crc32

import altair as alt
import numpy as np
import pandas as pd

import wuglab

from . import materials, texts

study = wuglab.Study(
    "primed-heads",
    question="Does priming change the attention of the heads that track syntax?",
    background="The model learns from a few sentences (the primes) or from matched control "
    "sentences. We then measure how strongly its syntactic attention heads link the two "
    "words of a relation, such as a verb and its object.",
    models=["openai-community/gpt2"],
    needs=["attend", "adapt"],
    materials=wuglab.Materials(
        materials.bundled,
        levels={"phase": ["prime", "test"]},
        optional={"condition": "", "control": "control", "list": "1", "item": ""},
    ),
    references=["mcgee2024", "clark2019"],
)
CLIP = 1e-6  # float32 tells little more than this apart from 1
ORDERS = {"quick": 1, "paper": 3}
PARTS = 5  # of a single list
CELL = ["model", "comparison", "relation", "tested"]
ALL = {"all": "all test sentences"}


@study.settings
class Settings:
    lr: float | None = wuglab.setting(above=0)
    """The learning rate. By default, that of the model's family."""
    repeats: int | None = wuglab.setting(least=1)
    """How many orders of each list to adapt to: 1 at quick size and 3 at paper size."""
    relation: tuple[str, ...] = ()
    """The relation that your test sentences test, such as dobj. Where the table has a relation
    column, the ones to keep."""
    head: tuple[str, ...] = ()
    """The head to measure: 7-9, or dobj=7-9 for one relation. Add :governor or :dependent to say
    which word attends."""
    treebank: str | None = None
    """Search this treebank, a name or a file, for the heads. Models other than BERT and GPT-2
    search ud-english-ewt."""


study.step(materials.relations)
study.step(materials.controls)
study.step(materials.primes)


@study.step
def orders(primes: pd.DataFrame, settings: Settings, size: str) -> pd.DataFrame:
    if primes["list"].nunique() == 1:  # its orders would not show how much the primes matter
        primes = primes.assign(list=(primes.groupby("condition").cumcount() % PARTS + 1).map(str))
    if primes["list"].nunique() == 1:
        raise wuglab.WuglabError(
            "One prime a condition is one observation, which cannot be tested. Add more primes."
        )
    repeats = settings.repeats or ORDERS[size]
    lists = primes.groupby("list", sort=False)
    return pd.concat(rows.assign(repeat=n + 1) for _, rows in lists for n in range(repeats))


@study.measure(over="orders", by=["list", "repeat"], gives=["chosen", "readings"], save=False)
def measure(
    model: wuglab.Model,
    items: pd.DataFrame,
    relations: wuglab.Relations,
    settings: Settings,
    seed: int,
) -> dict[str, pd.DataFrame]:
    heads = relations.heads(model)

    def read() -> pd.DataFrame:
        return relations.attention(model, heads).query("role == 'dependent'").sort_values("row")

    before = read().drop(columns="role").rename(columns={"attention": "before"})
    # Matched primes get the same order and the same masks.
    seed = crc32(f"{seed} {items['list'].iloc[0]} {items['repeat'].iloc[0]}".encode())
    start, readings = heads["start_token"].iloc[0], []
    for condition, primes in items.groupby("condition", sort=False):
        ordered = primes[["sentence"]].iloc[np.random.default_rng(seed).permutation(len(primes))]
        with model.adapted(ordered, lr=settings.lr, seed=seed, start_token=start):
            readings.append(before.assign(after=read()["attention"], primes=condition))
    return {"chosen": heads, "readings": pd.concat(readings)}


@study.table
def heads(chosen: pd.DataFrame) -> pd.DataFrame:
    """The head measured for each relation, counted from zero, and the direction of its attention.
    A search's score is the share of a treebank's instances that the head gets right."""
    return chosen.drop(columns=["list", "repeat"]).drop_duplicates()


@study.table
def attention(readings: pd.DataFrame, heads: pd.DataFrame, items: pd.DataFrame) -> pd.DataFrame:
    trials = readings.merge(heads[["model", "relation", "direction"]])
    trials = trials.join(items[["condition", "sentence"]].replace("", "all"), on="row")
    shares = trials[["before", "after"]].clip(CLIP, 1 - CLIP)
    logits = np.log(shares / (1 - shares))
    trials["change"] = logits["after"] - logits["before"]
    trials["clipped"] = shares.ne(trials[["before", "after"]]).any(axis=1)
    if clipped := trials["clipped"].sum():
        wuglab.warn(
            f"In {clipped} rows of attention.csv a weight lay within {CLIP:g} of 0 or 1, and was "
            "clipped there before the logit."
        )
    return trials


@study.step
def shifts(attention: pd.DataFrame, items: pd.DataFrame) -> pd.DataFrame:
    """The change in each adaptation and matched set of test sentences, by their condition. For
    plausible and implausible ones, it is their mean and their difference."""
    keys = ["model", "primes", "list", "repeat", "relation"]
    rows = attention.join(items["item"], on="row").sort_values("item", kind="stable")
    paired = set(rows["condition"]) == {"plausible", "implausible"}
    cell = rows.groupby([*keys, "condition"])["change"]
    mean, n = cell.transform("mean"), cell.transform("size")
    sets = n.groupby([rows[key] for key in keys]).transform("min") if paired else n
    # Where a set has several sentences, summing their deviations keeps the mean as it is.
    rows = rows.assign(mean=mean, deviation=(rows["change"] - mean) * sets / n)
    rows = rows.assign(matched_set=cell.cumcount() % sets).sort_index()
    by_set = rows.groupby([*keys, "matched_set", "condition"], sort=False)
    cells = (by_set["mean"].first() + by_set["deviation"].sum()).unstack()
    if paired:
        gap = cells["plausible"] - cells["implausible"]
        cells = pd.DataFrame({"all": cells.mean(axis=1), texts.GAP: gap})
    long = cells.melt(var_name="tested", value_name="change", ignore_index=False)
    return long.dropna().reset_index()


@study.step
def differences(shifts: pd.DataFrame, controls: dict[str, str]) -> pd.DataFrame:
    keys, parts = ["model", "relation", "tested", "list", "repeat", "matched_set"], []
    for condition, control in controls.items():
        primed, matched = (shifts[shifts["primes"] == name] for name in (condition, control))
        pairs = primed.merge(matched, on=keys, suffixes=("", "_control"))
        effect = pairs["change"] - pairs["change_control"]
        parts.append(pairs.assign(effect=effect, comparison=texts.compared(condition, control)))
    return pd.concat(parts)


@study.table
def adaptations(differences: pd.DataFrame) -> pd.DataFrame:
    lists = differences.groupby([*CELL, "list"], sort=False)
    return lists[["change", "change_control", "effect"]].mean()


@study.table
def observations(differences: pd.DataFrame) -> pd.DataFrame:
    # Every list is followed by the same test sentences, so the lists' means alone would not show
    # how much the effect varies among those.
    rows = differences.rename(columns={"list": "prime_set"}).set_index(["prime_set", "matched_set"])
    return rows.groupby(CELL, sort=False)["effect"].apply(wuglab.Priming.independent_values)


study.test("value ~ 1", on=observations, name="{relation} {comparison}, {tested}", unit="logits")


@study.table
def effects(tests: pd.DataFrame) -> pd.DataFrame:
    """The change after the first-named primes minus the change after their controls, in logits,
    with 95% intervals over lists and test sentences."""
    return tests[[*CELL, "estimate", "low", "high", "df", "t", "p", "p_adjusted"]]


@study.figure(name="effects")
def effects_figure(effects: pd.DataFrame) -> alt.TopLevelMixin:
    """How much more the primes change a head's attention than their matched controls do, with 95%
    intervals. The plausibility effect is attention in plausible minus implausible sentences."""
    panel = effects["comparison"] + " primes: " + effects["tested"].replace(ALL)
    rows = effects.assign(panel=panel, relation=effects["relation"].map(wuglab.Relations.name_of))
    return wuglab.charts.intervals(
        rows, y="relation", group="panel", title="Primed − control (logits)"
    )


@study.figure
def changes(shifts: pd.DataFrame) -> alt.TopLevelMixin:
    """The change from the unadapted model under each kind of prime. A dot is one list of primes;
    black is the mean and its 95% interval over lists, for these test sentences."""
    keys = ["model", "relation", "tested", "primes", "list"]
    means = shifts.groupby(keys, sort=False, as_index=False)["change"].mean()
    means["relation"] = means["relation"].map(wuglab.Relations.name_of)
    return wuglab.charts.means(
        means.replace({"tested": ALL}),
        x="relation",
        y="change",
        y_title="After − before (logits)",
        color="primes",
        column="tested",
        tooltip=["list"],
        zero=True,
        width=280,
    )


study.text(texts.answer)
study.text(texts.each_test, name="findings")
study.text(texts.each_test, name="results_paragraph")
study.text(texts.methods)
study.text(texts.notes)
