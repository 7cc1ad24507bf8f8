"""The command that draws a stored figure again, for a journal."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from wuglab.commands.declaring import arguments_of, command
from wuglab.disk import note_output, write_file
from wuglab.errors import WuglabError, listing
from wuglab.flags import OUTPUT, Flag

if TYPE_CHECKING:
    import pandas as pd

    from wuglab.runs.reporting import RunSource


@command
def figure(
    run: "RunSource",
    name: str | None = None,
    *,
    width: Annotated[float | None, Flag("MM")] = None,
    font: Annotated[str | None, Flag("NAME")] = None,
    font_size: Annotated[float, Flag("POINTS")] = 8,
    label: Annotated[Mapping[str, str] | Sequence[str], Flag("OLD=NEW", several="repeated")] = (),
    order: Annotated[Sequence[str] | str, Flag("A,B,...", several="commas")] = (),
    greyscale: bool = False,
    dpi: Annotated[int, Flag("N")] = 600,
    out: Annotated[str | Path | None, Flag("FILE", title=OUTPUT, short="-o")] = None,
) -> "pd.DataFrame | Path":
    """Draw a figure of a run again, for a journal.

    No model is loaded and nothing is measured. The figure is laid out again, so that the file has
    the given width and its text has the given size.

    Args:
        run: A run's folder, or a figure that --plot saved as .json.
        name: The figure. Without a name and without -o, the run's figures are listed.
        width: The width in millimetres. By default, the figure keeps its own layout.
        font: An installed font. By default Helvetica, Arial or Liberation Sans.
        font_size: The size of all the text, in points.
        label: Show the condition or title OLD as NEW. Repeat it for several labels.
        order: The conditions or panels that come first, in this order.
        greyscale: Draw in black, white and grey.
        dpi: The resolution of a .png or .tiff file, in dots per inch.
        out: A .pdf, .svg, .png or .tiff file.

    Returns:
        The file, or a table of the figures' names and captions.
    """
    from wuglab.rendering.export import NO_ROOM_TO_DRAW, can_draw
    from wuglab.rendering.journal import FORMATS, journal_figure
    from wuglab.runs.stored_figures import StoredFigures

    limits = {
        "--width": (width, 10, 2000),
        "--font-size": (font_size, 3, 72),
        "--dpi": (dpi, 30, 4800),
    }
    for flag, (value, least, most) in limits.items():
        if value is not None and not least <= value <= most:
            raise WuglabError(f"{flag} must be between {least} and {most}, and it is {value:g}.")
    figures = StoredFigures(run)
    if out is None:
        if name or width or font or label or order or greyscale:
            raise WuglabError("Name a file for the figure, as in -o figure1.pdf.")
        return figures.table()
    path = Path(out).expanduser()
    if path.suffix.lower() not in FORMATS:
        raise WuglabError(f"A figure cannot be saved as {path}. Use {listing(FORMATS)}.")
    note_output(path)
    if not can_draw():
        raise WuglabError(NO_ROOM_TO_DRAW)
    style = arguments_of(figure, locals())
    write_file(path, journal_figure(figures.spec(name), style, path.suffix.lower()))
    return path
