"""The machine code that drives one reservoir, with a different signal in each lane.

A *plane* is an array (node, lane). Nearly all the time goes to A r, so a few nodes at a time keep
their sums in registers, and each weight is read once for all the lanes.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numpy.typing import NDArray

from attractorlab.compiled.cpu import NATIVE
from attractorlab.compiled.formula import Term
from attractorlab.compiled.formula_functions import fma
from attractorlab.compiled.formula_lanes import emit
from attractorlab.compiled.machine_code import REAL, REALS, WHOLE, Code, spread

PLANES = 4  # of the work array: the state, and RK4's three trial states
_PLACE = ir.IntType(32)


def _together(width: int) -> int:
    """Nodes in a group: enough sums that no multiply-add waits for the one before it."""
    return min(4, max(1, 8 * NATIVE // width))


class Tables(NamedTuple):
    """A reservoir in the order that the kernel reads it, group after group."""

    groups: int
    places: NDArray[np.uint32]  # in a plane: the count of links, the nodes, each link's sources
    numbers: NDArray[np.float64]  # input weights, each parameter, each link's weights


def tables(A: NDArray[np.float64], constants: NDArray[np.float64], width: int) -> Tables:
    """``constants`` (constant, node) holds W and then the parameters."""
    together, counts = _together(width), np.count_nonzero(A, axis=1)
    # Nodes with as many links share a group, which zero weights and a repeated node fill up.
    order = np.argsort(-counts, kind="stable")
    nodes = np.pad(order, (0, -len(order) % together), "edge").reshape(-1, together)
    links = counts[nodes[:, 0]]
    sources = np.argsort(A == 0, axis=1, kind="stable")[:, : links[0]]
    weights = np.take_along_axis(A, sources, axis=1)

    def in_groups(heads: NDArray[Any], tails: NDArray[Any]) -> NDArray[Any]:
        rows = np.column_stack([heads, tails])[nodes].swapaxes(1, 2)
        return rows[np.arange(rows.shape[1]) < heads.shape[1] + links[:, None]].ravel()

    heads = np.column_stack([counts, width * np.arange(len(A))])
    places = in_groups(heads, width * sources).astype(np.uint32)
    return Tables(len(nodes), places, in_groups(constants.T, weights))


@lru_cache(64)
def drive_kernel(term: Term, parameters: int, continuous: bool, width: int) -> Callable[..., None]:
    """Fills ``states`` (time, node, lane) from ``samples`` (time, lane) and the state in ``work``.

    A node's sum runs in the order of its sources, so its bits do not depend on ``width``.
    """
    code = Code(WHOLE, _PLACE.as_pointer(), REALS, WHOLE, WHOLE, REAL, WHOLE, REALS, REALS, REALS)
    groups, all_places, all_numbers, nodes, substeps, step, length, samples, work, states = (
        code.arguments
    )
    together, plane = _together(width), code.mul(nodes, WHOLE(width))

    def place(table: Any, index: int) -> Any:
        return code.zext(code.load(code.at(table, index)), WHOLE)

    def sweep(sample: Any, given: Any, written: Any, finish: Callable[..., Any]) -> None:
        """Write ``finish(formula, node's place)`` for each node, at the states in ``given``."""
        cursors = [all_places, all_numbers]
        for _ in code.loop(groups, cursors):
            places, numbers = cursors
            inputs = code.read(sample, width)
            sums = [code.fmul(inputs, code.read_spread(numbers, width, n)) for n in range(together)]
            sources = code.at(places, 2 * together)
            weights = code.at(numbers, (1 + parameters) * together)
            links = place(places, 0)
            for link in code.loop(links, sums):
                for n in range(together):
                    source = code.at(given, place(code.at(sources, link, together), n))
                    weight = code.read_spread(code.at(weights, link, together), width, n)
                    sums[n] = fma(code, weight, code.read(source, width), sums[n])
            results = []
            for n, drive in enumerate(sums):
                own = place(places, together + n)
                offsets = range(together + n, (1 + parameters) * together, together)
                values = [code.read_spread(numbers, width, offset) for offset in offsets]
                variables = [code.read(code.at(given, own), width), drive, *values]
                results.append((finish(emit(code, [term] * width, variables, True), own), own))
            for result, own in results:  # only now, since a repeated node must read the same
                code.write(result, code.at(written, own))
            cursors[:] = code.at(sources, links, together), code.at(weights, links, together)

    def rk4(sample: Any, before: Any, after: Any) -> None:
        """The step is a weighted sum of the trial states, so no slopes are stored."""

        def state(pointer: Any, own: Any) -> Any:
            return code.read(code.at(pointer, own), width)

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
        sample, after = code.at(samples, time, width), code.at(states, time, plane)
        if continuous:
            for _ in code.loop(substeps, latest):
                rk4(sample, latest[0], after)
                latest[0] = after
        else:
            sweep(sample, latest[0], after, lambda value, _: value)
            latest[0] = after
    for node in code.loop(nodes):
        state = code.read(code.at(latest[0], node, width), width)
        code.write(state, code.at(work, node, width))
    return code.compiled()
