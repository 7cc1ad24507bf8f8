from typing import Annotated

from cyclopts import Parameter

import wuglab
from wuglab.cli import common, scoring
from wuglab.options import Alternating


def suite(
    suites: Annotated[list[str], Parameter(metavar="FILE...")],
    /,
    *,
    model: common.Models,
    item: scoring.Item = "item",
    alternating: Alternating | None = None,
    first_prediction: Annotated[bool, Parameter(negative="")] = False,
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
        BLiMP .jsonl files, SyntaxGym .json files, folders of them, the names blimp and
        syntaxgym, or tables with item, sentence and acceptable, or with sentence_good and
        sentence_bad.
    alternating
        The sentences have no labels, but take turns: say which of a pair comes first.
    first_prediction
        Count only the first prediction of each SyntaxGym suite, as Hu et al. (2020) did.
    """
    running = running.named("suite")
    run = wuglab.suite(
        suites,
        model,
        item=item,
        alternating=alternating,
        first_prediction=first_prediction,
        correction=correction,
        start_token=start_token,
        **common.keywords(ablation, loading, reading, running),
    )
    common.show_run(run, running.out)
