"""The trial-level table: a row a model and sentence, with every column that a formula names."""

from collections.abc import Mapping

import pandas as pd

from wuglab.errors import listing, warn
from wuglab.materials.frequencies import Frequencies
from wuglab.runs.plan import Tables
from wuglab.studies.encapsulation.attending import CLIP, clipped_logit, is_clipped
from wuglab.studies.encapsulation.sentences import Stimuli

# A condition that a coding does not name is missing there, and so stays out of that analysis.
CODINGS = {
    "plausibility": {"plausible": 1, "implausible": 0},
    "order": {"plausible": 1, "implausible": 0, "control": 1, "control-swapped": 0},
    "critical": {"plausible": 1, "implausible": 1, "control": 0, "control-swapped": 0},
    "rare_vs_implausible": {"plausible": 1, "rare": 1, "implausible": 0},
    "plausible_vs_rare": {"plausible": 1, "rare": 0, "implausible": 0},
}
_DESIGN = ["row", "relation", "item", "condition", "text", "governor", "dependent", "lure"]


def trial_table(
    tables: Tables, stimuli: Stimuli, frequencies: Mapping[str, Frequencies]
) -> pd.DataFrame:
    """`frequencies` maps a column's name to its source; `log_frequency` is the main one."""
    design = stimuli.design.filter([*_DESIGN, "rating"])
    for column, source in frequencies.items():
        design[column] = _zipfs(design["dependent"], source)
    design["lure_log_frequency"] = _zipfs(design["lure"], frequencies["log_frequency"])
    heads = tables["heads"][["model", "relation", "direction", "layer", "head"]]
    measures = tables["measures"]
    trials = measures[["model", "row"]].merge(design).merge(heads).merge(measures)
    shares = [column for column in measures if "attention" in column]
    for column in shares:
        trials[column.replace("attention", "logit")] = clipped_logit(trials[column])
    if "lure_logit" in trials:
        trials["lure_advantage"] = trials["lure_logit"] - trials["logit"]
    trials["clipped"] = is_clipped(trials[shares]).sum(axis=1)
    for column, coding in CODINGS.items():
        trials[column] = trials["condition"].map(coding).astype(float)
    _report(trials)
    return trials


def with_own_columns(trials: pd.DataFrame, stimuli: Stimuli) -> pd.DataFrame:
    """Put the user's columns back. Those that the study has read anew keep a copy if it differs."""
    source = stimuli.source
    places = pd.Index(source.rows).get_indexer(trials["row"])
    own = source.frame.iloc[places].reset_index(drop=True)
    read = own.columns.intersection(["relation", "item", "condition", "rating"]).intersection(
        trials
    )
    same = [name for name in read if own[name].astype(str).equals(trials[name].astype(str))]
    own = own.drop(columns=same)
    while len(clashes := own.columns.intersection(trials.columns)):
        own = own.rename(columns={name: _free_name(name, own) for name in clashes})
    return pd.concat([trials[["model", "row"]], own, trials.drop(columns=["model", "row"])], axis=1)


def _free_name(name: str, frame: pd.DataFrame) -> str:
    while name in frame:
        name = f"input_{name}"
    return name


def _zipfs(words: pd.Series, source: Frequencies) -> pd.Series:
    zipfs = words.map(source.zipf, na_action="ignore").astype(float)
    unknown = words[words.notna() & zipfs.isna()].unique()
    if len(unknown):
        warn(
            f"{source.name} has no frequency for {listing(map(repr, unknown), 20)}. Their "
            "sentences are left out of the fits that control it (see n in tests.csv), or the "
            "covariate is if most lack it. The robustness table has a fit of every sentence. Give "
            "another source with --frequency, or another --language."
        )
    return zipfs


def _report(trials: pd.DataFrame) -> None:
    for model, rows in trials.groupby("model", sort=False):
        if split := int(rows["split_words"].sum()):
            warn(
                f"{model} splits {split} of the marked words into several tokens (see split_words "
                "in attention.csv). Attention to such a word is the sum over its tokens, and from "
                "it the mean."
            )
        if clipped := int(rows["clipped"].sum()):
            warn(
                f"{model}: {clipped} attention weights lay within {CLIP:g} of 0 or 1, and were "
                "clipped there before the logit (see clipped in attention.csv)."
            )
