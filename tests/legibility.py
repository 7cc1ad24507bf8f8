"""What every bundled figure must do: show its labels whole, and not depend on colour.

wuglab's own readers of SVG and Vega-Lite do the measuring, because a browser would be too slow.
"""

from collections import defaultdict
from xml.etree import ElementTree

from vl_convert import vegalite_to_svg

from wuglab.rendering.lettering import text_lines
from wuglab.rendering.specs import is_categorical, parts


def clipped(svg):
    """The labels that leave the picture, or that end in the sign of a cut."""
    left, _, *size = map(float, ElementTree.fromstring(svg).get("viewBox").split())
    boxes = [(line.text, line.corners - [left, 0]) for line in text_lines(svg)]
    return [text for text, box in boxes if "…" in text or (box < 0).any() or (box > size).any()]


def told_by_colour_alone(spec):
    """The columns with several colours, and no shape, dash or place of their own."""
    channels, coloured = defaultdict(set), set()
    for part in parts(spec):
        for name, channel in part.encoding.items():
            channels[str(channel.get("field"))].add(name)
        colour = part.encoding.get("color", {})
        # The bars of a histogram of margins lie on either side of zero.
        if part.mark not in (None, "bar") and is_categorical(colour) and part.levels(colour)[1:]:
            coloured.add(colour["field"])
    return [name for name in coloured if not channels[name] & {"shape", "strokeDash", "x", "y"}]


def assert_legible(run):
    assert run.specs
    for name, spec in run.specs.items():
        file = run.folder and run.folder / "figures" / f"{name}.svg"
        assert not clipped(file.read_text(encoding="utf-8") if file else vegalite_to_svg(spec)), (
            name
        )
        assert not told_by_colour_alone(spec), name
