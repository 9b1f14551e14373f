"""Systems on their way, advanced by machine code built from their equations."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from attractorlab.signals.flow import Flow
from attractorlab.signals.step_code import Program, compiled

_KICKS_HELD = 2**17


def shared_form(flow: Flow, step: float) -> tuple[bool, bool, tuple[tuple[int, float], ...]]:
    """What systems must have in common to be advanced together: the end of their `Program`."""
    delays = tuple((variable, duration / step) for variable, duration in flow.terms().delays)
    return flow.kind == "map", any(flow.noise_levels()), delays


class Stepper:
    """Some systems of one `shared_form`, from their starts, each with its own time step.

    ``state`` (variable, system) may be read and written; its last row is the time. ``memory`` is
    that and the past, which before the start is constant. ``steps`` may be changed where there are
    no delays. Noisy systems need ``randoms``, a generator each.
    """

    def __init__(
        self,
        flows: Sequence[Flow],
        steps: Sequence[float],
        randoms: Sequence[np.random.Generator] = (),
    ) -> None:
        count, variables = len(flows), max(len(flow.start) for flow in flows)
        # Copies of the last system fill the vector to a power of two.
        lanes = np.minimum(np.arange(1 << (count - 1).bit_length()), count - 1)
        terms = [flow.terms() for flow in flows]
        padded = [(*t.equations, *[0.0] * (variables - len(t.equations)), 1.0) for t in terms]
        self._program = program = Program(
            tuple(zip(*(padded[lane] for lane in lanes), strict=True)),
            tuple(terms[lane].observed for lane in lanes),
            count,
            *shared_form(flows[0], steps[0]),
        )
        self._advance = compiled(program)

        state = np.zeros((variables + 1, len(lanes)))
        for column, lane in enumerate(lanes):
            state[: len(flows[lane].start), column] = flows[lane].start
        still = [np.outer([1, 1, 0, 0] * program.ring, state[v]) for v, _ in program.delays]
        self._memory, self._steps = np.vstack([state, *still]), np.array(steps, float)[lanes]
        self.memory, self.steps = self._memory[:, :count], self._steps[:count]
        self.state = self.memory[: variables + 1]
        self._noise = [
            (np.array(f.noise_levels()), r) for f, r in zip(flows, randoms, strict=False)
        ]
        self._addresses, self._done = (self._memory.ctypes.data, self._steps.ctypes.data), 0

    def _kicks(self, steps: int) -> NDArray[np.float64]:
        """Euler and Maruyama's increments (step, variable, lane)."""
        kicks = np.zeros((steps, len(self.state) - 1, len(self._steps)))
        for lane, step in enumerate(self.steps):
            levels, random = self._noise[lane]
            driven = np.flatnonzero(levels)
            draws = random.standard_normal((steps, len(driven)))
            kicks[:, driven, lane] = draws * (levels[driven] * np.sqrt(step))
        return kicks

    def _run(
        self, samples: int, keep_every: int, kicks: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        signals = np.empty((len(self.steps), samples))
        arrays = (*self._addresses, kicks.ctypes.data if len(kicks) else None, signals.ctypes.data)
        self._advance(*arrays, samples, keep_every, self._done)
        self._done += samples * keep_every
        return signals

    def advance(self, samples: int, keep_every: int) -> NDArray[np.float64]:
        """The next samples of the signals, (system, sample)."""
        if not (self._program.is_noisy and samples):
            return self._run(samples, keep_every, np.empty(0))
        most = max(1, _KICKS_HELD // (keep_every * self.state.size))
        counts = np.diff([*range(0, samples, most), samples]).tolist()
        return np.hstack([self._run(n, keep_every, self._kicks(n * keep_every)) for n in counts])
