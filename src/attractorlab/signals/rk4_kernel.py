"""Machine code for RK4 with one flow in each vector lane, built from the equations' trees.

There is no fast-math or fused multiply-add, so arithmetic gives the same bits on every machine.
Building takes a few hundredths of a second, so it is not cached on disk.
"""

import ctypes
import os
import threading
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import llvmlite.binding as llvm
import numpy as np
from llvmlite import ir
from numpy.typing import NDArray

from attractorlab.compiled.formula import Term, Variable, parse
from attractorlab.compiled.formula_functions import LANE, REAL, constants
from attractorlab.compiled.formula_lanes import emit
from attractorlab.signals.flow import Flow

_WHOLE = ir.IntType(64)
_BUILDING = threading.Lock()


def _rates(flow: Flow, variables: int) -> list[Term]:
    """The rate of each of ``variables``: the flow's own, then unused ones, and last the time."""
    known: dict[str, Term] = {"t": Variable(variables - 1), **flow.parameters}
    known |= {name: Variable(place) for place, name in enumerate(flow.equations)}
    own = [parse(text, known) for text in flow.equations.values()]
    return [*own, *[0.0] * (variables - len(own) - 1), 1.0]


def _rk4(
    code: Any, flows: Sequence[Flow], steps: NDArray[np.float64], state: list[Any]
) -> list[Any]:
    rates = list(zip(*(_rates(flow, len(state)) for flow in flows), strict=True))

    def moved(slopes: list[Any], by: NDArray[np.float64]) -> list[Any]:
        return list(map(code.fadd, state, (code.fmul(constants(by.tolist()), k) for k in slopes)))

    total = slopes = [emit(code, terms, state) for terms in rates]
    for ahead, doubled in ((steps / 2, True), (steps / 2, True), (steps, False)):
        point = moved(slopes, ahead)
        slopes = [emit(code, terms, point) for terms in rates]
        total = list(map(code.fadd, total, (code.fadd(k, k) if doubled else k for k in slopes)))
    return moved(total, steps / 6)


def _module(
    flows: Sequence[Flow], steps: NDArray[np.float64], variables: int, recorded: int
) -> Any:
    """advance(state, out, samples, keep_every): two nested loops, of samples and of steps."""
    module, vector = ir.Module(), ir.VectorType(REAL, len(flows))
    kind = ir.FunctionType(ir.VoidType(), [vector.as_pointer(), REAL.as_pointer(), _WHOLE, _WHOLE])
    function = ir.Function(module, kind, "advance")
    state, out, samples, keep_every = function.args
    entry, sample, step, record, end = (function.append_basic_block() for _ in range(5))
    code = ir.IRBuilder(entry)
    code.branch(sample)

    code.position_at_end(sample)
    taken = code.phi(_WHOLE)
    taken.add_incoming(_WHOLE(0), entry)
    slots = [code.gep(state, [_WHOLE(place)]) for place in range(variables)]
    initial = [_WHOLE(0), *(code.load(slot, align=8) for slot in slots)]
    code.branch(step)

    code.position_at_end(step)
    stepped, *before = (code.phi(value.type) for value in initial)
    after, count = _rk4(code, flows, steps, before), code.add(stepped, _WHOLE(1))
    for phi, first, then in zip([stepped, *before], initial, [count, *after], strict=True):
        phi.add_incoming(first, sample)
        phi.add_incoming(then, step)
    code.cbranch(code.icmp_signed("<", count, keep_every), step, record)

    code.position_at_end(record)
    for value, slot in zip(after, slots, strict=True):
        code.store(value, slot, align=8)
    for lane, flow in enumerate(flows[:recorded]):
        place = code.gep(out, [code.add(code.mul(_WHOLE(lane), samples), taken)])
        code.store(code.extract_element(after[flow.observed], LANE(lane)), place)
    count = code.add(taken, _WHOLE(1))
    taken.add_incoming(count, record)
    code.cbranch(code.icmp_signed("<", count, samples), sample, end)
    ir.IRBuilder(end).ret_void()
    return module


def _cpu() -> tuple[str, str]:
    """The CPU to build for and its features. NUMBA_CPU_NAME=generic holds here too."""
    if os.environ.get("NUMBA_CPU_NAME") == "generic":
        return "generic", ""
    return llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()


@lru_cache(64)
def _compiled(
    described: tuple[str, ...], steps: tuple[float, ...], variables: int, recorded: int
) -> tuple[Any, Any]:
    """The function for flows given as JSON, after the engine that must be kept for it to exist."""
    module = _module(
        list(map(Flow.model_validate_json, described)), np.array(steps), variables, recorded
    )
    with _BUILDING:
        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        machine = llvm.Target.from_default_triple().create_target_machine(*_cpu(), jit=True)
        parsed = llvm.parse_assembly(str(module), llvm.create_context())
        engine = llvm.create_mcjit_compiler(parsed, machine)
        engine.finalize_object()
    signature = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 2, *[ctypes.c_int64] * 2)
    return engine, signature(engine.get_function_address("advance"))


class Stepper:
    """Some flows on their way, from their starts, each with its own time step.

    ``state`` (variable, flow) may be read and written. Its last row is the time.
    """

    def __init__(self, flows: Sequence[Flow], steps: Sequence[float]) -> None:
        # Copies of the last flow fill the vector to a power of two.
        lanes = np.minimum(np.arange(1 << (len(flows) - 1).bit_length()), len(flows) - 1)
        filled = [flows[lane] for lane in lanes]
        self._all_lanes = np.zeros((max(len(flow.start) for flow in flows) + 1, len(lanes)))
        for column, flow in zip(self._all_lanes.T, filled, strict=True):
            column[: len(flow.start)] = flow.start
        self.state = self._all_lanes[:, : len(flows)]
        described = tuple(flow.model_dump_json() for flow in filled)
        sizes = tuple(steps[lane] for lane in lanes)
        self._engine, self._advance = _compiled(described, sizes, len(self.state), len(flows))

    def advance(self, samples: int, keep_every: int) -> NDArray[np.float64]:
        """The next samples of the signals, (flow, sample)."""
        signals = np.empty((self.state.shape[1], samples))
        if samples:
            self._advance(self._all_lanes.ctypes.data, signals.ctypes.data, samples, keep_every)
        return signals
