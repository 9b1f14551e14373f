"""The training error as the time constant λ varies (Carroll's Fig. 4)."""

from typing import Any

import numpy as np
import xarray as xr

from attractorlab.identification.experiment import Sections, fit_sections
from attractorlab.reservoir.model import Reservoir
from attractorlab.reservoir.settings import NodeSettings, ReadoutSettings, TuningSettings
from attractorlab.statistics.intervals import resample_counts


def sweep_time_constant(
    signals: xr.Dataset,
    network: xr.Dataset,
    tuning: TuningSettings,
    dynamics: NodeSettings,
    readout: ReadoutSettings,
    normalise: bool,
    seed: int,
) -> xr.Dataset:
    """E_T with our substeps, and on the first section with the paper's single step."""

    def errors(count: int, **options: int) -> xr.DataArray:
        some = signals.isel(section=slice(count))
        sections = Sections(some, signals.sizes["time"], 0, normalise, seed)
        no_delay = np.zeros((signals.sizes["signal"], 1), np.intp)
        found = []
        for value in tuning.time_constants:
            changed: dict[str, Any] = dynamics.options("cubic") | options | {"time_constant": value}
            reservoir = Reservoir(network.A, network.W, **changed)
            found.append(
                fit_sections(reservoir, sections, no_delay, readout).training_error[..., 0]
            )
        return xr.DataArray(found, dims=("time_constant", "signal", "section"))

    ours, literal = errors(tuning.sections), errors(1, substeps=1).isel(section=0)
    count = ours.sizes["section"]
    shares = xr.DataArray(
        resample_counts(count, seed, "sections") / count, dims=("resample", "section")
    )
    return xr.Dataset(
        {
            "training_error": xr.dot(ours, shares, dim="section").assign_attrs(
                long_name="mean training error E_T over sections; NaN if a run diverged"
            ),
            "single_step_error": literal.assign_attrs(
                long_name="E_T with one RK4 step a sample; NaN if the run diverged"
            ),
        },
        {
            "time_constant": (
                "time_constant",
                tuning.time_constants,
                {"long_name": "time constant λ"},
            )
        },
    ).assign_coords(signals.coords)
