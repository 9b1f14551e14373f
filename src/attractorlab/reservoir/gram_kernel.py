"""The compiled loop that sums products of a reservoir's states, for a signal in each lane."""

from typing import Any

from attractorlab.compiled.kernel import inlined, kernel
from attractorlab.compiled.lanes import fma, load, store, zeros

# Nine sums and their factors fit the sixteen registers of the smallest core.
TILE = 3


@kernel
def add_products(
    states: Any, samples: Any, kept: Any, delays: Any, panels: Any, sums: Any, shape: Any
) -> None:
    """Add the rows [states, delayed samples, 1] to ``sums`` (lane group, tile, TILE², lane).

    ``states`` is (time, node, lane), and ``samples`` and ``kept`` (0 or 1) are (time, lane).
    ``panels`` (panel, time, TILE, lane) is room to work in. Tiles cover the lower triangle.
    """
    zero = zeros(shape)
    step = len(shape)
    times, nodes, width = states.shape
    panel_size = panels[0].size
    for group in range(len(sums)):
        for column in range(nodes + len(delays) + 1):
            to = column // TILE * panel_size + column % TILE * step
            for time in range(times):
                at = time * width + group * step
                value = load(kept, at, zero)
                if column < nodes:
                    value = value * load(states, at + (time * (nodes - 1) + column) * width, zero)
                elif column < nodes + len(delays):
                    value = value * load(samples, at + delays[column - nodes] * width, zero)
                store(panels, to + time * TILE * step, value)
        to = group * sums[0].size
        for row in range(len(panels)):
            for column in range(row + 1):
                aa, ab, ac = _load_three(sums, to, step, zero)
                ba, bb, bc = _load_three(sums, to + 3 * step, step, zero)
                ca, cb, cc = _load_three(sums, to + 6 * step, step, zero)
                for at in range(0, times * TILE * step, TILE * step):
                    a, b, c = _load_three(panels, row * panel_size + at, step, zero)
                    x, y, z = _load_three(panels, column * panel_size + at, step, zero)
                    aa, ab, ac = fma(a, x, aa), fma(a, y, ab), fma(a, z, ac)
                    ba, bb, bc = fma(b, x, ba), fma(b, y, bb), fma(b, z, bc)
                    ca, cb, cc = fma(c, x, ca), fma(c, y, cb), fma(c, z, cc)
                for total in (aa, ab, ac, ba, bb, bc, ca, cb, cc):
                    store(sums, to, total)
                    to += step


@inlined
def _load_three(array: Any, at: int, step: int, like: Any) -> Any:
    return load(array, at, like), load(array, at + step, like), load(array, at + 2 * step, like)


@kernel
def add_to_owners(sums: Any, owners: Any, grams: Any) -> None:
    """Add each lane of ``sums`` to the whole symmetric matrix of its signal."""
    lanes = sums.shape[3]
    for lane, owner in enumerate(owners):
        tiles, gram = sums[lane // lanes, :, :, lane % lanes], grams[owner]
        for row in range(len(gram)):
            first = row // TILE * (row // TILE + 1) // 2
            for column in range(row + 1):
                gram[row, column] += tiles[
                    first + column // TILE, row % TILE * TILE + column % TILE
                ]
                gram[column, row] = gram[row, column]
