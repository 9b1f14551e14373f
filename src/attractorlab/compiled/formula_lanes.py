"""Formulas as one vector expression, with a formula of its own in each lane.

Where one lane adds or multiplies and another does not, the other adds 0 or multiplies by 1. That
changes no bit, so every lane gets exactly the result of its own formula in the order written.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import cache, reduce
from typing import Any

from attractorlab.compiled.formula import Operation, Term, Variable
from attractorlab.compiled.formula_functions import FUSED, apply, constants, fma
from attractorlab.compiled.machine_code import picked

# Each operation, and the operand that leaves its other one alone.
_NEUTRAL = {"fadd": -0.0, "fmul": 1.0, "fdiv": 1.0}


def _is(term: Term, name: str) -> bool:
    return isinstance(term, Operation) and term.name == name


def _operands(terms: Sequence[Term], name: str) -> list[tuple[Term, ...]]:
    """The left and the right operands, once every lane is written as the operation ``name``."""
    pairs = [t.operands if _is(t, name) else (t, _NEUTRAL[name]) for t in terms]  # type: ignore[union-attr]
    return list(zip(*pairs, strict=True))


def _blended(code: Any, vector: Any, other: Any, lanes: Collection[int]) -> Any:
    width = vector.type.count
    picks = [lane + width * (lane in lanes) for lane in range(width)]
    return picked(code, vector, other, picks)


def _alike(terms: Sequence[Term]) -> dict[Variable | float | str, dict[int, tuple[Term, ...]]]:
    """For each variable, whole power and function among ``terms``, its lanes and their operands."""
    found: dict[Variable | float | str, dict[int, tuple[Term, ...]]] = defaultdict(dict)
    for lane, term in enumerate(terms):
        match term:
            case Variable():
                found[term][lane] = ()
            case Operation("whole_power", (base, float(power))):
                found[power][lane] = (base,)
            case Operation(function, operands):
                found[function][lane] = operands
    return found


def emitter(
    code: Any, variables: Sequence[Any], fused: bool = False
) -> Callable[[tuple[Term, ...]], Any]:
    """A function from a term for each lane to the vector of their values, at ``variables``.

    What terms have in common is computed once. ``fused`` trades the same bits on every machine
    for speed, and needs one formula in all lanes.
    """

    @cache
    def vector_of(terms: tuple[Term, ...]) -> Any:
        for name in _NEUTRAL:
            if any(_is(term, name) for term in terms):
                left, right = _operands(terms, name)
                for product, rest in ((right, left), (left, right)):
                    if fused and name == "fadd" and _is(product[0], "fmul"):
                        return fma(code, *map(vector_of, [*_operands(product, "fmul"), rest]))
                return getattr(code, name)(vector_of(left), vector_of(right))

        vector = constants([term if isinstance(term, float) else 0.0 for term in terms])
        for kind, lanes in _alike(terms).items():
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

    return vector_of


def emit(code: Any, terms: Sequence[Term], variables: Sequence[Any], fused: bool = False) -> Any:
    """One vector of an `emitter`."""
    return emitter(code, variables, fused)(tuple(terms))
