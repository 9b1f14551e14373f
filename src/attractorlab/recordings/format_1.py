"""A classifier saved in format 1, laid out as one is today."""

import json

import numpy as np
import xarray as xr

from attractorlab.fingerprints.spectrum import FREQUENCIES
from attractorlab.fingerprints.views import VIEWS
from attractorlab.recordings.standard import Standard

_VIEWS = VIEWS[:8]


def from_format_1(dataset: xr.Dataset) -> xr.Dataset:
    seed, sizes = dataset.attrs.get("random_state"), dataset.sizes
    parameters = {"nodes": sizes["node"], "random_state": seed and int(seed)}
    standard = Standard.of_names(dataset["channel_names"].values.tolist(), dataset.attrs["rate"])
    widths = {view.block: sizes["entry"] for view in _VIEWS}
    widths |= {"spectrum": FREQUENCIES, "amplitudes": len(_VIEWS) - 1, "size": 1}
    if sizes["view"] != len(_VIEWS) or sizes["feature"] != sizes["channel"] * sum(widths.values()):
        raise ValueError("its features do not fit its reservoir")
    dataset = dataset.rename_dims(rung="octave").assign(
        blocks=("block", [*widths]),
        widths=("block", [*widths.values()]),
        level=("channel", np.zeros(sizes["channel"])),
        mixtures=(("input", "mixture"), np.zeros((1, 1), np.float32)),
        trust=xr.ones_like(dataset["centres"], np.float32),
        slack=xr.zeros_like(dataset["reach"]),
        # The shortest windows that it learnt from.
        shortest_window=max(2 ** int(dataset["octaves"].min()), dataset.attrs["least_length"]),
    )
    return dataset.assign_attrs(
        parameters=json.dumps(parameters),
        standard=dataset.attrs.get("standard", standard.to_text()),
    )
