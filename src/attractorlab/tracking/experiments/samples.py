"""The typical network's sample chases, step by step (Figs. 9 and 10)."""

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from attractorlab.tracking.chase import recorded_chase
from attractorlab.tracking.chase_grid import ChaseGrid, rate_of
from attractorlab.tracking.experiments.ensemble import Member, StoredEnsemble
from attractorlab.tracking.kernels.control import MISSED
from attractorlab.tracking.labels import described, labelled
from attractorlab.tracking.settings import ChaseSettings, SampleSettings
from attractorlab.tracking.targets import Targets

# The examples' places among the captures, from the quickest to the slowest.
_QUANTILES = (0.5, 0.25, 0.9)
_MOST_TRIALS = 100


def _examples(times: NDArray[np.int16]) -> list[int]:
    captures = sorted(np.flatnonzero(times != MISSED).tolist(), key=times.__getitem__)
    spread = [captures[int(share * len(captures))] for share in _QUANTILES if captures]
    ranked = dict.fromkeys([*spread, *captures, *range(len(times))])
    return list(ranked)[: len(_QUANTILES)]


def samples_of(
    typical: Member, target: Targets, cell: SampleSettings, rules: ChaseSettings
) -> xr.Dataset:
    """Of one target: a typical, a quick and a slow capture, or misses if there are too few."""
    number, network, seed = typical
    chases = ChaseGrid(target, [cell.step_length], rules, network.neurons)
    times = chases.capture_times(
        network, [cell.connectivity], min(rules.trials, _MOST_TRIALS), seed
    )
    shown = _examples(times.values.ravel())
    runs = [recorded_chase(network, target, cell, rules, seed, trial) for trial in shown]
    own = ["position", "quadrant", "recalling", "capture_time"]
    joined = xr.concat(runs, "example", data_vars=own, coords="minimal", compat="override")
    facts = described(
        {},
        trial=("example", shown, "random initial state"),
        success_rate=((), rate_of(times).item(), "success rate"),
    )
    by_trajectory = joined.assign(facts.data_vars).expand_dims("trajectory")
    return by_trajectory.assign_coords(labelled(trajectory=list(target), typical=number))


def run(
    ensemble: StoredEnsemble, trajectories: list[str], cell: SampleSettings, rules: ChaseSettings
) -> xr.Dataset:
    each = [samples_of(ensemble.typical, [name], cell, rules) for name in trajectories]
    return xr.concat(each, "trajectory", data_vars="all", coords="minimal", compat="override")
