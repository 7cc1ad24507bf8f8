"""The study's own options."""

from dataclasses import dataclass

from wuglab.errors import WuglabError


@dataclass(frozen=True)
class Settings:
    relation: tuple[str, ...] = ()
    """The relation that your sentences test, such as dobj. Where the table has a relation column,
    the ones to keep."""

    item: str = "item"
    """The column that pairs sentences, or several as A,B."""

    condition: tuple[str, ...] = ()
    """What your conditions are, as good=plausible,bad=implausible. The others are rare, control and
    control-swapped."""

    rating: str | None = None
    """A numeric column of plausibility ratings, higher for more plausible. It can stand in for the
    conditions."""

    head: tuple[str, ...] = ()
    """The head to test: 7-9, or dobj=7-9 for one relation. Add :governor or :dependent to say which
    word attends."""

    treebank: str | None = None
    """Search this treebank, a name or a file, for the heads. Models other than the paper's search
    ud-english-ewt."""

    frequency: str = "wordfreq"
    """Word frequencies: wordfreq, subtlex-us (the paper's) or a table."""

    language: str = "en"
    """The language of the sentences, for wordfreq."""

    bound: float = 0.223
    """The largest effect, in logits, that still counts as encapsulated. The default is a factor of
    1.25 in the odds."""

    interventions: bool = False
    """Also ablate and patch each head and the others of its layer. Takes minutes; --size paper
    always does."""

    def __post_init__(self) -> None:
        if not 0 < self.bound < float("inf"):
            raise WuglabError(f"--bound must be above 0, not {self.bound}. It is in logits.")
