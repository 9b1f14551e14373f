"""The compiled loops that sum products of a reservoir's states, for a signal in each lane."""

from typing import Any

import numpy as np
from numba import uintp

from attractorlab.compiled.kernel import inlined, kernel
from attractorlab.compiled.lanes import fma, load, store, zeros

# Nine sums and their factors fit the sixteen registers of the smallest core.
TILE = 3
# Rows multiplied at a time, so that they stay in the nearest cache.
DEPTH = 16


@kernel
def fill_lead_ins(signals: Any, pieces: Any, samples: Any) -> None:
    """Fill ``samples`` (time, lane) with what precedes each piece (start, length, first row, rows).

    Where that passes the start of its signal, it is reflected.
    """
    samples[:] = 0
    for lane, (start, length, first, _) in enumerate(pieces):
        period = max(1, 2 * length - 2)
        for time in range(len(samples)):
            at = abs(first - len(samples) + time)
            if at >= length:
                at = min(at % period, -at % period)
            samples[time, lane] = signals[start + at]


@kernel
def fill_block(
    signals: Any, kept: Any, pieces: Any, begin: int, samples: Any, weights: Any
) -> None:
    """Copy each piece from row ``begin`` to a lane of ``samples``, with zeros past its end.

    ``weights`` is 1 on the rows that count, and is shorter by the longest delay. An empty ``kept``
    keeps every row.
    """
    reach = len(samples) - len(weights)
    samples[:], weights[:] = 0, 1
    for lane in range(len(pieces)):
        at, rows = pieces[lane, 0] + pieces[lane, 2] + begin, pieces[lane, 3] - begin
        for time in range(min(rows + reach, len(samples))):
            samples[uintp(time), lane] = signals[uintp(at + time)]
        for time in range(max(rows, 0), len(weights)):
            weights[uintp(time), lane] = 0
        for time in range(min(rows, len(weights)) if len(kept) else 0):
            weights[uintp(time), lane] = kept[uintp(at + time)]


@inlined
def _load_three(array: Any, at: int, step: int, like: Any) -> Any:
    return load(array, at, like), load(array, at + step, like), load(array, at + 2 * step, like)


@inlined
def _add_tiles(panels: Any, times: int, sums: Any, to: int, step: int, zero: Any) -> None:
    panel_size = DEPTH * TILE * step
    for row in range(len(panels)):
        for column in range(row + 1):
            aa, ab, ac = _load_three(sums, to, step, zero)
            ba, bb, bc = _load_three(sums, to + 3 * step, step, zero)
            ca, cb, cc = _load_three(sums, to + 6 * step, step, zero)
            for time in range(times):
                a, b, c = _load_three(panels, row * panel_size + time * TILE * step, step, zero)
                x, y, z = _load_three(panels, column * panel_size + time * TILE * step, step, zero)
                aa, ab, ac = fma(a, x, aa), fma(a, y, ab), fma(a, z, ac)
                ba, bb, bc = fma(b, x, ba), fma(b, y, bb), fma(b, z, bc)
                ca, cb, cc = fma(c, x, ca), fma(c, y, cb), fma(c, z, cc)
            _store_three(sums, to, step, aa, ab, ac)
            _store_three(sums, to + 3 * step, step, ba, bb, bc)
            _store_three(sums, to + 6 * step, step, ca, cb, cc)
            to += TILE * TILE * step


@inlined
def _store_three(array: Any, at: int, step: int, a: Any, b: Any, c: Any) -> None:
    store(array, at, a)
    store(array, at + step, b)
    store(array, at + 2 * step, c)


@kernel
def add_products(
    states: Any, samples: Any, weights: Any, delays: Any, panels: Any, sums: Any, shape: Any
) -> None:
    """Add the rows [states, delayed samples, 1] to ``sums`` (lane group, tile × TILE², lane).

    ``states`` is (time, node, lane), and ``samples`` and ``weights`` (0 or 1) are (time, lane).
    ``panels`` (panel, DEPTH, TILE, lane) is room to work in. Tiles cover the lower triangle.
    """
    zero = zeros(shape)
    step = len(shape)
    rows, nodes, width = states.shape
    columns = np.arange(nodes + len(delays) + 1)
    offsets = (columns // TILE * DEPTH * TILE + columns % TILE) * step
    for group in range(len(sums)):
        for first in range(0, rows, DEPTH):
            times = min(DEPTH, rows - first)
            for time in range(times):
                at, to = (first + time) * width + group * step, time * TILE * step
                state = (first + time) * nodes * width + group * step
                weight = load(weights, at, zero)
                for node in range(nodes):
                    value = weight * load(states, state + node * width, zero)
                    store(panels, to + offsets[node], value)
                for target in range(len(delays)):
                    value = weight * load(samples, at + delays[target] * width, zero)
                    store(panels, to + offsets[nodes + target], value)
                store(panels, to + offsets[-1], weight)
            _add_tiles(panels, times, sums, group * sums.shape[1] * step, step, zero)


@kernel
def add_to_owners(sums: Any, places: Any, owners: Any, grams: Any) -> None:
    """Add each lane of ``sums`` to a row of ``grams``, whose entries lie at ``places`` in it."""
    lanes = sums.shape[2]
    for lane, owner in enumerate(owners):
        tiles, gram = sums[lane // lanes, :, lane % lanes], grams[owner]
        for entry in range(len(places)):
            gram[entry] += tiles[places[entry]]
