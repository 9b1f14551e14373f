"""The machine code that drives one reservoir, with a different signal in each lane.

A *plane* is an array (node, lane). Nearly all the time goes to A r, so two nodes at a time keep
their sums in registers, in the order of `relay`, and each weight is read once for many lanes.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from attractorlab.compiled.cpu import NATIVE
from attractorlab.compiled.formula import Term
from attractorlab.compiled.formula_functions import fma
from attractorlab.compiled.formula_lanes import emit
from attractorlab.compiled.machine_code import REAL, REALS, WHOLE, Code, spread
from attractorlab.reservoir.kernels.relay import FIELD

PLANES = 4  # of the work array: the state, and RK4's three trial states
NARROW = max(4, NATIVE)
WIDE = 4 * NARROW  # the most lanes at once: two nodes' sums then take eight registers


@lru_cache(64)
def drive_kernel(term: Term, parameters: int, continuous: bool, lanes: int) -> Callable[..., None]:
    """Drives WIDE of the ``lanes``, or all if fewer, from the addresses given.

    Fills ``states`` (time, node, lane) from ``samples`` (time, lane) and the state in ``work``.
    The tables alone set the order of a node's sum, so its bits do not depend on ``lanes``.
    """
    code = Code(WHOLE.as_pointer(), REALS, WHOLE, WHOLE, REAL, WHOLE, REALS, REALS, REALS)
    all_words, all_numbers, nodes, substeps, step, length, samples, work, states = code.arguments
    width, plane = min(lanes, WIDE), code.mul(nodes, WHOLE(lanes))

    def fields(pointer: Any) -> list[Any]:
        word, mask = code.load(pointer), WHOLE(2**FIELD - 1)
        return [code.and_(code.lshr(word, WHOLE(FIELD * n)), mask) for n in range(3)]

    def state(pointer: Any, node: Any) -> Any:
        return code.read(code.at(pointer, node, lanes), width)

    def sweep(sample: Any, given: Any, written: Any, finish: Callable[..., Any]) -> None:
        """Write ``finish(formula, node)`` for each node, at the states in ``given``."""

        def begun(weight: Any) -> Any:
            return code.fmul(code.read(sample, width), code.read_spread(weight, width))

        carried = [all_words, code.at(all_numbers, 1), begun(all_numbers)]
        for _ in code.loop(nodes, carried):
            head, numbers, under_way = carried
            (rounds, own, _), words = fields(head), code.at(head, 1)
            sums, weights = [under_way, begun(numbers)], code.at(numbers, 1 + parameters)
            for number in code.loop(rounds, sums):
                shared, *others = (state(given, node) for node in fields(code.at(words, number)))
                for slot, source in enumerate([shared, shared, *others]):
                    weight = code.read_spread(code.at(weights, number, 4), width, slot)
                    sums[slot % 2] = fma(code, weight, source, sums[slot % 2])
            values = [code.read_spread(numbers, width, 1 + n) for n in range(parameters)]
            value = emit(code, [term] * width, [state(given, own), sums[0], *values], True)
            code.write(finish(value, own), code.at(written, own, lanes))
            carried[:] = code.at(words, rounds), code.at(weights, rounds, 4), sums[1]

    def rk4(sample: Any, before: Any, after: Any) -> None:
        """The step is a weighted sum of the trial states, so no slopes are stored."""

        def moved(slope: Any, share: Any, start: Any) -> Any:
            return fma(code, slope, spread(code, code.fmul(step, share), width), start)

        def last(slope: Any, own: Any) -> Any:
            first, second, third = (state(code.at(work, n, plane), own) for n in (1, 2, 3))
            total = fma(code, second, 2.0, code.fadd(code.fsub(first, state(before, own)), third))
            return moved(slope, REAL(1 / 6), code.fmul(total, spread(code, REAL(1 / 3), width)))

        trial = [before]
        for stage in code.loop(WHOLE(3), trial):
            share = code.select(code.icmp_signed("<", stage, WHOLE(2)), REAL(0.5), REAL(1))
            following = code.at(work, code.add(stage, WHOLE(1)), plane)
            sweep(
                sample, trial[0], following, lambda k, own, h=share: moved(k, h, state(before, own))
            )
            trial[0] = following
        sweep(sample, trial[0], after, last)

    latest = [work]
    for time in code.loop(length, latest):
        sample, after = code.at(samples, time, lanes), code.at(states, time, plane)
        if continuous:
            for _ in code.loop(substeps, latest):
                rk4(sample, latest[0], after)
                latest[0] = after
        else:
            sweep(sample, latest[0], after, lambda value, _: value)
            latest[0] = after
    for node in code.loop(nodes):
        code.write(state(latest[0], node), code.at(work, node, lanes))
    return code.compiled()
