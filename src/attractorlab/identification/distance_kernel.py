"""The compiled sums of Carroll's Eqs. 8 and 11, with one pair of fingerprints in each lane."""

from typing import Any

from attractorlab.compiled.kernel import kernel
from attractorlab.compiled.lanes import NATIVE, load, magnitude, shape_of, sqrt, store, zeros

ABSOLUTE, EUCLIDEAN, PRINTED = range(3)
WIDTH = 4 * NATIVE
_SHAPE = shape_of(WIDTH)


@kernel
def fill_distances(form: int, rows: Any, columns: Any, distances: Any) -> None:
    """``rows`` is (row, feature), and ``columns`` is (group, feature, lane)."""
    zero = zeros(_SHAPE)
    for group in range(len(columns)):
        others = columns[group]
        for row in range(len(rows)):
            total = zero
            for feature in range(rows.shape[1]):
                mine, other = rows[row, feature], load(others, feature * WIDTH, zero)
                if form == ABSOLUTE:
                    total = total + magnitude(other - mine)
                elif form == EUCLIDEAN:
                    total = total + (other - mine) * (other - mine)
                else:
                    total = total + sqrt(magnitude(other * other - mine * mine))
            at = row * distances.shape[1] + group * WIDTH
            store(distances, at, sqrt(total) if form == EUCLIDEAN else total)
