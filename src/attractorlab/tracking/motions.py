"""The object's free motion, at full connectivity and in chaos (Eqs. 4 to 6, Figs. 5 and 6)."""

from itertools import islice

import numpy as np
import xarray as xr

from attractorlab.tracking.labels import labelled
from attractorlab.tracking.network import CycleNetwork
from attractorlab.tracking.packing import unpack
from attractorlab.tracking.settings import MotionSettings


def free_motions(network: CycleNetwork, settings: MotionSettings, seed: int) -> xr.Dataset:
    """From the same random states, at the chaotic connectivity and at N − 1."""
    connectivities = sorted({settings.connectivity, network.neurons - 1})
    starts = network.random_states(settings.trials, seed, "start")
    moves = np.zeros((len(connectivities), settings.trials, settings.steps + 1, 2))
    for row, connectivity in zip(moves, connectivities, strict=True):
        for time, states in enumerate(islice(network.orbit(starts, connectivity), settings.steps)):
            row[:, time + 1] = network.motion(unpack(states, network.neurons))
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
    return xr.Dataset(
        {
            "position": (dimensions, position, {"long_name": "object's position"}),
            "straightness": (
                dimensions[:-1],
                straightness,
                {"long_name": "net displacement over path length"},
            ),
        },
        coordinates,
    )


def run(network: xr.Dataset, settings: MotionSettings, seed: int) -> xr.Dataset:
    return free_motions(CycleNetwork.from_dataset(network), settings, seed)
