"""The order in which the kernel reads a network, so that two nodes share a third of their loads.

Loads, not multiply-adds, limit the sparse product. So nodes are summed in a relay: in each *leg*
one node finishes its sum while the next begins. A leg is made of *rounds*, which each load three
sources: one for both nodes, and one for each. Zero weights fill the slots that no link takes.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

FIELD = 21  # bits of each of the three numbers in a word
# A slot wasted now counts for this many links of imbalance between a node's two legs.
_WASTE = 4


class Tables(NamedTuple):
    """Leg after leg: a head, and then its rounds."""

    # Head: the count of rounds and the node that finishes. Round: the shared source, each one's own.
    words: NDArray[np.uint64]
    # The first node's W. Head: the next node's W, and the parameters of the one that finishes.
    # Round: the weights of the shared source, and of each one's own.
    numbers: NDArray[np.float64]


def _legs(linked: NDArray[np.bool_]) -> tuple[list[int], list[int], list[list[int]]]:
    """The order of nodes, each one's rounds as it finishes, and four columns of slots.

    Each next node is the one that wastes the fewest slots and leaves about half its links for its
    second leg. A slot holds a source, or -1.
    """
    counts, hearers = linked.sum(axis=1), np.ascontiguousarray(linked.T, np.int16)
    ends, flat = counts.cumsum().tolist(), np.nonzero(linked)[1].tolist()
    sources = [flat[start:end] for start, end in zip([0, *ends], ends, strict=False)]
    left = np.arange(-len(linked), len(linked) + 1)
    spoilt = _WASTE * np.where(left < 0, -left, left % 2) + np.abs(left - counts.mean() / 2)

    @cache
    def costs(rounds: int) -> NDArray[np.float64]:
        """By how many links the next node has beside those that it can share."""
        return spoilt[len(linked) - rounds :] + _WASTE * np.arange(len(linked) + rounds + 1)

    def filled(slots: list[int], size: int) -> list[int]:
        return slots + [-1] * (size - len(slots))

    order, legs, taken = [int(counts.argmin())], [0], -_WASTE * counts.astype(float)
    shared_first, shared_next, own_first, own_next = columns = [[], [], [], []]  # type: ignore[var-annotated]
    pool = sources[order[0]]  # the links of the node under way that it has not shared
    for place in range(1, len(linked) + 1):
        early, taken[order[-1]] = legs[-1], np.inf
        rounds = (max(len(pool) - early, 0) + 1) // 2
        shared, following = [], []
        if place < len(linked):
            overlaps = np.minimum(np.add.reduce(hearers.take(pool, axis=0)), rounds)
            order.append(int((costs(rounds).take(counts - overlaps) + taken).argmin()))
            shared = sorted({*pool} & {*sources[order[-1]]})[:rounds]
            following = [source for source in sources[order[-1]] if source not in shared]
        rest = [source for source in pool if source not in shared]
        own_next += filled(rest[:early], early)
        own_first += filled(rest[early : early + rounds], rounds)
        shared_first += filled(shared + rest[early + rounds :], rounds)
        shared_next += filled(shared, rounds)
        legs.append(rounds)
        pool = following
    own_next += filled([], legs[-1])
    return order, legs[1:], columns


def tables(A: NDArray[np.float64], constants: NDArray[np.float64]) -> Tables:
    """``constants`` (constant, node) holds W and then the parameters."""
    order, rounds, columns = _legs(A != 0)
    following, slots = np.roll(order, -1), np.array(columns, np.intp)
    nodes = np.repeat([order, following, order, following], rounds, axis=1)
    weights = np.where(slots < 0, 0, A[nodes, slots])
    starts = np.cumsum(rounds) - rounds
    shared, _, first, second = np.maximum(slots, 0)
    heads = np.array(rounds) + (np.array(order) << FIELD)
    words = np.insert(shared + (first << FIELD) + (second << 2 * FIELD), starts, heads)
    own = np.column_stack([constants[0, following], constants[1:, order].T])
    numbers = np.insert(weights.T.ravel(), np.repeat(4 * starts, len(constants)), own.ravel())
    return Tables(words.astype(np.uint64), np.append(constants[0, order[0]], numbers))
