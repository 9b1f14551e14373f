"""The machine code that drives one reservoir, with a different signal in each lane.

A *plane* is an array (node, lane). Nearly all the time goes to A r, so two nodes at a time keep
their sums in registers, as `links` lays out, and each weight is read once for many lanes.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from attractorlab.compiled.cpu import NATIVE
from attractorlab.compiled.formula import Term
from attractorlab.compiled.formula_functions import fma
from attractorlab.compiled.formula_lanes import emit
from attractorlab.compiled.machine_code import REAL, REALS, WHOLE, Code, picked, spread
from attractorlab.reservoir.kernels.links import FIELD

PLANES = 4  # of the work array: the state, and RK4's three trial states
NARROW = max(4, NATIVE)
WIDE = 4 * NARROW  # the most lanes of a relay: two nodes' sums then take eight registers


class Layout(NamedTuple):
    """What a kernel must know of its arrays."""

    lanes: int
    is_ring: bool
    is_scattered: bool  # the states lie far apart, so the core must be told of each write

    @property
    def width(self) -> int:
        """The lanes that one call drives, from the addresses that it is given."""
        return self.lanes if self.is_ring else min(self.lanes, WIDE)


@lru_cache(64)
def drive_kernel(
    term: Term, parameters: int, continuous: bool, layout: Layout
) -> Callable[..., None]:
    """Fills ``states`` from ``samples`` (time, lane) and the state in ``work``.

    ``states`` is (group, time, node, NARROW lanes), with the first three ``strides`` given. The
    tables alone set the order of a node's sum, so its bits do not depend on the layout.
    """
    code = Code(WHOLE.as_pointer(), REALS, WHOLE, WHOLE, REAL, *[REALS] * 3, *[WHOLE] * 4)
    all_words, all_numbers, nodes, substeps, step, samples, work, states = code.arguments[:8]
    *strides, length = code.arguments[8:]
    lanes, width = layout.lanes, layout.width
    plane = code.mul(nodes, WHOLE(lanes))

    def fields(pointer: Any) -> list[Any]:
        word, mask = code.load(pointer), WHOLE(2**FIELD - 1)
        return [code.and_(code.lshr(word, WHOLE(FIELD * n)), mask) for n in range(3)]

    def state(pointer: Any, node: Any) -> Any:
        return code.read(code.at(pointer, node, lanes), width)

    def begun(time: Any, weight: Any) -> Any:
        return code.fmul(state(samples, time), code.read_spread(weight, width))

    def round_ring(time: Any, given: Any) -> Iterator[tuple[Any, Any, Any]]:
        """Loops over each node, its drive u, and the address of its parameters."""
        for node in code.loop(nodes):
            numbers = code.at(all_numbers, node, 2 + parameters)
            source = state(given, code.load(code.at(all_words, node)))
            drive = fma(code, code.read_spread(numbers, width, 1), source, begun(time, numbers))
            yield node, drive, code.at(numbers, 2)

    def in_relay(time: Any, given: Any) -> Iterator[tuple[Any, Any, Any]]:
        carried = [all_words, code.at(all_numbers, 1), begun(time, all_numbers)]
        for _ in code.loop(nodes, carried):
            head, numbers, under_way = carried
            (rounds, node, _), words = fields(head), code.at(head, 1)
            sums, weights = [under_way, begun(time, numbers)], code.at(numbers, 1 + parameters)
            for number in code.loop(rounds, sums):
                shared, *others = (state(given, at) for at in fields(code.at(words, number)))
                for slot, source in enumerate([shared, shared, *others]):
                    weight = code.read_spread(code.at(weights, number, 4), width, slot)
                    sums[slot % 2] = fma(code, weight, source, sums[slot % 2])
            yield node, sums[0], code.at(numbers, 1)
            carried[:] = code.at(words, rounds), code.at(weights, rounds, 4), sums[1]

    def sweep(
        time: Any, given: Any, written: Any, finish: Callable[..., Any], is_last: bool = False
    ) -> None:
        """Write ``finish(formula, node)`` for each node, at the states in ``given``."""
        for node, drive, numbers in (round_ring if layout.is_ring else in_relay)(time, given):
            values = [code.read_spread(numbers, width, n) for n in range(parameters)]
            formula = emit(code, [term] * width, [state(given, node), drive, *values], True)
            code.write(value := finish(formula, node), code.at(written, node, lanes))
            first = code.at(code.at(states, time, strides[1]), node, strides[2])
            for group in range(width // NARROW if is_last else 0):
                output = code.at(first, group, strides[0])
                if layout.is_scattered:
                    code.prefetch(output)
                own_lanes = range(NARROW * group, NARROW * (group + 1))
                code.write(picked(code, value, value, own_lanes), output)

    def rk4(time: Any) -> None:
        """The step is a weighted sum of the trial states, so no slopes are stored."""

        def moved(slope: Any, share: Any, start: Any) -> Any:
            return fma(code, slope, spread(code, code.fmul(step, share), width), start)

        def last(slope: Any, own: Any) -> Any:
            start, first, second, third = (state(code.at(work, n, plane), own) for n in range(4))
            total = fma(code, second, 2.0, code.fadd(code.fsub(first, start), third))
            return moved(slope, REAL(1 / 6), code.fmul(total, spread(code, REAL(1 / 3), width)))

        trial = [work]
        for stage in code.loop(WHOLE(3), trial):
            share = code.select(code.icmp_signed("<", stage, WHOLE(2)), REAL(0.5), REAL(1))
            following = code.at(trial[0], plane)
            sweep(time, trial[0], following, lambda k, own, h=share: moved(k, h, state(work, own)))
            trial[0] = following
        sweep(time, trial[0], work, last, is_last=True)

    if continuous:
        for time in code.loop(length):
            for _ in code.loop(substeps):
                rk4(time)
    else:
        planes = [work, code.at(work, plane)]
        for time in code.loop(length, planes):
            sweep(time, planes[0], planes[1], lambda value, _: value, is_last=True)
            planes.reverse()
        for node in code.loop(nodes):
            code.write(state(planes[0], node), code.at(work, node, lanes))
    return code.compiled(keep_as="drive")
