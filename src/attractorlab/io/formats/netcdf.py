"""netCDF files, by the CF conventions: times, coordinates, bounds, scales and masks."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from attractorlab.caching.store import HDF5_LOCK
from attractorlab.io.contents import Contents, parsing
from attractorlab.io.formats.variables import Variable, pick_signals, variables_in
from attractorlab.io.settings import ReadingSettings
from attractorlab.io.units import seconds_in


def read(path: Path, reading: ReadingSettings) -> Contents:
    import netCDF4  # after the store, which turns off HDF5's file locks

    with HDF5_LOCK, parsing(path, "netCDF"), netCDF4.Dataset(path) as file:
        times: set[str] = set()
        others: dict[str, str] = {}
        contents = pick_signals(path, _variables(file, "", times, others), reading)
        if file.data_model.startswith("NETCDF3"):  # which would read what is cut off as zeros
            stored = sum(v.size * v.dtype.itemsize for v in file.variables.values())
            if path.stat().st_size < stored:
                raise OSError("it is cut short")
    contents.clocks = times
    contents.left_out |= others
    return contents


def _is_time(variable: Any) -> bool:
    unit = str(getattr(variable, "units", ""))
    is_coordinate = variable.dimensions == (variable.name,)
    return variable.ndim == 1 and (
        ((" since " in unit or is_coordinate) and seconds_in(unit) is not None)
        or getattr(variable, "axis", "") == "T"
        or "time" in (getattr(variable, "standard_name", ""), variable.name.lower())
    )


def _variables(
    group: Any, prefix: str, times: set[str], others: dict[str, str]
) -> Iterator[Variable]:
    """The data and times of a group and those within it. Fills ``times`` and ``others``."""
    members = group.variables
    timed = {variable.dimensions[0] for variable in members.values() if _is_time(variable)}
    described = {
        name: reason
        for holder in (group, *members.values())
        for key, reason in (("coordinates", "a coordinate"), ("bounds", "bounds"))
        for name in str(getattr(holder, key, "")).split()
    }
    yield from _settings(prefix.rstrip("."), group)
    for key, variable in members.items():
        name, dimensions = prefix + key, variable.dimensions
        if np.dtype(variable.dtype).kind not in "fiu":
            continue
        if _is_time(variable):
            times.add(name)
        elif variable.size > 1 and (key in described or dimensions == (key,)):
            if timed & {*dimensions} or not timed:
                others[name] = described.get(key, "a coordinate")
            continue
        elif timed and variable.size > 1 and not timed & {*dimensions}:
            others[name] = "not over time"
            continue
        yield from _settings(name, variable)
        axis = next((at for at, dimension in enumerate(dimensions) if dimension in timed), None)
        unit = str(getattr(variable, "units", ""))
        if " since " in unit and getattr(variable, "calendar", "").endswith(("_day", "leap")):
            unit = unit.partition(" since ")[0]  # a model's calendar has no true dates
        labels = _channel_names(members, variable, timed)
        yield Variable(name, variable.shape, partial(_values, variable), unit, axis, labels)
    for key, inner in group.groups.items():
        yield from _variables(inner, f"{prefix}{key}.", times, others)


def _settings(name: str, holder: Any) -> Iterator[Variable]:
    for key, value in vars(holder).items():
        if np.isscalar(value):
            yield from variables_in(f"{name}.{key}", value)


def _channel_names(members: dict[str, Any], variable: Any, timed: set[str]) -> list[str] | None:
    """The words along a matrix's other dimension, if no other matrix would share them."""
    across = [name for name in variable.dimensions if name in members and name not in timed]
    if variable.ndim != 2 or not across or np.dtype(members[across[0]].dtype).kind not in "US":
        return None
    names = [str(name) for name in members[across[0]][:]]
    alike = sum(
        other.ndim == 2 and {*other.dimensions} == {*variable.dimensions}
        for other in members.values()
    )
    if len(set(names)) < len(names):
        return None
    return names if alike == 1 else [f"{variable.name} {name}" for name in names]


def _values(variable: Any) -> Any:
    values = variable[...]
    if getattr(variable, "dtype", None) == np.int8 and vars(variable).get("dtype") == "bool":
        return np.asarray(values, bool)  # as xarray stores flags
    return (
        np.ma.filled(values.astype(float), np.nan)
        if np.ma.is_masked(values)
        else np.asarray(values)
    )
