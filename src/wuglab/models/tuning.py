"""The fine-tuning loop, which resumes from its checkpoints."""

import hashlib
import logging
import math
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from wuglab.corpora.running_text import read_texts, without_held_out
from wuglab.errors import WuglabError, warn
from wuglab.models.base import BaseModel
from wuglab.models.families import loader
from wuglab.models.memory import enough_memory
from wuglab.models.origin import Origin
from wuglab.models.training.blocks import Block, cut, mask
from wuglab.models.training.recipe import Recipe, is_mixed
from wuglab.models.training.trainer import Trainer, step_random
from wuglab.models.weights import (
    freeze_like,
    frozen_names,
    read_checkpoint,
    require_learnable,
    write_checkpoint,
)
from wuglab.progress import progress
from wuglab.tables.reading import Table, TableSource

CHECKPOINT_SECONDS = 300  # a checkpoint is three times the size of the model
_ORDER, _MASKS, _DROPOUT, _VALIDATION = range(4)
Sentences = TableSource | Iterable[str]


@dataclass(frozen=True)
class Schedule:
    """Which blocks each step sees."""

    model: BaseModel
    blocks: list[Block]
    batch_size: int
    seed: int

    @property
    def steps_per_epoch(self) -> int:
        return math.ceil(len(self.blocks) / self.batch_size)

    def batch(self, step: int) -> list[Block]:
        epoch, place = divmod(step, self.steps_per_epoch)
        order = step_random(self.seed, _ORDER, epoch).permutation(len(self.blocks))
        chosen = order[place * self.batch_size : (place + 1) * self.batch_size]
        return self.masked([self.blocks[i] for i in chosen], step_random(self.seed, _MASKS, step))

    def masked(self, blocks: list[Block], random: np.random.Generator) -> list[Block]:
        """For a masked model, with some tokens hidden."""
        if self.model.can("predict"):
            return blocks
        return [mask(block, self.model.vocabulary, random) for block in blocks]


def fine_tune(
    model: BaseModel,
    training: Sequence[str],
    validation: Sequence[str],
    *,
    recipe: Recipe,
    seed: int,
    scratch: Path,
    destination: Path,
) -> pd.DataFrame:
    """Tune a copy of the model and write it to `destination`. Resumes from `scratch`.

    Returns `split`, `step`, `epoch`, `lr` and `loss` (bits a token): a row for each step, and for
    the validation text before tuning and after each epoch.
    """
    model.require("tune", purpose="tuning")
    require_learnable(model.network, model.label, "tuned")
    checkpoint = scratch / "checkpoint.pt"
    state = read_checkpoint(checkpoint) if checkpoint.exists() else {"step": 0, "losses": []}
    if not state.get("finished"):
        schedule = Schedule(model, _blocks(model, training, recipe), recipe.batch_size, seed)
        random = step_random(seed, _VALIDATION)
        held_out = schedule.masked(_blocks(model, validation, recipe), random)
        with enough_memory(f"tuning {model.label}", "use a smaller model or --batch-size"):
            trainer = model.new_trainer(recipe)
            if step := state["step"]:
                logging.getLogger("wuglab").info("Resuming the tuning after step %d.", step)
                trainer.network.load_state_dict(state.pop("network"), strict=False)
                trainer.optimiser.load_state_dict(state.pop("optimiser"))
            _train(trainer, schedule, held_out, recipe, state, checkpoint)
        model.write(trainer.network, destination)
        write_checkpoint(checkpoint, state | {"finished": True})
    return pd.DataFrame(state["losses"], columns=["split", "step", "epoch", "lr", "loss"])


def _blocks(model: BaseModel, sentences: Sequence[str], recipe: Recipe) -> list[Block]:
    if recipe.block_size > model.max_tokens:
        raise WuglabError(
            f"{model.label} reads at most {model.max_tokens} tokens, so its blocks cannot have "
            f"{recipe.block_size}. Give a smaller block size."
        )
    blocks = cut(model, sentences, recipe.block_size)
    if not blocks:
        raise WuglabError(f"{model.label} finds no token to learn from. Give a longer corpus.")
    return blocks


def _train(
    trainer: Trainer,
    schedule: Schedule,
    held_out: list[Block],
    recipe: Recipe,
    state: dict[str, Any],
    checkpoint: Path,
) -> None:
    per_epoch = schedule.steps_per_epoch
    steps = recipe.epochs * per_epoch
    if recipe.warmup >= steps:
        warn(f"The warm-up is longer than the tuning, so the rate never reaches {recipe.lr:g}.")

    def note(split: str, nats: float, rate: float = math.nan) -> None:
        done = state["step"]
        if not math.isfinite(nats):
            raise WuglabError(
                f"Tuning {schedule.model.label} diverged at step {done}. Give a lower lr than "
                f"{recipe.lr}."
            )
        state["losses"].append((split, done, done / per_epoch, rate, nats / math.log(2)))

    if not state["losses"]:
        note("validation", trainer.loss(held_out))
    saved_at = time.monotonic()
    with progress(f"Tuning {schedule.model.label}", steps, done=state["step"]) as advance:
        for step in range(state["step"], steps):
            rate = recipe.rate(step, steps)
            random = step_random(schedule.seed, _DROPOUT, step)
            loss = trainer.step(schedule.batch(step), rate, random)
            state["step"] = step + 1
            note("training", loss, rate)
            if state["step"] % per_epoch == 0:
                note("validation", trainer.loss(held_out))
            if time.monotonic() - saved_at >= CHECKPOINT_SECONDS:
                network, optimiser = trainer.learnt_state(), trainer.optimiser.state_dict()
                write_checkpoint(checkpoint, state | {"network": network, "optimiser": optimiser})
                saved_at = time.monotonic()
            advance(1)


@contextmanager
def tuned_copy(
    model: BaseModel,
    corpora: tuple[Sentences, Sentences],
    recipe: Recipe,
    seed: int,
    scratch: str | Path | None,
) -> Iterator[Any]:
    """A copy that lasts as long as the block. `corpora` are to tune and validate on."""
    spec, (training, validation) = model.origin, map(_texts, corpora)
    if nothing_held_out := bool(training) and set(training) <= set(validation):
        warn("Every tuning sentence is in `validation` too, so `losses` has no validation loss.")
    else:
        training = without_held_out(training, validation, "the tuning text")
    recipe = replace(recipe, mixed_precision=is_mixed(spec.dtype))
    identity = (model.label, model.changes, model.weights_digest())
    asked = repr((identity, frozen_names(model.network), training, validation, recipe, seed))
    digest = hashlib.sha256(asked.encode()).hexdigest()[:12]
    with TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        # Each tuning has a folder of its own, so that none resumes from another's checkpoint.
        work = Path(scratch or temporary).expanduser() / f"tuning-{digest}"
        work.mkdir(parents=True, exist_ok=True)
        folder = work / "model"
        losses = fine_tune(
            model, training, validation, recipe=recipe, seed=seed, scratch=work, destination=folder
        )
        if nothing_held_out:
            losses = losses[losses["split"] == "training"].reset_index(drop=True)
        origin = Origin(str(folder), None, spec.device, spec.dtype, spec.trust_remote_code)
        copy = loader(origin).load(origin)
        freeze_like(model.network, copy.network)
        copy.label, copy.origin = model.label, spec  # the folder means nothing to the user
        copy.losses, copy.changes = losses, [f"tuned {digest}"]
        yield copy


def _texts(sentences: Sentences) -> list[str]:
    if isinstance(sentences, str | Path | Table | pd.DataFrame):
        return list(read_texts([sentences])[0].sentences)
    return [str(sentence) for sentence in sentences]
