"""Machine code for RK4 on a few flows at once, built from their equations' trees.

Operations run in the order written, with no fast-math or fused multiply-add, so arithmetic gives
the same bits on every machine. One flow's steps must wait for each other, which leaves most of a
core idle; several flows in one loop fill it. Building takes milliseconds, so nothing is cached.
"""

import ast
import ctypes
import threading
from collections.abc import Mapping, Sequence
from typing import Any

import llvmlite.binding as llvm
import numpy as np
from llvmlite import ir
from numpy.typing import NDArray

from attractorlab.signals.equations import CONSTANTS, FUNCTIONS, TIME, parse
from attractorlab.signals.flow import Flow

_REAL, _WHOLE = ir.DoubleType(), ir.IntType(64)
_ARITHMETIC = {ast.Add: "fadd", ast.Sub: "fsub", ast.Mult: "fmul", ast.Div: "fdiv"}
_BUILDING = threading.Lock()


def _call(code: Any, name: str, arguments: list[Any]) -> Any:
    if name == "sign":
        above, below = (code.fcmp_ordered(test, arguments[0], _REAL(0)) for test in "><")
        return code.fsub(code.uitofp(above, _REAL), code.uitofp(below, _REAL))
    kind = ir.FunctionType(_REAL, [_REAL] * len(arguments))
    return code.call(
        code.module.globals.get(name) or ir.Function(code.module, kind, name), arguments
    )


def _value(code: Any, node: ast.expr, known: Mapping[str, Any]) -> Any:
    match node:
        case ast.Constant(int(number) | float(number)):
            return _REAL(float(number))
        case ast.Name(name):
            return known[name]
        case ast.UnaryOp(operator, operand):
            value = _value(code, operand, known)
            return code.fneg(value) if isinstance(operator, ast.USub) else value
        case ast.BinOp(left, ast.Pow(), ast.Constant(int(power))) if 1 <= power <= 16:
            # Products round alike everywhere; the C library's pow need not.
            product = base = _value(code, left, known)
            for _ in range(power - 1):
                product = code.fmul(product, base)
            return product
        case ast.BinOp(left, operator, right):
            pair = [_value(code, side, known) for side in (left, right)]
            if isinstance(operator, ast.Pow):
                return _call(code, "pow", pair)
            return getattr(code, _ARITHMETIC[type(operator)])(*pair)
        case ast.Call(ast.Name(name), operands):
            return _call(code, FUNCTIONS[name][0], [_value(code, o, known) for o in operands])
    raise AssertionError(f"parse let {ast.dump(node)} through")


def _rk4(code: Any, flow: Flow, step: float, state: list[Any]) -> Any:
    """One step from ``state``, which is the variables and then the time, as a generator.

    It yields None after each slope, so that several flows can take turns, and then the new state.
    """
    names = [*flow.equations, *flow.parameters]
    trees = [parse(text, names) for text in flow.equations.values()]
    constants = {name: _REAL(value) for name, value in (CONSTANTS | flow.parameters).items()}
    *variables, time = state
    point, now, total = variables, time, []
    for stage, ahead in enumerate((step / 2, step / 2, step, step)):
        known = {TIME: now, **constants, **dict(zip(flow.equations, point, strict=True))}
        slopes = [_value(code, tree, known) for tree in trees]
        weighted = [code.fadd(k, k) if stage in (1, 2) else k for k in slopes]
        total = list(map(code.fadd, total, weighted)) if stage else weighted
        moves = (code.fmul(_REAL(ahead), k) for k in slopes)
        point, now = list(map(code.fadd, variables, moves)), code.fadd(time, _REAL(ahead))
        yield None
    moves = (code.fmul(_REAL(step / 6), k) for k in total)
    yield [*map(code.fadd, variables, moves), now]


def _module(flows: Sequence[Flow], steps: Sequence[float]) -> Any:
    module = ir.Module()
    pointer = _REAL.as_pointer()
    kind = ir.FunctionType(ir.VoidType(), [pointer, pointer, _WHOLE, _WHOLE])
    function = ir.Function(module, kind, "advance")
    state, out, samples, keep_every = function.args
    entry, sample, step, record, end = (function.append_basic_block() for _ in range(5))
    code = ir.IRBuilder(entry)
    code.branch(sample)

    code.position_at_end(sample)
    taken = code.phi(_WHOLE)
    taken.add_incoming(_WHOLE(0), entry)
    bounds = np.cumsum([0, *(len(flow.equations) + 1 for flow in flows)]).tolist()
    slots = [code.gep(state, [_WHOLE(index)]) for index in range(bounds[-1])]
    loaded = [code.load(slot) for slot in slots]
    code.branch(step)

    code.position_at_end(step)
    stepped, *before = (code.phi(kind) for kind in [_WHOLE, *[_REAL] * len(slots)])
    turns = [
        _rk4(code, flow, size, before[first:last])
        for flow, size, first, last in zip(flows, steps, bounds, bounds[1:], strict=False)
    ]
    *_, after = zip(*turns, strict=True)
    count = code.add(stepped, _WHOLE(1))
    flat = [value for values in after for value in values]
    for phi, first, then in zip(
        [stepped, *before], [_WHOLE(0), *loaded], [count, *flat], strict=True
    ):
        phi.add_incoming(first, sample)
        phi.add_incoming(then, step)
    code.cbranch(code.icmp_signed("<", count, keep_every), step, record)

    code.position_at_end(record)
    for value, slot in zip(flat, slots, strict=True):
        code.store(value, slot)
    for row, (flow, values) in enumerate(zip(flows, after, strict=True)):
        code.store(
            values[flow.observed], code.gep(out, [code.add(code.mul(_WHOLE(row), samples), taken)])
        )
    count = code.add(taken, _WHOLE(1))
    taken.add_incoming(count, record)
    code.cbranch(code.icmp_signed("<", count, samples), sample, end)
    ir.IRBuilder(end).ret_void()
    return module


class Stepper:
    """Compiled RK4 for some flows, each with its own time step."""

    def __init__(self, flows: Sequence[Flow], steps: Sequence[float]) -> None:
        self._flows = len(flows)
        self._size = sum(len(flow.equations) + 1 for flow in flows)
        with _BUILDING:
            llvm.initialize_native_target()
            llvm.initialize_native_asmprinter()
            machine = llvm.Target.from_default_triple().create_target_machine(
                llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten(), jit=True
            )
            source = llvm.parse_assembly(str(_module(flows, steps)), llvm.create_context())
            self._engine = llvm.create_mcjit_compiler(source, machine)
            self._engine.finalize_object()
        signature = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 2, *[ctypes.c_int64] * 2)
        self._advance = signature(self._engine.get_function_address("advance"))

    def advance(
        self, state: NDArray[np.float64], samples: int, keep_every: int
    ) -> NDArray[np.float64]:
        """The signals (flow, sample). ``state``, each flow's variables and time, moves on."""
        if state.shape != (self._size,) or state.dtype != np.float64 or not state.flags.carray:
            raise ValueError(f"the state must be {self._size} contiguous float64 numbers")
        signals = np.empty((self._flows, samples))
        if samples:
            self._advance(state.ctypes.data, signals.ctypes.data, samples, keep_every)
        return signals
