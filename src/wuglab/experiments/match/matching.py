"""The work of `match`: measure the candidates, choose among them, and say how well they balance."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from wuglab.corpora.frequencies import Frequencies, load_frequencies
from wuglab.errors import WuglabError, listing, require_at_least, warn
from wuglab.measures.surprisal import score_texts, scoring_for
from wuglab.measures.tabulation import Layout, column
from wuglab.measures.texts import Text
from wuglab.models.passages import in_context
from wuglab.models.spec import ModelSpec
from wuglab.options import Arguments, FrequencyOptions, chosen
from wuglab.rendering.theme import short_labels
from wuglab.sentences.balancing import BALANCED, Candidates, choose, differences, partners
from wuglab.sentences.counterbalancing import FILLER
from wuglab.stats.wording import joined
from wuglab.tables.columns import column_list
from wuglab.tables.reading import Table, TableSource, read_table

_MEASURED = ("length", "frequency", "surprisal")
_UNITS = {"length": "length (characters)", "frequency": "frequency (Zipf)"}
_MOST_LEVELS = 10  # of a column of labels
_FEWEST_ITEMS = 2  # a standard deviation needs them


@dataclass(frozen=True)
class Pool:
    """The candidates, without the fillers."""

    table: Table
    texts: list[Text]  # each with one part: the words that are matched
    fillers: pd.DataFrame
    frequencies: Frequencies

    @classmethod
    def read(cls, source: TableSource, role: str | None, options: Mapping[str, Any]) -> "Pool":
        table = read_table(source, options, required=["condition"], layouts=[["sentence"]])
        is_filler = np.array([label.lower() == FILLER for label in table.items("condition")])
        candidates = table.subset(~is_filler)
        if len(set(candidates.labels("condition"))) < 2:
            raise WuglabError(f"Matching needs two conditions or more, and {table.name} has fewer.")
        sentences = candidates
        if candidates.has("word") and not candidates.has("sentence"):
            sentences = candidates.with_columns(sentence=candidates.texts("word"))
        counts = chosen(options, FrequencyOptions)
        known = load_frequencies(counts["frequencies"], counts["language"])
        return cls(candidates, _texts(sentences, role), table.frame[is_filler], known)

    @property
    def words(self) -> list[str]:
        return [text.part_texts[0] for text in self.texts]

    def variable(self, name: str) -> pd.DataFrame:
        """A column of numbers, or for labels a column of 0 and 1 for each."""
        table = self.table
        if name == "length" and not table.has(name):
            lengths = [len(unicodedata.normalize("NFC", word)) for word in self.words]
            return pd.DataFrame({name: lengths})
        if name == "frequency" and not table.has(name):
            zipf = {word: self.frequencies.mean_zipf(word) for word in set(self.words)}
            return pd.DataFrame({name: [zipf[word] for word in self.words]})
        labels = pd.Series(table.labels(name)).replace("", None)
        if table.is_numeric(name) or labels.nunique() > _MOST_LEVELS:
            return pd.DataFrame({table.column(name): table.numbers(name).to_numpy()})
        shares = pd.get_dummies(labels, prefix=table.column(name), prefix_sep=": ", dtype=float)
        return shares.where(labels.notna())

    def surprisal(self, spec: ModelSpec, start_token: str) -> tuple[np.ndarray, dict[str, Any]]:
        """In bits, with the model's description for the record."""
        layout, model = Layout(by="role" if self.texts[0].roles else "sentence"), spec.load()
        scored = score_texts(model, self.texts, layout, scoring_for(layout, start_token))
        return column(scored, "surprisal"), {"model": model.describe()}


