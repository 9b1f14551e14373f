"""A system's equations as terms, with the time and the delayed values among their variables."""

from functools import lru_cache
from typing import NamedTuple

from attractorlab.compiled.formula import AtTime, Operation, Term, Variable, check_names, parse

# A system's own variables count from 0. The time and then each delay count back from the end.
TIME = Variable(-1)


class Delay(NamedTuple):
    variable: int
    duration: float


class Terms(NamedTuple):
    equations: tuple[Term, ...]
    observed: Term
    delays: tuple[Delay, ...]


def _number(term: Term) -> float | None:
    """The value of arithmetic on numbers alone."""
    match term:
        case float():
            return term
        case Operation("fadd" | "fmul" | "fdiv" as name, (left, right)):
            a, b = _number(left), _number(right)
            if a is None or b is None or (name == "fdiv" and b == 0):
                return None
            return a + b if name == "fadd" else a * b if name == "fmul" else a / b
    return None


def _shift(time: Term) -> float | None:
    """What is added to t, if ``time`` is t plus numbers."""
    match time:
        case Operation("fadd", (left, right)):
            for moving, fixed in ((left, right), (right, left)):
                if (shift := _shift(moving)) is not None and (more := _number(fixed)) is not None:
                    return shift + more
    return 0.0 if time == TIME else None


@lru_cache(1024)  # pydantic checks a flow again each time that another model takes it
def read_terms(
    formulas: tuple[tuple[str, str], ...],
    constants: tuple[tuple[str, float], ...],
    observe: str | None,
    longest: int,
) -> Terms:
    """From the items of a system's equations and parameters. A ValueError names a wrong formula."""
    equations, parameters = dict(formulas), dict(constants)
    check_names([*equations, *parameters])
    meanings: dict[str, Term] = {name: Variable(place) for place, name in enumerate(equations)}
    meanings |= {**parameters, "t": meanings.get("t", parameters.get("t", TIME))}
    delays: dict[Delay, Variable] = {}

    def delayed(variable: Variable, time: Term) -> Term:
        shift = _shift(time)
        if variable == TIME or shift is None or shift > 0:
            raise ValueError("write a delay as x(t - tau), with tau constant, and products with *")
        if shift == 0:
            return variable
        return delays.setdefault(Delay(variable.place, -shift), Variable(-2 - len(delays)))

    def read(key: str, text: str, at_time: AtTime | None) -> Term:
        try:
            return parse(text, meanings, at_time, longest)
        except ValueError as error:
            raise ValueError(f"{key}: {error}") from None

    return Terms(
        tuple(read(f"equations.{name}", text, delayed) for name, text in equations.items()),
        Variable(0) if observe is None else read("observe", observe, None),
        tuple(delays),
    )
