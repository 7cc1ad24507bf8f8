"""The probability of what might fill a gap."""

import logging
import math
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from wuglab.errors import WuglabError, listing, require_at_least, warn
from wuglab.measures.several import Models, with_each
from wuglab.measures.surprisal import Ablation
from wuglab.measures.tabulation import nats_per_unit, result
from wuglab.models.encoding import encode
from wuglab.models.gaps import Filling, completions, score_fillings
from wuglab.models.model import Model
from wuglab.models.passages import in_context
from wuglab.models.unknown_words import report_unknown
from wuglab.options import Arguments, MeasureOptions, StartToken
from wuglab.sentences.as_read import AS_TYPED, AUTO, SENTENCE_COLUMNS, as_read
from wuglab.sentences.scripts import gap_between
from wuglab.tables.reading import Table, TableSource, read_table

GAP = re.compile(r"_{3,}|\[MASK\]", re.IGNORECASE)
_COMPLETE = re.compile(r"""[.!?…。！？]["'”’»)\]]*$|_|<mask>""", re.IGNORECASE)  # or another gap


def cloze_table(
    table: TableSource, model: Models, settings: Arguments, options: MeasureOptions
) -> pd.DataFrame:
    candidates, labels, top = settings.candidates, settings.labels, settings.top
    start_token, unit = settings.start_token, nats_per_unit(settings.base)
    ablation = Ablation.of(options, start_token)
    if top is not None:
        require_at_least("top", top, 1)
        if candidates is not None:
            raise WuglabError("Give either --candidates or --top, not both.")
        if labels is not None:
            raise WuglabError("--labels names the candidates, so it cannot be used with --top.")
    source = read_table(table, options)
    read, offered = _with_candidates(source, candidates) if top is None else (source, [])
    gaps, names = read_gaps(read), _labels(labels, read, offered)
    listed = [source.column("candidates")] if source.has("candidates") else []

    def measure(loaded: Model) -> pd.DataFrame:
        if loaded.can("predict") and any(re.search(r"\w", gap.after) for gap in gaps):
            warn(
                f"{loaded.label} is causal: the words after a gap do not affect its probabilities."
            )
        with ablation.applied(loaded):
            if top is None:
                frame = _offered(loaded, gaps, offered, start_token)
            else:
                frame = _likeliest(loaded, gaps, top, start_token)
        if loaded.vocabulary.closed:
            filled = frame["candidate"].fillna("") if top is None else [""] * len(frame)
            texts = [gaps[i].before + word for i, word in zip(frame["index"], filled, strict=True)]
            report_unknown(
                loaded, texts, encode(loaded, texts, start_token=start_token, scoring=True)
            )
        else:
            del frame["unknown"]
        log_p = frame.pop("log_p").astype(float)
        frame.insert(1, "probability", np.exp(log_p))
        frame.insert(2, "surprisal", -log_p / unit)
        if names:
            frame.insert(1, "candidate_label", names * len(gaps))
        return result(source, loaded, frame.set_index("index"), long=listed)

    return with_each(model, options, source, measure, "ablation", *ablation.needs)


def read_gaps(table: Table) -> list[Filling]:
    """Each with no candidate yet."""
    gaps, placed = [], in_context(table)
    if not any(GAP.search(s.text, at) or _COMPLETE.search(s.text, at) for s, at in placed):
        logging.getLogger("wuglab").info(f"{table.name} has no gaps, so each is at its row's end.")
        return [Filling(s.text + gap_between(s.text, ""), "", "", start) for s, start in placed]
    for index, (sentence, start) in enumerate(placed):
        found = list(GAP.finditer(sentence.text, start))
        if len(found) != 1:
            raise table.error(
                index, f"the sentence has {len(found)} gaps. Write exactly one, as ___ or [MASK]."
            )
        before, after = sentence.text[: found[0].start()], sentence.text[found[0].end() :]
        gaps.append(Filling(before, after, "", start))
    return gaps


def _with_candidates(
    table: Table, given: str | Sequence[str] | None
) -> tuple[Table, list[list[str]]]:
    """The table and each row's candidates, read together so that their apostrophes agree."""
    offered = _candidates(table, given)
    rows = [index for index, some in enumerate(offered) for _ in some]
    long = table.subset(rows).with_columns(candidate=[word for some in offered for word in some])
    read = as_read(long, SENTENCE_COLUMNS, words="candidate")
    words: list[dict[str, None]] = [{} for _ in offered]
    for index, word in zip(rows, read.texts("candidate"), strict=True):
        words[index][word] = None
    return read.subset(np.unique(rows, return_index=True)[1]), [list(some) for some in words]


