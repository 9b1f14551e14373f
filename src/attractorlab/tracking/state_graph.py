"""The network's steps, remembered.

The next state depends only on the state and on which of two maps is applied, and chases keep
falling back onto the same memories. So the states form a tree from each memory, and most steps
follow an edge that an earlier chase has computed. The graph's size changes no result.
"""

from typing import Any

import numpy as np

from attractorlab.tracking.controller import AT_ONCE
from attractorlab.tracking.kernels.control import Chasers
from attractorlab.tracking.kernels.edges import EDGE, follow_known, hash_table, link
from attractorlab.tracking.network import CycleNetwork
from attractorlab.tracking.packing import Packed, pack
from attractorlab.tracking.wiring import Step

GRAPH_BYTES = 2**27


class StateGraph:
    """Each node holds a packed state. The first nodes are the memories."""

    def __init__(self, network: CycleNetwork, size: int = GRAPH_BYTES) -> None:
        self._full, self._memories = network.full_map, network.memories
        self._sparse: Step | None = None
        words, units = self._memories.shape[1], network.neurons // 4
        # Room, whatever the size, for each chaser's state, its next, and one added.
        nodes = size // (8 * words + 2 * EDGE.itemsize) + len(self._memories) + 3 * AT_ONCE
        self._states, self._edges = np.empty((nodes, words), np.uint64), np.empty(2 * nodes, EDGE)
        parts_a_and_b = pack(np.repeat(np.eye(2, 4), units, axis=1))
        self._graph = (self._states, self._edges, hash_table(self._memories), parts_a_and_b, units)
        self._waiting = np.empty((AT_ONCE + 1, 2), np.uint32)
        self._asked = np.empty((3, AT_ONCE + 1), np.uint32)
        self._count = len(self._memories)
        self._states[: self._count] = self._memories

    def place(self, chasers: Chasers, states: Packed, which: Any = slice(None)) -> None:
        """Put ``chasers[which]`` into the row of ``states`` that their trial names."""
        if self._count + len(chasers) > len(self._states):
            self._forget(chasers)
        trials, rows = np.unique(chasers["trial"][which], return_inverse=True)
        self._add(states[trials], chasers, np.arange(len(chasers))[which], rows)

    def advance(self, chasers: Chasers, sparse: Step) -> None:
        """One step: at full connectivity for chasers that matched, or else by the sparse map."""
        if sparse is not self._sparse or self._count + len(chasers) > len(self._states):
            self._sparse = sparse
            self._forget(chasers)
        states, asked, first = self._states, self._asked, self._count
        waiting, searching, recalling = follow_known(
            chasers, states, self._edges, self._waiting, asked
        )
        if waiting:
            middle = first + searching
            self._count = middle + recalling
            if searching:
                sparse(states, asked[0, :searching], states[first:middle])
            if recalling:
                self._full(states, asked[1, :recalling], states[middle : self._count])
            slots = asked[2, : searching + recalling]
            link(self._graph, first, slots, self._edges, chasers, self._waiting[:waiting])

    def _forget(self, chasers: Chasers) -> None:
        """Start again from the memories, and the states that the chasers are in."""
        nodes, rows = np.unique(chasers["state"], return_inverse=True)
        states, self._count = np.concatenate([self._memories, self._states[nodes]]), 0
        self._add(states, chasers, np.arange(len(chasers)), rows + len(self._memories))

    def _add(self, states: Packed, chasers: Chasers, which: Any, rows: Any) -> None:
        first, self._count = self._count, self._count + len(states)
        self._states[first : self._count] = states
        slots, leading = np.arange(len(states), dtype=np.uint32), np.empty(len(states), EDGE)
        waiting = np.column_stack([which, rows]).astype(np.uint32)
        link(self._graph, first, slots, leading, chasers, waiting)
