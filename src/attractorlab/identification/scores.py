"""P_E under each reading, with the resamples that give its intervals."""

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from attractorlab.identification.distances import DistancesFrom, feature_distances
from attractorlab.identification.error_rate import mistakes
from attractorlab.signals.readings import lineups
from attractorlab.statistics.intervals import resample_counts


def score(distances_from: DistancesFrom, labelled: xr.Dataset, seed: int) -> xr.Dataset:
    """``labelled`` is any dataset over the signals and their sections."""
    readings, sections = lineups(labelled), labelled.sizes["section"]
    found = mistakes(distances_from, labelled.sizes["signal"], sections, list(readings.values()))
    counts = resample_counts(sections, seed, "sections")
    systems = labelled.system.values[next(iter(readings.values()))].tolist()
    pairs = sections * (sections - 1)
    return xr.Dataset(
        {
            "resampled": (
                ("reading", "resample"),
                [each.resampled(counts) for each in found],
                {"long_name": "P_E on resampled sections; resample 0 is the data as they are"},
            ),
            "confusion": (
                ("system", "taken_for"),
                found[0].confusion / pairs,
                {"long_name": "share of comparisons"},
            ),
            "pair_error": (
                ("system", "taken_for"),
                found[0].rivals / pairs,
                {"long_name": "P_E with that one rival"},
            ),
        },
        {
            "reading": ("reading", list(readings), {"long_name": "which starts are used"}),
            "system": ("system", systems, {"long_name": "true system"}),
            "taken_for": ("taken_for", systems, {"long_name": "nearest system"}),
        },
        {"sections": len(systems) * sections},
    )


def score_features(
    features: NDArray[np.float64], form: str, labelled: xr.Dataset, seed: int
) -> xr.Dataset:
    """For fingerprints (signal, section, feature)."""
    return score(feature_distances(features.reshape(-1, features.shape[-1]), form), labelled, seed)
