"""Characters that a terminal would obey, or that a file cannot hold, spelt out."""

import re

# Controls other than the tab and the line feed, lone surrogates, and the two that XML forbids.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    r"""For a terminal or a page: escape becomes \x1b."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def drawable(text: str) -> str:
    """For a chart, in whose column names a backslash has a meaning: escape becomes <U+001B>."""
    return _UNPRINTABLE.sub(lambda found: f"<U+{ord(found[0]):04X}>", text)


def utf8(text: str) -> bytes:
    """For a file. Only a lone surrogate, which UTF-8 cannot hold, is spelt out."""
    return text.encode(errors="backslashreplace")
