"""Characters that a terminal would obey, or that a file cannot hold, spelt out."""

import re

from wuglab.errors import WuglabError

# Controls other than the tab and the line feed, lone surrogates, and the two that XML forbids.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    r"""For a terminal or a page: escape becomes \x1b."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def drawable(text: str) -> str:
    """For a chart, in whose column names a backslash has a meaning: escape becomes <U+001B>."""
    return _UNPRINTABLE.sub(lambda found: f"<U+{ord(found[0]):04X}>", text)


def require_whole(text: str) -> None:
    """No model can read a lone surrogate, and to drop it would change what is scored."""
    try:
        text.encode()
    except UnicodeEncodeError as error:
        around = text[max(0, error.start - 20) : error.start + 20]
        raise WuglabError(
            f"{around!r} holds half of a character, {text[error.start]!r}, as a wrong encoding or "
            "a cut emoji leaves. Retype or remove it."
        ) from None


def utf8(text: str) -> bytes:
    """For a file. Only a lone surrogate, which UTF-8 cannot hold, is spelt out."""
    return text.encode(errors="backslashreplace")
