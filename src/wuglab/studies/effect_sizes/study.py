"""Does surprisal explain how large garden paths are? (Huang et al. 2024)

Milliseconds a bit are learnt on ordinary text, and applied to the surprisal of a hard sentence less
that of its control (van Schijndel & Linzen 2021). Our own question: does a model come closer if it
adapts as it reads the experiment?
"""

from collections.abc import Iterator
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

import wuglab

PUBLISHED = {  # at the word after the critical one, in ms: people's effect, and GPT-2's
    "MV/RR": (202.1, 7.1),
    "NP/S": (63.9, 5.5),
    "NP/Z": (150.2, 8.6),
    "agreement": (57.4, 11.6),
}
FILLER, LAG, TESTED_ROI = "filler", 2, 1
READINGS = {"frozen": "surprisal", "adapted": "adapted_surprisal"}
STORIES: dict[str, Any] = {"words": "word", "group": ["story", "sentence"], "order": "zone"}
STORIES |= {"response": "rt", "item": "story", "correction": False}


def sap() -> pd.DataFrame:
    rows = wuglab.Responses("sap-benchmark").table
    fillers = pd.read_csv(wuglab.data_file("sap-benchmark", "items_filler.pivot.csv"))
    fillers = fillers[["item"]].assign(construction=FILLER, sentence=fillers["Sentence"])
    return pd.concat([rows[rows["construction"].isin(PUBLISHED)], fillers], ignore_index=True)


study = wuglab.Study(
    "effect-sizes",
    question="Does surprisal explain how much a garden path slows people down?",
    background="A garden path is a sentence that misleads its reader at first, so that people slow "
    "down later. We convert the model's surprisal at that point (how unexpected the word is for "
    "it) into milliseconds, and compare it with people's slowdown. The garden paths are of three "
    "kinds: a main verb that turns out to be a reduced relative (MV/RR), and an object that turns "
    "out to begin a sentence (NP/S) or to follow an intransitive verb (NP/Z). The fourth "
    "construction has an error of agreement. A frozen model stays as it is, and an adapted one "
    "learns from each sentence that it reads.",
    models=["openai-community/gpt2"],
    needs=["predict", "adapt"],
    materials=wuglab.Materials(
        sap,
        published=sap,
        columns=["item", "construction", "sentence"],
        numbers=["roi", "effect"],
    ),
    published_models=["openai-community/gpt2"],
    references=["vanschijndel2021", "huang2024"],
)


@study.settings
class Settings:
    times: str = "natural-stories"
    """The reading times that turn bits into milliseconds: that data set, or a table with story,
    sentence, zone, word and rt."""
    sentences: int | None = wuglab.setting(quick=10, paper=None, least=1)
    """How many sentences of each story, and how many items and fillers."""
    lr: float | None = wuglab.setting(above=0)
    """The learning rate. By default, that of the model's family."""


@study.step
def stories(settings: Settings) -> wuglab.Responses:
    rows = wuglab.Responses(settings.times, **STORIES).table
    number = rows.groupby("story")["sentence"].transform(lambda ids: pd.factorize(ids)[0])
    return wuglab.Responses(rows[number < (settings.sentences or np.inf)], **STORIES)


