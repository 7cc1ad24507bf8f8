"""Text as word-level models read it: words, punctuation marks and English clitics, each apart.

The conventions are the Penn Treebank's, so text that is already split that way stays as it is.
"""

import unicodedata

import regex

from wuglab.materials.trees import Span

_TITLES = "mr|mrs|ms|dr|prof|jr|sr|st|mt|vs|etc|inc|ltd|corp"
_CAPITALISED = "Co|Gen|Gov|Sen|Rep|Rev|Col|Capt|Lt|Sgt|Jan|Feb|Aug|Sept|Oct|Nov|Dec"
_CLITIC = r"(?i:n['’]t|['’](?:s|re|ve|ll|d|m|t))(?!\w)"
_LETTERS = r"(?:(?![nN]['’][tT](?!\w))\w)+"
_TOKEN = regex.compile(
    rf"""
      </?(?i:unk|eos|s)> | @[-.,]@ | -[LR][RSC]B-        # what tokenised corpora put in
    | (?:(?i:{_TITLES})|{_CAPITALISED})\.(?![\w.])
    | \p{{L}}{{1,2}}\.(?:\p{{L}}\.)+(?![\w.])            # U.S., e.g., Ph.D.
    | [A-HJ-Z]\.(?=\s+\p{{Lu}})                          # an initial
    | {_CLITIC}
    | {_LETTERS} (?: (?: (?!{_CLITIC})[-'’&./@] | (?<=\d)[,:](?=\d) ) {_LETTERS} )*
    | \.{{2,}} | -{{2,}} | `` | '' | \S
    """,
    regex.VERBOSE,
)
_TYPEWRITTEN = str.maketrans(
    {"’": "'", "‘": "'", "`": "'", "“": '"', "”": '"', "…": "...", "—": "--", "–": "-"}
)


def split_words(text: str) -> list[Span]:
    """Where each token starts and ends. Every character but white space is in exactly one."""
    return [match.span() for match in _TOKEN.finditer(text)]


def word_forms(text: str) -> list[str]:
    return _TOKEN.findall(text)


def plain_form(token: str) -> str:
    """One spelling for what is typed in several ways: quotation marks, dashes and accents."""
    return unicodedata.normalize("NFC", token).translate(_TYPEWRITTEN).replace("''", '"')
