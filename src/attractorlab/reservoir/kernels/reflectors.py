"""Householder reflectors as machine code, which zero a block of rows against a triangular factor.

Both are stored by columns, and a vector's lanes hold different rows. Reflectors are found for a
*panel* of columns at a time, and applied together to each *tile* of later columns.
"""

from typing import Any

from attractorlab.compiled.formula_functions import apply, constants, fma
from attractorlab.compiled.machine_code import LANE, Code, picked

# A sum for each pair of a panel's and a tile's columns takes 12 of the 16 registers.
PANEL, TILE = 4, 3


def _lane(code: Code, vector: Any, lane: int, width: int = PANEL) -> Any:
    """One lane's value in ``width`` lanes."""
    return picked(code, vector, vector, [lane] * width)


def _totals(code: Code, vectors: list[Any]) -> Any:
    """The sum of each of four vectors' lanes, as one vector."""

    def added(one: Any, other: Any, left: list[int], right: list[int]) -> Any:
        return code.fadd(picked(code, one, other, left), picked(code, one, other, right))

    if vectors[0].type.count == 2 * PANEL:
        vectors = [added(vector, vector, [0, 1, 2, 3], [4, 5, 6, 7]) for vector in vectors]
    first, second = (added(vectors[n], vectors[n + 1], [0, 4, 2, 6], [1, 5, 3, 7]) for n in (0, 2))
    return added(first, second, [0, 1, 6, 7], [2, 3, 4, 5])


def _combined(code: Code, columns: list[Any], vector: Any) -> Any:
    """The product of a small matrix with a vector."""
    total = constants([0.0] * PANEL)
    for lane, column in enumerate(columns):
        total = fma(code, column, _lane(code, vector, lane), total)
    return total


def reflect_panel(
    code: Code, tops: list[Any], panel: list[Any], rows: Any, width: int
) -> tuple[Any, list[Any]]:
    """Zero the block's columns ``panel`` against their four rows of the factor, at ``tops``.

    Reflector p is I − v vᵀ/(length × lead), where v is its lead above what is left in column p. It
    is negated, which keeps the factor's diagonal positive. Returns the leads, and the columns of
    the matrix that turns a later column's products with the v's into how much it gains of each.
    """
    leads = constants([0.0] * PANEL)
    gain_rows: list[Any] = []
    gains: dict[int, Any] = {}
    for p in range(PANEL):
        sums = [constants([0.0] * width)] * PANEL
        for row in code.loop(rows, sums):
            values = [code.read(code.at(column, row, width), width) for column in panel]
            for later, gain in gains.items():  # the reflector before, applied on the way
                values[later] = fma(code, values[p - 1], gain, values[later])
                code.write(values[later], code.at(panel[later], row, width))
            sums[:] = [fma(code, values[p], *pair) for pair in zip(values, sums, strict=True)]
        dots, old = _totals(code, sums), constants([0.0] * PANEL)
        for column in range(p, PANEL):
            old = code.insert_element(old, code.load(code.at(tops[column], p)), LANE(column))
        length = _lane(code, apply(code, "sqrt", [fma(code, old, old, dots)], ()), p)
        lead = code.fadd(_lane(code, old, p), length)
        scale = code.fdiv(constants([-1.0] * PANEL), code.fmul(length, lead))
        gained = code.fmul(fma(code, lead, old, dots), scale)
        new = code.fneg(fma(code, lead, gained, old))
        for column in range(p, PANEL):
            value = code.extract_element(length if column == p else new, LANE(column))
            code.store(value, code.at(tops[column], p))
        gains = {later: _lane(code, gained, later, width) for later in range(p + 1, PANEL)}
        leads = code.insert_element(leads, code.extract_element(lead, LANE(p)), LANE(p))
        # Each reflector sees a column as the earlier ones left it.
        own = constants([float(lane == p) for lane in range(PANEL)])
        gain_rows.append(code.fmul(code.fadd(own, _combined(code, gain_rows, dots)), scale))
    columns = [constants([0.0] * PANEL)] * PANEL
    for p, row in enumerate(gain_rows):
        for q in range(p + 1):
            columns[q] = code.insert_element(
                columns[q], code.extract_element(row, LANE(q)), LANE(p)
            )
    return leads, columns


def _row(code: Code, columns: list[Any], row: Any, width: int) -> list[Any]:
    return [code.read(code.at(column, row, width), width) for column in columns]


def products(code: Code, panel: list[Any], tile: list[Any], rows: Any, width: int) -> list[Any]:
    """For each of the tile's columns, the vector of its products with the panel's."""
    sums = [constants([0.0] * width)] * (PANEL * TILE)
    for row in code.loop(rows, sums):
        values = _row(code, tile, row, width)
        for p, own in enumerate(_row(code, panel, row, width)):
            pairs = zip(values, sums[p::PANEL], strict=True)
            sums[p::PANEL] = [fma(code, own, *pair) for pair in pairs]
    return [_totals(code, sums[first : first + PANEL]) for first in range(0, len(sums), PANEL)]


def reflect_tile(
    code: Code,
    tops: list[Any],
    tile: list[Any],
    panel: list[Any],
    found: Any,
    rows: Any,
    width: int,
) -> None:
    """Apply what ``reflect_panel`` has ``found`` to later columns, in two passes over them."""
    (leads, gain_columns), gains = found, []
    for top, product in zip(tops, products(code, panel, tile, rows, width), strict=True):
        old = code.read(top, PANEL)
        gained = _combined(code, gain_columns, fma(code, leads, old, product))
        code.write(code.fneg(fma(code, leads, gained, old)), top)
        gains += [_lane(code, gained, p, width) for p in range(PANEL)]
    for row in code.loop(rows):
        values = _row(code, tile, row, width)
        for p, reflector in enumerate(_row(code, panel, row, width)):
            pairs = zip(gains[p::PANEL], values, strict=True)
            values = [fma(code, reflector, *pair) for pair in pairs]
        for value, column in zip(values, tile, strict=True):
            code.write(value, code.at(column, row, width))
