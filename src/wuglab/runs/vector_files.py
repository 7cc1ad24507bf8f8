"""`wuglab.embed`: vectors in memory, or written to disk as they come."""

import sys
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from wuglab.disk import note_output, writing
from wuglab.errors import WuglabError
from wuglab.measures.embed import Embedding
from wuglab.measures.tabulation import Layout
from wuglab.models.scoring import Scoring
from wuglab.models.spec import ModelSource
from wuglab.options import Arguments, MeasureOptions, by_name
from wuglab.runs.table_files import TableOutput
from wuglab.tables.reading import TableSource

_NUMBER = np.dtype("<f4")
_LARGE_FILE = 10**9  # bytes


def embedded(
    table: TableSource, model: ModelSource, settings: Arguments, options: MeasureOptions
) -> tuple[pd.DataFrame, np.ndarray]:
    layout, out = by_name(Layout, options, by=settings.by), settings.out
    if isinstance(model, list | tuple):
        raise WuglabError("Models' vectors do not share a space, so embed takes one at a time.")
    if out is not None:
        if (out := Path(out).expanduser()).suffix != ".npy":
            raise WuglabError(f"Cannot write vectors to {out}. End its name in .npy.")
        note_output(out)
    output = TableOutput(out and out.with_suffix(".index.csv"), model, options)
    source, texts = layout.read(table, options)
    loaded = output.models[0].load_for("embed", "layers")
    layers, scoring = loaded.parse_layers(settings.layers), Scoring(settings.start_token)
    work = Embedding(loaded, source, texts, layout, layers, scoring)
    found = work.vectors(settings.pooling)
    if (first := next(found, None)) is None:
        raise WuglabError(f"{source.name} has no words to embed.")
    found, shape = chain([first], found), (len(work.index), first[1].shape[1])
    if out is None:
        vectors = np.full(shape, np.nan, _NUMBER)
        for row, block in found:
            vectors[row : row + len(block)] = block
        return work.index, vectors
    _write(out, shape, found)
    output.save(work.index)
    # Windows cannot replace a mapped file, so there only a large one is mapped.
    mapped = sys.platform != "win32" or out.stat().st_size > _LARGE_FILE
    return work.index, np.load(out, mmap_mode="r" if mapped else None)


def _write(path: Path, shape: tuple[int, int], blocks: Iterator[tuple[int, np.ndarray]]) -> None:
    with writing(path) as file:
        header = {"descr": _NUMBER.str, "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
        start, size, unwritten = file.tell(), shape[1] * _NUMBER.itemsize, np.ones(shape[0], bool)
        for row, block in blocks:
            file.seek(start + int(row) * size)
            file.write(block.astype(_NUMBER).tobytes())
            unwritten[row : row + len(block)] = False
        for row in np.flatnonzero(unwritten).tolist():
            file.seek(start + row * size)
            file.write(np.full(shape[1], np.nan, _NUMBER).tobytes())
