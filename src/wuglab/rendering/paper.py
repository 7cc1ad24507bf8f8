"""A table of statistics as a journal prints it: LaTeX, Markdown, or HTML that Word opens."""

import html
import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from wuglab.characters import printable
from wuglab.rendering.latex import latex_text, with_definitions
from wuglab.stats.intervals import t_interval
from wuglab.stats.wording import p_text
from wuglab.tables.cells import cell_text

_HEADINGS = {
    "se": "SE",
    "sd": "SD",
    "df_error": "Error df",
    "chi2": "χ²",
    "aic": "AIC",
    "loglik": "Log-likelihood",
    "n_parameters": "Parameters",
    "other": "With",
    "low": "95% CI",
    "response_low": "95% CI",
}
_SYMBOLS = ("t", "z", "p", "F", "n", "df")
_OF_COEFFICIENTS = ("terms", "variances", "random")
_SHARES = ("power", "singular", "failed")

_Column = tuple[str, list[str], bool]  # heading, cells, and whether they are numbers


def with_intervals(terms: pd.DataFrame) -> pd.DataFrame:
    """A table of coefficients, with `low` and `high` after `se`."""
    se = terms["se"].where(terms["p"].notna())  # an interval would be the test that was withheld
    low, high = t_interval(terms["estimate"], se, terms["df"])
    terms = terms.rename(columns={"low": "input_low", "high": "input_high"})
    place = terms.columns.get_loc("se") + 1
    ends = pd.DataFrame({"low": low, "high": high})
    return pd.concat([terms.iloc[:, :place], ends, terms.iloc[:, place:]], axis=1)


def paper_table(frame: pd.DataFrame, suffix: str) -> bytes:
    """Rounded, with the frame's `note` under it."""
    note = _unquoted(printable(frame.attrs.get("note", "")))
    labels = frame.attrs.get("labels", {}) if frame.attrs.get("show") in _OF_COEFFICIENTS else {}
    if frame.attrs.get("show") == "terms" and "se" in frame:
        frame = with_intervals(frame)
    return FORMATS[suffix](_columns(frame, labels), note).encode()


def _unquoted(text: str) -> str:
    """Without the backticks that a formula needs around a name such as `RT (ms)`."""
    return re.sub(r"`([^`]+)`", r"\1", text)


def _columns(frame: pd.DataFrame, labels: dict[str, str]) -> list[_Column]:
    columns = []
    for name, cells in frame.items():
        flag = name in ("singular", "converged", "enough") and cells.dtype == bool  # in the note
        if flag or name in ("high", "response_high") or (name == "df" and cells.isna().all()):
            continue
        heading = "z" if name == "t" and frame["df"].isna().all() else _HEADINGS.get(name, name)
        if heading == name and name not in _SYMBOLS:
            plain = name.removeprefix("input_").replace("_", " ")
            heading = plain[:1].upper() + plain[1:]
        numeric = pd.api.types.is_numeric_dtype(cells) and not pd.api.types.is_bool_dtype(cells)
        texts = _numbers(frame, name) if numeric else [printable(cell_text(c)) for c in cells]
        if name in ("term", "effect", "other"):
            texts = [printable(labels.get(text, text)) for text in texts]
        if name == "term":
            texts = [_unquoted(text).replace(":", " × ").replace(" ×  × ", "::") for text in texts]
        columns.append((printable(heading), texts, numeric))
    return columns


