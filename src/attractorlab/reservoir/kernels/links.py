"""The order in which the kernel reads a network's links.

Loads, not multiply-adds, limit the sparse product. So nodes are summed in a *relay*: in each *leg*
one node finishes its sum while the next begins. A leg is made of *rounds*, which each load three
sources: one for both nodes, and one for each. Zero weights fill the slots that no link takes.
"""

from functools import cache
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

FIELD = 21  # bits of each of the three numbers in a word
_EMPTY = -1
# A slot wasted now counts for this many links of imbalance between a node's two legs.
_WASTE = 4


class Tables(NamedTuple):
    """A network as the kernel reads it.

    In a ring, each node has a word for its source, and then W, the weight and its parameters.
    A relay's numbers open with its first node's W. Then each leg has a word for its rounds and the
    node that finishes, with the next node's W and the parameters. Each round has a word for its
    sources, with both nodes' weights of the shared one and then of their own.
    """

    is_ring: bool  # no node has more than one link
    words: NDArray[np.int64]
    numbers: NDArray[np.float64]


class _Leg(NamedTuple):
    """The sources of the node that finishes."""

    node: int
    begun: list[int]  # its own, in the rounds of the leg before
    common: list[int]  # in the slots that the next node may share
    shared: list[int]  # those that it does share
    own: list[int]


def _filled(slots: list[int], size: int) -> list[int]:
    return slots + [_EMPTY] * (size - len(slots))


def _legs(linked: NDArray[np.bool_]) -> list[_Leg]:
    """Each next node is the one that wastes the fewest slots, and is left about half done."""
    counts, hearers = linked.sum(axis=1), np.ascontiguousarray(linked.T, np.int32)
    ends, flat = counts.cumsum().tolist(), np.nonzero(linked)[1].tolist()
    sources = [{*flat[start:end]} for start, end in zip([0, *ends], ends, strict=False)]

    @cache
    def costs(rounds: int) -> NDArray[np.float64]:
        """By how many links the next node has beside those that it shares."""
        unshared = np.arange(len(linked) + 1)
        left = unshared - rounds
        spare = np.where(left < 0, -left, left % 2)
        return _WASTE * (unshared + spare) + np.abs(left - counts.mean() / 2)

    legs, node, before = [], int(counts.argmin()), 0
    pool, penalties = sources[node], -_WASTE * counts.astype(float)
    for to_come in reversed(range(len(linked))):
        rounds, penalties[node] = (max(len(pool) - before, 0) + 1) // 2, np.inf
        overlaps = np.minimum(np.add.reduce(hearers.take([*pool], axis=0)), rounds)
        following = int((costs(rounds).take(counts - overlaps) + penalties).argmin())
        shared = sorted(pool & sources[following])[: rounds if to_come else 0]
        rest = _filled(sorted(pool.difference(shared)), before + 2 * rounds - len(shared))
        begun, own, unshared = rest[:before], rest[before:][:rounds], rest[before + rounds :]
        legs.append(_Leg(node, begun, shared + unshared, _filled(shared, rounds), own))
        node, pool, before = following, sources[following].difference(shared), rounds
    return legs


def _words(*fields: NDArray[np.intp]) -> NDArray[np.int64]:
    return np.asarray(np.maximum(fields, 0).T @ 2 ** (FIELD * np.arange(len(fields))))


def tables(A: NDArray[np.float64], constants: NDArray[np.float64]) -> Tables:
    """``constants`` (constant, node) holds W and then the parameters."""
    if np.count_nonzero(A, axis=1).max() <= 1:
        numbers = np.insert(constants, 1, A.sum(axis=1), axis=0).ravel("F")
        return Tables(True, np.abs(A).argmax(axis=1), numbers)
    order, begun, common, shared, own = zip(*_legs(A != 0), strict=True)
    rounds = np.array([len(slots) for slots in own])
    begun = (*begun[1:], _filled([], rounds[-1]))
    slots = np.array([[*chain(*column)] for column in (common, shared, own, begun)], np.intp)
    nodes, following, starts = np.array(order), np.roll(order, -1), rounds.cumsum() - rounds
    hearers = np.repeat([nodes, following] * 2, rounds, axis=1)
    weights = np.where(slots == _EMPTY, 0, A[hearers, slots]).ravel("F")
    heads = np.ravel([constants[0, following], *constants[1:, nodes]], "F")
    numbers = np.insert(weights, np.repeat(len(slots) * starts, len(constants)), heads)
    words = np.insert(_words(*slots[[0, 2, 3]]), starts, _words(rounds, nodes))
    return Tables(False, words, np.append(constants[0, nodes[0]], numbers))
