"""Reading a user's target from a table of waypoints."""

import re
from pathlib import Path

import xarray as xr

from attractorlab.errors import InputError
from attractorlab.tables.numbers import read_table
from attractorlab.tracking.labels import labelled
from attractorlab.tracking.targets import checked_waypoints


def read(path: Path, name: str, capture_radius: float) -> xr.Dataset:
    """The columns named x and y, or else the only two."""
    table = read_table(path)
    named = [
        [column for column in table if re.fullmatch(rf"\W*{axis}(\W.*|_.*)?", str(column), re.I)]
        for axis in "xy"
    ]
    if all(len(columns) == 1 for columns in named):
        table = table[named[0] + named[1]]
    elif table.shape[1] != 2 or any(named):
        raise InputError(
            f"{path}: needs one column of numbers named x and one named y, or just two columns; "
            f"it has {', '.join(map(str, table.columns)) or 'none'}"
        )
    if len(gaps := table.index[table.isna().any(axis=1)]):
        raise InputError(f"{path}, line {gaps[0]}: a waypoint needs both x and y")
    points = checked_waypoints(table.to_numpy(), path, capture_radius)
    return xr.Dataset(
        {"waypoints": (("point", "axis"), points, {"long_name": "target's waypoint"})},
        labelled(trajectory=name, axis=["x", "y"]),
    )
