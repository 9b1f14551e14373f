"""The compiled loop for dot products whose rounding does not depend on the batch."""

from typing import Any

from attractorlab.compiled.kernel import kernel
from attractorlab.compiled.lanes import fma, load, store, zeros


@kernel
def lane_products(columns: Any, rows: Any, out: Any, shape: Any) -> None:
    """``out`` (row, lane) = ``rows`` (row, feature) times ``columns`` (feature, lane)."""
    zero = zeros(shape)
    width, last = len(shape), len(rows) - 1
    # Three rows share each load. Past the end, the last row is simply done again.
    for first in range(0, len(rows), 3):
        second, third = min(first + 1, last), min(first + 2, last)
        a = b = c = zero
        for feature in range(len(columns)):
            column = load(columns, feature * width, zero)
            a = fma(rows[first, feature], column, a)
            b = fma(rows[second, feature], column, b)
            c = fma(rows[third, feature], column, c)
        store(out, first * width, a)
        store(out, second * width, b)
        store(out, third * width, c)
