"""Training an LSTM from random weights. It resumes from its checkpoints."""

import logging
import math
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from wuglab.corpora.training_text import END_ID, Corpus, token_counts
from wuglab.errors import WuglabError
from wuglab.models.lstm.files import write_model
from wuglab.models.lstm.network import LstmNetwork
from wuglab.models.lstm.recipe import LstmRecipe
from wuglab.models.lstm.sampled import SampledLearner
from wuglab.models.training.trainer import step_random
from wuglab.models.weights import read_checkpoint, write_checkpoint
from wuglab.progress import progress

CHECKPOINT_SECONDS = 60
_POINTS_AN_EPOCH = 25
_TIMED_SECONDS = 10
_WEIGHTS, _OFFSET, _STEP = range(3)
_log = logging.getLogger("wuglab")


@dataclass
class _Progress:
    """How far the training has come. Losses are in bits a token."""

    step: int = 0
    setbacks: int = 0  # epochs that did not lower the held-out loss
    best_loss: float = math.inf
    recent: list[float] = field(default_factory=list)
    curve: list[tuple[str, int, float, float]] = field(default_factory=list)


def new_network(counts: np.ndarray, recipe: LstmRecipe, random: np.random.Generator) -> LstmNetwork:
    """Random weights, and biases that predict each word as often as it occurs."""
    with torch.random.fork_rng([]):
        network = LstmNetwork(len(counts), recipe.hidden, recipe.hidden, recipe.layers, tied=True)
    for name, weight in network.named_parameters():
        bound = recipe.hidden**-0.5 if name.startswith("rnn") else 0.1
        weight.detach().copy_(torch.from_numpy(random.uniform(-bound, bound, weight.shape)))
    frequencies = np.log(counts + 1.0)
    network.decoder.bias.detach().copy_(torch.from_numpy(frequencies - frequencies.mean()))
    return network


def held_out_loss(network: LstmNetwork, ids: np.ndarray) -> float:
    """Mean bits a token, by the whole softmax, with each sentence read from the zero state."""
    ends = np.flatnonzero(ids == END_ID)
    texts, nats = [ids[start:end].tolist() for start, end in pairwise(ends)], 0.0
    for batch, top in network.states(texts):
        states = torch.cat([top[: len(texts[i]), row] for row, i in enumerate(batch)])
        wanted = torch.tensor([token for i in batch for token in (*texts[i][1:], END_ID)])
        nats += (network.log_normalisers(states) - network.logits_of(states, wanted)).sum().item()
    return nats / math.log(2) / (len(ids) - 1)


