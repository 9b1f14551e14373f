"""The compiled loop that drives one reservoir with a different signal in each lane."""

from typing import Any

from numba import uintp

from attractorlab.compiled.kernel import kernel
from attractorlab.compiled.lanes import fma, load, store, zeros
from attractorlab.reservoir.nodes import respond

# The planes of the work array, each (node, lane).
STATE, _TOTAL, _PROBE_A, _PROBE_B = range(4)
PLANES = 4
# RK4's stages: the plane read, the plane written, and the step's fraction for the probe and total.
_READS = (STATE, _PROBE_A, _PROBE_B, _PROBE_A)
_WRITES = (_PROBE_A, _PROBE_B, _PROBE_A, STATE)
_PROBE_STEPS = (0.5, 0.5, 1.0, 0.0)
_TOTAL_STEPS = (1 / 6, 1 / 3, 1 / 3, 1 / 6)


@kernel
def advance(
    code: int,
    parameters: Any,
    row_starts: Any,
    sources: Any,
    weights: Any,
    input_weights: Any,
    substeps: int,
    step: float,
    samples: Any,
    work: Any,
    states: Any,
    shape: Any,
) -> None:
    """Fill ``states`` (time, node, lane) from ``samples`` (time, lane). No substeps means a map.

    A is in compressed rows of even length, with ``sources`` already multiplied by the width.
    """
    zero = zeros(shape)
    width = len(shape)
    nodes = len(input_weights)
    plane = nodes * width
    for time in range(len(samples)):
        sample = load(samples, time * width, zero)
        for sweep in range(max(1, 4 * substeps)):
            stage = sweep % 4
            read, write = _READS[stage] * plane, _WRITES[stage] * plane
            for node in range(nodes):
                # Two sums, so that one's additions need not wait for the other's.
                even, odd = sample * input_weights[node], zero
                for link in range(row_starts[node], row_starts[node + 1], 2):
                    one, two = uintp(link), uintp(link + 1)
                    even = fma(weights[one], load(work, read + sources[one], zero), even)
                    odd = fma(weights[two], load(work, read + sources[two], zero), odd)
                at = node * width
                answer = respond(code, parameters, node, load(work, read + at, zero), even + odd)
                if substeps == 0:
                    store(states, time * plane + at, answer)
                    continue
                so_far = load(work, (_TOTAL * plane if stage else 0) + at, zero)
                total = fma(answer, step * _TOTAL_STEPS[stage], so_far)
                if stage < 3:
                    store(work, _TOTAL * plane + at, total)
                    total = fma(answer, step * _PROBE_STEPS[stage], load(work, at, zero))
                store(work, write + at, total)
        for at in range(0, plane, width):
            if substeps == 0:
                store(work, at, load(states, time * plane + at, zero))
            else:
                store(states, time * plane + at, load(work, at, zero))
