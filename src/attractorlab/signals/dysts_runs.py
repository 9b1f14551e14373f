"""Running one of dysts' flows for thousands of periods, far longer than its settings foresee."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from attractorlab.checks.errors import DivergenceError
from attractorlab.signals.dysts_catalogue import descriptions
from attractorlab.signals.dysts_equations import traced_flow
from attractorlab.signals.flow import Flow
from attractorlab.signals.step_size import longest_accurate_step

Floats = NDArray[np.float64]
# Times dysts' step, for a Hamiltonian flow: no attractor undoes the errors that add up there.
_CONSERVATIVE_STEP = 4
_ESCAPED = 30  # times the deviation that dysts states; slow diffusion reaches 10


def refuse_if_escaped(name: str, signal: Floats) -> None:
    if (times := signal.std() / descriptions()[name]["std"][0]) > _ESCAPED:
        raise DivergenceError(
            f"flow {name} leaves its attractor: it is {times:.0f} times as wide as dysts states"
        )


def run_dysts(
    name: str, run: Callable[[Flow], Floats], check: Callable[[str, Floats], None]
) -> Floats:
    """What ``run`` gives at the longest accurate step or, if that diverges, at dysts' own."""

    def at(step: float) -> Floats:
        check(name, result := run(flow.model_copy(update={"step": step})))
        return result

    flow, described = traced_flow(name), descriptions()[name]
    conservative = described["hamiltonian"] and not described["nonautonomous"]
    own = flow.step or described["dt"]
    step = longest_accurate_step(flow, own, _CONSERVATIVE_STEP if conservative else np.inf)
    if step > own:
        with suppress(DivergenceError):
            return at(step)
    return at(own)
