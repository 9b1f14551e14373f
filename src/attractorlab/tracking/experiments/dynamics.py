"""What the networks do when they chase nothing (Figs. 2, 3, 5, 6 and 14).

Each result holds the typical network in full, and as ``network_...`` what the claims need of all.
"""

import xarray as xr

from attractorlab.tracking.experiments.basins import volumes
from attractorlab.tracking.experiments.bifurcation import exceptions, overlaps
from attractorlab.tracking.experiments.ensemble import Ensemble, StoredEnsemble
from attractorlab.tracking.experiments.motions import JUDGED_STEPS, free_motions
from attractorlab.tracking.experiments.staying import staying_times
from attractorlab.tracking.settings import (
    BasinSettings,
    BifurcationSettings,
    MotionSettings,
    StayingSettings,
)


def of_each_network(
    ensemble: Ensemble,
    basins: BasinSettings,
    bifurcation: BifurcationSettings,
    motions: MotionSettings,
    staying: StayingSettings,
) -> dict[str, xr.Dataset]:
    """The random states of the basins and the steps of the wandering are spread over them."""
    basins = basins.model_copy(update={"samples": ensemble.share_of(basins.samples)})
    staying = staying.model_copy(update={"steps": ensemble.share_of(staying.steps)})
    motions = motions.model_copy(update={"steps": JUDGED_STEPS})
    each = [
        {
            "basins": volumes(network, basins, seed)[["memory", "twin", "samples"]],
            "bifurcation": exceptions(network, bifurcation),
            "motions": free_motions(network, motions, seed)[["straightness"]]
            .isel(time=-1)
            .rename(time="judged_time"),
            "staying_times": staying_times(network, staying, basins.periods, seed)[
                ["stays", "steps"]
            ],
        }
        for _, network, seed in ensemble.members
    ]
    return {name: ensemble.stacked([own[name] for own in each]) for name in each[0]}


def run(
    ensemble: StoredEnsemble,
    basins: BasinSettings,
    bifurcation: BifurcationSettings,
    motions: MotionSettings,
    staying: StayingSettings,
) -> dict[str, xr.Dataset]:
    _, network, seed = ensemble.typical
    typical = {
        "basins": volumes(network, basins, seed),
        "bifurcation": overlaps(network, range(1, network.neurons), bifurcation),
        "motions": free_motions(network, motions, seed),
        "staying_times": staying_times(network, staying, basins.periods, seed),
    }
    every = of_each_network(ensemble, basins, bifurcation, motions, staying)
    return {name: typical[name].assign(every[name].data_vars) for name in typical}
