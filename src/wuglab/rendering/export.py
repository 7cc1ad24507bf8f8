"""Charts as Vega-Lite specifications and as files, with no browser and no network."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import vl_convert

from wuglab.errors import WuglabError
from wuglab.rendering.theme import CONFIG

if TYPE_CHECKING:
    import altair as alt

Spec = dict[str, Any]
FORMATS = (".svg", ".pdf", ".png", ".json")
_PNG_SCALE = 300 / 96  # print resolution


def chart_spec(chart: alt.TopLevelMixin) -> Spec:
    """The themed specification, with all its data, whatever the caller's Altair settings are."""
    import altair as alt

    with alt.data_transformers.enable("default", max_rows=None), alt.theme.enable("none"):
        spec = chart.to_dict(validate=False)  # validation would walk every row of the data
    own = spec.get("config", {})
    merged = {key: CONFIG[key] | own[key] for key in own if isinstance(CONFIG.get(key), dict)}
    return spec | {"config": CONFIG | own | merged}


def spec_chart(spec: Spec) -> alt.TopLevelMixin:
    """An Altair chart that draws the specification, for the user to show or to change."""
    import altair as alt

    chart = alt.Chart.from_dict({key: spec[key] for key in spec if key != "datasets"})
    if "datasets" in spec:
        chart.datasets = spec["datasets"]
    return chart


def spec_svg(spec: Spec) -> str:
    return vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])


def figure_bytes(spec: Spec, suffix: str, svg: str | None = None) -> bytes:
    """A figure's file. Drawing is the slow part, so a caller who has the SVG passes it in."""
    if suffix == ".json":
        return json.dumps(spec, ensure_ascii=False).encode()
    svg = svg or spec_svg(spec)
    if suffix == ".pdf":
        return vl_convert.svg_to_pdf(svg)
    if suffix == ".png":
        return vl_convert.svg_to_png(svg, scale=_PNG_SCALE)
    return svg.encode()


def check_figure_path(path: str | Path) -> Path:
    """Refuse a file that could not be written, before the work that it would show."""
    path = Path(path)
    if path.suffix.lower() not in FORMATS:
        raise WuglabError(f"A figure cannot be saved as {path}. Use {', '.join(FORMATS)}.")
    if path.is_dir():
        raise WuglabError(f"{path} is a folder. Name a file for the figure.")
    return path


def save_chart(chart: alt.TopLevelMixin, path: str | Path) -> None:
    """Write a chart as SVG, PDF, PNG or Vega-Lite JSON, by the file's suffix."""
    path = check_figure_path(path)
    content = figure_bytes(chart_spec(chart), path.suffix.lower())
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    except OSError as error:
        raise WuglabError(f"The figure {path} cannot be written: {error.strerror}.") from error