@study.step
def pairs(items: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """Each hard sentence and its control as plain text, with the place of the marked word."""
    rows = items[items["construction"] != FILLER]
    rows = rows[rows["item"].isin(rows["item"].unique()[: settings.sentences])]
    for column in ("sentence", "control"):
        found = wuglab.unmark(rows, column=column).reindex(columns=["text", "critical_first"])
        for row in rows.index[found["critical_first"].isna()]:
            raise wuglab.WuglabError(f"mark a word of the {column} as {{critical:word}}.", row=row)
        rows = rows.assign(**{column: found["text"], f"{column}_at": found["critical_first"]})
    return rows


@study.step
def lists(items: pd.DataFrame, pairs: pd.DataFrame, settings: Settings, seed: int) -> pd.DataFrame:
    """As people met them: one version of each item among the fillers, in a random order."""
    versions = pairs.melt("item", ["sentence", "control"]).drop_duplicates(["item", "value"])
    versions = versions[["item", "value"]].rename(columns={"value": "sentence"})
    fillers = items.loc[items["construction"] == FILLER, ["sentence"]][: settings.sentences]
    grouped, random = versions.groupby("item", sort=False), np.random.default_rng(abs(seed))
    turn, count = grouped.cumcount() + grouped.ngroup(), grouped["item"].transform("size")
    shown = (pd.concat([versions[(turn - n) % count == 0], fillers]) for n in range(count.max()))
    shuffled = (rows.sample(frac=1, random_state=random)[["sentence"]] for rows in shown)
    return pd.concat((rows.assign(list=n) for n, rows in enumerate(shuffled, 1)), ignore_index=True)


@study.measure(save=False)
def ordinary(model: wuglab.Model, stories: wuglab.Responses) -> pd.DataFrame:
    return stories.score(model)


@study.measure(over="lists", by="list")
def words(model: wuglab.Model, items: pd.DataFrame, settings: Settings, start_token: str) -> Any:
    start = "spaced" if start_token == "auto" else start_token  # as the authors scored them
    found = wuglab.adapt(items, model, lr=settings.lr, correction=False, start_token=start)
    return found[["sentence", "position", "word", *READINGS.values()]]


@study.table
def conversion(stories: wuglab.Responses, ordinary: pd.DataFrame) -> pd.DataFrame:
    """Milliseconds a bit in ordinary text, for a word and the two before it."""
    return stories.compare(ordinary)["slopes"].drop(columns="response")


@study.table
def effects(pairs: pd.DataFrame, words: pd.DataFrame, conversion: pd.DataFrame) -> pd.DataFrame:
    parts = []
    for model, read in words.groupby("model", sort=False):
        bits = read.groupby(["sentence", "position"])[list(READINGS.values())].mean()
        slopes = conversion.loc[conversion["model"] == model, "estimate"][: LAG + 1]
        hard, control = (_milliseconds(bits, slopes, pairs, n) for n in ("sentence", "control"))
        rows = pairs[["construction", "item", "roi"]].assign(model=model, people=pairs["effect"])
        rows[list(READINGS)] = hard - control
        rows["shortfall"] = rows["people"] - rows["frozen"]
        rows["closer"] = rows["shortfall"].abs() - (rows["people"] - rows["adapted"]).abs()
        parts.append(rows)
    return pd.concat(parts)


def _milliseconds(bits: pd.DataFrame, slopes: pd.Series, pairs: pd.DataFrame, side: str) -> Any:
    places = ([pairs[side], pairs[f"{side}_at"].astype(int) - lag] for lag in range(len(slopes)))
    found = (bits.reindex(pd.MultiIndex.from_arrays(each)).to_numpy() for each in places)
    return sum(slope * values for slope, values in zip(slopes, found, strict=True))


@study.table
def item_slopes(effects: pd.DataFrame) -> pd.DataFrame:
    # The slope of people's effects on the model's within constructions, as a value for each item.
    # Their mean is that slope, and its standard error the one from leaving out each item in turn.
    # A regression's own would be too small, since the noisier constructions weigh more in it.
    rows = effects[effects["roi"] == TESTED_ROI].dropna(subset=["people", "frozen"])
    found = []
    for model, of_model in rows.groupby("model", sort=False):
        items = of_model["item"].unique()
        without = pd.Series([_slope(of_model[of_model["item"] != item]) for item in items])
        values = _slope(of_model) + (len(items) - 1) * (without.mean(skipna=False) - without)
        found += [(model, item, value) for item, value in zip(items, values, strict=True)]
    return pd.DataFrame(found, columns=["model", "item", "slope"])


def _slope(rows: pd.DataFrame) -> float:
    x = rows["frozen"] - rows.groupby("construction")["frozen"].transform("mean")
    return x @ rows["people"] / (x @ x) if x.any() else np.nan


@study.figure
def sizes(effects: pd.DataFrame) -> alt.TopLevelMixin:
    """The slowdown at the word after the critical one: people's, and that which surprisal predicts.
    A dot is an item, and a bar the mean's 95% interval."""
    rows = effects[effects["roi"] == TESTED_ROI]
    rows = rows.melt(["model", "construction", "item"], ["people", *READINGS], "source", "ms")
    how: dict[str, Any] = {"color": "source", "tooltip": ["item"], "zero": True}
    return wuglab.charts.means(rows, x="construction", y="ms", y_title="Slowdown (ms)", **how)


TEST: dict[str, Any] = {"on": effects, "where": {"roi": TESTED_ROI}, "figure": sizes}
for column, text, published in [
    ("frozen", "surprisal predicts a slowdown", "{1} ms"),
    ("shortfall", "people slow down more than surprisal predicts", "{0} against {1} ms"),
    ("closer", "an adapted model comes closer to people", ""),
]:
    claims = [
        wuglab.Claim(
            f"In the {construction} construction, {text}",
            expect="positive",
            published=published.format(*sizes_in_ms) or None,
            analysis=f"{construction}, {column}",
            main=column == "shortfall",
        )
        for construction, sizes_in_ms in PUBLISHED.items()
    ]
    name = f"{{construction}}, {column}"
    study.test(f"{column} ~ 1", name=name, family=column, unit="ms", claim=claims, **TEST)
study.test(
    "slope ~ 1",
    on=item_slopes,
    sampled="item",
    name="by item",
    family="by item",
    unit="ms for each predicted",
    claim=wuglab.Claim(
        "Within a construction, surprisal predicts which items are hard", expect="positive"
    ),
    figure=sizes,
)


@study.text
def example(items: pd.DataFrame) -> Iterator[str]:
    first = items[items["construction"] != FILLER].iloc[0]
    yield f"{first['construction']}: {first['sentence']}"
    yield f"its control: {first['control']}"


@study.text
def answer(effects: pd.DataFrame, results: wuglab.Results) -> Iterator[str]:
    for model, rows in effects[effects["roi"] == TESTED_ROI].groupby("model", sort=False):
        means = rows.groupby("construction", sort=False)[["people", *READINGS]].mean()
        if short := len(results.where(model=model, family="shortfall", sign=1)):
            of = f"{short} of {wuglab.counted(len(means), 'construction')}"
            yield f"In {model}, surprisal predicts too small a slowdown for {of}."
        for name, people, frozen, adapted in means.itertuples():
            gap = results.one(model=model, analysis=f"{name}, shortfall")
            than = gap.choose("more than", "less than", "not shown to differ from")
            yield (
                f"In the {name} construction, people slow down by {people:.0f} ms. That is {than} "
                f"the {frozen:z.0f} ms that {model} predicts ({adapted:z.0f} ms if it adapts)."
            )


@study.text
def notes() -> str:
    return (
        "The intervals allow for differences between items, but not for error in the conversion "
        "from surprisal to milliseconds (see conversion.csv)."
    )


@study.text
def deviations(settings: Settings) -> Iterator[str]:
    yield f"a conversion to milliseconds from {settings.times}, not from the authors' fillers"


@study.text
def methods(pairs: pd.DataFrame, lists: pd.DataFrame, settings: Settings) -> str:
    return (
        f"Reading times of {settings.times} were regressed on the length, frequency and surprisal "
        "of each word and the two before it, each sentence being read alone. The three slopes of "
        "surprisal turned its difference between a hard sentence and its control into "
        f"milliseconds, for {wuglab.counted(pairs['item'].nunique(), 'item')}, with no "
        f"word-boundary correction. The adapted model read {lists['list'].nunique()} lists, each "
        "from its original weights, with one version of each item among any fillers; it kept the "
        "frozen model's slopes. Tests are over items, at the word after the critical one. People's "
        "effects were also regressed on the model's within constructions, with a standard error "
        "from leaving out each item in turn."
    )
