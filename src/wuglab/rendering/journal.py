"""A stored figure drawn again to a journal's measurements."""

import io
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import vl_convert

from wuglab.characters import drawable
from wuglab.errors import WuglabError, listing
from wuglab.options import Arguments
from wuglab.rendering.export import spec_svg, themed
from wuglab.rendering.fitting import Fitting, TooNarrow
from wuglab.rendering.labels import orderable, rename, reorder
from wuglab.rendering.lettering import svg_size, text_lines
from wuglab.rendering.patterns import grey_svg, spread_greys
from wuglab.rendering.specs import Spec
from wuglab.rendering.theme import CONFIG

FORMATS = (".pdf", ".svg", ".png", ".tif", ".tiff")
_TEXT_PIXELS = 11  # the chart is laid out with this text, and a pixel's size follows from it
_MM_AN_INCH, _POINTS_AN_INCH = 25.4, 72
_MOST_PIXELS = 80_000_000
_BETWEEN_LEVELS = re.compile(r"(, |: | − | × |[“”/])")


def journal_figure(stored: Spec, style: Arguments, suffix: str) -> bytes:
    """The content of the figure's file. `style` holds the options of `figure`."""
    try:
        spec_svg(stored)
    except ValueError as error:
        raise WuglabError(
            "The stored figure cannot be drawn, so it may have been edited. Save it again with the "
            "command that made it."
        ) from error
    spec = themed(stored)
    _set_lettering(spec, _installed(style.font) if style.font else CONFIG["font"])
    spec["config"]["padding"] = 3
    names = _new_names(style.label, spec)
    if style.order:
        reorder(spec, _order(style.order, orderable(spec), names))
    if style.greyscale:
        spread_greys(spec)
    _rename(spec, names)
    svg = _fitted(Fitting(spec, names), style)
    return _file(grey_svg(svg) if style.greyscale else svg, style, suffix)


def _installed(font: str) -> str:
    """The font's name as the renderer knows it. It would leave out text in any other font."""
    for name in (font, font.title()) if re.fullmatch(r"[\w .+-]+", font) else ():
        family = name if name in ("serif", "sans-serif", "monospace") else f"'{name}'"
        text = f'<text y="9" font-family="{family}">a</text>'
        svg = f'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9">{text}</svg>'
        if b"/BaseFont" in vl_convert.svg_to_pdf(svg):
            return family
    raise WuglabError(
        f"The font {font!r} is not installed on this computer. Check its spelling and capitals, or "
        "install it. 'Liberation Sans' comes with wuglab, and its letters are as wide as Arial's."
    )


def _set_lettering(spec: Spec, font: str) -> None:
    """One font and one size throughout, and no limit on the length of a text."""

    def visit(part: Any) -> None:
        if isinstance(part, list):
            for each in part:
                visit(each)
        elif isinstance(part, dict):
            for key, value in part.items():
                if key == "fontSize" or key.endswith("FontSize"):
                    part[key] = _TEXT_PIXELS
                elif key == "font" or key.endswith("Font"):
                    part[key] = font
                elif key == "limit" or key.endswith("Limit"):
                    part[key] = 0
                elif key not in ("datasets", "data"):
                    visit(value)

    spec["config"]["title"].setdefault("subtitleFontSize", _TEXT_PIXELS)
    visit(spec)


def _shown(spec: Spec) -> list[str]:
    return list(dict.fromkeys(line.text for line in text_lines(spec_svg(spec))))


def _new_names(labels: Mapping[str, str] | Sequence[str], spec: Spec) -> dict[str, str]:
    """A level is also renamed in the labels that combine it with others."""
    pieces = {text: _BETWEEN_LEVELS.split(text) for text in (_shown(spec) if labels else [])}
    shown = [*pieces, *(level for parts in pieces.values() for level in parts[::2] if level)]
    if isinstance(labels, Mapping):
        pairs = [(str(old), str(new)) for old, new in labels.items()]
    else:
        pairs = [_pair(text, shown) for text in ([labels] if isinstance(labels, str) else labels)]
    pairs = [(_in_its_case(old, shown), new) for old, new in pairs]
    # A label may be given as the other renamings leave it, since that is what the user saw.
    seen = {"".join(dict(pairs).get(part, part) for part in pieces[text]): text for text in pieces}
    pairs = [(old if old in shown else seen.get(old, old), new) for old, new in pairs]
    for old, _ in pairs:
        if old not in shown:
            words = [repr(text) for text in pieces if any(map(str.isalpha, text))]
            raise WuglabError(
                f"The figure has no label {old!r}. Its labels are {listing(words, 60)}."
            )
    new_names = {old: drawable(" ".join(new.split())) for old, new in pairs}
    return {
        text: new_names.get(text, "".join(new_names.get(part, part) for part in parts))
        for text, parts in pieces.items()
        if new_names.keys() & {text, *parts}
    }


