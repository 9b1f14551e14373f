"""Other ways to search under the paper's control rule."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from attractorlab.statistics.randomness import stream
from attractorlab.tracking.chaotic_search import ChaoticSearch
from attractorlab.tracking.kernels.control import Chasers
from attractorlab.tracking.network import DIRECTIONS, CycleNetwork

# (generator, count) -> moves (count, 2) within ±1
Draw = Callable[[np.random.Generator, int], NDArray[Any]]
# About the deviation of the network's chaotic moves at N = 400.
SMALL_STEP = 0.1


class Still:
    """No network, and no motion."""

    def __init__(self, network: CycleNetwork, connectivity: int, trials: int, seed: int) -> None:
        self.connectivity, self.trials, self.seed = connectivity, trials, seed
        self.units = network.neurons // 4

    def start(self, chasers: Chasers) -> None:
        self.advance(chasers, 0)

    def advance(self, chasers: Chasers, time: int) -> None:
        """Leave every move at zero."""


class Straight(Still):
    """Into the target's quadrant at once: the ceiling of any search."""

    def advance(self, chasers: Chasers, time: int) -> None:
        chasers["dx"], chasers["dy"] = self.units * DIRECTIONS[chasers["quadrant"]].T.astype(int)


class Walk(Still):
    """Repeat the last move while it matches, and draw another if not."""

    def __init__(self, draw: Draw, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.draw = draw

    def advance(self, chasers: Chasers, time: int) -> None:
        lost = chasers["matched"] == 0
        drawn = self.draw(stream(self.seed, "walk", time), self.trials).clip(-1, 1)
        moves = np.rint(self.units * drawn)[chasers["trial"][lost]]
        chasers["dx"][lost], chasers["dy"][lost] = moves.T


class FreshState(ChaoticSearch):
    """A new random state in place of each chaotic step."""

    def advance(self, chasers: Chasers, time: int) -> None:
        lost = chasers["matched"] == 0
        # The step of those that are lost is thrown away, so let it be one that the graph knows.
        chasers["state"][lost] = 0
        super().advance(chasers, time)
        fresh = self.network.random_states(self.trials, self.seed, "fresh", time)
        self.graph.place(chasers, fresh, lost)


def _diagonals(generator: np.random.Generator, count: int) -> NDArray[np.float64]:
    return np.where(generator.random((count, 2)) < 0.5, 1.0, -1.0)


# The searches that have no connectivity.
OTHER_SEARCHES: dict[str, Any] = {
    "fresh random state": FreshState,
    "walk, small steps": partial(Walk, lambda rng, count: rng.normal(0, SMALL_STEP, (count, 2))),
    "walk, uniform steps": partial(Walk, lambda rng, count: rng.uniform(-1, 1, (count, 2))),
    "random diagonal": partial(Walk, _diagonals),
    "straight at the quadrant": Straight,
}
