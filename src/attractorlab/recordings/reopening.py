"""Opening the gaps that ``read_recording`` closed, since a join would look like a fault."""

from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray


def kept_samples(series: Any) -> NDArray[np.intp] | None:
    """Where each sample was, counted from the first, if some were left out between them."""
    places = series.coords.get("sample") if isinstance(series, xr.DataArray) else None
    if places is None or places.dims != ("time",) or places.dtype.kind != "i" or len(places) < 2:
        return None
    kept = places.values - places.values[0]
    # A series that was thinned or reordered afterwards is taken as it is.
    return kept if np.diff(kept).min() == 1 and kept[-1] < 2 * len(kept) else None


def reopened(series: Any) -> Any:
    """With NaN in those gaps. Anything else is returned as it is."""
    if (kept := kept_samples(series)) is None:
        return series
    every, time = np.arange(kept[-1] + 1), series["time"]
    whole = series.reset_coords(drop=True).assign_coords(time=kept).reindex(time=every)
    return whole.assign_coords(time=("time", np.interp(every, kept, time), time.attrs))
