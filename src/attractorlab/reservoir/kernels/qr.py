"""The machine code for least squares by QR, on rows that arrive in blocks.

Only the triangular factor is kept, so memory does not grow with the rows. Its columns are the
features, the targets, and spare ones that fill up the last tile and the last panel. Targets are
only reflected, so none of them changes another.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

from attractorlab.compiled.formula_functions import fma
from attractorlab.compiled.machine_code import REALS, WHOLE, Code
from attractorlab.reservoir.kernels.reflectors import PANEL, TILE, reflect_panel, reflect_tile


def _triangulate(
    code: Code,
    features: Any,
    targets: Any,
    factor: Any,
    height: Any,
    block: Any,
    depth: Any,
    rows: Any,
    width: int,
) -> None:
    """``height`` and ``depth`` are the lengths of a column of the factor and of the block."""
    columns, spare = code.add(features, targets), code.add(targets, WHOLE(TILE))
    for number in code.loop(code.sdiv(height, WHOLE(PANEL))):
        first = code.mul(number, WHOLE(PANEL))
        top = code.at(factor, first)
        *own, after = (code.add(first, WHOLE(p)) for p in range(PANEL + 1))
        own = [code.select(code.icmp_signed("<", c, features), c, code.add(c, spare)) for c in own]
        after = code.select(code.icmp_signed("<", after, features), after, features)
        panel = [code.at(block, column, depth) for column in own]
        found = reflect_panel(code, [code.at(top, c, height) for c in own], panel, rows, width)
        left = code.sub(columns, after)
        for count in code.loop(code.sdiv(code.add(left, WHOLE(TILE - 1)), WHOLE(TILE))):
            start = code.add(after, code.mul(count, WHOLE(TILE)))
            later = [code.add(start, WHOLE(column)) for column in range(TILE)]
            tops = [code.at(top, column, height) for column in later]
            tile = [code.at(block, column, depth) for column in later]
            reflect_tile(code, tops, tile, panel, found, rows, width)


@cache
def absorb_kernel(width: int) -> Callable[..., None]:
    """Adds the rows [states, 1, wanted] × kept to the factor, and their residuals to ``squares``.

    ``states`` and ``wanted`` are (row, column, lanes), of which the first ``width`` lanes are read;
    ``kept`` is (row, width) and ``squares`` is (target, width).
    """
    code = Code(*[WHOLE] * 6, *[REALS] * 6)
    nodes, targets, height, depth, lanes, rows = code.arguments[:6]
    states, wanted, kept, block, factor, squares = code.arguments[6:]
    features = code.add(nodes, WHOLE(1))
    for row in code.loop(rows):
        keep, to = code.read(code.at(kept, row, width), width), code.at(block, row, width)
        code.write(keep, code.at(to, nodes, depth))
        for source, count, first in ((states, nodes, 0), (wanted, targets, features)):
            start = code.at(source, row, code.mul(count, lanes))
            for column in code.loop(count):
                value = code.fmul(keep, code.read(code.at(start, column, lanes), width))
                code.write(value, code.at(code.at(to, first, depth), column, depth))
    _triangulate(code, features, targets, factor, height, block, depth, rows, width)
    for target in code.loop(targets):
        column = code.at(block, code.add(features, target), depth)
        sums = [code.read(code.at(squares, target, width), width)]
        for row in code.loop(rows, sums):
            value = code.read(code.at(column, row, width), width)
            sums[0] = fma(code, value, value, sums[0])
        code.write(sums[0], code.at(squares, target, width))
    return code.compiled()


@cache
def substitute_kernel() -> Callable[..., None]:
    """Turns the factor's columns of targets into their coefficients, by back substitution."""
    code = Code(WHOLE, WHOLE, WHOLE, REALS)
    features, targets, height, factor = code.arguments
    for target in code.loop(targets):
        solution = code.at(factor, code.add(features, target), height)
        for done in code.loop(features):
            last = code.sub(code.sub(features, done), WHOLE(1))
            column, own = code.at(factor, last, height), code.at(solution, last)
            value = code.fdiv(code.load(own), code.load(code.at(column, last)))
            code.store(value, own)
            for row in code.loop(last):
                known = code.fmul(value, code.load(code.at(column, row)))
                entry = code.at(solution, row)
                code.store(code.fsub(code.load(entry), known), entry)
    return code.compiled()
