"""The network's steps, remembered.

The next state depends only on the state and on which of two maps is applied, and chases keep
falling back onto the same memories. So the states form a tree from each memory, and most steps
follow an edge that an earlier chase has computed. The graph's size changes no result.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from attractorlab.compiled.kernel import inlined, kernel
from attractorlab.tracking.bit_lanes import BITS, count_bits, lowest_bit, prefetch
from attractorlab.tracking.controller import AT_ONCE, Chasers
from attractorlab.tracking.full_map import step_full
from attractorlab.tracking.network import CycleNetwork
from attractorlab.tracking.packing import Packed, pack
from attractorlab.tracking.sparse_map import SparseMap, step_sparse

# Where a step leads, and the move that it makes.
EDGE = np.dtype([("state", "i4"), ("dx", "i2"), ("dy", "i2")])
GRAPH_BYTES = 2**27
_UNKNOWN, _ASKED = -1, -2
_BATCH = 256
_AHEAD = np.uint64(48)


class StateGraph:
    """Node n holds a packed state. Edge 2n is its sparse step, and edge 2n + 1 its full one."""

    def __init__(self, network: CycleNetwork, sparse: SparseMap, size: int = GRAPH_BYTES) -> None:
        self._full, self._sparse = network.full_map, sparse
        self._memories = network.memories
        # The bits of parts A and B.
        self._parts = pack(np.repeat(np.eye(2, 4), network.neurons // 4, axis=1))
        words = self._full.words
        # Room, whatever the size, for each chaser's state, its next, and one added.
        nodes = size // (8 * words + 2 * EDGE.itemsize) + len(self._memories) + 3 * AT_ONCE
        self._states, self._edges = np.empty((nodes, words), np.uint64), np.empty(2 * nodes, EDGE)
        self._count = 0
        self._memory_edges = self._add(self._memories)

    def place(self, chasers: Chasers, states: Packed, which: Any = slice(None)) -> None:
        """Put ``chasers[which]`` into the row of ``states`` that their trial names."""
        self._make_room(chasers)
        trials, rows = np.unique(chasers["trial"][which], return_inverse=True)
        edges = self._add(states[trials])[rows]
        for field in ("state", "dx", "dy"):
            chasers[field][which] = edges[field]

    def advance(self, chasers: Chasers) -> None:
        """One step: at full connectivity for chasers that matched, or else at the sparse one."""
        self._make_room(chasers)
        graph = (self._states, self._edges, self._count, self._parts, self._memory_edges)
        self._count = _advance(chasers, *graph, self._sparse.tables, self._full.tables)

    def rewire(self, sparse: SparseMap, chasers: Chasers) -> None:
        """Take sparse steps by this map from now on."""
        if sparse is not self._sparse:
            self._sparse = sparse
            self._forget(chasers)

    def _make_room(self, chasers: Chasers) -> None:
        if self._count + len(chasers) > len(self._states):
            self._forget(chasers)

    def _forget(self, chasers: Chasers) -> None:
        nodes, rows = np.unique(chasers["state"], return_inverse=True)
        current = self._states[nodes]
        self._count = 0
        self._add(self._memories)
        chasers["state"] = self._add(current)["state"][rows]

    def _add(self, states: Packed) -> NDArray[np.void]:
        edges = np.empty(len(states), EDGE)
        _add_all(self._states, self._edges, self._count, self._parts, states, edges)
        self._count += len(states)
        return edges


@inlined
def _add_node(states: Any, edges: Any, node: int, parts: Any, new: Any, k: int, edge: Any) -> None:
    dx = dy = 0
    for word in range(states.shape[1]):
        states[node, word] = bits = new[k, word]
        unlike = bits ^ (bits >> np.uint64(1))
        dx += count_bits(parts[0, word]) - 2 * count_bits(unlike & parts[0, word])
        dy += count_bits(parts[1, word]) - 2 * count_bits(unlike & parts[1, word])
    edges[2 * node].state = edges[2 * node + 1].state = _UNKNOWN
    edge.state, edge.dx, edge.dy = node, dx, dy


@kernel
def _add_all(states: Any, edges: Any, count: int, parts: Any, new: Any, to_new: Any) -> None:
    for k in range(len(new)):
        _add_node(states, edges, count + k, parts, new, k, to_new[k])


@inlined
def _find_memory(states: Any, first_words: Any, new: Any, k: int) -> int:
    """The memory that equals state k, if the last with the same first word does."""
    found = _UNKNOWN
    for memory in range(len(first_words)):
        found = max(found, memory if first_words[memory] == new[k, 0] else _UNKNOWN)
    if found != _UNKNOWN:
        for word in range(states.shape[1]):
            if states[found, word] != new[k, word]:
                return _UNKNOWN
    return found


@inlined
def _follow_known(chasers: Any, edges: Any) -> tuple[Any, Any]:
    """Move chasers along their edges. Returns those whose edge is unknown, and its index."""
    slots, unknown = (
        np.empty(len(chasers), np.uint32),
        np.zeros(len(chasers) // BITS + 1, np.uint64),
    )
    # No branch or address here depends on an edge, so many far-off reads are under way at once.
    for word in range(len(unknown)):
        bits = np.uint64(0)
        for bit in range(np.uint64(min(BITS, len(chasers) - word * BITS))):
            k = np.uint64(word * BITS) + bit
            chaser, later = chasers[k], chasers[min(k + _AHEAD, np.uint64(len(chasers) - 1))]
            prefetch(edges, 2 * later.state)
            slots[k] = slot = np.uint32(2 * chaser.state + chaser.matched)
            edge = edges[slot]
            chaser.state, chaser.dx, chaser.dy = edge.state, edge.dx, edge.dy
            bits |= np.uint64(edge.state == _UNKNOWN) << bit
        unknown[word] = bits
    waiting, misses = np.empty_like(slots), 0
    for word, bits in enumerate(unknown):
        for _ in range(count_bits(bits)):
            waiting[misses] = word * BITS + lowest_bit(bits)
            slots[misses] = slots[waiting[misses]]
            bits &= bits - np.uint64(1)
            misses += 1
    return waiting[:misses], slots[:misses]


@kernel
def _advance(
    chasers: Any,
    states: Any,
    edges: Any,
    count: int,
    parts: Any,
    memory_edges: Any,
    sparse: Any,
    full: Any,
) -> int:
    words = states.shape[1]
    waiting, wanted = _follow_known(chasers, edges)
    asked, lengths = np.empty((2, len(wanted)), np.uint32), np.zeros(2, np.int64)
    for slot in wanted:
        if edges[slot].state == _UNKNOWN:
            edges[slot].state = _ASKED
            asked[slot & 1, lengths[slot & 1]] = slot
            lengths[slot & 1] += 1
            prefetch(states, (slot >> 1) * words)
            prefetch(states, (slot >> 1) * words + words - 1)

    old = np.empty((_BATCH, states.shape[1]), np.uint64)
    new, first_words = np.empty_like(old), states[: len(memory_edges), 0].copy()
    for matched in range(2):
        for first in range(0, lengths[matched], _BATCH):
            slots = asked[matched, first : min(first + _BATCH, lengths[matched])]
            for k in range(len(slots)):
                for word in range(states.shape[1]):
                    old[k, word] = states[slots[k] >> 1, word]
            if matched:
                step_full(full, old[: len(slots)], new[: len(slots)])
            else:
                step_sparse(sparse, old[: len(slots)], new[: len(slots)])
            for k in range(len(slots)):
                memory = _find_memory(states, first_words, new, k) if matched else _UNKNOWN
                if memory == _UNKNOWN:
                    _add_node(states, edges, count, parts, new, k, edges[slots[k]])
                    count += 1
                else:
                    edges[slots[k]] = memory_edges[memory]

    for k in range(len(waiting)):
        chaser, edge = chasers[waiting[k]], edges[wanted[k]]
        chaser.state, chaser.dx, chaser.dy = edge.state, edge.dx, edge.dy
    return count
