"""Measuring a batch of points, each of which is computed only once."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from inspect import signature
from pathlib import Path
from typing import Any

import xarray as xr

from attractorlab.caching import store
from attractorlab.caching.keys import digest, file_digest
from attractorlab.caching.stage import stage_function
from attractorlab.checks.errors import DivergenceError, InputError


def remembered(path: Path, compute: Callable[[], xr.Dataset]) -> xr.Dataset:
    """The dataset at ``path``, computed first unless it is there and whole."""
    with suppress(InputError):
        return store.load(path)
    computed = compute()
    store.save(computed, path)
    return computed


def _or_its_reason(measure: Callable[[], xr.Dataset]) -> xr.Dataset:
    reason = ""
    try:
        measured = measure()
    except DivergenceError as error:
        measured, reason = xr.Dataset(), str(error)
    return measured.assign(reason=((), reason, {"long_name": "why there is no value, if none"}))


def measure_batch(
    stage: str, points: dict[str, dict[str, Any]], cache: str, **inputs: xr.Dataset
) -> xr.Dataset:
    """What ``stage`` gives for each point's arguments, over a dimension ``point``.

    ``cache`` is a folder for this version of the stage's code. A stage with an argument of that
    name keeps there what its points share.
    """
    measure = partial(stage_function(stage), **inputs)
    if "cache" in signature(measure).parameters:
        measure = partial(measure, cache=cache)
    read = digest([file_digest(Path(dataset.encoding["source"])) for dataset in inputs.values()])
    measured = [
        remembered(
            Path(cache, f"{name}-{read[:12]}.nc"),
            partial(_or_its_reason, partial(measure, **arguments)),
        )
        for name, arguments in points.items()
    ]
    return _joined(measured).assign_coords(point=("point", [*points], {"long_name": "point"}))


def _joined(points: list[xr.Dataset]) -> xr.Dataset:
    """Along ``point``, with NaN or no text where one diverged."""
    together = xr.concat(points, "point", data_vars="all", join="outer", combine_attrs="drop")
    described = {name: v.attrs for point in points for name, v in point.variables.items()}
    for name, attributes in described.items():
        if name in together.data_vars and together[name].dtype == object:
            together[name] = together[name].fillna("").astype(str)
        together[name].attrs = attributes
    return together
