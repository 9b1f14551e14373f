"""The workflow's success grids: blocks of capture times, and the files that gather them."""

import numpy as np
import xarray as xr

from attractorlab.tracking.controller import MISSED
from attractorlab.tracking.network import CycleNetwork
from attractorlab.tracking.settings import ChaseSettings, GridSettings
from attractorlab.tracking.stored_targets import StoredTargets, as_targets
from attractorlab.tracking.success import capture_times, rate_of

_Z = 1.959964  # of a 95% interval


def block(
    network: xr.Dataset, targets: StoredTargets, grid: GridSettings, rules: ChaseSettings, seed: int
) -> xr.Dataset:
    model = CycleNetwork.from_dataset(network)
    return capture_times(model, as_targets(targets), grid, rules, seed).to_dataset()


def gather(blocks: list[xr.Dataset]) -> xr.Dataset:
    return summarise(xr.concat([block["capture_time"] for block in blocks], "connectivity"))


def summarise(times: xr.DataArray) -> xr.Dataset:
    """Capture times, with each cell's success rate in Wilson's interval and its mean time."""
    rate, trials = rate_of(times), times.sizes["trial"]
    centre = rate + _Z**2 / (2 * trials)
    spread = _Z * np.sqrt(rate * (1 - rate) / trials + (_Z / (2 * trials)) ** 2)
    low, high = ((centre + sign * spread) / (1 + _Z**2 / trials) for sign in (-1, 1))
    captured = times != MISSED
    mean_time = (times * captured).sum("trial") / captured.sum("trial").where(rate > 0)
    times.encoding = {"zlib": True, "complevel": 1}
    return xr.Dataset(
        {
            "success_rate": rate,
            "success_rate_low": low.clip(0, rate).assign_attrs(
                long_name="success rate, low end of 95% interval"
            ),
            "success_rate_high": high.clip(rate, 1).assign_attrs(
                long_name="success rate, high end of 95% interval"
            ),
            "mean_capture_time": mean_time.assign_attrs(
                long_name="mean steps to capture, when captured"
            ),
            "capture_time": times,
        }
    )
