"""`wuglab study NAME`, with each study's own flags made from its Settings."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import App, Group, Parameter

import wuglab
from wuglab.cli import common
from wuglab.errors import WuglabError
from wuglab.studies.catalog import STUDIES, Entry, entry

study = App(name="study", help="Run a published study. With no name, list the studies.")
_OWN = Group("This study", sort_key=0)
_Models = Annotated[common.Models | None, Parameter(show_default=False)]

for _place, _entry in enumerate(STUDIES.values()):
    study.command(
        f"{__name__}:{_entry.name}",
        name=_entry.name,
        help=f"{_entry.summary} ({_entry.source})",
        group="Studies",
        sort_key=_place,
    )


@study.default
def _list_studies(*words: Annotated[str, Parameter(show=False, allow_leading_hyphen=True)]) -> None:
    if words:
        entry(words[0])  # a known name would not have come here, so this raises
    width = max(map(len, STUDIES))
    for known in STUDIES.values():
        print(f"{known.name:{width}}  {known.summary} ({known.source})")
    print("\nRun one with: wuglab study NAME. For its options, add --help.")


def __getattr__(name: str) -> Callable[..., None]:
    """Build a study's command when it is asked for, so that no other study is imported."""
    if name not in STUDIES:
        raise AttributeError(name)
    return _command(STUDIES[name])


def _command(chosen: Entry) -> Callable[..., None]:
    own = chosen.module("settings").Settings
    defaults = own()

    def command(
        *,
        model: _Models = None,
        stimuli: Annotated[str, Parameter(metavar="bundled|published|PATH")] = "bundled",
        size: Literal["quick", "paper"] = "quick",
        seed: common.Seed = 0,
        settings: Any = defaults,
        start_token: common.Start = "auto",
        loading: common.ModelFlags = common.MODEL_FLAGS,
        reading: common.TableFlags = common.TABLE_FLAGS,
        running: common.RunFlags = common.RUN_FLAGS,
        export_stimuli: Annotated[Path | None, Parameter(metavar="FILE")] = None,
    ) -> None:
        """
        Parameters
        ----------
        stimuli
            wuglab's own materials, the authors', or your table.
        size
            quick takes minutes and says what it left out; paper is the whole protocol.
        export_stimuli
            Write the bundled table, as a starting point for your own, and run nothing.
        """
        if export_stimuli is not None:
            _export(chosen.name, stimuli, settings, export_stimuli)
            return
        running = running.named(chosen.name)
        run = wuglab.study(
            chosen.name,
            model,
            stimuli=stimuli,
            size=size,
            seed=seed,
            start_token=start_token,
            **common.keywords(settings, loading, reading, running),
        )
        common.show_run(run, running.out)

    command.__annotations__["settings"] = Annotated[
        own, Parameter(name="*", group=_OWN, show_default=_shown)
    ]
    return command


def _shown(default: object) -> str | None:
    if isinstance(default, tuple):
        return ", ".join(map(str, default)) or None
    return None if default is None or default is False else str(default)


def _export(name: str, stimuli: str, settings: Any, path: Path) -> None:
    from wuglab.materials.writing import write_table
    from wuglab.runs.table_files import check_output
    from wuglab.studies.study import bundled_stimuli

    if stimuli != "bundled":
        raise WuglabError("--export-stimuli writes the bundled table. Leave out --stimuli.")
    check_output(path)
    if path.exists():  # it may hold the user's edits by now
        raise WuglabError(f"{path} already exists. Remove it, or name another file.")
    frame = bundled_stimuli(name, **common.keywords(settings))
    path.parent.mkdir(parents=True, exist_ok=True)
    write_table(frame, path)
    print(f"Wrote {len(frame)} rows. Run them with: wuglab study {name} --stimuli {path}")
