"""The node types, as data and one formula each. ``drive`` is A R + W s."""

import math
from typing import Any, NamedTuple

from attractorlab.compiled.kernel import inlined
from attractorlab.compiled.lanes import clip, fma, low_bits_as_exponent, magnitude


class NodeType(NamedTuple):
    code: int
    defaults: dict[str, float]  # each parameter is one number, or one a node
    continuous: bool  # the formula is a rate of change, or else the next state
    bound: float = 1e300  # a state past this has diverged


_CUBIC, _SIGMOID, _LEAKY = range(3)
NODE_TYPES = {
    # Carroll's Eq. 1: dR/dt = λ (α R + β R² + γ R³ + drive)
    "cubic": NodeType(_CUBIC, {"alpha": -3.0, "beta": 1.0, "gamma": -1.0}, True, 1e3),
    # Carroll's Eq. 14: R ← gain (1 / (1 + exp(−R)) + drive)
    "sigmoid": NodeType(_SIGMOID, {"gain": 0.35}, False),
    # R ← (1 − leak) R + leak softsign(drive + bias), which is stable for any input
    "leaky": NodeType(_LEAKY, {"leak": 1.0, "bias": 0.0}, False),
}

# Adding this rounds to a whole number, and leaves it in the lowest bits with an exponent's bias.
_ROUNDER = 1.5 * 2**52 + 1023
_LN2, _LN2_REST = math.log(2), 2.3190468138462996e-17
_TAYLOR = tuple(1 / math.factorial(power) for power in range(12, -1, -1))


@inlined
def _exp(x: Any) -> Any:
    """exp in every lane at once; the C library's takes them one by one."""
    x = clip(x, -700.0, 700.0)
    rounded = fma(x, 1 / _LN2, _ROUNDER)
    doublings = rounded - _ROUNDER
    rest = fma(doublings, -_LN2_REST, fma(doublings, -_LN2, x))
    series = fma(rest, _TAYLOR[0], _TAYLOR[1])
    for term in range(2, len(_TAYLOR)):
        series = fma(series, rest, _TAYLOR[term])
    return series * low_bits_as_exponent(rounded)


@inlined
def respond(code: int, parameters: Any, node: int, state: Any, drive: Any) -> Any:
    """A node's formula. ``parameters`` is (node, parameter), in the order of the defaults."""
    first = parameters[node, 0]
    if code == _CUBIC:
        slope = fma(fma(state, parameters[node, 2], parameters[node, 1]), state, first)
        return fma(slope, state, drive)
    if code == _SIGMOID:
        return first * (1.0 / (1.0 + _exp(0.0 - state)) + drive)
    biased = drive + parameters[node, 1]
    return fma(biased / (1.0 + magnitude(biased)) - state, first, state)
