"""A priming design as it is given, and as it is run."""

from collections.abc import Collection, Mapping
from dataclasses import KW_ONLY, dataclass, field
from math import inf
from typing import Any, get_args

import pandas as pd

from wuglab.errors import WuglabError, require_choice
from wuglab.experiments.prime import prime_sets
from wuglab.experiments.prime.lists import COLUMNS, Lists, read_lists
from wuglab.experiments.prime.options import PrimingOptions, Via
from wuglab.experiments.prime.words import warn_of_shared_words
from wuglab.models.families import DEFAULT_RATE
from wuglab.models.parts import parse_parts
from wuglab.options import fields_of
from wuglab.tables.reading import TableSource, read_table


@dataclass(frozen=True, eq=False)
class PrimingDesign(fields_of(PrimingOptions)):  # type: ignore[misc]
    """A table of primes and tests, and how `Priming` is to run it.

    It takes the options that `wuglab prime --help` lists under Priming, such as `via` and `lr`.
    `shuffled` may also name structures, or map each to the structures to test after it.
    `untrained` may be a `sample` of its own.
    """

    table: TableSource
    _: KW_ONLY
    structures: Collection[str] = ()
    """The only names that the table may have."""
    sample: Mapping[str, Any] = field(default_factory=dict)
    """The part to run: the first few `lists`, `primes` and `tests`, `without` some structures."""
    runs: int = prime_sets.ENOUGH_RUNS
    """How many runs the default `repeats` makes up."""

    @property
    def conditions(self) -> list[str]:
        """Each choice of the parts that learn."""
        given = [self.learn] if isinstance(self.learn, str) else self.learn or ()
        return list(dict.fromkeys(",".join(parse_parts(each)) for each in given))

    def __post_init__(self) -> None:
        lr, chooses_rate = self.lr, self.held_out is not None
        require_choice("via", self.via, get_args(Via))
        if self.via == "context" and (lr not in (None, DEFAULT_RATE) or chooses_rate):
            raise WuglabError("--via context changes no weights. Leave out --lr and --held-out.")
        if self.conditions and self.via == "context":
            raise WuglabError("--via context changes no weights. Leave out --learn.")
        if lr not in ("auto", None) and not (isinstance(lr, int | float) and 0 <= lr < inf):
            raise WuglabError(f"lr must be auto or a number from 0 up, such as 0.02, not {lr!r}.")
        if (lr == "auto") != chooses_rate:
            raise WuglabError("--lr auto and --held-out TABLE go together. Give both, or neither.")


class Setup:
    """A design with its tables read and checked, and its defaults settled.

    `whole` is the table, `lists` the part that is run, and `control` the untrained copy's part.
    """

    def __init__(self, design: PrimingDesign, seed: int) -> None:
        table, text = read_table(design.table, required=COLUMNS), design.held_out
        self.design, self.seed = design, seed
        self.held_out = None if text is None else read_table(text, {"marks": table.marks})
        self.whole = read_lists(table, design.role, design.structures)
        self.lists = self.whole.sample(**design.sample)
        if not (self.lists.primed and self.lists.tested):
            raise WuglabError(
                f"The sample {dict(design.sample)} leaves no primes or no tests of {table.name}. "
                "Run more of the table, as with --size paper."
            )
        if design.via == "context":
            _require_fit_for_context(self.lists)
        warn_of_shared_words(self.lists)
        self.control = self.lists if design.untrained else None
        if isinstance(design.untrained, Mapping):
            self.control = self.whole.sample(**design.untrained)
        shuffled = [design.shuffled] if isinstance(design.shuffled, str) else design.shuffled
        if not isinstance(shuffled, Collection):
            shuffled = self.lists.primed if shuffled else ()
        self.shuffled = tuple(shuffled)
        self.tested_after_shuffled = dict(shuffled) if isinstance(shuffled, Mapping) else {}
        self.compared = design.conditions if len(design.conditions) > 1 else []  # of --learn
        self.keys = ["model", "learn"] if self.compared else ["model"]
        self.repeats = prime_sets.settle_repeats(self.lists, design.repeats, design.runs)

    def runs(self, lists: Lists) -> pd.DataFrame:
        return prime_sets.primes_of_runs(lists, self.repeats, self.seed)

    def reads_parts(self, lists: Lists) -> bool:
        """Whether a run reads only a part of its list's primes."""
        return self.repeats > 1 and prime_sets.is_divided(lists)


def _require_fit_for_context(lists: Lists) -> None:
    if len(lists.primed) < 2:
        raise WuglabError(
            "--via context compares a structure's primes with the other structures', and "
            f"{lists.table.name} has primes of {lists.primed[0]} only. Add another structure."
        )
    primes = lists.phase("prime")
    for index in primes.loc[primes["text"].str[-1].str.isalnum(), "index"]:
        raise lists.table.error(
            index,
            "this prime has no final punctuation, so with --via context it would run into the "
            "next sentence. End it with a full stop or another mark.",
        )
