"""Targets as they pass between jobs: the paper's by name, or a user's as a dataset of waypoints."""

import xarray as xr

from attractorlab.tracking.targets import Targets

StoredTargets = list[str] | xr.Dataset


def as_targets(stored: StoredTargets) -> Targets:
    if isinstance(stored, xr.Dataset):
        return {stored["trajectory"].item(): stored["waypoints"].values}
    return stored
