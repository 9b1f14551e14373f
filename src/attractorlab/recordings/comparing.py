"""Comparing recordings that have no labels."""

from collections.abc import Sequence

import xarray as xr
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform

from attractorlab.recordings.distances import recording_distances


def compare(measured: Sequence[xr.Dataset], seed: int) -> xr.Dataset:
    """The distances between fingerprints, and their average-linkage tree in SciPy's form."""
    distances = recording_distances(measured, seed=seed)
    tree = linkage(squareform(distances, checks=False), "average")
    names = [one.attrs["source"] for one in measured]
    return xr.Dataset(
        {
            "distance": (("recording", "other"), distances, {"long_name": "distance"}),
            "tree": (("merge", "field"), tree, {"long_name": "linkage matrix"}),
        },
        {"recording": ("recording", names, {"long_name": "recording"})},
    )
