"""The study's own options."""

from dataclasses import dataclass

from wuglab.errors import WuglabError, require_at_least


@dataclass(frozen=True)
class Settings:
    lr: float = 0.02
    """The learning rate of the one step that is taken on each prime."""

    repeats: int | None = None
    """How many orders of each list to adapt to: 1 at quick size and 3 at paper size, or 5 and 10
    where there is only one list."""

    relation: tuple[str, ...] = ()
    """The relation that your test sentences test, such as dobj. Where the table has a relation
    column, the ones to keep."""

    head: tuple[str, ...] = ()
    """The head to measure: 7-9, or dobj=7-9 for one relation. Add :governor or :dependent to say
    which word attends."""

    treebank: str | None = None
    """Search this treebank, a name or a file, for the heads. Models other than BERT and GPT-2
    search ud-english-ewt."""

    def __post_init__(self) -> None:
        if not 0 < self.lr < float("inf"):
            raise WuglabError(f"--lr must be above 0, not {self.lr}.")
        if self.repeats is not None:
            require_at_least("--repeats", self.repeats, 1)
