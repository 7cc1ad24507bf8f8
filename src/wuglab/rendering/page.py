"""The report as one HTML file that works offline, and its short form for notebooks."""

import base64
import re
from dataclasses import dataclass
from functools import cache

import vl_convert
from jinja2 import Environment, PackageLoader, StrictUndefined

from wuglab.characters import printable
from wuglab.rendering.cells import ShownTable
from wuglab.rendering.export import Spec


@dataclass(frozen=True)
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


@dataclass(frozen=True)
class Page:
    title: str
    command: str
    date: str
    models: list[str]
    alerts: list[str]
    findings: list[str]
    figures: list[ShownFigure]
    tables: list[ShownTable]
    notes: list[str]
    methods: list[str]
    references: list[str]
    record: dict[str, dict[str, str]]
    files: dict[str, str]  # name -> a few words about it


def report_html(page: Page) -> str:
    script = _vega_script() if page.figures else ""
    return _templates().get_template("report.html").render(page=page, vega_script=script)


def notebook_html(page: Page) -> str:
    return _templates().get_template("notebook.html").render(page=page)


@cache
def _templates() -> Environment:
    return Environment(
        loader=PackageLoader("wuglab.rendering"),
        autoescape=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


@cache
def _vega_script() -> str:
    return vl_convert.javascript_bundle()  # type: ignore[call-arg]  # its stub lacks the default
