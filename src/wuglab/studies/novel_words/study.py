"""What does a model infer about a new word from a sentence or two? (Kim & Smolensky 2021)

Two words are taught in different grammatical categories, and then compete for gaps. In a wug test
of our own, two nouns are taught as singular and plural, and must then govern a verb.
"""

from collections.abc import Iterator

import altair as alt
import pandas as pd

import wuglab

from .materials import AGREEMENT, CATEGORIES, NUMBERS, PAIRS, WORDS, bundled, published

CHANCE = 0.5
ACCURACY_BOUND, BITS_BOUND = 0.05, 0.25  # smaller effects count as negligible
ATTRACTORS = {
    "none": "no attractor",
    "either": "either attractor",
    "opposite": "opposite attractor",
}

study = wuglab.Study(
    "novel-words",
    question="What does a model infer about a new word from a sentence or two?",
    background="The model is taught two new words from a few sentences, and is then tested on new "
    "sentences. In the first test, the words are of two categories, such as a noun and a verb. "
    "Accuracy is the share of gaps in which the model prefers the word of the right category, and "
    "chance is 0.5. In the second test, one noun is singular and the other plural, and the model "
    "should prefer the verb that agrees. An attractor is another noun that stands between a "
    "subject and its verb.",
    models=["google-bert/bert-base-uncased", "openai-community/gpt2"],
    published_models=["google-bert/bert-large-uncased"],
    needs=["teach"],
    materials=wuglab.Materials(
        bundled,
        published=published,
        columns=["experiment", "list", "phase", "sentence"],
        optional=dict.fromkeys(["expected", "item", "number", "attractor", "agrees"], ""),
        levels={"experiment": [CATEGORIES, AGREEMENT], "phase": ["prime", "test"]},
    ),
    references=["kim2021"],
)


@study.settings
class Settings:
    new: str = ",".join(WORDS)
    """The two new words of the stimuli, with a comma between them."""
    repeats: int = wuglab.setting(quick=2, paper=2, least=1)
    """How many random starts each list is taught from. They come in mirrored pairs."""
    steps: int = wuglab.setting(quick=70, paper=70, least=0)
    """The steps of Adam."""
    lr: float = wuglab.setting(quick=0.001, paper=0.001, above=0)
    """The learning rate."""


