"""The report as one HTML file that works offline, and its short form for notebooks."""

import base64
import re
from dataclasses import dataclass
from functools import cache

import vl_convert
from jinja2 import Environment, PackageLoader, StrictUndefined

from wuglab.characters import printable
from wuglab.rendering.cells import ShownTable
from wuglab.rendering.claims import ShownClaim, tallies
from wuglab.rendering.export import Spec
from wuglab.rendering.summary import Summary


@dataclass(frozen=True)
class ShownFigure:
    number: int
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
class ClaimGroup:
    claims: list[ShownClaim]
    figure: ShownFigure | None


@dataclass(frozen=True)
class Page:
    summary: Summary
    command: str
    date: str
    models: list[str]
    lead: ShownFigure | None
    groups: list[ClaimGroup]
    figures: list[ShownFigure]  # those that neither lead nor stand beside a claim
    tables: list[ShownTable]
    notes: list[str]
    methods: list[str]
    references: list[str]
    record: dict[str, dict[str, str]]
    files: dict[str, str]  # name -> a few words about it

    @property
    def tallies(self) -> list[str]:
        return tallies(self.summary.claims)

    @property
    def has_intervals(self) -> bool:
        return any(result.interval for claim in self.summary.claims for result in claim.results)

    @property
    def deviations(self) -> str:
        """How the run differs from the paper, if that is the same for every claim."""
        each = {result.deviations for claim in self.summary.claims for result in claim.results}
        return each.pop() if len(each) == 1 else ""


def report_html(page: Page) -> str:
    script = _vega_script() if page.lead else ""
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
