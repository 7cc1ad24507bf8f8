"""Which parts of a model carry the priming of structure, and which that of words? (original)

Only one part learns from the primes. The model is then tested on sentences that share the primes'
structure, their words, or neither.
"""

from typing import Any

import altair as alt
import pandas as pd

import wuglab

from . import materials, parts, texts
from .parts import ALL, RANDOM, SYNTACTIC

study = wuglab.Study(
    "priming-parts",
    question="Which parts of a model carry the priming of structure, and which that of words?",
    background="The model learns from a few sentences (the primes), with only one part of it "
    "allowed to change. Priming is how much less surprising a test sentence then is, if "
    "it shares the primes' structure or their words. The part called mlp is the feed-forward "
    "layers.",
    models=["openai-community/gpt2"],
    needs=["predict", "attend"],
    materials=wuglab.Materials(materials.bundled, columns=materials.COLUMNS, check=materials.check),
    references=["mcgee2026", "prasad2019"],
)
RATES = (0.006, 0.02, 0.06, 0.2, 0.6, 2.0, 6.0, 20.0)
BOUND = 0.02  # bits a token; twenty primes give GPT-2's relative clauses an advantage of about 0.2
UNIT = "bits a token"
SHARED = ["structure", "words"]
CELL = ["model", "construction", "shared"]
LIST = ["model", "construction", "part", "list"]
PAIRS = [(SYNTACTIC, RANDOM), ("attention", "mlp"), ("upper layers", "lower layers")]


@study.settings
class Settings:
    lists: int = wuglab.setting(quick=3, paper=8, least=3)
    """How many lists of each construction to run."""
    primes: int = wuglab.setting(quick=3, paper=8, least=1)
    """How many sentences of each set the model adapts to."""
    parts: tuple[str, ...] = ()
    """Compare only these parts with all the weights, as in "mlp,upper layers,syntactic heads"."""
    held_out: str | None = None
    """A table of other sentences, on which each part's rate is chosen. By default, twice as many
    model-written English sentences as there are primes."""
    head: tuple[str, ...] = ()
    """The syntactic heads, as in dobj=2-8,nsubj=4-3,pobj=2-0. GPT-2 has these by default."""
    treebank: str | None = None
    """Search this treebank, a name or a file, for the heads. Models other than GPT-2 search
    ud-english-ewt."""


study.step(materials.sample)
study.step(materials.held_out)


@study.step
def relations(settings: Settings) -> wuglab.Relations:
    return wuglab.Relations(parts.RELATIONS, head=settings.head, treebank=settings.treebank)


def each_part(settings: Settings) -> list[dict[str, Any]]:
    known = [name for name in parts.NAMES if name != ALL]
    for name in set(settings.parts).difference(known):
        raise wuglab.WuglabError(f"--parts cannot be {name!r}. Choose from: {', '.join(known)}.")
    return [{"name": name} for name in dict.fromkeys([ALL, *(settings.parts or known)])]


def _scores(sentences: pd.DataFrame, model: wuglab.Model) -> pd.DataFrame:
    """Summed by word, as the first has no score without a start token."""
    words = wuglab.surprisal(sentences[["sentence"]], model, correction=False)
    return words.dropna(subset="surprisal").groupby("row")[["surprisal", "n_tokens"]].sum()


def _primed(model: wuglab.Model, rows: pd.DataFrame, learn: str, lr: float) -> pd.DataFrame:
    """One list. Each of its four groups of sentences primes the other three."""
    found = []
    for (words, structure), primes in rows.groupby(["set", "structure"], sort=False):
        tests = rows.drop(primes.index)
        try:
            with model.adapted(primes[["sentence"]], lr=lr, learn=learn):
                scores = _scores(tests, model)
        except wuglab.Diverged:
            wuglab.warn(f"Adapting diverged with --learn {learn}, so some lists have no result.")
            scores = pd.DataFrame(columns=["surprisal", "n_tokens"], dtype=float)
        shared = pd.Series("neither", tests.index).mask(tests["set"] == words, "words")
        shared = shared.mask(tests["structure"] == structure, "structure")
        found.append(tests.assign(shared=shared).join(scores))
    return pd.concat(found).assign(learn=learn, lr=lr)


