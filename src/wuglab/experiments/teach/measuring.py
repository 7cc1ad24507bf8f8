"""A unit of work: teach a few lists together, then test each of them alone."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from wuglab import surprisal
from wuglab.experiments.teach.trials import CHOICE, PRIME, REGION, taught_words
from wuglab.experiments.tune.experiment import folder_names
from wuglab.measures.cloze import read_gaps
from wuglab.measures.tabulation import result
from wuglab.models.gaps import Filling
from wuglab.models.model import Model
from wuglab.models.new_words import Lesson, require_new
from wuglab.models.passages import whole_passages
from wuglab.models.scoring import Passage, Scoring, score, wanted_tokens
from wuglab.models.seed_names import seed_name
from wuglab.models.spec import ModelSpec
from wuglab.models.unknown_words import UnknownWords
from wuglab.options import Arguments
from wuglab.tables.reading import read_table

_LESSONS_A_UNIT = 32
_ADDED_COLUMNS = ("batch", "repeat", "new_word")


def batches(
    items: pd.DataFrame, trials: pd.DataFrame, settings: Arguments, specs: list[ModelSpec]
) -> list[dict[str, Any]]:
    """The units. Each list has its number in the whole table, which decides its words' starts."""
    names, size = list(items["list"].unique()), max(1, _LESSONS_A_UNIT // settings.repeats)
    numbered = list(enumerate(names))
    folders = folder_names([spec.label for spec in specs]), folder_names(names)
    units = []
    for start in range(0, len(names), size):
        rows = items["list"].isin(names[start : start + size])
        unit = {"batch": start // size + 1, "lists": numbered[start : start + size]}
        units.append(unit | {"items": items[rows], "trials": trials[rows], "folders": folders})
    return units


def teach_lists(
    model: Model,
    items: pd.DataFrame,
    trials: pd.DataFrame,
    lists: list[tuple[int, str]],
    folders: tuple[dict[str, str], dict[str, str]],
    settings: Arguments,
    unit_folder: Path,
) -> dict[str, pd.DataFrame]:
    from wuglab.models.teaching import learn

    def rows_of(name: str, kind: str) -> pd.DataFrame:
        return items[(trials["list"] == name) & (trials["kind"] == kind)]

    require_new(model, settings.new)
    items = items.rename(columns={name: f"input_{name}" for name in _ADDED_COLUMNS})
    tables = defaultdict(list)
    teachings = list(product(lists, range(1, settings.repeats + 1)))
    with model.with_new_words(settings.new) as new_rows:
        primes = {name: whole_passages(model, rows_of(name, PRIME), "auto") for _, name in lists}
        # Repeats come in mirrored pairs, so what a start favours by chance cancels out.
        lessons = [
            Lesson(primes[name], settings.seed + (repeat - 1) // 2, number, repeat % 2 == 0)
            for (number, name), repeat in teachings
        ]
        learnt = learn(model, new_rows, lessons, settings.steps, settings.lr)
        for ((_, name), repeat), each in zip(teachings, learnt, strict=True):
            new_rows.put(each)
            found = {"losses": pd.DataFrame({"list": name, "loss": each.losses})}
            found["losses"].insert(1, "step", range(1, settings.steps + 1))
            if len(gaps := rows_of(name, CHOICE)):
                taught = taught_words(trials[trials["list"] == name])
                words = [word for word in settings.new if word in taught]
                found["choices"] = _choices(model, gaps, trials["expected"][gaps.index], words)
            if len(marked := rows_of(name, REGION)):
                new_word = trials["words"][marked.index].str.join(" ")
                marked = marked.drop(columns="expected").assign(new_word=new_word)
                found["regions"] = surprisal(marked, model, by="role")
            if settings.save:
                folder = _folder(model.label, name, repeat, folders, settings)
                model.write(model.network, unit_folder / folder)
                found["taught"] = pd.DataFrame({"list": [name], "folder": folder})
            for table, frame in found.items():
                tables[table].append(frame.assign(repeat=repeat))
    return {table: pd.concat(frames, ignore_index=True) for table, frames in tables.items()}


def _folder(
    model: str,
    name: str,
    repeat: int,
    folders: tuple[dict[str, str], dict[str, str]],
    settings: Arguments,
) -> str:
    of_models, of_lists = folders
    of_list = f"-list-{of_lists[name]}" if len(of_lists) > 1 else ""
    return seed_name(f"models/{of_models[model]}{of_list}", repeat, settings.repeats)


def _choices(
    model: Model, rows: pd.DataFrame, expected: pd.Series, words: Sequence[str]
) -> pd.DataFrame:
    """For each gap, the likeliest of the words, and the expected one's share of them all."""
    table = read_table(rows.assign(expected=expected))
    filled = [[_filled(model, gap, word) for word in words] for gap in read_gaps(table)]
    log_p, unknown = {}, UnknownWords(model)
    passages = [passage for of_gap in filled for passage in of_gap]
    for passage, (scores,) in score(model, passages, Scoring(correction=False)):
        log_p[passage] = -scores.surprisal[wanted_tokens(passage, scores.encoding)].sum()
        unknown.add(passage.text, scores.encoding)
    unknown.report()
    shares = softmax([[log_p[passage] for passage in of_gap] for of_gap in filled], axis=1)
    frame = pd.DataFrame({"chosen": np.array(words)[shares.argmax(1)]})
    frame["probability"] = shares[range(len(shares)), [*map(words.index, expected)]]
    frame["correct"] = (frame["chosen"] == expected.to_numpy()).astype(float)
    return result(table, model, frame.where(frame["probability"].notna()))


def _filled(model: Model, gap: Filling, word: str) -> Passage:
    """A causal model has not seen the words after the gap, so their probability counts too."""
    word = word[0].upper() + word[1:]  # the same token, but an LSTM can then see a sentence begin
    text = gap.before + word + gap.after
    stop = len(text) if model.can("predict") else len(gap.before + word)
    return Passage(text, ((len(gap.before), stop),), gap.start)
