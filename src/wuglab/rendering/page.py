"""The report as one HTML file that works offline, and its short form for notebooks."""

import base64
import re
from dataclasses import dataclass
from functools import cache

import vl_convert
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from wuglab.characters import printable
from wuglab.rendering.specs import Spec

_ROLE = r'<span class="role"><small>\1</small><b>\2</b></span>'


@dataclass(frozen=True, eq=False)
class ShownFigure:
    name: str
    caption: str
    spec: Spec
    svg: str

    @property
    def image(self) -> str:
        """A still picture, for notebooks and for viewers that run no scripts."""
        return "data:image/svg+xml;base64," + base64.b64encode(self.svg.encode()).decode()

    @property
    def width(self) -> int:
        found = re.search(r'<svg[^>]* width="(\d+)', self.svg)
        return int(found[1]) if found else 0


def render(template: str, page: object) -> str:
    return _templates().get_template(template).render(page=page, vega_script=_vega_script)


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("wuglab.rendering"),
        autoescape=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"with_roles": _with_roles, "with_italics": _with_italics}
    environment.filters["with_flags"] = _with_flags
    return environment


def _with_roles(sentence: str) -> Markup:
    """Each {role:words} as the words with their role's name above them. Roles may nest."""
    html, found = str(escape(printable(sentence))), 1
    while found:
        html, found = re.subn(r"\{([\w-]+):([^{}]*)\}", _ROLE, html)
    return Markup(html)


def _with_flags(sentence: str) -> Markup:
    """Options and what stands between backticks are code, inside which a line never breaks."""
    code = r"`([^`]+)`|((?<!\S)--[a-z-]+(?: (?:paper|quick|\d+(?:[.,]\d+)*)\b)?)"
    return Markup(re.sub(code, r"<code>\1\2</code>", str(escape(printable(sentence)))))


def _with_italics(paragraph: str) -> Markup:
    """APA style sets statistical symbols in italics."""
    symbol = r"\b[Mprtz](?= (?:=|&lt;|&gt;|values?\b|tests?\b)|\(\d)"
    return Markup(re.sub(symbol, r"<i>\g<0></i>", str(escape(printable(paragraph)))))


@cache
def _vega_script() -> str:
    return vl_convert.javascript_bundle()  # type: ignore[call-arg]  # its stub lacks the default
