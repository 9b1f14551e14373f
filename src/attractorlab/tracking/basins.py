"""Which memory a state converges to at full connectivity, and the basins' volumes (Fig. 2)."""

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from attractorlab.tracking.labels import labelled
from attractorlab.tracking.network import CycleNetwork
from attractorlab.tracking.packing import Packed
from attractorlab.tracking.settings import BasinSettings

OTHER_CYCLE, UNCONVERGED = -2, -1
_AT_ONCE = 2**14


def basins_of(network: CycleNetwork, states: Packed, periods: int) -> NDArray[np.int_]:
    """For each state, the index in ``network.memories`` of the limit of S(kK), if that is one."""
    index = {memory.tobytes(): n for n, memory in enumerate(network.memories)}
    basins, open_rows = np.full(len(states), UNCONVERGED), np.arange(len(states))
    for _ in range(periods):
        before = states
        for _ in range(network.cycle_length):
            states = network.full_map(states)
        settled = (states == before).all(axis=1)
        basins[open_rows[settled]] = [index.get(s.tobytes(), OTHER_CYCLE) for s in states[settled]]
        states, open_rows = states[~settled], open_rows[~settled]
        if not len(states):
            break
    return basins


def volumes(network: CycleNetwork, settings: BasinSettings, seed: int) -> xr.Dataset:
    """How many random states end in each memory, in its negated twin, and elsewhere."""
    counts = np.zeros(len(network.memories) + 2, int)
    for first in range(0, settings.samples, _AT_ONCE):
        states = network.random_states(
            min(_AT_ONCE, settings.samples - first), seed, "basin", first
        )
        basins = basins_of(network, states, settings.periods)
        counts += np.bincount(basins % len(counts), minlength=len(counts))
    memory, twin = counts[:OTHER_CYCLE].reshape(2, -1)
    cycle = np.arange(len(memory)) // network.cycle_length + 1
    return xr.Dataset(
        {
            "memory": ("pattern", memory, {"long_name": "states that converge to the pattern"}),
            "twin": ("pattern", twin, {"long_name": "states that converge to its negative"}),
            "other_cycle": ((), counts[OTHER_CYCLE], {"long_name": "states in other K-cycles"}),
            "unconverged": ((), counts[UNCONVERGED], {"long_name": "states in no K-cycle"}),
            "samples": ((), settings.samples, {"long_name": "random states"}),
            "cycle": ("pattern", cycle, {"long_name": "the pattern's cycle"}),
        },
        labelled(pattern=range(1, len(memory) + 1)),
    )


def run(network: xr.Dataset, settings: BasinSettings, seed: int) -> xr.Dataset:
    return volumes(CycleNetwork.from_dataset(network), settings, seed)
