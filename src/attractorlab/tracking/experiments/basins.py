"""Which memory a state converges to at full connectivity, and the basins' volumes (Fig. 2)."""

from itertools import islice

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from attractorlab.tracking.labels import described, labelled
from attractorlab.tracking.network import CycleNetwork
from attractorlab.tracking.packing import Packed
from attractorlab.tracking.settings import BasinSettings

OTHER_CYCLE, UNCONVERGED = -2, -1
_AT_ONCE = 2**14


def _as_text(states: Packed) -> NDArray[np.bytes_]:
    """One value a state, so that states can be compared and looked up whole."""
    return states.view(f"S{states.shape[1] * states.itemsize}")[:, 0]


def basins_of(network: CycleNetwork, states: Packed, periods: int) -> NDArray[np.int_]:
    """For each state, the index in ``network.memories`` of the limit of S(kK), if that is one."""
    memories, numbers = np.unique(_as_text(network.memories), return_index=True)
    basins, open_rows = np.full(len(states), UNCONVERGED), np.arange(len(states))
    for _ in range(periods):
        before = _as_text(states)
        *_, states = islice(network.orbit(states, network.neurons - 1), network.cycle_length)
        # A memory is known at once; any other limit, when a period has left it unchanged.
        nearest = np.searchsorted(memories[:-1], _as_text(states))
        recalled = memories[nearest] == _as_text(states)
        settled = recalled | (before == _as_text(states))
        basins[open_rows[settled]] = np.where(recalled, numbers[nearest], OTHER_CYCLE)[settled]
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
    return described(
        labelled(pattern=range(1, len(memory) + 1)),
        memory=("pattern", memory, "states that converge to the pattern"),
        twin=("pattern", twin, "states that converge to its negative"),
        other_cycle=((), counts[OTHER_CYCLE], "states in other K-cycles"),
        unconverged=((), counts[UNCONVERGED], "states in no K-cycle"),
        samples=((), settings.samples, "random states"),
        cycle=("pattern", cycle, "the pattern's cycle"),
    )
