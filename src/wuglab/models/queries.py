"""A question for the network: how likely are these tokens at these places?"""

from collections.abc import Sequence
from dataclasses import dataclass

from wuglab.models.packing import Ids

# The columns of an answer, which has a row for each place. Logs are natural.
LOG_P, LOG_BOUNDARY, LOG_OPENING, ENTROPY, RANK = range(5)


@dataclass(frozen=True)
class Query:
    ids: Ids
    places: Sequence[int]  # where to read the network's output
    targets: Sequence[int]  # the token asked about at each place
