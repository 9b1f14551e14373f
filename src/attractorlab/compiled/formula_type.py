"""A formula as an argument of a numba kernel.

The formula is the argument's *type*. So numba compiles the kernel once for each formula, with the
arithmetic in line, and keeps it in its disk cache. Parameters are read when the kernel runs.
"""

from collections.abc import Sequence
from typing import Any

from llvmlite import ir
from numba import extending
from numba.core import cgutils, types

from attractorlab.compiled.formula import Term, Variable, check_names, parse
from attractorlab.compiled.formula_functions import LANE
from attractorlab.compiled.formula_lanes import emit

_intrinsic: Any = extending.intrinsic


class _FormulaType(types.Opaque):
    def __init__(self, term: Term, parameters: int) -> None:
        self.term, self.parameters = term, parameters
        super().__init__(f"Formula({term}, {parameters})")

    @property
    def mangling_args(self) -> tuple[str, tuple[()]]:
        return self.name, ()


extending.register_model(_FormulaType)(extending.models.OpaqueModel)


@extending.unbox(_FormulaType)
def _unbox(_: Any, __: Any, unboxing: Any) -> Any:
    return extending.NativeValue(unboxing.context.get_dummy_value())


class Formula:
    """``text`` in ``variables`` and ``parameters``, or a ValueError that says what is wrong."""

    def __init__(self, text: str, variables: Sequence[str], parameters: Sequence[str] = ()) -> None:
        names = [*variables, *parameters]
        check_names(names)
        term = parse(text, {name: Variable(place) for place, name in enumerate(names)})
        self._numba_type_ = _FormulaType(term, len(parameters))


@_intrinsic
def evaluate(_: Any, formula: Any, variables: Any, parameters: Any, first: Any) -> Any:
    """The formula in each lane of a tuple of vectors, one for each of its variables.

    Its parameters start at the flat index ``first`` of a C-ordered float64 array, unchecked.
    """

    def generate(context: Any, code: Any, _: Any, values: Any) -> Any:
        vectors = cgutils.unpack_tuple(code, values[1])
        blank, width = vectors[0].type(None), vectors[0].type.count
        data = code.gep(context.make_array(parameters)(context, code, values[2]).data, [values[3]])
        for place in range(formula.parameters):
            lone = code.insert_element(blank, code.load(code.gep(data, [LANE(place)])), LANE(0))
            vectors.append(code.shuffle_vector(lone, lone, ir.VectorType(LANE, width)(None)))
        return emit(code, [formula.term] * width, vectors, fused=True)

    return variables.dtype(formula, variables, parameters, types.intp), generate
