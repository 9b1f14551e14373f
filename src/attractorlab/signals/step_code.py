"""LLVM code that advances some systems, one in each vector lane, by RK4 or as maps.

There is no fast-math or fused multiply-add, so arithmetic gives the same bits on every machine.

The memory has a column for each lane. Its rows are the variables, the time, and then a ring of past
steps for each delay. A step is kept as the delayed variable's value and slope at both ends, between
which a cubic is as accurate as RK4 itself.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, reduce
from typing import Any, NamedTuple

from attractorlab.compiled.formula import Term
from attractorlab.compiled.formula_functions import constants
from attractorlab.compiled.formula_lanes import emit, emitter
from attractorlab.compiled.machine_code import LANE, REALS, WHOLE, Code


class Program(NamedTuple):
    """All that the code depends on."""

    equations: tuple[tuple[Term, ...], ...]  # (variable, lane), the time last
    observed: tuple[Term, ...]  # (lane,)
    recorded: int  # lanes, from the first
    is_map: bool
    is_noisy: bool
    delays: tuple[tuple[int, float], ...]  # which variable, and by how many steps

    @property
    def ring(self) -> int:
        """Past steps kept, a power of two."""
        return 1 << math.ceil(max((lag for _, lag in self.delays), default=0)).bit_length()


class _History(NamedTuple):
    """The rings, as seen from the step numbered ``now``."""

    code: Code
    program: Program
    memory: Any
    now: Any

    def _kept_step(self, delay: int, ago: int) -> Any:
        code, ring, width = self.code, self.program.ring, len(self.program.observed)
        first = code.at(self.memory, len(self.program.equations) + 4 * ring * delay, width)
        return code.at(first, code.and_(code.sub(self.now, WHOLE(ago)), WHOLE(ring - 1)), 4 * width)

    def values(self, ahead: float) -> Iterator[Any]:
        """Each delayed value, the last first, at a share ``ahead`` of this step."""
        code, width = self.code, len(self.program.observed)
        for delay, (_, lag) in reversed(list(enumerate(self.program.delays))):
            ago = max(1, math.ceil(lag - ahead))
            kept, a, b = self._kept_step(delay, ago), ago - (lag - ahead), 1 - ago + (lag - ahead)
            hermite = (b * b * (1 + 2 * a), a * a * (1 + 2 * b), a * b * b, -a * a * b)
            parts = [
                code.fmul(code.read(kept, width, row * width), constants([weight] * width))
                for row, weight in enumerate(hermite)
                if weight
            ]
            yield reduce(code.fadd, parts)

    def keep(self, before: Any, after: Any, slopes: Sequence[Any], step: Any) -> None:
        for delay, (variable, _) in enumerate(self.program.delays):
            rises = [self.code.fmul(step, slope[variable]) for slope in slopes]
            for row, part in enumerate([before[variable], after[variable], *rises]):
                self.code.write(part, self._kept_step(delay, 0), row * step.type.count)


def _step(history: _History, state: list[Any], step: dict[int, Any]) -> tuple[list[Any], list[Any]]:
    """The next state, and a flow's slopes at both ends. ``step[n]`` is an nth of the step."""
    code, program = history.code, history.program

    def equations_at(point: list[Any], ahead: float) -> list[Any]:
        vector_of = emitter(code, [*point[:-1], *history.values(ahead), point[-1]])
        return [vector_of(terms) for terms in program.equations]

    def moved(slopes: list[Any], parts: int) -> list[Any]:
        return [code.fadd(x, code.fmul(step[parts], k)) for x, k in zip(state, slopes, strict=True)]

    first = total = slopes = equations_at(state, 0)
    if program.is_map:
        return [*first[:-1], code.fadd(state[-1], step[1])], []
    for parts in (2, 2, 1):
        slopes = equations_at(moved(slopes, parts), 1 / parts)
        total = list(map(code.fadd, total, (code.fadd(k, k) if parts > 1 else k for k in slopes)))
    return moved(total, 6), [first, slopes]


@lru_cache(64)
def compiled(program: Program) -> Callable[..., None]:
    """advance(memory, steps, kicks, signals, samples, keep_every, steps_done).

    ``kicks`` (step, variable, lane) is the noise, and ``signals`` (lane, sample) the output.
    """
    code = Code(*[REALS] * 4, *[WHOLE] * 3)
    memory, steps, kicks, signals, samples, keep_every, done = code.arguments
    width, variables = len(program.observed), len(program.equations) - 1
    step = {n: code.fdiv(code.read(steps, width), constants([n] * width)) for n in (1, 2, 6)}
    state = [code.read(memory, width, row * width) for row in range(variables + 1)]
    for sample in code.loop(samples, state):
        for within in code.loop(keep_every, state):
            taken = code.add(code.mul(sample, keep_every), within)
            history = _History(code, program, memory, code.add(done, taken))
            after, slopes = _step(history, state, step)
            for row in range(variables) if program.is_noisy else ():
                kick = code.read(code.at(kicks, taken, variables * width), width, row * width)
                after[row] = code.fadd(after[row], kick)
            history.keep(state, after, slopes, step[1])
            state[:] = after
        observed = emit(code, program.observed, state)
        for lane in range(program.recorded):
            place = code.at(code.at(signals, lane, samples), sample)
            code.store(code.extract_element(observed, LANE(lane)), place)
    for row, value in enumerate(state):
        code.write(value, memory, row * width)
    return code.compiled()
