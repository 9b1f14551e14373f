"""How long chaotic wandering stays in one cycle's basin (Eqs. 12 to 14, Fig. 14)."""

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from attractorlab.tracking.experiments.basins import basins_of
from attractorlab.tracking.labels import described, labelled
from attractorlab.tracking.network import DIRECTIONS, CycleNetwork
from attractorlab.tracking.settings import StayingSettings

# Stays in a row are correlated, so intervals resample whole stretches of the wandering.
_BLOCKS = 50
_AT_ONCE = 2**14
NO_CYCLE = -1


def stays(cycles: NDArray[np.int_]) -> tuple[NDArray[np.int_], ...]:
    """The start, cycle and length of each unbroken run in one cycle's basin."""
    starts = np.flatnonzero(np.diff(cycles, prepend=NO_CYCLE - 1))
    lengths = np.diff(starts, append=len(cycles))
    inside = cycles[starts] != NO_CYCLE
    return starts[inside], cycles[starts][inside], lengths[inside]


def staying_times(
    network: CycleNetwork, settings: StayingSettings, periods: int, seed: int
) -> xr.Dataset:
    """p(l, μ). A state has ``periods`` to converge, and a twin's basin counts with its cycle."""
    runs = [
        stays(_wander(network, connectivity, settings.steps, periods, seed))
        for connectivity in settings.connectivities
    ]
    longest = max(lengths.max(initial=1) for _, _, lengths in runs)
    count = np.zeros((len(runs), len(DIRECTIONS), longest), int)
    begun, lasted = np.zeros((2, len(runs), _BLOCKS), int)
    for row, (starts, cycles, lengths) in enumerate(runs):
        np.add.at(count[row], (cycles, lengths - 1), 1)
        blocks = starts * _BLOCKS // settings.steps
        np.add.at(begun[row], blocks, 1)
        np.add.at(lasted[row], blocks, lengths)
    by_block = ("connectivity", "block")
    return described(
        labelled(
            connectivity=settings.connectivities,
            cycle=range(1, len(DIRECTIONS) + 1),
            staying_time=range(1, longest + 1),
            block=range(_BLOCKS),
        ),
        count=(("connectivity", "cycle", "staying_time"), count, "p(l, μ)"),
        stays=(by_block, begun, "stays that begin in the block"),
        steps=(by_block, lasted, "total length of those stays"),
    )


def _wander(
    network: CycleNetwork, connectivity: int, steps: int, periods: int, seed: int
) -> NDArray[np.int_]:
    (start,) = network.random_states(1, seed, "wander")
    lengths = (min(_AT_ONCE, steps - first) for first in range(0, steps, _AT_ONCE))
    cycles = []
    for orbit in network.wiring.single_orbit(start, connectivity, lengths):
        basins = basins_of(network, orbit, periods)
        cycle = basins // network.cycle_length % len(DIRECTIONS)
        cycles.append(np.where(basins < 0, NO_CYCLE, cycle))
    return np.concatenate(cycles)
