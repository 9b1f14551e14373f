"""The paper's search: recall while the motion matches the target's quadrant, and chaos if not."""

from attractorlab.randomness import stream
from attractorlab.tracking.controller import Chasers
from attractorlab.tracking.network import CycleNetwork, random_inputs, random_signs
from attractorlab.tracking.packing import pack
from attractorlab.tracking.sparse_map import SparseMap
from attractorlab.tracking.state_graph import GRAPH_BYTES, StateGraph


class ChaoticSearch:
    """Trial k starts from the same random state in every cell, so cells can be compared in pairs."""

    def __init__(
        self,
        network: CycleNetwork,
        connectivity: int,
        trials: int,
        seed: int,
        graph_bytes: int = GRAPH_BYTES,
    ) -> None:
        self.network, self.connectivity = network, connectivity
        self.trials, self.seed = trials, seed
        self.units = network.neurons // 4
        self.graph = StateGraph(network, network.sparse_map(connectivity), graph_bytes)
        self._starts = pack(random_signs(stream(seed, "start"), (trials, network.neurons)))

    def start(self, chasers: Chasers) -> None:
        self.graph.place(chasers, self._starts)

    def advance(self, chasers: Chasers, time: int) -> None:
        self.graph.advance(chasers)


class RedrawnSearch(ChaoticSearch):
    """The other reading of G_i(r): drawn afresh at each step, for all trials alike."""

    def advance(self, chasers: Chasers, time: int) -> None:
        inputs = random_inputs(stream(self.seed, "inputs", time), self.network.neurons)
        sparse = SparseMap(self.network.whole_weights, inputs[:, : self.connectivity])
        self.graph.rewire(sparse, chasers)
        self.graph.advance(chasers)