@study.step
def checked(items: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    if len(settings.new.split(",")) != 2:
        raise wuglab.WuglabError("This study compares two words. Write --new wug,blicket.")
    tests = items[items["phase"] == "test"]
    for label in tests.index[(tests["experiment"] == CATEGORIES) == (tests["expected"] == "")]:
        message = "a test of categories needs an expected word, and a test of agreement has none."
        raise wuglab.WuglabError(message, row=label)
    tests = tests[tests["experiment"] == AGREEMENT]
    levels = {"number": NUMBERS, "attractor": ("none", "same", "opposite"), "agrees": ("yes", "no")}
    for column, values in levels.items():
        for label in tests.index[~tests[column].isin(values)]:
            raise wuglab.WuglabError(f"{column} must be {' or '.join(values)}.", row=label)
    cells = tests.groupby(["list", "item", "attractor"])["sentence"].transform("size")
    repeated = tests.duplicated(["list", "item", *levels])
    for label in tests.index[(cells != 4) | repeated]:
        raise wuglab.WuglabError(
            "an item needs four rows for each list and attractor: each number of the noun, with a "
            "verb that agrees and one that does not.",
            row=label,
        )
    return items


@study.measure(
    over=checked,
    by="experiment",
    gives=["choices", "regions", "losses"],
    passes=lambda settings: 2 * settings.repeats,
)
def teaching(
    model: wuglab.Model, items: pd.DataFrame, settings: Settings, seed: int, start_token: str
) -> dict[str, pd.DataFrame]:
    run = wuglab.teach(items, model, seed=seed, start_token=start_token, **vars(settings))
    found = {name: run.tables.get(name) for name in ("choices", "regions", "losses")}
    return {
        name: table.drop(columns=["model", "batch"])
        for name, table in found.items()
        if table is not None and len(table)
    }


@study.table
def gaps(choices: pd.DataFrame) -> pd.DataFrame | None:
    if choices.empty:
        return None
    keys = ["model", "list", "sentence", "expected"]
    table = choices.groupby(keys, sort=False)["correct"].mean().reset_index()
    return table.assign(above_chance=table["correct"] - CHANCE).rename(columns={"list": "pair"})


@study.table
def accuracy(gaps: pd.DataFrame) -> pd.DataFrame | None:
    """How often the word of the right category is the likelier of the two, over n sentences."""
    if gaps.empty:
        return None
    return gaps.groupby(["model", "pair"], sort=False)["correct"].agg(accuracy="mean", n="count")


@study.table
def preferences(regions: pd.DataFrame) -> pd.DataFrame | None:
    if regions.empty:
        return None
    keys = ["model", "list", "item", "attractor"]
    verbs = regions.pivot_table("surprisal", keys, "agrees", sort=False)
    # The two nouns are averaged, so a general liking for one form of the verb cancels out.
    table = (verbs["no"] - verbs["yes"]).unstack("attractor")
    if {"same", "opposite"} <= set(table):
        table["either"] = (table["same"] + table["opposite"]) / 2
    table = table.filter(list(ATTRACTORS)).rename(columns=ATTRACTORS)
    return table.rename_axis(columns="attractor").stack().dropna().to_frame("preference")


@study.figure
def overview(results: wuglab.Results) -> alt.TopLevelMixin | None:
    """Accuracy is how often the word of the right category is chosen for a gap. Preference is how
    much likelier the verb is that agrees with the new noun. Bars are 95% intervals, and a dashed
    line marks what would happen if nothing had been learnt."""
    panels = []
    if categories := results.where(family=CATEGORIES):
        shares = categories.table("model", "analysis", "estimate", "low", "high")
        shares[["estimate", "low", "high"]] += CHANCE
        panels.append(wuglab.charts.intervals(shares, title="Accuracy", baseline=CHANCE))
    if agreement := results.where(family=AGREEMENT):
        panels.append(
            wuglab.charts.intervals(agreement, title="Preference for the agreeing verb (bits)")
        )
    return alt.vconcat(*panels) if panels else None


study.test(
    "above_chance ~ 1",
    on=gaps,
    name="{pair}",
    family=CATEGORIES,
    unit="above chance",
    bound=ACCURACY_BOUND,
    claim=[
        wuglab.Claim(
            f"A new {first} is distinguished from a new {second}",
            analysis=f"{first} and {second}",
            expect="positive",
            published="above chance",
            main=(first, second) == ("noun", "verb"),
        )
        for first, second in PAIRS.values()
    ],
    figure=overview,
)
study.test(
    "preference ~ 1",
    on=preferences,
    name="{attractor}",
    sampled=["list", "item"],
    family=AGREEMENT,
    unit="bits",
    bound=BITS_BOUND,
    claim=[
        wuglab.Claim(
            text, analysis=ATTRACTORS[attractor], expect="positive", main=attractor == "opposite"
        )
        for attractor, text in {
            "none": "A new noun's number governs the verb next to it",
            "either": "A new noun's number affects the verb across another noun",
            "opposite": "A new noun's number outweighs an attractor of the opposite number",
        }.items()
    ],
    figure=overview,
)


@study.text
def example(items: pd.DataFrame) -> Iterator[str]:
    rows = items[["experiment", "list"]].head(1).merge(items)
    for sentence in rows.loc[rows["phase"] == "prime", "sentence"].head(2):
        yield f"taught: {sentence}"
    for row in rows[rows["phase"] == "test"].drop_duplicates("expected").itertuples():
        yield f"test{f', for {row.expected}' if row.expected else ''}: {row.sentence}"


@study.text
def notes(gaps: pd.DataFrame) -> Iterator[str]:
    if len(gaps):
        yield (
            "Each pair of categories has one set of teaching sentences. Its interval covers other "
            "test sentences, but other teaching sentences could give another result."
        )


@study.text
def deviations() -> str:
    return "the words start near the mean embedding, and no other word is masked"


@study.text
def methods(items: pd.DataFrame, settings: Settings, stimuli: str) -> Iterator[str]:
    if stimuli == "published":
        yield "The sentences of the test of agreement came with wuglab, and are model-written."
    mirrored = ", which came in pairs on opposite sides of that mean" * (settings.repeats % 2 == 0)
    yield (
        "We added two words to the vocabulary, starting near the mean embedding, and trained only "
        f"their embeddings, for {wuglab.counted(settings.steps, 'step')} of Adam at a rate of "
        f"{settings.lr:g}. Each list had {wuglab.counted(settings.repeats, 'random start')}"
        f"{mirrored}, and we report means. A masked model learnt to predict the masked word, and "
        "a causal model the word and the rest of its sentence."
    )
    yield from (text for name, text in METHODS.items() if items["experiment"].eq(name).any())


METHODS = {
    CATEGORIES: "Following Kim and Smolensky (2021), each word was taught in one grammatical "
    "category, and we tested over sentences whether it was the likelier of the two in new "
    "contexts of that category. A causal model chose by the probability of the whole sentence.",
    AGREEMENT: "In the test of agreement, the two words were taught as a singular and a plural "
    "noun (in the bundled lists, by the determiner alone). We measured the surprisal of the verb "
    "that disagreed with the noun minus that of the verb that agreed, averaged it over the two "
    "nouns, and tested it over lists and items. Any attractor before the verb had the same or the "
    "opposite number; “either” is the mean of those two.",
}
