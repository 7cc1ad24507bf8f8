from typing import Annotated

from cyclopts import Parameter

import wuglab
from wuglab.cli import common, scoring


def suite(
    suites: Annotated[list[str], Parameter(metavar="FILE...")],
    /,
    *,
    model: common.Models,
    item: scoring.Item = "item",
    correction: scoring.Correction = True,
    ablation: scoring.AblationFlags = scoring.ABLATION_FLAGS,
    start_token: common.Start = "auto",
    loading: common.ModelFlags = common.MODEL_FLAGS,
    reading: common.TableFlags = common.TABLE_FLAGS,
    running: common.RunFlags = common.RUN_FLAGS,
) -> None:
    """Accuracy on minimal pairs, BLiMP and SyntaxGym.

    Parameters
    ----------
    suites
        BLiMP .jsonl files, SyntaxGym .json files, folders of them, the samples blimp and
        syntaxgym, or tables with item, sentence and acceptable.
    """
    running = running.named("suite")
    run = wuglab.suite(
        suites,
        model,
        item=item,
        correction=correction,
        start_token=start_token,
        **common.keywords(ablation, loading, reading, running),
    )
    common.show_run(run, running.out)
