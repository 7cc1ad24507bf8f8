"""A finished run, in memory and as a folder."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from wuglab import disk
from wuglab.characters import utf8
from wuglab.errors import WuglabError, listing, warn
from wuglab.rendering.export import (
    NO_ROOM_TO_DRAW,
    Spec,
    can_draw,
    chart_spec,
    figure_bytes,
    spec_chart,
    spec_svg,
)
from wuglab.rendering.page import ShownFigure, render
from wuglab.runs import storage
from wuglab.runs.folder import LASTING, REPORT_FILE, RunFolder, TemporaryFolder, hold, inside
from wuglab.runs.layout import Report
from wuglab.runs.plan import Outcome, Tables
from wuglab.runs.record import RECORD_FILE, Record, read_record
from wuglab.runs.references import references
from wuglab.runs.resuming import refuse_occupied
from wuglab.tables.writing import table_csv

if TYPE_CHECKING:
    import altair as alt


class BaseRun:
    """The interface for wuglab's own code. Users are promised only what `Run` documents."""

    def __init__(
        self, record: Record, tables: Tables, specs: dict[str, Spec], texts: dict[str, str]
    ) -> None:
        self.record = record
        self.tables = tables
        self.folder: Path | None = None
        self.specs = specs
        self._texts = texts
        # The folder that holds its models and inputs: temporary if there is no `folder`.
        self.home: Path | None = None
        self._temporary: TemporaryFolder | None = None
        self.input_files: list[Path] = []  # saving the run must not replace these

    def summary(self) -> str:
        return str(Report(self.record, self.tables))

    def settle(self, folder: RunFolder, made: RunFolder, temporary: TemporaryFolder | None) -> None:
        """Take over the folder, from the one that it was `made` in. A temporary one lives as long
        as self."""
        self.home, self._temporary = folder.path, temporary
        if temporary is None:
            record, contents = self._contents()
            if made is not folder:
                folder.take_over(made, record, contents)
            folder.publish(record, contents)
            self.folder = folder.shown
        else:
            folder.write_record(self.record)
            folder.remove_units()
        self.record["files"] = folder.files

    def redraw(self, entries: Record | None = None) -> None:
        """Write the report again. `entries` for the record can only be known once a run is over."""
        self.record |= entries or {}
        if self.folder is not None:
            with hold(self.folder) as folder:
                folder.refuse_clashes([REPORT_FILE])
                if entries:
                    folder.write_record(self.record)
                disk.write_file(folder.path / REPORT_FILE, utf8(self._html("report.html")))

    @cached_property
    def _drawn(self) -> dict[str, ShownFigure]:
        if self.specs and not can_draw():
            warn(f"{NO_ROOM_TO_DRAW} To add them, run `wuglab report` on the folder elsewhere.")
            return {}
        return {
            name: ShownFigure(name, self.record["figures"][name]["caption"], spec, spec_svg(spec))
            for name, spec in self.specs.items()
        }

    def _html(self, template: str) -> str:
        return render(template, Report(self.record, self.tables, self._drawn))

    def _contents(self) -> tuple[Record, dict[str, bytes]]:
        """The record and the files. Tables are described anew, since the user may change them."""
        tables = {name: storage.plain_table(frame) for name, frame in self.tables.items()}
        captions = {name: about["caption"] for name, about in self.record["tables"].items()}
        self.record["tables"] = _describe_tables(tables, captions)
        contents = {f"{name}.csv": table_csv(frame) for name, frame in tables.items()}
        for name, spec in self.specs.items():
            svg = self._drawn[name].svg if self._drawn else None
            for suffix in (".svg", ".pdf", ".json") if svg else (".json",):
                contents[_figure_file(name, suffix)] = figure_bytes(spec, suffix, svg)
        contents |= {name: utf8(text) for name, text in self._texts.items()}
        return self.record, contents | {REPORT_FILE: utf8(self._html("report.html"))}

    def lacks_drawings(self) -> bool:
        """Whether it was written where figures could not be drawn."""
        files = self.record.get("files", {})
        return any(_figure_file(name, ".svg") not in files for name in self.specs)

    def stored_files(self) -> list[Path]:
        names = [RECORD_FILE, *self.record.get("files", {})]
        return [inside(self.home, name) for name in names if self.home]

    def _lasting_files(self) -> dict[str, Path]:
        names = [name for name in self.record.get("files", {}) if name.startswith(LASTING)]
        files = {name: inside(self.home, name) for name in names if self.home}
        return {name: path for name, path in files.items() if path.is_file()}


