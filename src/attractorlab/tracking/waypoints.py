"""Reading a user's target from a table of waypoints."""

import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from attractorlab.checks.errors import InputError
from attractorlab.io.tables.numbers import read_table
from attractorlab.tracking.targets import checked_waypoints


def read_waypoints(path: Path, capture_radius: float) -> NDArray[np.float64]:
    """The columns named x and y (or X [m], pos_x and the like), or else the only two."""
    table = read_table(path)
    words = {column: re.findall("[a-z]+", str(column).lower()) for column in table}
    named = [[column for column in table if axis in words[column]] for axis in "xy"]
    if len(named[0]) == len(named[1]) == 1 and named[0] != named[1]:
        table = table[named[0] + named[1]]
    elif table.shape[1] != 2 or any(named):
        raise InputError(
            f"{path}: needs one column of numbers named x and one named y, or just two columns; "
            f"it has {', '.join(map(str, table.columns)) or 'none'}"
        )
    if len(gaps := table.index[table.isna().any(axis=1)]):
        raise InputError(f"{path}, line {gaps[0]}: a waypoint needs both x and y")
    return checked_waypoints(table.to_numpy(), path, capture_radius)
