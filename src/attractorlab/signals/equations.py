"""Equations as text: checked to be plain arithmetic, and never run as code."""

import ast
import math
from collections.abc import Collection

# Each function's name in the C library, and how many arguments it takes.
FUNCTIONS = {
    **{
        name: (name, 1)
        for name in ["sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh"]
    },
    **{name: (name, 1) for name in ["exp", "log", "log10", "sqrt", "floor", "ceil"]},
    "abs": ("fabs", 1),
    "sign": ("sign", 1),
    "atan2": ("atan2", 2),
    "min": ("fmin", 2),
    "max": ("fmax", 2),
    "pow": ("pow", 2),
}
CONSTANTS = {"pi": math.pi, "e": math.e}
TIME = "t"
_OPERATORS = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Pow, ast.USub, ast.UAdd)
_LONGEST = 600  # characters, which also keeps the nesting within Python's recursion limit


def _check(node: ast.expr, names: Collection[str]) -> None:
    operands: list[ast.expr] = []
    match node:
        case ast.Constant(value) if type(value) in (int, float) and abs(value) < 1e308:  # type: ignore[arg-type]
            pass
        case ast.Name(name):
            if name not in {*names, *CONSTANTS, TIME}:
                raise ValueError(f"{name} is not a variable or parameter ({', '.join(names)})")
        case ast.BinOp(left, operator, right) if isinstance(operator, _OPERATORS):
            operands = [left, right]
        case ast.UnaryOp(operator, operand) if isinstance(operator, _OPERATORS):
            operands = [operand]
        case ast.Call(ast.Name(name), operands, []):
            if name not in FUNCTIONS:
                raise ValueError(f"{name} is not one of the functions ({', '.join(FUNCTIONS)})")
            if len(operands) != FUNCTIONS[name][1]:
                raise ValueError(f"{name} takes {FUNCTIONS[name][1]} argument(s)")
        case _:
            raise ValueError(f"{ast.unparse(node)} is not arithmetic (+ - * / ^ and functions)")
    for operand in operands:
        _check(operand, names)


def parse(text: str, names: Collection[str]) -> ast.expr:
    """The tree of an expression in ``names``, or a ValueError that says what is wrong with it."""
    if len(text) > _LONGEST:
        raise ValueError(f"an equation has at most {_LONGEST} characters, not {len(text)}")
    python = " ".join(text.replace("^", "**").replace("−", "-").split())
    try:
        tree = ast.parse(python, mode="eval").body
    except SyntaxError:
        raise ValueError(f"cannot read {text!r} as arithmetic; write products with *") from None
    _check(tree, names)
    return tree
