"""The paragraphs on materials and heads, and the works that the methods cite."""

from collections.abc import Collection

import pandas as pd

from wuglab.experiments.heads.settings import SearchSettings
from wuglab.studies.encapsulation.heads import head_labels
from wuglab.studies.encapsulation.wording import and_list

HEADS_CAPTION = (
    "The head tested for each relation, counted from zero, and the direction of its attention. "
    "A search's score is the share of a treebank's instances that the head gets right."
)
MCGEE = (
    "McGee, T. A., Zhang, Y., & Blank, I. A. (2026). Evidence against syntactic encapsulation in "
    "large language models. Cognitive Science, 50, e70187. The design and figures quoted here are "
    "those of the earlier report, McGee & Blank (2024)."
)
CLARK = (
    "Clark, K., Khandelwal, U., Levy, O., & Manning, C. D. (2019). What does BERT look at? An "
    "analysis of BERT's attention. BlackboxNLP."
)
_REFERENCES = [
    MCGEE,
    CLARK,
    "Kobayashi, G., Kuribayashi, T., Yokoi, S., & Inui, K. (2020). Attention is not only a weight: "
    "Analyzing transformers with vector norms. EMNLP.",
]
_FREQUENCY_REFERENCES = {
    "wordfreq": "Speer, R. (2022). wordfreq, version 3.",
    "subtlex-us": "Brysbaert, M., & New, B. (2009). Moving beyond Kučera and Francis. Behavior "
    "Research Methods, 41.",
}
_ORIGINS = {
    "paper": "those that McGee and Blank (2024) identified",
    "given": "chosen beforehand",
    "search": "those that most often gave the related word more attention than any other in "
    "{treebank} (Clark et al. 2019)",
}


def materials(trials: pd.DataFrame, bundled: bool, frequencies: str) -> str:
    items = trials[trials["condition"] == "plausible"].groupby("relation", sort=False)["item"]
    pairs = [f"{n} for {relation}" for relation, n in items.nunique().items()]
    design = (
        f"Minimal pairs ({and_list(pairs)}) differed in whether the dependent was plausible."
        if pairs
        else f"We used {trials['row'].nunique()} rated sentences."
    )
    origin = (
        " The sentences are wuglab's: model-written, fixed before any attention was measured, and "
        "not normed on people."
    )
    return (
        "Following McGee and Blank (2024), we asked whether plausibility changes the attention of "
        f"heads specialised for a syntactic relation. {design}{origin if bundled else ''} Word "
        f"frequencies, on the Zipf scale, came from {frequencies}."
    )


def heads(chosen: pd.DataFrame, treebank: str | None) -> str:
    sentences = []
    for (model, origin), own in chosen.groupby(["model", "origin"], sort=False):
        named = and_list(
            f"{head} ({relation}, from the {direction.partition('>')[0]})"
            for head, relation, direction in zip(
                head_labels(own), own["relation"], own["direction"], strict=True
            )
        )
        start = "with" if own["start_token"].iloc[0] == "add" else "without"
        sentences.append(
            f"For {model}, run {start} a start token, the heads were "
            f"{_ORIGINS[origin].format(treebank=treebank)}: {named}."
        )
    if (chosen["origin"] == "search").any():
        sentences.append(
            "A head counted as specialised if it beat the best fixed distance by "
            f"{SearchSettings().margin * 100:g} points."
        )
    return " ".join([*sentences, "Layers and heads are numbered from zero."])


def references(frequencies: Collection[str]) -> list[str]:
    used = [text for name, text in _FREQUENCY_REFERENCES.items() if name in frequencies]
    return sorted([*_REFERENCES, *used])