def match_table(
    pool: Pool, models: Sequence[ModelSpec], held_back: Sequence[ModelSpec], settings: Arguments
) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, str]]:
    """The chosen rows, with "balance" and "answer" in `attrs`; their variables; and the axis
    titles of those that were measured here. A user's own column may be in any unit."""
    on = [name.lower() if name.lower() in _MEASURED else name for name in column_list(settings.on)]
    _refuse_wrong_models(pool, on, models, held_back)
    names = [name for name in on if name != "surprisal" or not models]
    variables = pd.DataFrame(index=range(len(pool.table)))
    variables = variables.join([pool.variable(name) for name in dict.fromkeys(names)])
    _usable_rows(pool, variables, settings.items, is_final=False)  # before any model is loaded
    labels, described = short_labels(spec.label for spec in (*models, *held_back)), {}
    for spec in (*models, *held_back):
        bits, described[spec.label] = pool.surprisal(spec, settings.start_token)
        variables[f"surprisal_{labels[spec.label]}"] = bits
    matched = list(variables.columns[: len(variables.columns) - len(held_back)])
    rows, n_items = _usable_rows(pool, variables[matched], settings.items, is_final=True)
    table = pool.table.subset(rows)
    candidates = Candidates(
        variables.loc[rows, matched].to_numpy(float),
        pd.factorize(np.array(table.labels("condition")))[0],
        pd.factorize(np.char.lower(pool.words)[rows])[0],
        pd.factorize(np.array(table.items("item")))[0] if table.has("item") else None,
    )
    chosen = choose(candidates, n_items)
    kept = variables.loc[rows[chosen]].reset_index(drop=True)
    frame = table.subset(chosen).frame
    titles = {f"surprisal_{label}": f"surprisal, {label} (bits)" for label in labels.values()}
    titles |= {name: title for name, title in _UNITS.items() if not pool.table.has(name)}
    shown = {*frame, *_MEASURED, *titles}
    frame = frame.assign(**{name: kept[name] for name in kept if name in shown})  # no 0/1 columns
    kept.insert(0, "condition", frame["condition"])
    if candidates.items is None:
        items = partners(candidates.values[chosen], candidates.conditions[chosen]) + 1
        frame = pd.concat([pd.Series(items, name="item"), frame], axis=1)
        frame = frame.sort_values("item", kind="stable")
    balance = _balance(kept, variables.loc[rows], candidates.conditions, matched)
    frame = pd.concat([frame, pool.fillers], ignore_index=True) if len(pool.fillers) else frame
    frame = frame.reset_index(drop=True)
    answer = _answer(balance, candidates, n_items)
    frame.attrs = {"models": described, "balance": balance.to_dict("list"), "answer": answer}
    return frame, kept, titles


def _texts(table: Table, role: str | None) -> list[Text]:
    placed = in_context(table)
    roles = list(dict.fromkeys(name for sentence, _ in placed for name in sentence.roles))
    if role is None and len(roles) > 1:
        raise WuglabError(
            f"{table.name} has the roles {listing(roles)}. Name the one to match with --role."
        )
    role, texts = role or next(iter(roles), None), []
    for index, (sentence, start) in enumerate(placed):
        if role and role not in sentence.roles:
            raise table.error(
                index, f"the sentence has no role {role}. Mark it as {{{role}:words}}."
            )
        span = sentence.roles[role] if role else (start, len(sentence.text))
        texts.append(Text(sentence.text, start, [index], (span,), [role] if role else []))
    return texts


def _refuse_wrong_models(
    pool: Pool, on: Sequence[str], models: Sequence[ModelSpec], held_back: Sequence[ModelSpec]
) -> None:
    if not on:
        raise WuglabError("Name the variables to match with --on, as in --on length,frequency.")
    if "surprisal" in on and not models and not pool.table.has("surprisal"):
        raise WuglabError("Matching on surprisal needs a model. Name one or several with -m.")
    if models and "surprisal" not in on:
        raise WuglabError(
            "-m names a model to match on, so add surprisal to --on. To see the balance under a "
            "model without matching on it, name it with --held-back."
        )
    for label in {spec.label for spec in models} & {spec.label for spec in held_back}:
        raise WuglabError(f"{label} is matched on, so it cannot be held back. Name another.")


