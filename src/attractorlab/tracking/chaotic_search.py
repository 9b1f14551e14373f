"""The paper's search: recall while the motion matches the target's quadrant, and chaos if not."""

from attractorlab.tracking.kernels.control import Chasers
from attractorlab.tracking.network import CycleNetwork
from attractorlab.tracking.state_graph import GRAPH_BYTES, StateGraph


class ChaoticSearch:
    """Trial k starts from the same random state in every cell, so cells compare in pairs."""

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
        self.graph = StateGraph(network, graph_bytes)
        self._starts = network.random_states(trials, seed, "start")

    def start(self, chasers: Chasers) -> None:
        self._steps = self.network.wiring.steps(self.connectivity)
        self.graph.place(chasers, self._starts)

    def advance(self, chasers: Chasers, time: int) -> None:
        self.graph.advance(chasers, next(self._steps))