@study.measure(over=each_part, passes={"sample": 12, "held_out": 6 * len(RATES)}, save=False)
def primed(
    model: wuglab.Model,
    name: str,
    sample: pd.DataFrame,
    held_out: pd.DataFrame,
    relations: wuglab.Relations,
    seed: int,
) -> pd.DataFrame:
    learn, found = parts.learn(name, model, relations), []
    lr = model.choose_rate(held_out, rates=RATES, learn=learn)
    for key, rows in sample.groupby(["construction", "list"], sort=False):
        found.append(_primed(model, rows, learn, lr).assign(part=name))
        if name == SYNTACTIC:  # at the same rate, so that only the heads differ
            others = parts.random_heads(learn, model.n_heads, f"{seed} {key}")
            found.append(_primed(model, rows, others, lr).assign(part=RANDOM))
    return pd.concat(found)


@study.table
def trials(primed: pd.DataFrame) -> pd.DataFrame:
    return primed.drop(columns="name")


@study.table
def rates(trials: pd.DataFrame) -> pd.DataFrame:
    """The weights that learnt in each condition, and the rate that predicted the held-out text
    best. Any random heads were drawn anew for each list, and had the syntactic heads' rate."""
    return trials.loc[trials["part"] != RANDOM, ["model", "part", "learn", "lr"]].drop_duplicates()


@study.table
def effects(trials: pd.DataFrame) -> pd.DataFrame:
    # Every sentence is tested once in each of the three ways, so it is its own control.
    bits = trials.assign(bits=trials["surprisal"] / trials["n_tokens"])
    means = (
        bits.groupby([*LIST, "shared"], sort=False)["bits"].mean(skipna=False).unstack(sort=False)
    )
    gains = pd.DataFrame({shared: means["neither"] - means[shared] for shared in SHARED})
    return gains.melt(var_name="shared", value_name="effect", ignore_index=False).reset_index()


@study.table
def differences(effects: pd.DataFrame) -> pd.DataFrame:
    wide = effects.pivot_table("effect", [*CELL, "list"], "part", sort=False)
    pairs = {f"{a} − {b}": wide[a] - wide[b] for a, b in PAIRS if a in wide and b in wide}
    return pd.DataFrame(pairs, wide.index).melt(var_name="parts", ignore_index=False).reset_index()


@study.table
def preferences(effects: pd.DataFrame) -> pd.DataFrame:
    # A part's share of the whole model's priming of structure, less its share of that of words.
    found = []
    for _, rows in effects.groupby(["model", "construction"], sort=False):
        wide = rows.pivot(index=[*LIST[:2], "list"], columns=["part", "shared"], values="effect")
        for part in rows.loc[rows["part"] != ALL, "part"].unique():
            structure, words = (wuglab.Priming.ratio(wide[part, s], wide[ALL, s]) for s in SHARED)
            found.append((structure - words).reset_index(name="value").assign(part=part))
    return pd.concat(found, ignore_index=True)


@study.figure
def where(results: wuglab.Results) -> alt.TopLevelMixin:
    """The priming of structure and of words when only one part learns, with 95% intervals over
    lists. The two columns have different scales."""
    panels = (
        wuglab.charts.intervals(
            results.where(family=shared),
            y="part",
            group="construction",
            title=f"Priming of {shared} ({UNIT})",
        )
        for shared in SHARED
    )
    return alt.hconcat(*panels)


study.test(
    "effect ~ 1",
    on=effects,
    name="{construction}, {part}: {shared}",
    family="{shared}",
    unit=UNIT,
    bound=BOUND,
)
study.test(
    "value ~ 1",
    on=differences,
    name="{construction}, {parts}: {shared}",
    family="between parts",
    unit=UNIT,
    bound=BOUND,
    claim=texts.claims,
    figure=where,
)
study.test(
    "value ~ 1",
    on=preferences,
    name="{construction}, {part}: share of structure − share of words",
    family="preference",
)
study.text(texts.answer)
study.text(texts.notes)
study.text(texts.methods)
