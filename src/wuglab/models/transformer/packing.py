"""How sentences share a forward pass. No layout has padding."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from wuglab.models.queries import Ids


@dataclass
class Pack:
    """The tokens of one pass, in a row. A token in that row is a node."""

    plain: bool = False  # sentences of one length, given to the network as an ordinary batch
    members: list[int] = field(default_factory=list)  # indices of the sentences
    nodes: list[Sequence[int]] = field(default_factory=list)  # of each member's tokens
    ids: list[int] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)
    # In a prefix tree, laid out depth first: node j is seen by nodes j to reach[j] - 1.
    reach: list[int] = field(default_factory=list)

    def runs(self) -> Iterator[tuple[list[int], slice, int]]:
        """Neighbouring sentences of equal length: their indices, their nodes, and the length."""
        start = 0
        pairs = zip(self.members, self.nodes, strict=True)
        for length, run in groupby(pairs, key=lambda pair: len(pair[1])):
            members = [member for member, _ in run]
            stop = start + length * len(members)
            yield members, slice(start, stop), length
            start = stop


def side_by_side(sentences: Sequence[Ids], budget: int, longest_packable: int) -> Iterator[Pack]:
    """Whole sentences, shortest first."""
    pack = Pack()
    for index in sorted(range(len(sentences)), key=lambda i: len(sentences[i])):
        ids = sentences[index]
        plain = len(ids) > longest_packable
        if pack.members and (
            len(pack.ids) + len(ids) > budget or (plain and len(ids) != len(pack.nodes[-1]))
        ):
            yield pack
            pack = Pack()
        pack.plain = plain
        pack.members.append(index)
        pack.nodes.append(range(len(pack.ids), len(pack.ids) + len(ids)))
        pack.ids.extend(ids)
        pack.positions.extend(range(len(ids)))
    if pack.members:
        yield pack


def prefix_trees(sentences: Sequence[Ids], budget: int) -> Iterator[Pack]:
    """For causal models: sentences that begin alike share the nodes of their beginning."""
    pack = Pack()
    path: list[int] = []
    for index in sorted(range(len(sentences)), key=sentences.__getitem__):
        ids = sentences[index]
        shared = 0
        while shared < min(len(path), len(ids)) and pack.ids[path[shared]] == ids[shared]:
            shared += 1
        # What a new pack would have to compute again does not count against this one.
        if pack.members and shared < len(ids) and len(pack.ids) + len(ids) > budget + 4 * shared:
            yield _with_reach(pack)
            pack, path, shared = Pack(), [], 0
        path = [*path[:shared], *range(len(pack.ids), len(pack.ids) + len(ids) - shared)]
        pack.members.append(index)
        pack.nodes.append(path)
        pack.ids.extend(ids[shared:])
        pack.positions.extend(range(shared, len(ids)))
    if pack.members:
        yield _with_reach(pack)


def _with_reach(pack: Pack) -> Pack:
    pack.reach = [len(pack.ids)] * len(pack.ids)
    ancestors: list[int] = []
    for node, depth in enumerate(pack.positions):
        while len(ancestors) > depth:
            pack.reach[ancestors.pop()] = node
        ancestors.append(node)
    return pack
