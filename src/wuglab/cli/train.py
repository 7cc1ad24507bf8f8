from typing import Annotated, Literal

from cyclopts import Group, Parameter

import wuglab
from wuglab.cli import common
from wuglab.models.lstm.recipe import LstmRecipe

_TEXT = Parameter(group=Group("The text", sort_key=0))
_LSTM = Parameter(group=Group("An LSTM", sort_key=1))


def train(
    *corpus: str,
    kind: tuple[Literal["lstm", "ngram"], ...] = ("lstm",),
    order: int = 5,
    seed: common.Seed = 0,
    validation: Annotated[str | None, _TEXT, Parameter(metavar="CORPUS")] = None,
    tokens: Annotated[int | None, _TEXT] = None,
    min_count: Annotated[int, _TEXT] = 3,
    vocabulary: Annotated[str | None, _TEXT, Parameter(metavar="FILE")] = None,
    case: Annotated[Literal["lower", "keep"], _TEXT] = "lower",
    hidden: Annotated[int, _LSTM] = LstmRecipe.hidden,
    layers: Annotated[int, _LSTM] = LstmRecipe.layers,
    epochs: Annotated[int, _LSTM] = LstmRecipe.epochs,
    patience: Annotated[int, _LSTM] = LstmRecipe.patience,
    lr: Annotated[float, _LSTM] = LstmRecipe.lr,
    dropout: Annotated[float, _LSTM] = LstmRecipe.dropout,
    batch_size: Annotated[int, _LSTM] = LstmRecipe.batch_size,
    block_size: Annotated[int, _LSTM] = LstmRecipe.block_size,
    samples: Annotated[int, _LSTM] = LstmRecipe.samples,
    save_every: Annotated[int | None, _LSTM, Parameter(metavar="STEPS")] = None,
    repeats: Annotated[int, _LSTM] = 1,
    device: Annotated[str | None, _LSTM] = None,
    reading: common.TableFlags = common.TABLE_FLAGS,
    running: common.RunFlags = common.RUN_FLAGS,
) -> None:
    """Train a word-level LSTM or an n-gram model from nothing.

    The model goes to models/ in the run folder, where -m can name it.

    Parameters
    ----------
    corpus
        Text files with a sentence a line, tables, treebanks, or the data sets brown and masc.
        brown:news,lore takes those genres, and masc:-email leaves one out.
    kind
        Repeat it to train both, with one vocabulary and one held-out text.
    order
        The n of an n-gram model.
    validation
        Held-out text. By default, a twentieth of the corpus, up to 50,000 tokens.
    tokens
        Train on only this many tokens, in passages from all over the corpus.
    min_count
        A word seen less often than this is unknown.
    vocabulary
        Use these words, one on each line, in place of those that --min-count gives.
    case
        Whether capitals are made small.
    hidden
        Units in each layer, and in a word's embedding.
    layers
        Recurrent layers.
    epochs
        The most passes over the text.
    patience
        Stop after this many epochs that did not lower held-out perplexity.
    lr
        The rate of SGD. It falls to 0 over the second half of the epochs.
    dropout
        The share of units dropped before and after each layer.
    batch_size
        Rows of text read side by side.
    block_size
        Tokens of each row in a step.
    samples
        Words from which a step estimates the softmax. More is slower and closer.
    save_every
        Also keep the model at these intervals, as models/lstm-step-N.
    repeats
        Train this many, each with its own seed.
    device
        Such as cpu, cuda or mps. By default, the best present.
    """
    running = running.named("train")
    run = wuglab.train(
        corpus,
        kind=kind,
        validation=validation,
        tokens=tokens,
        min_count=min_count,
        vocabulary=vocabulary,
        case=case,
        order=order,
        hidden=hidden,
        layers=layers,
        epochs=epochs,
        patience=patience,
        lr=lr,
        dropout=dropout,
        batch_size=batch_size,
        block_size=block_size,
        samples=samples,
        save_every=save_every,
        repeats=repeats,
        seed=seed,
        device=device,
        **common.keywords(reading, running),
    )
    common.show_run(run, running.out)
