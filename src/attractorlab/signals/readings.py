"""Readings of the paper: which signal stands for each system."""

import xarray as xr

from attractorlab.signals.settings import DEFAULT_READING


def lineups(data: xr.Dataset | xr.DataArray) -> dict[str, list[int]]:
    """For each reading, the default first, the index along ``signal`` of each system's signal."""
    signals = list(enumerate(zip(data.system.values, data.used_in.values, strict=True)))
    found = {}
    for reading in dict.fromkeys(data.used_in.values.tolist()):
        chosen = {
            system: at for at, (system, used) in signals if used in (DEFAULT_READING, reading)
        }
        found[reading] = list(chosen.values())
    return found
