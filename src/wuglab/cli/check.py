import wuglab
from wuglab.cli import common, scoring


def check(
    table: common.TablePath,
    /,
    *,
    model: common.Models,
    item: scoring.Item | None = None,
    start_token: common.Start = "auto",
    loading: common.ModelFlags = common.MODEL_FLAGS,
    reading: common.TableFlags = common.TABLE_FLAGS,
    out: common.OutFile = None,
) -> None:
    """Show each sentence's words, tokens and roles, and what would spoil an experiment."""
    from wuglab.cli.output import run_measure

    settings = {"item": item, "start_token": start_token}
    run_measure(wuglab.check, table, model, settings, reading=reading, loading=loading, out=out)
