"""Other ways to search under the paper's control rule, and two levels of chance."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from attractorlab.statistics.randomness import stream
from attractorlab.tracking.chaotic_search import ChaoticSearch
from attractorlab.tracking.controller import Chasers
from attractorlab.tracking.network import DIRECTIONS, CycleNetwork

# (generator, count) -> moves (count, 2) within ±1
Draw = Callable[[np.random.Generator, int], NDArray[Any]]
# About the deviation of the network's chaotic moves at N = 400.
SMALL_STEP = 0.1


class Walk:
    """No network: repeat the last move while it matches, and draw another if not."""

    def __init__(
        self, draw: Draw, network: CycleNetwork, connectivity: int, trials: int, seed: int
    ) -> None:
        self.draw, self.trials, self.seed = draw, trials, seed
        self.connectivity, self.units = connectivity, network.neurons // 4

    def start(self, chasers: Chasers) -> None:
        self.advance(chasers, 0)

    def advance(self, chasers: Chasers, time: int) -> None:
        lost = chasers["matched"] == 0
        moves = np.rint(self.units * self.new_moves(chasers, time).clip(-1, 1))
        chasers["dx"][lost], chasers["dy"][lost] = moves[lost].T

    def new_moves(self, chasers: Chasers, time: int) -> NDArray[Any]:
        return self.draw(stream(self.seed, "walk", time), self.trials)[chasers["trial"]]


class Straight(Walk):
    """Into the target's quadrant at once: the ceiling of any search."""

    def new_moves(self, chasers: Chasers, time: int) -> NDArray[Any]:
        return DIRECTIONS[chasers["quadrant"]].astype(float)


class FreshState(ChaoticSearch):
    """A new random state in place of each chaotic step."""

    def advance(self, chasers: Chasers, time: int) -> None:
        lost = chasers["matched"] == 0
        # The step of those that are lost is thrown away, so let it be one that the graph knows.
        chasers["state"][lost] = 0
        self.graph.advance(chasers)
        fresh = self.network.random_states(self.trials, self.seed, "fresh", time)
        self.graph.place(chasers, fresh, lost)


class Blind(ChaoticSearch):
    """The network, told a random quadrant at each step in place of the target's."""

    def advance(self, chasers: Chasers, time: int) -> None:
        told = _diagonals(stream(self.seed, "blind", time), self.trials)[chasers["trial"]]
        chasers["matched"] = (chasers["dx"] * told[:, 0] > 0) & (chasers["dy"] * told[:, 1] > 0)
        super().advance(chasers, time)


def _diagonals(generator: np.random.Generator, count: int) -> NDArray[np.float64]:
    return np.where(generator.random((count, 2)) < 0.5, 1.0, -1.0)


def _still(_: np.random.Generator, count: int) -> NDArray[np.float64]:
    return np.zeros((count, 2))


# The searches that have no connectivity.
OTHER_SEARCHES: dict[str, Any] = {
    "fresh random state": FreshState,
    "walk, small steps": partial(Walk, lambda rng, count: rng.normal(0, SMALL_STEP, (count, 2))),
    "walk, uniform steps": partial(Walk, lambda rng, count: rng.uniform(-1, 1, (count, 2))),
    "random diagonal": partial(Walk, _diagonals),
    "straight at the quadrant": partial(Straight, _still),
    "chance: standing still": partial(Walk, _still),
}
