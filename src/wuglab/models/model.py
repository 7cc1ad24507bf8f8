"""A loaded model, as users see it. What the rest of wuglab asks of it is in `BaseModel`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Unpack

import pandas as pd

from wuglab.errors import WuglabError, require_at_least
from wuglab.models import new_words
from wuglab.models.adaptation import learning
from wuglab.models.base import BaseModel
from wuglab.models.head_names import Heads
from wuglab.models.parts import Parts, parse_parts
from wuglab.models.passages import whole_passages
from wuglab.models.rates import best_rate
from wuglab.models.training.recipe import Recipe, Teaching, TeachingOptions, TuningOptions
from wuglab.options import StartToken, refuse_unknown
from wuglab.progress import progress
from wuglab.tables.reading import TableSource


class Model(BaseModel):
    """A language model. Get one from `wuglab.load`.

    `label` is its name in tables, and `n_layers` and `n_heads` are its size. `abilities` names what
    it can do, and `can(ability)` asks for one: predict, fill, attend, intervene, adapt, tune,
    teach, embed, layers, chat. `network` and `tokenizer` are the objects underneath, such as those
    of transformers. `max_tokens` is the longest input. `kind` is "causal" or "masked".
    `default_lr` is the rate at which it adapts unless given another: 0.02, or for an LSTM the rate
    at which it predicts a new English text best.
    """

    losses: pd.DataFrame | None = None  # of the tuning, in a copy that `tuned` gives

    def __repr__(self) -> str:
        return f"<wuglab.Model {self.label}: {self.kind}, {self._size()}>"

    @contextmanager
    def adapted(
        self,
        sentences: TableSource | Sequence[str],
        *,
        lr: float | None = None,
        learn: Parts | None = None,
        seed: int = 0,
        start_token: StartToken = "auto",
        marks: str | None = None,
    ) -> Iterator[Model]:
        """Within this block the model has taken one step on each sentence, in order.

        The rate is `default_lr` unless one is given. `learn` names the only parts that change:
        "embeddings", "attention", "mlp", "output", layers such as "layers:0-3", or a head such as
        "2-8". Where the embeddings and the output share one matrix, either name changes it.
        """
        self.follow_edits()
        self.require("adapt", purpose="adaptation")
        lr = self.default_lr if lr is None else lr
        passages = whole_passages(self, sentences, start_token, marks)
        with learning(self, lr, seed, learn) as learner:
            with progress("Adapting", len(passages)) as advance:
                learner.learn(passages, advance)
            learner.check_last_step()
            parts = [] if learn is None else parse_parts(learn)
            with self._changed("adapted", passages, lr, seed, *parts):
                yield self

    def choose_rate(
        self,
        held_out: TableSource | Sequence[str],
        *,
        rates: Sequence[float] | None = None,
        learn: Parts | None = None,
        seed: int = 0,
        start_token: StartToken = "auto",
    ) -> float:
        """The rate at which the model predicts these sentences best, if it adapts as it reads them.

        It tries `rates`, or by default those that suit its family, and is left as it was. The rate
        is for the parts that `learn` names, as in `adapted`.
        """
        self.follow_edits()
        self.require("adapt", purpose="adaptation")
        passages = whole_passages(self, held_out, start_token)
        if rates is None:
            rates = list(self.rates_to_try)
            if learn is not None:  # a small part needs larger steps
                rates += [float(f"{max(rates) * factor:g}") for factor in (3, 10, 30, 100)]
        return best_rate(self, passages, rates, seed, learn)

    @contextmanager
    def ablated(
        self,
        heads: Heads,
        *,
        reference: TableSource | Sequence[str] | None = None,
        start_token: StartToken = "auto",
        marks: str | None = None,
    ) -> Iterator[Model]:
        """Within this block the heads give zero, or their mean output over `reference`."""
        self.follow_edits()
        self.require("intervene", purpose="ablation")
        chosen, encodings = self.parse_heads(heads), None
        if reference is not None:
            passages = whole_passages(self, reference, start_token, marks)
            encodings = [encoding for _, encoding in passages]
            if not encodings:
                raise WuglabError("The reference has no sentences to take a mean over.")
        with (
            self.ablation(chosen, encodings),
            self._changed("ablated", chosen, encodings),
        ):
            yield self

    @contextmanager
    def taught(
        self,
        sentences: TableSource | Sequence[str],
        *,
        seed: int = 0,
        start_token: StartToken = "auto",
        marks: str | None = None,
        **options: Unpack[TeachingOptions],
    ) -> Iterator[Model]:
        """Within this block the `new` words are tokens, learnt from the sentences.

        Only their embeddings learn. The `options` are `new`, which is required, `steps` and `lr`,
        as in `wuglab.teach`. The `seed` decides where the embeddings start.
        """
        from wuglab.models.teaching import learn

        self.follow_edits()
        self.require("teach", purpose="teaching")
        teaching = Teaching(**options)
        words, steps, lr = new_words.word_list(teaching.new), teaching.steps, teaching.lr
        require_at_least("seed", seed, 0)
        new_words.require_new(self, words)
        with self.with_new_words(words) as rows:
            passages = whole_passages(self, sentences, start_token, marks)
            for word, token in zip(words, rows.ids, strict=True):
                if not any(token in encoding.ids for _, encoding in passages):
                    raise WuglabError(f"No sentence has the new word {word}. Add one that does.")
            rows.put(learn(self, rows, [new_words.Lesson(passages, seed)], steps, lr)[0])
            with self._changed("taught", passages, words, steps, lr, seed):
                yield self

    @contextmanager
    def tuned(
        self,
        sentences: TableSource | Sequence[str],
        *,
        validation: TableSource | Sequence[str],
        seed: int = 0,
        scratch: str | Path | None = None,
        **options: Unpack[TuningOptions],
    ) -> Iterator[Model]:
        """This block is given a copy, fine-tuned as by `wuglab.tune`, with its `losses`.

        A list of sentences is plain text, without markup. Given a `scratch` folder, an interrupted
        tuning resumes from it. The `options` are those that `wuglab tune --help` lists under
        Tuning, such as `epochs`, `lr` and `learn`.
        """
        from wuglab.models.tuning import tuned_copy

        refuse_unknown(options, TuningOptions.__annotations__)
        recipe = Recipe(**options)
        self.follow_edits()
        self.require("tune", purpose="tuning")
        with tuned_copy(self, (sentences, validation), recipe, seed, scratch) as tuned:
            yield tuned