def _candidates(table: Table, given: str | Sequence[str] | None) -> list[list[str]]:
    if given is not None:
        if not (shared := _split(given, table)):
            raise WuglabError("--candidates is empty. Write them as in --candidates he,she.")
        return [shared] * len(table)
    if not table.has("candidates"):
        raise WuglabError(
            f"Nothing to put in the gaps of {table.name}. Give --candidates he,she, or a "
            "candidates column, or --top 5."
        )
    cells = table.frame[table.column("candidates")]
    offered = [
        _split(cell if pd.api.types.is_list_like(cell) else text, table)
        for cell, text in zip(cells, table.texts("candidates"), strict=True)
    ]
    if [] in offered:
        raise table.error(offered.index([]), "candidates is empty. Write them as in he,she.")
    return offered


def _labels(given: str | Sequence[str] | None, table: Table, offered: list[list[str]]) -> list[str]:
    """The name of each row's first candidate, of its second, and so on."""
    if given is None:
        return []
    names = [str(name).strip() for name in (given.split(",") if isinstance(given, str) else given)]
    if not names or "" in names or len(set(names)) < len(names):
        raise WuglabError("--labels needs a different name for each candidate, as in right,wrong.")
    for index, some in enumerate(offered):
        if len(some) != len(names):
            raise table.error(
                index,
                f"the labels are {listing(names)}, but the candidates are {listing(some)}. Give "
                "every row one different candidate for each label, in the same order.",
            )
    return names


def _split(candidates: str | Sequence[str], table: Table) -> list[str]:
    """Commas part candidates, and so do bars and semicolons that stand between words."""
    if not isinstance(candidates, str):
        parts = list(map(str, candidates))
    elif table.marks == AS_TYPED:
        parts = candidates.split(",")
    else:
        others = "|;/" if "/" in table.marks else "|;"
        parts = re.split(rf",|(?<=[\w.])\s*[{others}]\s*(?=[*?#]*\w)", candidates)
        if table.marks == AUTO and len(parts) == 1 and re.search(r"\w ?/ ?\*?\w", candidates):
            raise WuglabError(
                f"The / in {candidates!r} could part two candidates. If it does, add --marks '/'. "
                "If this is one candidate, add --marks text."
            )
    return list(dict.fromkeys(part.strip() for part in parts if part.strip()))


def _offered(
    model: Model, gaps: list[Filling], offered: list[list[str]], start_token: StartToken
) -> pd.DataFrame:
    asked = [(i, replace(gap, candidate=word)) for i, gap in enumerate(gaps) for word in offered[i]]
    scores = score_fillings(model, [filling for _, filling in asked], start_token)
    if missing := {f.candidate for f, score in scores.items() if math.isnan(score.log_p)}:
        warn(
            f"{model.label} gives no probability for {listing(sorted(missing), 5)}: it has no "
            "token for them, or nothing comes before the gap."
        )
    if fused := {f.candidate for f, score in scores.items() if score.fused}:
        warn(
            f"{model.label} joins {listing(sorted(fused), 5)} to the text beside the gap in one "
            "token, so the probability covers that text too. Put it into the candidates."
        )
    return pd.DataFrame(
        [
            (f.candidate, scores[f].log_p, scores[f].n_tokens, scores[f].unknown, i)
            for i, f in asked
        ],
        columns=["candidate", "log_p", "n_tokens", "unknown", "index"],
    )


def _likeliest(model: Model, gaps: list[Filling], k: int, start_token: StartToken) -> pd.DataFrame:
    rows: list[tuple[object, ...]] = []
    for index, best in enumerate(completions(model, gaps, k, start_token)):
        for rank, each in enumerate(best, 1):
            tokens, end = " ".join(map(model.vocabulary.token, each.ids)), math.exp(each.log_end)
            rows.append((each.word, each.log_p, len(each.ids), rank, tokens, end, index))
        if not best:
            rows.append((None, math.nan, 0, None, None, math.nan, index))
    columns = ["candidate", "log_p", "n_tokens", "rank", "token", "end_probability", "index"]
    return pd.DataFrame(rows, columns=columns).assign(unknown=False)
