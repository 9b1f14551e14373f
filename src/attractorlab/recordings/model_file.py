"""A fitted classifier's attributes as a netCDF dataset, and back."""

from typing import Any

import numpy as np
import xarray as xr

from attractorlab.checks.errors import InputError
from attractorlab.fingerprints.embedding import Embedding
from attractorlab.fingerprints.views import VIEWS
from attractorlab.recordings.identifier import Identifier
from attractorlab.recordings.kernel_ridge import KernelRidge
from attractorlab.recordings.novelty import Novelty
from attractorlab.reservoir.model import Reservoir

# Raise this with any change to the layout below, or to what a fingerprint or a point means.
FORMAT_VERSION = 1
_KIND = "attractorlab fingerprint classifier"
_LAYOUT = {
    "classes": (("label",), "label of the class"),
    "channel_names": (("channel",), "name of the channel, if it has one"),
    "leak": (("node",), "leak rate"),
    "bias": (("node",), "bias"),
    "reference": (("channel", "view", "entry"), "mean covariance, lower triangle"),
    "amplitude": (("channel", "view"), "mean log amplitude"),
    "centre": (("feature",), "mean of the feature"),
    "scale": (("feature",), "factor on the feature"),
    "examples": (("example", "feature"), "features of a training window"),
    "bounds": (("feature",), "size past which the feature is clipped"),
    "width": ((), "kernel width, as a squared distance"),
    "weights": (("example", "label"), "kernel ridge weight"),
    "slope": ((), "slope from scores to log odds"),
    "centres": (("label", "feature"), "mean features of the class"),
    "reach": (("label",), "log squared distance at which the class ends"),
    "octaves": (("rung",), "log2 of a length in samples"),
    "allowance": (("rung",), "added to the reach at that length"),
}


def to_dataset(classifier: Any) -> xr.Dataset:
    window, *parts = classifier.identifier_
    values = classifier.reservoir_.parameters.copy()
    for part in parts:
        values |= part._asdict()
    values["classes"] = np.array(classifier.classes_.tolist())  # text as text, not as objects
    values["channel_names"] = classifier.channels_
    attributes = {
        "kind": _KIND,
        "format_version": FORMAT_VERSION,
        "window": window,
        "least_length": classifier.least_length_,
        "missing": classifier.n_missing_,
        "rate": classifier.rate_ or 0,
    }
    if isinstance(classifier.random_state, int | np.integer):
        attributes["random_state"] = str(classifier.random_state)
    variables = {
        key: (dims, values[key], {"long_name": about}) for key, (dims, about) in _LAYOUT.items()
    }
    return classifier.reservoir_.to_dataset().assign(variables).assign_attrs(attributes)


def attributes_in(dataset: xr.Dataset, name: str) -> dict[str, Any]:
    """The parameters and fitted attributes of the classifier that ``dataset`` holds."""
    version = dataset.attrs.get("format_version")
    if not isinstance(version, int | np.integer):
        raise InputError(f"{name}: is not a saved FingerprintClassifier")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{name}: has format version {version}, but this attractorlab reads up to version "
            f"{FORMAT_VERSION}. Install a newer attractorlab, or fit the model again"
        )
    try:
        values: dict[str, Any] = {
            key: dataset[key].transpose(*dims).values[()] for key, (dims, _) in _LAYOUT.items()
        }
        parts: Any = (
            part(*(values[key] for key in part._fields))
            for part in (Embedding, KernelRidge, Novelty)
        )
        reservoir = Reservoir(
            dataset["A"], dataset["W"], "leaky", leak=values["leak"], bias=values["bias"]
        )
        entries = (reservoir.nodes + 1) * (reservoir.nodes + 2) // 2
        if values["reference"].shape[1:] != (len(VIEWS), entries):
            raise ValueError("its covariances do not fit its reservoir")
        seed = dataset.attrs.get("random_state")
        return {
            "nodes": reservoir.nodes,
            "random_state": None if seed is None else int(seed),
            "reservoir_": reservoir,
            "identifier_": Identifier(int(dataset.attrs["window"]), *parts),
            "classes_": np.array(values["classes"].tolist()),
            "channels_": values["channel_names"].tolist(),
            "least_length_": int(dataset.attrs["least_length"]),
            "rate_": float(dataset.attrs["rate"]) or None,
            "n_missing_": int(dataset.attrs["missing"]),
        }
    except (KeyError, ValueError) as error:
        raise InputError(f"{name}: is a damaged model file ({error})") from error