def _usable_rows(
    pool: Pool, variables: pd.DataFrame, n_items: int | None, *, is_final: bool
) -> tuple[np.ndarray, int]:
    """Those that have every variable, in items that have every condition; and how many to keep."""
    table, complete = pool.table, np.isfinite(variables.astype(float))
    usable = complete.all(axis=1).to_numpy().copy()
    conditions = pd.Series(table.labels("condition"))
    notes = [
        f"{(~known).sum()} of {len(table)} candidates have no {name} and were not considered, such "
        f"as {pool.words[known.argmin()]!r} in {table.place(known.argmin())}."
        for name, known in complete.items()
        if not known.all()
    ]
    if table.has("item"):
        items = pd.Series(table.items("item"))
        is_whole = (
            conditions.where(usable).groupby(items).transform("nunique") == conditions.nunique()
        )
        usable &= is_whole.to_numpy()
        available = items[usable].nunique()
        if lacking := items[~is_whole].unique().tolist():
            notes.append(f"These items lack a condition and were left out: {listing(lacking)}.")
    elif n_items is None:
        raise WuglabError(
            f"{table.name} has no column item. Add one, or say with --items how many candidates of "
            "each condition to choose."
        )
    else:
        available = int(pd.Series(usable).groupby(conditions).sum().min())
    if n_items is not None:
        require_at_least("items", n_items, _FEWEST_ITEMS)
    if available < (needed := n_items or _FEWEST_ITEMS):
        fault = f"{table.name} has candidates for {available} items, and {needed} are needed."
        raise WuglabError(" ".join([fault, *notes, "Add candidates, or ask for fewer --items."]))
    for note in notes if is_final else ():
        warn(note)
    return np.flatnonzero(usable), n_items or available


def _balance(
    kept: pd.DataFrame, offered: pd.DataFrame, conditions: np.ndarray, matched: list[str]
) -> pd.DataFrame:
    """A row a variable."""
    names = list(offered.columns)
    balance = pd.DataFrame({"variable": names, "matched": [name in matched for name in names]})
    for condition, rows in kept.groupby("condition", sort=False):
        balance[f"mean_{condition}"] = rows[names].mean().to_numpy()
        balance[f"sd_{condition}"] = rows[names].std().to_numpy()
    balance["standardised_difference"] = differences(
        kept[names].to_numpy(float), pd.factorize(kept["condition"])[0]
    )
    balance["before_matching"] = differences(offered.to_numpy(float), conditions)
    return balance


def _answer(balance: pd.DataFrame, candidates: Candidates, n_items: int) -> str:
    sizes = balance.set_index("variable")["standardised_difference"]
    matched = sizes[balance["matched"].to_numpy()]
    if matched.max() < BALANCED:
        sentences = [
            f"The conditions of the {n_items} items are balanced on {joined(matched.index)}: the "
            f"largest standardised difference is {matched.max():.2f}."
        ]
    else:
        sentences = [
            f"The conditions are not balanced. In the closest choice of {n_items} items that was "
            f"found, they differ in {matched.idxmax()} by {matched.max():.2f} standard deviations.",
            _obstacle(list(matched.index), candidates, n_items),
        ]
        warn(f"The chosen rows differ in {joined(matched.index[matched >= BALANCED])}.")
    for name, size in sizes.drop(matched.index).items():
        verdict = "balanced" if size < BALANCED else "not balanced"
        sentences.append(f"{name} was held back, and is {verdict} ({size:.2f}).")
    return " ".join(sentences)


def _obstacle(names: list[str], candidates: Candidates, n_items: int) -> str:
    def balances(wanted: list[str]) -> bool:
        values = candidates.values[:, [names.index(name) for name in wanted]]
        chosen = choose(replace(candidates, values=values), n_items)
        return differences(values[chosen], candidates.conditions[chosen]).max() < BALANCED

    remedy = "Add candidates in which the conditions overlap, or ask for fewer --items."
    if alone := [name for name in names if not balances([name])]:
        return f"The cause is {joined(alone)}, which cannot be balanced even alone. {remedy}"
    if spare := [name for name in names if balances([other for other in names if other != name])]:
        return f"Without {' or without '.join(spare)}, the other variables balance. {remedy}"
    return f"Each variable can be balanced alone, but not with the others. {remedy}"
