"""The coordinates of the tracking results."""

from typing import Any

import numpy as np

_LONG_NAMES = {
    "axis": "axis of the plane",
    "block": "stretch of the wandering",
    "capture_radius": "capture radius",
    "connectivity": "connectivity r",
    "cycle": "memory cycle μ",
    "example": "sample chase",
    "family": "kind of trajectory",
    "pattern": "memory pattern",
    "period": "period of K steps",
    "phase": "place in the cycle λ",
    "search": "how the object searches",
    "start_distance": "start distance d",
    "staying_time": "staying time l",
    "step_length": "target's step length SL",
    "time": "step",
    "trajectory": "target's trajectory",
    "trial": "random initial state",
}


def labelled(**coordinates: Any) -> dict[str, Any]:
    """xarray coordinates with their long names. A single value makes a scalar coordinate."""
    return {
        name: (
            name if np.ndim(values) else (),
            np.asarray(values),
            {"long_name": _LONG_NAMES[name]},
        )
        for name, values in coordinates.items()
    }
