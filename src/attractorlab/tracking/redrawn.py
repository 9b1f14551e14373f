"""The other reading of G_i(r): each neuron's inputs change at every step."""

from collections.abc import Iterator

import numpy as np

from attractorlab.statistics.randomness import stream
from attractorlab.tracking.network import CycleNetwork, random_inputs
from attractorlab.tracking.sparse_map import SparseMap

# A new draw costs as much as hundreds of steps, so each step picks one of this many.
WIRINGS = 64


class RedrawnNetwork(CycleNetwork):
    """The same memories and weights. All trials meet the same sequence of wirings."""

    wiring_is_fixed = False

    def __init__(self, network: CycleNetwork, seed: int) -> None:
        super().__init__(network.patterns, network.inputs)
        self._seed = seed
        self._wirings = [
            random_inputs(stream(seed, "inputs", draw), self.neurons).astype(np.int16)
            for draw in range(WIRINGS)
        ]

    def sparse_maps(self, connectivity: int) -> Iterator[SparseMap]:
        maps = [SparseMap(self.whole_weights, inputs[:, :connectivity]) for inputs in self._wirings]
        picks = stream(self._seed, "wiring")
        while True:
            yield maps[picks.integers(WIRINGS)]
