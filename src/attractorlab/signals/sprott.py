"""One Sprott signal, as the paper samples it."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from attractorlab.checks.arrays import finite_array, whole_number
from attractorlab.checks.errors import InputError
from attractorlab.signals.catalogue import SPROTT
from attractorlab.signals.integrate import integrate


def sprott(
    system: str, points: int, *, start: Sequence[float] | None = None
) -> NDArray[np.float64]:
    """The x signal of Sprott's system "A" to "S": RK4 at step 0.01, every 50th point.

    A lead-in of 2,000 samples is dropped. ``start`` replaces the default (x, y, z).
    """
    name = str(system).upper()
    if name not in SPROTT:
        raise InputError(f"system must be one of {', '.join(SPROTT)}, not {system!r}")
    flow = SPROTT[name]
    if start is not None:
        values = finite_array(start, "start", "variable").tolist()
        if len(values) != len(flow.start):
            raise InputError(f"start must be (x, y, z), not {start}")
        flow = flow.model_copy(update={"start": values})
    return integrate({name: flow}, whole_number(points, "points", 1))[0]
