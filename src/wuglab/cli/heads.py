"""wuglab heads"""

from typing import Annotated, Literal

from cyclopts import Parameter

import wuglab
from wuglab.cli import common


def heads(
    treebank: str,
    /,
    *,
    model: common.Models,
    pooling: Literal["mean", "first"] = "mean",
    spacing: Literal["words", "written"] = "words",
    transpose: Annotated[bool, Parameter(negative=(), show_default=False)] = False,
    margin: float = 0.1,
    min_instances: int = 50,
    seed: common.Seed = 0,
    start_token: common.Start = "auto",
    loading: common.ModelFlags = common.MODEL_FLAGS,
    running: common.RunFlags = common.RUN_FLAGS,
) -> None:
    """Find the attention head that best tracks each syntactic relation in a treebank.

    Parameters
    ----------
    treebank
        A CoNLL-U or CoNLL-X file, a folder of them, or a name such as ud-english-ewt. A folder or
        a name takes a split, as in ud-english-ewt:train; the default is dev.
    pooling
        Attention from a split word is the mean over its tokens, or that of its first token.
    spacing
        The model reads each sentence with a space between all its words, or as written.
    transpose
        Score governor>dependent by which word attends most to the dependent, as Clark et al. did.
    margin
        By how much a specialised head beats the baseline: 0.1 is ten points.
    min_instances
        How many instances a relation needs, in one direction, before a winner is named.
    """
    running = running.named("heads")
    run = wuglab.heads(
        treebank,
        model,
        start_token=start_token,
        pooling=pooling,
        spacing=spacing,
        transpose=transpose,
        margin=margin,
        min_instances=min_instances,
        seed=seed,
        **common.keywords(loading, running),
    )
    common.show_run(run, running.out)
