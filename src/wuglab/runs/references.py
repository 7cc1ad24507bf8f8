"""The works that reports cite. references.bib holds each one, with a field on each line."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

_SPECIAL = {character: f"\\{character}" for character in "&%$#_"}
_SPECIAL |= {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_SPECIAL |= {"{": r"\textbraceleft{}", "}": r"\textbraceright{}"}


@dataclass(frozen=True)
class Reference:
    text: str  # in APA style
    bibtex: str
    citation: str = ""  # a pattern for how a text cites it
    short: str = ""  # such as "Davis and van Schijndel (2021)"


def references(given: Iterable[str]) -> list[Reference]:
    """In alphabetical order. What is not a key of references.bib is a reference in free text."""
    found = [
        bibliography().get(each) or _free_text(each, number)
        for number, each in enumerate(dict.fromkeys(given), 1)
    ]
    return sorted(found, key=lambda each: each.text.casefold())


def cited(text: str) -> list[str]:
    """The keys of the works that a text cites by their authors and year."""
    return [key for key, each in bibliography().items() if re.search(each.citation, text)]


@cache
def bibliography() -> dict[str, Reference]:
    source = Path(__file__).with_suffix(".bib").read_text(encoding="utf-8")
    entries = re.finditer(r"^@\w+\{(\w+),\n(?:  .*\n)+", source, re.MULTILINE)
    return {entry[1]: _reference(entry[0]) for entry in entries}


def _reference(bibtex: str) -> Reference:
    plain = re.sub(r"[{}\\]", "", bibtex)
    fields = dict(re.findall(r"^  (\w+) = (.*?),?$", plain, re.MULTILINE))
    *others, last = authors = fields["author"].split(" and ")
    names = f"{', '.join(others)}, & {last}" if others else last
    title = fields["title"] if fields["title"].endswith("?") else f"{fields['title']}."
    venue = [fields[key] for key in ("journal", "howpublished", "volume") if key in fields]
    source = f"In {fields['booktitle']}" if "booktitle" in fields else ", ".join(venue)
    first, *rest = (author.partition(",")[0] for author in authors)
    cited_as = f"{first} et al\\." if rest[1:] else " (?:&|and) ".join([first, *rest])
    year = fields["year"]
    short = f"{first} et al." if rest[1:] else " and ".join([first, *rest])
    text = f"{names} ({year}). {title}" + (f" {source}." if source else "")
    return Reference(text, bibtex, rf"\b{cited_as},? \(?{year}", f"{short} ({year})")


def _free_text(text: str, number: int) -> Reference:
    note = " ".join(text.split()).translate(str.maketrans(_SPECIAL))
    return Reference(text, f"@misc{{reference{number},\n  note = {{{note}}}}}\n")
