"""How soon a reservoir forgets its past, so that a run can start near the rows that are wanted."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from attractorlab.reservoir.driver import Circuit, Driver

# The largest input of the pasts tried. Normalised signals, even with as much noise, stay below it.
AMPLITUDE = 6.0
# Long enough to flip a node that latches, if it is quick enough to be found forgetful.
_PAST = 64
# States this close, as a share of the largest, differ by rounding alone.
_ROUNDING = 1e-14
# A signal can slow the forgetting, so a lead-in is this much longer than the time measured.
_MARGIN = 1.2
_BLOCK = 32


def alike(one: NDArray[np.float64], other: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Whether states (node, ...) agree as closely as a lead-in should bring them."""
    with np.errstate(invalid="ignore"):
        return np.asarray(
            np.abs(one - other).max(axis=0) <= 10 * _ROUNDING * np.abs(other).max(axis=0)
        )


@lru_cache(2)
def lead_in(circuit: Circuit, longest: int) -> int | None:
    """The samples after which very different pasts leave the same state, if at most ``longest``.

    The pasts are silence, both extremes held, and both in turn. Silence follows them, in which a
    saturating node forgets most slowly. None if the states stay apart, or one diverges.
    """
    driver = Driver(circuit, 4, _BLOCK)
    in_turn = np.sign(np.sin(np.arange(1, _PAST + 1) ** 2))
    driver.skip(AMPLITUDE * np.array(np.broadcast_arrays(0, 1, -1, in_turn)))
    if circuit.diverged(driver.state).any():
        return None
    close = _ROUNDING * np.abs(driver.state).max()
    for start in range(0, int(longest / _MARGIN), _BLOCK):
        states = driver.advance(np.zeros((4, _BLOCK)))[:, :, :4]
        with np.errstate(invalid="ignore"):
            apart = ~(np.abs(states - states[:, :, :1]).max(axis=(1, 2)) <= close)
        if not apart[-1]:
            needed = math.ceil(_MARGIN * (start + apart.sum() + 1))
            return needed if needed <= longest else None
    return None