def _numbers(frame: pd.DataFrame, name: str) -> list[str]:
    values = frame[name].astype(float)
    if name == "p":
        return ["" if np.isnan(p) else p_text(p) for p in values]
    if name in ("df", "df_error", "n", "n_parameters"):
        return [_fixed(value, int((values % 1 > 0).any())) for value in values]
    if name in ("t", "F", "chi2", "correlation", "loglik", "aic", "percent", *_SHARES):
        return [_fixed(value, 2) for value in values]
    if name in ("estimate", "se", "low") and "se" in frame:
        digits = _digits(frame["se"].fillna(frame["estimate"].abs()))
    elif name in ("response", "response_low") and "response_high" in frame:
        digits = _digits((frame["response_high"] - frame["response_low"]) / 4)
    elif name in ("sd", "ratio", "low"):
        digits = _digits(values.clip(lower=0.1) if name == "low" else values)
    else:
        return [f"{value:z.6g}".replace("-", "−").replace("nan", "") for value in values]
    texts = list(map(_fixed, values, digits))
    if name.endswith("low"):
        highs = map(_fixed, frame[name.replace("low", "high")], digits)
        return [f"[{low}, {high}]" if low else "" for low, high in zip(texts, highs, strict=True)]
    return texts


def _digits(sizes: pd.Series) -> list[int]:
    """Two decimals, or two digits of the typical size; more only in a row that would show none."""
    zeros = -np.floor(np.log10(sizes.where(sizes.between(1e-8, 1e8), 1).astype(float)))
    return [int(max(2, zeros.median() + 1, each + 1 if each > 2 else each)) for each in zeros]


def _fixed(value: float, digits: int) -> str:
    return "" if np.isnan(value) else f"{value:.{digits}f}".replace("-", "−")


def _rows(columns: list[_Column], text: Callable[[str], str], italic: str) -> list[list[str]]:
    heading = [italic.format(h) if h in _SYMBOLS else text(h) for h, _, _ in columns]
    cells = zip(*(cells for _, cells, _ in columns), strict=True)
    return [heading, *([text(" ".join(cell.split())) for cell in row] for row in cells)]


def _latex(columns: list[_Column], note: str) -> str:
    heading, *rows = (" & ".join(row) + r" \\" for row in _rows(columns, latex_text, "${}$"))
    sides = "".join("r" if numeric else "l" for *_, numeric in columns)
    lines = [
        rf"\begin{{tabular}}{{{sides}}}",
        *(r"\toprule", heading, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}"),
        rf"\par\smallskip{{\footnotesize\emph{{Note.}} {latex_text(note)}\par}}",
    ]
    return "% Needs \\usepackage{booktabs}.\n" + with_definitions("\n".join(lines)) + "\n"


def _markdown(columns: list[_Column], note: str) -> str:
    def text(plain: str) -> str:
        return re.sub(r"[\\`*_|~^$&@]|<(?! )|(?<=\])[(\[{]", r"\\\g<0>", plain)

    heading, *rows = _rows(columns, text, "*{}*")
    sides = ["--:" if numeric else ":--" for *_, numeric in columns]
    table = "".join(f"| {' | '.join(row)} |\n" for row in (heading, sides, *rows))
    return f"{table}\n*Note.* {text(note)}\n"


def _html(columns: list[_Column], note: str) -> str:
    """The styles are on the cells, where a word processor keeps them."""
    rows, lines = _rows(columns, html.escape, "<i>{}</i>"), []
    for i, row in enumerate(rows):
        rules = {len(rows) - 1: ["bottom"], 0: ["top", "bottom"]}.get(i, [])
        style = "padding:2pt 8pt;white-space:nowrap;font-weight:normal"
        style += "".join(f";border-{side}:1px solid" for side in rules)
        tag = "td" if i else "th"
        cells = (
            f'<{tag} style="{style};text-align:{"right" if numeric else "left"}">{cell}</{tag}>'
            for cell, (*_, numeric) in zip(row, columns, strict=True)
        )
        lines.append(f"<tr>{''.join(cells)}</tr>\n")
    return (
        '<!doctype html>\n<meta charset="utf-8">\n<title>Table</title>\n'
        "<body style=\"font-family:'Times New Roman',serif\">\n"
        f'<table style="border-collapse:collapse">\n{"".join(lines)}</table>\n'
        f'<p style="font-size:smaller;max-width:50em"><i>Note.</i> {html.escape(note)}</p>\n'
    )


FORMATS = {".tex": _latex, ".md": _markdown, ".html": _html}
