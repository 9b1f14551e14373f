"""Different equations as one vector expression, with one flow's in each lane.

Where one lane adds or multiplies and another does not, the other adds 0 or multiplies by 1. That
changes no bit, so every lane gets exactly the result of its own equation in the order written.
"""

import ast
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from llvmlite import ir

from attractorlab.signals.equations import FUNCTIONS

REAL, LANE = ir.DoubleType(), ir.IntType(32)
# Each operation, and the operand that leaves its other one alone.
_NEUTRAL = {"fadd": -0.0, "fmul": 1.0, "fdiv": 1.0}


class Operation(NamedTuple):
    name: str  # LLVM's instruction, or the C library's function
    operands: tuple["Term", ...]


class Variable(NamedTuple):
    place: int


Term = float | Variable | Operation


def _negated(term: Term) -> Term:
    match term:
        case float():
            return -term
        case Operation("fmul", (float(factor), other)):
            return Operation("fmul", (-factor, other))
    return Operation("fmul", (-1.0, term))


def lowered(node: ast.expr, known: Mapping[str, Term]) -> Term:
    """A parsed equation with no subtraction, negation or small power left in it."""
    match node:
        case ast.Constant(int(number) | float(number)):
            return float(number)
        case ast.Name(name):
            return known[name]
        case ast.UnaryOp(operator, operand):
            term = lowered(operand, known)
            return _negated(term) if isinstance(operator, ast.USub) else term
        case ast.BinOp(ast.Name() as left, ast.Pow(), ast.Constant(int(power))) if 1 <= power <= 16:
            # Products round alike everywhere; the C library's pow need not.
            product = base = lowered(left, known)
            for _ in range(power - 1):
                product = Operation("fmul", (product, base))
            return product
        case ast.BinOp(left, operator, right):
            first, second = lowered(left, known), lowered(right, known)
            if isinstance(operator, ast.Sub):
                return Operation("fadd", (first, _negated(second)))
            names = {ast.Add: "fadd", ast.Mult: "fmul", ast.Div: "fdiv", ast.Pow: "pow"}
            return Operation(names[type(operator)], (first, second))
        case ast.Call(ast.Name(name), operands):
            return Operation(FUNCTIONS[name][0], tuple(lowered(o, known) for o in operands))
    raise AssertionError(f"parse let {ast.dump(node)} through")


def constants(values: Sequence[float]) -> Any:
    return ir.VectorType(REAL, len(values))(list(values))


def _call(code: Any, name: str, arguments: list[Any]) -> Any:
    if name == "sign":
        above, below = (code.fcmp_ordered(test, arguments[0], REAL(0)) for test in "><")
        return code.fsub(code.uitofp(above, REAL), code.uitofp(below, REAL))
    kind = ir.FunctionType(REAL, [REAL] * len(arguments))
    return code.call(
        code.module.globals.get(name) or ir.Function(code.module, kind, name), arguments
    )


def emit(code: Any, terms: Sequence[Term], variables: Sequence[Any]) -> Any:
    """The vector whose lanes are the values of ``terms``, given a vector for each variable."""
    for name, neutral in _NEUTRAL.items():
        pairs = [t.operands if isinstance(t, Operation) and t.name == name else None for t in terms]
        if any(pairs):
            lefts, rights = zip(
                *(p or (t, neutral) for p, t in zip(pairs, terms, strict=True)), strict=True
            )
            return getattr(code, name)(emit(code, lefts, variables), emit(code, rights, variables))
    width = len(terms)
    vector = constants([term if isinstance(term, float) else 0.0 for term in terms])
    for place in sorted({term.place for term in terms if isinstance(term, Variable)}):
        picks = [lane + width * (term == Variable(place)) for lane, term in enumerate(terms)]
        vector = code.shuffle_vector(vector, variables[place], ir.VectorType(LANE, width)(picks))
    for lane, term in enumerate(terms):
        if isinstance(term, Operation):
            whole = (
                emit(code, [o if at == lane else 0.0 for at in range(width)], variables)
                for o in term.operands
            )
            value = _call(code, term.name, [code.extract_element(v, LANE(lane)) for v in whole])
            vector = code.insert_element(vector, value, LANE(lane))
    return vector
