"""What a run says about how long it will take."""

import logging
import sys
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress

from wuglab.errors import WuglabError
from wuglab.models.spec import ModelSpec
from wuglab.progress import describe_duration
from wuglab.rendering.theme import short_label
from wuglab.runs.plan import Unit

_log = logging.getLogger("wuglab")
TOKENS_A_WORD = 1.3
STEP_PASSES = 5  # learning a sentence takes about as long as reading it this many times
_MASKED_WINDOW = 512
_SHORTEST_ESTIMATE = 60  # seconds; in a shorter run, loading and analysing take most of the time
_LEAST_SHARE = 0.05  # of the work that is left; less says too little about its speed


class Pace:
    """Logs each finished unit with the time that is left, where no progress bar is drawn."""

    def __init__(self, pending: Sequence[Unit], total: int) -> None:
        self._total, self._done = total, total - len(pending)
        self._size_left = sum(unit.size for unit in pending)
        self._start = self._latest = time.monotonic()
        # Models differ in speed, so each one's is measured afresh.
        self._model, self._model_start, self._model_size = "", self._start, 0

    def finished(self, unit: Unit) -> None:
        if unit.model.name != self._model:
            self._model, self._model_start, self._model_size = unit.model.name, self._latest, 0
        self._latest = time.monotonic()
        self._done += 1
        self._model_size += unit.size
        self._size_left -= unit.size
        if sys.stderr.isatty():
            return
        name = ", ".join([short_label(unit.model.label), *map(str, unit.key)])
        elapsed = describe_duration(self._latest - self._start)
        line = f"Unit {self._done} of {self._total} done after {elapsed}: {name}"
        if self._size_left and self._model_size >= _LEAST_SHARE * self._size_left:
            seconds = (self._latest - self._model_start) * self._size_left / self._model_size
            line += f". About {describe_duration(seconds)} left."
        _log.info(line)


def scoring_workload(specs: Iterable[ModelSpec], texts: Iterable[str], shared: float = 0) -> int:
    """Tokens through the models. A masked model reads a text once for each of its tokens.

    A causal model reads only once the `shared` part, with which several texts begin.
    """
    lengths, tokens = [TOKENS_A_WORD * len(text.split()) for text in texts], 0.0
    for spec in specs:
        with suppress(WuglabError):  # a model that cannot be opened fails later, by itself
            masked = "fill" in spec.abilities()
            tokens += sum(
                n * min(n, _MASKED_WINDOW) if masked else n * (1 - shared) for n in lengths
            )
    return round(tokens)


def log_estimate(seconds: float, model: str) -> None:
    if seconds < _SHORTEST_ESTIMATE:
        return
    _log.info(
        f"Estimated time: about {describe_duration(seconds)}, "
        f"at the speed of {short_label(model)} here."
    )