def _in_its_case(label: str, shown: list[str]) -> str:
    alike = {text for text in shown if text.casefold() == label.casefold()}
    return alike.pop() if len(alike) == 1 else label


def _pair(text: str, shown: list[str]) -> tuple[str, str]:
    """A label may itself hold an equals sign."""
    pairs = [(text[: at.start()].strip(), text[at.end() :]) for at in re.finditer("=", text)]
    if not pairs:
        raise WuglabError(f"--label takes OLD=NEW, and {text!r} has no equals sign.")
    old, new = next((pair for pair in reversed(pairs) if pair[0] in shown), pairs[0])
    if "=" in new and new.partition("=")[0].strip() in shown:
        raise WuglabError(
            f"--label takes OLD=NEW, and {text!r} names two labels. To rename a level of only one "
            "factor, rename each of its conditions by the whole name that the figure shows."
        )
    return old, new


def _rename(spec: Spec, names: dict[str, str]) -> None:
    rename(spec, names)
    shown = _shown(spec) if names else []
    if kept := [old for old, new in names.items() if new and new not in shown]:
        raise WuglabError(f"{kept[0]!r} cannot be renamed, because it is no title or category.")


def _order(given: Sequence[str] | str, known: list[str], names: dict[str, str]) -> list[str]:
    """Categories may be given by their new names, and may hold commas."""
    meant = {new: old for old, new in names.items()} | {label: label for label in known}
    pieces, order = given.split(",") if isinstance(given, str) else list(map(str, given)), []
    while pieces:
        joined = {n: ",".join(pieces[:n]).strip() for n in range(len(pieces), 0, -1)}
        taken = next((n for n, text in joined.items() if meant.get(text) in known), None)
        if taken is None:
            raise WuglabError(
                f"The figure has no category {joined[1]!r} to put in order. "
                f"It has {listing(map(repr, known), 60) or 'none that can be moved'}."
            )
        order.append(meant[joined[taken]])
        pieces = pieces[taken:]
    return order


def _mm_a_pixel(style: Arguments) -> float:
    return style.font_size / _TEXT_PIXELS * _MM_AN_INCH / _POINTS_AN_INCH


def _fitted(fitting: Fitting, style: Arguments) -> str:
    if style.width is None:
        return fitting.natural()
    try:
        return fitting.to_width(style.width / _mm_a_pixel(style))
    except TooNarrow as error:
        needs = error.needed and f" It needs {math.ceil(error.needed * _mm_a_pixel(style))} mm."
        raise WuglabError(
            f"The figure does not fit in {style.width:g} mm with text of {style.font_size:g} "
            f"points.{needs or ''} Give a larger --width, a smaller --font-size, or shorter labels "
            "with --label OLD=NEW."
        ) from None


def _file(svg: str, style: Arguments, suffix: str) -> bytes:
    drawn, tall = svg_size(svg)
    wide = style.width / _mm_a_pixel(style) if style.width else drawn
    inches = [side * _mm_a_pixel(style) / _MM_AN_INCH for side in (wide, tall)]

    def sized(width: float, height: float, unit: str = "") -> str:
        box = f'x="{(drawn - wide) / 2:g}" y="0" width="{wide:g}" height="{tall:g}"'
        view = " ".join(re.findall(r'"(.*?)"', box))
        size = f'width="{width:g}{unit}" height="{height:g}{unit}" viewBox="{view}"'
        return re.sub(r'width=".*?>', f'{size}><rect {box} fill="white"/>', svg, count=1)

    if suffix == ".svg":
        return sized(inches[0] * _MM_AN_INCH, inches[1] * _MM_AN_INCH, "mm").encode()
    if suffix == ".pdf":  # which makes a point of each unit
        return vl_convert.svg_to_pdf(
            sized(inches[0] * _POINTS_AN_INCH, inches[1] * _POINTS_AN_INCH)
        )
    width, height = (round(side * style.dpi) for side in inches)
    if width * height > _MOST_PIXELS:
        raise WuglabError(
            f"At {style.dpi} dpi the picture would have {width:,} by {height:,} pixels, and the "
            f"limit is {_MOST_PIXELS:,} in all. Lower --dpi, or write a .pdf file."
        )
    return _picture(vl_convert.svg_to_png(sized(width, height)), style, suffix)


def _picture(png: bytes, style: Arguments, suffix: str) -> bytes:
    """With its resolution stated, and without transparency, which journals refuse."""
    from PIL import Image

    drawn, file = Image.open(io.BytesIO(png)).convert("RGBA"), io.BytesIO()
    opaque = Image.alpha_composite(Image.new("RGBA", drawn.size, "white"), drawn)
    how: Any = (
        {"format": "PNG"} if suffix == ".png" else {"format": "TIFF", "compression": "tiff_lzw"}
    )
    opaque.convert("L" if style.greyscale else "RGB").save(file, dpi=(style.dpi, style.dpi), **how)
    return file.getvalue()
