"""The object's free motion, at full connectivity and in chaos (Eqs. 4 to 6, Figs. 5 and 6)."""

import numpy as np
import xarray as xr

from attractorlab.tracking.labels import described, labelled
from attractorlab.tracking.network import CycleNetwork
from attractorlab.tracking.settings import MotionSettings

# Straightness is judged after this many steps.
JUDGED_STEPS = 50


def free_motions(network: CycleNetwork, settings: MotionSettings, seed: int) -> xr.Dataset:
    """From the same random states, at the chaotic connectivity and at N − 1."""
    connectivities = sorted({settings.connectivity, network.neurons - 1})
    starts = network.random_states(settings.trials, seed, "start")
    each = [network.free_moves(starts, r, settings.steps) for r in connectivities]
    moves = np.pad(each, [(0, 0), (0, 0), (1, 0), (0, 0)])
    position = moves.cumsum(axis=2)
    travelled = np.linalg.norm(moves, axis=-1).cumsum(axis=2)
    straightness = np.linalg.norm(position, axis=-1) / np.where(travelled, travelled, 1)
    coordinates = labelled(
        connectivity=connectivities,
        trial=range(settings.trials),
        time=range(settings.steps + 1),
        axis=["x", "y"],
    )
    dimensions = list(coordinates)
    return described(
        coordinates,
        position=(dimensions, position, "object's position"),
        straightness=(dimensions[:-1], straightness, "net displacement over path length"),
    )
