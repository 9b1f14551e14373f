"""Formulas as one vector expression, with a formula of its own in each lane.

Where one lane adds or multiplies and another does not, the other adds 0 or multiplies by 1. That
changes no bit, so every lane gets exactly the result of its own formula in the order written.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import reduce
from typing import Any

from llvmlite import ir

from attractorlab.compiled.formula import Operation, Term, Variable
from attractorlab.compiled.formula_functions import FUSED, LANE, apply, constants, fma

# Each operation, and the operand that leaves its other one alone.
_NEUTRAL = {"fadd": -0.0, "fmul": 1.0, "fdiv": 1.0}


def _is(term: Term, name: str) -> bool:
    return isinstance(term, Operation) and term.name == name


def _operands(terms: Sequence[Term], name: str) -> list[Sequence[Term]]:
    """The left and the right operands, once every lane is written as the operation ``name``."""
    pairs = [t.operands if _is(t, name) else (t, _NEUTRAL[name]) for t in terms]  # type: ignore[union-attr]
    return list(zip(*pairs, strict=True))


def _blended(code: Any, vector: Any, other: Any, lanes: Collection[int]) -> Any:
    width = vector.type.count
    picks = [lane + width * (lane in lanes) for lane in range(width)]
    return code.shuffle_vector(vector, other, ir.VectorType(LANE, width)(picks))


def emit(code: Any, terms: Sequence[Term], variables: Sequence[Any], fused: bool = False) -> Any:
    """The vector whose lanes are the values of ``terms``, given a vector for each variable.

    ``fused`` trades the same bits on every machine for speed, and needs one formula in all lanes.
    """

    def vector_of(some: Sequence[Term]) -> Any:
        return emit(code, some, variables, fused)

    for name in _NEUTRAL:
        if any(_is(term, name) for term in terms):
            left, right = _operands(terms, name)
            if fused and name == "fadd":
                for product, rest in ((right, left), (left, right)):
                    if _is(product[0], "fmul"):
                        return fma(code, *map(vector_of, [*_operands(product, "fmul"), rest]))
            return getattr(code, name)(vector_of(left), vector_of(right))

    alike: dict[Any, dict[int, Any]] = defaultdict(dict)
    for lane, term in enumerate(terms):
        if isinstance(term, Variable):
            alike[term][lane] = ()
        elif isinstance(term, Operation) and term.name == "whole_power":
            alike[term.operands[1]][lane] = term.operands[:1]
        elif isinstance(term, Operation):
            alike[term.name][lane] = term.operands
    vector = constants([term if isinstance(term, float) else 0.0 for term in terms])
    for kind, lanes in alike.items():
        # The other lanes repeat one of these, which adds no work.
        rows = [lanes.get(lane, lanes[min(lanes)]) for lane in range(len(terms))]
        arguments = [vector_of(column) for column in zip(*rows, strict=True)]
        if isinstance(kind, Variable):
            value = variables[kind.place]
        elif isinstance(kind, float):
            value = reduce(code.fmul, arguments * int(kind))
        elif fused and kind in FUSED:
            value = FUSED[kind](code, *arguments)
        else:
            value = apply(code, kind, arguments, lanes)
        vector = value if len(lanes) == len(terms) else _blended(code, vector, value, lanes)
    return vector
