"""Householder QR of tall matrices that arrive in blocks of rows, one matrix in each lane.

Only the triangular factor is kept, so memory does not grow with the rows. Columns are stored in
panels of four, (panel, row, column in the panel, lane), which one wide vector can hold.
"""

from typing import Any

from attractorlab.compiled.kernel import inlined, kernel
from attractorlab.compiled.lanes import (
    NATIVE,
    REGISTERS,
    fma,
    load,
    shape_of,
    sqrt,
    store,
    zeros,
)

PANEL = 4
_ROW = PANEL * NATIVE
_ONE_COLUMN, _WHOLE_PANEL = shape_of(NATIVE), shape_of(_ROW)
# The columns updated together: four sums for each must fit in the registers.
_TILE = shape_of(NATIVE * REGISTERS // 8)
# Where the panel's work lies in `notes`: four rows of dot products, then one row each.
_LEADS, _SCALES, _MOVES = PANEL * _ROW, (PANEL + 1) * _ROW, (PANEL + 2) * _ROW
NOTES = (PANEL + 3) * _ROW


@inlined
def _reflect_panel(top: Any, block: Any, notes: Any, rows: int) -> None:
    """Zero one panel of the block against the four rows ``top`` of the factor.

    Reflector p is I − scale v vᵀ, where v is its lead over what is left in the block's column p.
    The factor's diagonal changes sign as needed to stay positive.
    """
    one, wide = zeros(_ONE_COLUMN), zeros(_WHOLE_PANEL)
    for p in range(PANEL):
        column = p * NATIVE
        dots = wide
        for row in range(0, rows * _ROW, _ROW):
            dots = fma(load(block, row + column, one), load(block, row, wide), dots)
        store(notes, p * _ROW, dots)
        diagonal = load(top, p * _ROW + column, one)
        length = sqrt(fma(diagonal, diagonal, load(notes, p * _ROW + column, one)))
        lead = diagonal + length
        scale = 1.0 / (length * lead)
        store(notes, _LEADS + column, lead)
        store(notes, _SCALES + column, scale)
        old = load(top, p * _ROW, wide)
        store(notes, _MOVES, fma(lead, old, dots) * (0.0 - scale))
        for done in range(p + 1):
            store(notes, _MOVES + done * NATIVE, one)
        moves = load(notes, _MOVES, wide)
        store(top, p * _ROW, 0.0 - fma(lead, moves, old))
        store(top, p * _ROW + column, length)
        if p < PANEL - 1:
            for row in range(0, rows * _ROW, _ROW):
                store(
                    block, row, fma(load(block, row + column, one), moves, load(block, row, wide))
                )


@inlined
def _move(top: Any, at: int, notes: Any, p: int, dots: Any) -> Any:
    """Apply reflector p to a tile of the factor; return how much of v the block's tile gains."""
    one = zeros(_ONE_COLUMN)
    lead, old = load(notes, _LEADS + p * NATIVE, one), load(top, at + p * _ROW, dots)
    move = fma(lead, old, dots) * (0.0 - load(notes, _SCALES + p * NATIVE, one))
    store(top, at + p * _ROW, 0.0 - fma(lead, move, old))
    return move


@inlined
def _reflect_tile(top: Any, at: int, block: Any, start: int, notes: Any, rows: int) -> None:
    """Apply the panel's four reflectors to some later columns, in two passes over them."""
    one, tile = zeros(_ONE_COLUMN), zeros(_TILE)
    a = b = c = d = tile
    for row in range(0, rows * _ROW, _ROW):
        values = load(block, start + row, tile)
        a = fma(load(block, row, one), values, a)
        b = fma(load(block, row + NATIVE, one), values, b)
        c = fma(load(block, row + 2 * NATIVE, one), values, c)
        d = fma(load(block, row + 3 * NATIVE, one), values, d)
    # Each reflector sees the columns as the earlier ones left them.
    a = _move(top, at, notes, 0, a)
    b = _move(top, at, notes, 1, fma(load(notes, _ROW, one), a, b))
    c = fma(load(notes, 2 * _ROW + NATIVE, one), b, fma(load(notes, 2 * _ROW, one), a, c))
    c = _move(top, at, notes, 2, c)
    d = fma(load(notes, 3 * _ROW + NATIVE, one), b, fma(load(notes, 3 * _ROW, one), a, d))
    d = _move(top, at, notes, 3, fma(load(notes, 3 * _ROW + 2 * NATIVE, one), c, d))
    for row in range(0, rows * _ROW, _ROW):
        values = fma(load(block, row, one), a, load(block, start + row, tile))
        values = fma(load(block, row + NATIVE, one), b, values)
        values = fma(load(block, row + 2 * NATIVE, one), c, values)
        store(block, start + row, fma(load(block, row + 3 * NATIVE, one), d, values))


@kernel
def absorb(factor: Any, states: Any, others: Any, first_lane: int, block: Any, notes: Any) -> None:
    """Add rows [states | others], each (row, column, lane), to the factors of NATIVE lanes.

    ``factor`` is (panel of rows, panel of columns, row, column, lane).
    """
    one = zeros(_ONE_COLUMN)
    rows, nodes, width = states.shape
    panels, stride = len(factor), block[0].size
    for column in range(nodes + others.shape[1]):
        source, index = (states, column) if column < nodes else (others, column - nodes)
        to = column // PANEL * stride + column % PANEL * NATIVE
        for row in range(rows):
            at = (row * source.shape[1] + index) * width + first_lane
            store(block, to + row * _ROW, load(source, at, one))
    for panel in range(panels):
        top, rest = factor[panel, panel:], block[panel:]
        _reflect_panel(top, rest, notes, rows)
        for later in range(1, panels - panel):
            for part in range(0, _ROW, len(_TILE)):
                _reflect_tile(
                    top, later * PANEL * _ROW + part, rest, later * stride + part, notes, rows
                )


@inlined
def _entry(factor: Any, row: int, column: int) -> Any:
    panel = row // PANEL * len(factor) + column // PANEL
    at = (panel * PANEL + row % PANEL) * _ROW + column % PANEL * NATIVE
    return load(factor, at, zeros(_ONE_COLUMN))


@kernel
def back_substitute(factor: Any, first_target: int, solutions: Any, leftovers: Any) -> None:
    """Fill ``solutions`` (target, feature, lane), and ``leftovers`` with the squared residuals."""
    one = zeros(_ONE_COLUMN)
    targets, features, _ = solutions.shape
    for target in range(targets):
        column, solution = first_target + target, solutions[target]
        for row in range(features - 1, -1, -1):
            known = one
            for later in range(row + 1, features):
                known = fma(_entry(factor, row, later), load(solution, later * NATIVE, one), known)
            store(
                solution,
                row * NATIVE,
                (_entry(factor, row, column) - known) / _entry(factor, row, row),
            )
        squares = one
        for row in range(features, column + 1):
            squares = fma(_entry(factor, row, column), _entry(factor, row, column), squares)
        store(leftovers, target * NATIVE, squares)
