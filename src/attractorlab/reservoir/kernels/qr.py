"""The machine code that takes a block of rows into a least-squares problem.

The *factor* has a column for each feature (the constant first) and each target, and spare ones that
fill up the last tile and panel. Its first rows are those of QR's triangular factor. The others sum
the products of what QR has left of the columns. No target changes another.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

from attractorlab.compiled.formula_functions import fma
from attractorlab.compiled.machine_code import REALS, WHOLE, Code
from attractorlab.reservoir.kernels.reflectors import (
    PANEL,
    TILE,
    products,
    reflect_panel,
    reflect_tile,
)

SPARE = TILE + PANEL - 1  # columns


@cache
def absorb_kernel(width: int) -> Callable[..., None]:
    """Adds the ``rows`` of ``block``, with QR on the first ``reflected`` features.

    The block is (column, row, width), with the factor's columns, and is used up. ``height`` and
    ``depth`` are the lengths of a column of the factor and of the block. ``squares``
    (target, width) sums what is left of the targets.
    """
    code = Code(*[WHOLE] * 5, *[REALS] * 3, WHOLE)
    nodes, targets, reflected, height, depth, block, factor, squares, rows = code.arguments
    features = code.add(nodes, WHOLE(1))
    end = code.add(features, targets)

    def in_block(columns: list[Any]) -> list[Any]:
        return [code.at(block, column, depth) for column in columns]

    def in_factor(columns: list[Any], row: Any) -> list[Any]:
        return [code.at(code.at(factor, row), column, height) for column in columns]

    def groups(start: Any, stop: Any, size: int) -> Any:
        """Loops over the columns from ``start``, ``size`` at a time, until ``stop`` is reached."""
        count = code.sdiv(code.add(code.sub(stop, start), WHOLE(size - 1)), WHOLE(size))
        for number in code.loop(count):
            first = code.add(start, code.mul(number, WHOLE(size)))
            yield [code.add(first, WHOLE(place)) for place in range(size)]

    def real_or(column: Any, other: Any) -> Any:
        return code.select(code.icmp_signed("<", column, features), column, other)

    for own in groups(WHOLE(0), reflected, PANEL):
        top, spare = own[0], code.add(targets, WHOLE(TILE))
        own = [real_or(column, code.add(column, spare)) for column in own]
        panel = in_block(own)
        found = reflect_panel(code, in_factor(own, top), panel, rows, width)
        for later in groups(real_or(code.add(top, WHOLE(PANEL)), features), end, TILE):
            reflect_tile(code, in_factor(later, top), in_block(later), panel, found, rows, width)

    for own in groups(reflected, features, PANEL):
        for later in groups(own[0], end, TILE):
            sums = products(code, in_block(own), in_block(later), rows, width)
            for total, place in zip(sums, in_factor(later, own[0]), strict=True):
                code.write(code.fadd(code.read(place, PANEL), total), place)

    for target in code.loop(targets):
        column = code.at(block, code.add(features, target), depth)
        sums = [code.read(code.at(squares, target, width), width)]
        for row in code.loop(rows, sums):
            value = code.read(code.at(column, row, width), width)
            sums[0] = fma(code, value, value, sums[0])
        code.write(sums[0], code.at(squares, target, width))
    return code.compiled(keep_as="absorb")
