from typing import Annotated

from cyclopts import Parameter

import wuglab
from wuglab.cli import common
from wuglab.models.training.recipe import Recipe


def tune(
    table: common.TablePath,
    /,
    *,
    model: common.Models,
    validation: Annotated[str | None, Parameter(metavar="TABLE")] = None,
    epochs: int = Recipe.epochs,
    lr: float = Recipe.lr,
    batch_size: int = Recipe.batch_size,
    block_size: int = Recipe.block_size,
    weight_decay: float = Recipe.weight_decay,
    warmup: int = Recipe.warmup,
    repeats: int = 1,
    seed: common.Seed = 0,
    loading: common.ModelFlags = common.MODEL_FLAGS,
    reading: common.TableFlags = common.TABLE_FLAGS,
    running: common.RunFlags = common.RUN_FLAGS,
) -> None:
    """Fine-tune a model on a corpus.

    The tuned model goes to models/ in the run folder. With --dtype bfloat16, only the matrix
    products are in 16 bits.

    Parameters
    ----------
    validation
        Sentences to measure the loss on. By default, a twentieth of the corpus is held out.
    epochs
        Passes over the corpus.
    lr
        The peak learning rate, which falls linearly to 0.
    batch_size
        Blocks in a step.
    block_size
        Tokens in a block.
    weight_decay
        AdamW's weight decay.
    warmup
        Steps over which the rate rises from 0.
    repeats
        Tune this many copies, each with its own seed.
    """
    running = running.named("tune")
    run = wuglab.tune(
        table,
        model,
        validation=validation,
        epochs=epochs,
        lr=lr,
        batch_size=batch_size,
        block_size=block_size,
        weight_decay=weight_decay,
        warmup=warmup,
        repeats=repeats,
        seed=seed,
        **common.keywords(loading, reading, running),
    )
    common.show_run(run, running.out)