class Run(BaseRun):
    """The results of an experiment or a study. In a notebook it shows as its report does."""

    record: Record
    """What `run.json` holds: versions, models, settings, input checksums, notes and more."""
    tables: Tables
    """DataFrames by name."""
    folder: Path | None
    """Where the run was written or opened, if anywhere."""

    @property
    def answer(self) -> list[str]:
        """The sentences that open the report."""
        return Report(self.record, self.tables).answer

    @property
    def findings(self) -> list[str]:
        """The results in plain sentences."""
        return self.record["findings"]

    @cached_property
    def figures(self) -> dict[str, alt.TopLevelMixin]:
        """Altair charts by name."""
        return {name: spec_chart(spec) for name, spec in self.specs.items()}

    @disk.guarding_inputs()
    def save(self, out: str | Path, *, overwrite: bool = False) -> Path:
        """Write the run as a folder, with its tables, figures and report. Returns the folder."""
        path = Path(out).expanduser()
        elsewhere = path.resolve() != self.home
        for file in [*self.input_files, *(self.stored_files() if elsewhere else [])]:
            disk.note_input(file)
        with hold(path) as folder:
            if not overwrite:
                refuse_occupied(folder)
            record, contents = self._contents()
            if elsewhere:
                lasting = self._lasting_files()
                folder.refuse_clashes([*contents, *lasting])
                folder.clear()
                checksums = {name: disk.file_checksum(file) for name, file in lasting.items()}
                folder.enter(record | {"status": "unfinished"}, checksums)
                for name, file in lasting.items():
                    disk.copy_file(file, folder.path / name)
            folder.publish(record, contents)
        self.folder = path
        return path

    def __repr__(self) -> str:
        return (
            f"{self.summary()}\n\nTables: {listing(self.tables, 50) or 'none'}\n"
            f"Figures: {listing(self.specs, 50) or 'none'}"
        )

    def _repr_html_(self) -> str:
        return self._html("notebook.html")


def new_run(
    record: Record, outcome: Outcome, warnings: Sequence[str] = (), of_files: Sequence[str] = ()
) -> Run:
    """The warnings `of_files` do not limit the answer, and so are not among its notes."""
    tables = {name: storage.plain_table(frame) for name, frame in outcome.tables.items()}
    works, warnings = references(outcome.references), [*outcome.warnings, *warnings]
    results = outcome.results or " ".join(outcome.answer or outcome.findings)
    for_paper = {"methods.txt": f"{outcome.methods}\n", "results.txt": f"{results}\n"}
    if works:
        for_paper["references.bib"] = "\n".join(work.bibtex for work in works)
    texts = for_paper | outcome.files
    record = record | {
        "question": outcome.question,
        "background": outcome.background,
        "example": list(outcome.example),
        "answer": list(outcome.answer),
        "lead": outcome.lead,
        "claim_figures": dict(outcome.claim_figures),
        "findings": list(outcome.findings),
        "notes": list(dict.fromkeys([*outcome.notes, *warnings])),
        "quick_notice": outcome.quick_notice,
        "warnings": [*warnings, *of_files],
        "methods": outcome.methods,
        "results": results,
        "references": [work.text for work in works],
        "tables": _describe_tables(tables, outcome.captions),
        "figures": {name: {"caption": figure.caption} for name, figure in outcome.figures.items()},
        "texts": list(texts),
    }
    specs = {name: chart_spec(figure.chart) for name, figure in outcome.figures.items()}
    return Run(record, tables, specs, texts)


def open_run(folder: str | Path) -> Run:
    """Read a finished run from its folder. No model is loaded."""
    path = Path(folder).expanduser()
    if path.name in (RECORD_FILE, REPORT_FILE) and path.is_file():
        path = path.parent
    record = read_record(path)
    if record.get("status") != "finished":
        raise WuglabError(
            f"{path} holds no finished run. Repeat the command that began it, and it will resume."
        )
    with _reading(path, RECORD_FILE):
        columns = {name: about["columns"] for name, about in record["tables"].items()}
        figures, names = list(record["figures"]), list(record["texts"])
    tables, specs, texts = {}, {}, {}
    for name in columns:
        with _reading(path, f"{name}.csv") as file:
            tables[name] = storage.read_csv(file.read_bytes(), columns[name])
            if columns[name] and len(tables[name]) != (rows := record["tables"][name]["rows"]):
                raise ValueError(f"it should have {rows} rows")
    for name in figures:
        with _reading(path, _figure_file(name, ".json")) as file:
            specs[name] = json.loads(file.read_bytes())
    for name in names:
        with _reading(path, name) as file:
            texts[name] = file.read_bytes().decode()
    run = Run(record, tables, specs, texts)
    run.folder, run.home = path, path.resolve()
    return run


@contextmanager
def _reading(folder: Path, name: str) -> Iterator[Path]:
    try:
        yield inside(folder, name)
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        reason = error.strerror if isinstance(error, OSError) else str(error).strip()
        raise WuglabError(
            f"{folder / name} is not as the run wrote it ({reason}). Restore it, or repeat the "
            "command that made the run."
        ) from error


def _describe_tables(tables: Tables, captions: dict[str, str]) -> Record:
    return {
        name: {
            "caption": captions.get(name),
            "rows": len(frame),
            "columns": storage.describe_columns(frame),
        }
        for name, frame in tables.items()
    }


def _figure_file(name: str, suffix: str) -> str:
    return f"figures/{name}{'.vl.json' if suffix == '.json' else suffix}"
