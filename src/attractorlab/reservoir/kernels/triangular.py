"""The machine code that finishes a least-squares problem, from the factor that `qr` has filled."""

from collections.abc import Callable
from functools import cache, reduce
from typing import Any

from attractorlab.compiled.formula_functions import constants, fma
from attractorlab.compiled.machine_code import LANE, REAL, REALS, WHOLE, Code

STRIDE = 4  # rows read at once; a column needs as many spare ones


@cache
def cholesky_kernel() -> Callable[..., None]:
    """Turns the sums of products below the ``reflected`` rows into the triangular factor's."""
    code = Code(WHOLE, WHOLE, WHOLE, WHOLE, REALS)
    features, targets, reflected, height, factor = code.arguments
    corner, size = (
        code.at(code.at(factor, reflected), reflected, height),
        code.sub(features, reflected),
    )

    def remainder(entry: Any, one: Any, other: Any, rows: Any) -> Any:
        """``entry`` less the product of two columns' first rows; ``one`` has zeros after those."""
        sums = [constants([0.0] * STRIDE)]
        for at in code.loop(code.sdiv(code.add(rows, WHOLE(STRIDE - 1)), WHOLE(STRIDE)), sums):
            pair = (code.read(code.at(column, at, STRIDE), STRIDE) for column in (one, other))
            sums[0] = fma(code, *pair, sums[0])
        parts = (code.extract_element(sums[0], LANE(lane)) for lane in range(STRIDE))
        return code.fsub(entry, reduce(code.fadd, parts))

    for row in code.loop(size):
        own = code.at(corner, row, height)
        diagonal = code.load(code.at(own, row))
        code.write(constants([0.0] * STRIDE), code.at(own, row))
        root = code.module.declare_intrinsic("llvm.sqrt", [REAL])
        pivot = code.call(root, [remainder(diagonal, own, own, row)])
        for later in code.loop(code.sub(code.add(size, targets), code.add(row, WHOLE(1)))):
            other = code.at(own, code.add(later, WHOLE(1)), height)
            entry = code.at(other, row)
            code.store(code.fdiv(remainder(code.load(entry), own, other, row), pivot), entry)
        code.store(pivot, code.at(own, row))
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
