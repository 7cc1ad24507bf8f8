"""Mark roles in a table's sentences by rule, so that nobody has to type the braces."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence

import pandas as pd

from wuglab.characters import printable
from wuglab.errors import WuglabError, listing, warn
from wuglab.options import Arguments, TableOptions
from wuglab.sentences.as_read import as_read
from wuglab.sentences.locating import NotFound, locator
from wuglab.tables.columns import assignments
from wuglab.tables.markup import ROLE_NAME, Marked, parse_markup, read_marked, render_markup
from wuglab.tables.reading import Table, TableSource, read_table

_ROWS_LISTED = 30


def mark_table(table: TableSource, settings: Arguments, options: TableOptions) -> pd.DataFrame:
    rules, item = _rules(settings.role), settings.item
    source = as_read(read_table(table, options), ["sentence"], who="The result has")
    sentences = read_marked(source)
    texts = [sentence.text for sentence in sentences]
    failures: dict[int, list[str]] = defaultdict(list)
    for name, place in rules.items():
        locate = locator(place, source, texts, item)
        reasons = {}
        for index, sentence in enumerate(sentences):
            try:
                sentences[index] = _with_role(sentence, name, locate(index))
            except NotFound as reason:
                reasons[index] = f"{name}={place}: {reason}"
                failures[index].append(reasons[index])
        if len(reasons) == len(source):
            raise source.error(0, f"{reasons[0]}. No other row could be marked either.")
    result = source.frame.assign(sentence=[render_markup(s.text, s.roles) for s in sentences])
    if settings.out is not None:  # or a miscounted position would pass unseen
        first = printable(result["sentence"].iloc[0])
        logging.getLogger("wuglab").info("The first sentence is now: %s", first)
    if not failures:
        return result
    _list_failures(source, failures)
    result = result.rename(columns=source.renamed_inputs(["marked"]))
    return result.assign(marked=_outcomes(source, failures, item))


def _rules(role: Mapping[str, int | str] | Sequence[str]) -> dict[str, str]:
    rules = {}
    for name, place in assignments(role, "--role", "NAME=POSITION"):
        if not ROLE_NAME.fullmatch(name):
            raise WuglabError(f"{name!r} cannot name a role. Use a letter, then letters or digits.")
        if name in rules:
            raise WuglabError(f"The role {name} is given twice. Give each span its own name.")
        rules[name] = str(place)
    if not rules:
        raise WuglabError("No role was given. Add one, such as --role verb=3.")
    return rules


def _with_role(sentence: Marked, name: str, span: tuple[int, int]) -> Marked:
    marked = Marked(sentence.text, sentence.roles | {name: span})
    try:
        written = render_markup(marked.text, marked.roles)
        intact = parse_markup(written) == marked
    except WuglabError as error:
        raise NotFound(str(error).rstrip(".")) from None
    if not intact:
        raise NotFound("its words hold an unmatched brace")
    return marked


def _list_failures(table: Table, failures: Mapping[int, list[str]]) -> None:
    indices = sorted(failures)
    lines = [f"  {table.place(i)}: {'; '.join(failures[i])}" for i in indices[:_ROWS_LISTED]]
    if rest := indices[_ROWS_LISTED:]:
        lines.append(f"  and rows {listing(table.rows[rest], 100)}")
    warn(
        f"{len(indices)} of {len(table)} rows could not be marked in full. Mark them by hand, or "
        "leave their items out of the next command with --where marked=yes.\n" + "\n".join(lines)
    )


def _outcomes(
    table: Table, failures: Mapping[int, list[str]], item: str | Sequence[str]
) -> list[str]:
    ungrouped = item == "item" and (not table.has("item") or "" in table.labels("item"))
    items = [str(row) for row in table.rows] if ungrouped else table.items(item)
    incomplete = {items[index] for index in failures}
    return [
        "no" if index in failures else "item incomplete" if key in incomplete else "yes"
        for index, key in enumerate(items)
    ]