class Training:
    def __init__(self, corpus: Corpus, recipe: LstmRecipe, seed: int, device: str = "cpu") -> None:
        self.corpus, self.recipe, self.seed = corpus, recipe, seed
        counts = token_counts(corpus.training, len(corpus.words))
        self.network = new_network(counts, recipe, step_random(seed, _WEIGHTS)).to(device)
        self.learner = SampledLearner(self.network, counts, recipe)
        tokens = len(corpus.training) - 1
        self.rows = min(recipe.batch_size, math.ceil(tokens / recipe.block_size))
        self.steps_an_epoch = math.ceil(tokens / self.rows / recipe.block_size)
        self.steps = recipe.epochs * self.steps_an_epoch
        self.course = _Progress()

    def run(self, scratch: Path, folder: Path, estimated: Callable[[float], None]) -> pd.DataFrame:
        """Train, and keep the best epoch's model in `folder`. Resumes from `scratch`.

        Returns `split`, `step`, `lr`, `loss`, `epoch` and `tokens`. `estimated` is told, once, how
        many seconds the remaining epochs would take.
        """
        checkpoint, course = scratch / "checkpoint.pt", self._resumed(scratch / "checkpoint.pt")
        first_step, started = course.step, time.monotonic()
        saved, timed = started, False
        with progress(f"Training {folder.name}", self.steps, done=course.step) as advance:
            while course.step < self.steps and course.setbacks < self.recipe.patience:
                self.step()
                if course.step % self.steps_an_epoch == 0:
                    self._end_epoch(folder)
                if self.recipe.save_every and course.step % self.recipe.save_every == 0:
                    self._write(folder.with_name(f"{folder.name}-step-{course.step}"))
                now = time.monotonic()
                if not timed and now - started >= _TIMED_SECONDS:
                    estimated(self._seconds_left((now - started) / (course.step - first_step)))
                    timed = True
                if now - saved >= CHECKPOINT_SECONDS:
                    self._save(checkpoint)
                    saved = now
                advance(1)
        self._save(checkpoint)
        curve = pd.DataFrame(course.curve, columns=["split", "step", "lr", "loss"])
        tokens = curve["step"] * self.rows * self.recipe.block_size
        return curve.assign(epoch=curve["step"] / self.steps_an_epoch, tokens=tokens)

    def block(self, step: int) -> np.ndarray:
        """[time, row]. The text is a ring, and each epoch's rows start from other places on it."""
        epoch, place = divmod(step, self.steps_an_epoch)
        tokens, size = len(self.corpus.training) - 1, self.recipe.block_size
        starts = np.arange(self.rows) * tokens // self.rows
        starts += step_random(self.seed, _OFFSET, epoch).integers(tokens) + place * size
        return self.corpus.training[(starts + np.arange(size + 1)[:, None]) % tokens]

    def step(self) -> None:
        course = self.course
        rate = self.recipe.rate(course.step, self.steps, course.setbacks)
        random = step_random(self.seed, _STEP, course.step)
        nats = self.learner.step(self.block(course.step), rate, random)
        course.step += 1
        course.recent.append(self._finite(nats) / math.log(2))
        enough = len(course.recent) * _POINTS_AN_EPOCH >= self.steps_an_epoch
        if enough or course.step % self.steps_an_epoch == 0:
            course.curve.append(("training", course.step, rate, float(np.mean(course.recent))))
            course.recent.clear()

    def _end_epoch(self, folder: Path) -> None:
        course = self.course
        loss = self._finite(held_out_loss(self.network, self.corpus.held_out))
        course.curve.append(("held out", course.step, math.nan, loss))
        epoch = course.step // self.steps_an_epoch
        _log.info(f"{folder.name}, epoch {epoch}: held-out perplexity {2**loss:.1f}")
        if loss < course.best_loss:
            course.best_loss = loss
            self._write(folder)
        else:
            course.setbacks += 1

    def _finite(self, loss: float) -> float:
        if not loss < 1000:  # also true of NaN
            raise WuglabError(
                f"The training diverged at step {self.course.step}. Give a lower lr than "
                f"{self.recipe.lr:g}."
            )
        return loss

    def _seconds_left(self, a_step: float) -> float:
        sample = np.append(self.corpus.held_out[:2000], END_ID)
        started = time.monotonic()
        held_out_loss(self.network, sample)
        an_epoch = (time.monotonic() - started) * len(self.corpus.held_out) / len(sample)
        return (self.steps - self.course.step) * (a_step + an_epoch / self.steps_an_epoch)

    def _write(self, folder: Path) -> None:
        write_model(folder, self.network, self.corpus.words)

    def _save(self, checkpoint: Path) -> None:
        state = {"network": self.network.state_dict(), "memory": self.learner.memory}
        write_checkpoint(checkpoint, state | {"course": asdict(self.course)})

    def _resumed(self, checkpoint: Path) -> _Progress:
        if checkpoint.exists():
            state = read_checkpoint(checkpoint)
            self.network.load_state_dict(state["network"])
            self.learner.memory = state["memory"].to(self.learner.words.device)
            self.course = _Progress(**state["course"])
            _log.info(f"Resuming the training after step {self.course.step:,}.")
        return self.course
