"""Floats in registers. numba cannot be made to vectorise tiles and rows of records otherwise.

A vector has eight lanes and a panel sixteen. LLVM splits either into the registers that the processor has.
"""

from collections.abc import Callable
from typing import Any

import numba
from llvmlite import binding, ir
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from roadtest.kernels.network import PANEL

LANES = 8
_ASKED = numba.config.CPU_FEATURES
HAS_AVX512 = "+avx512f" in (binding.get_host_cpu_features().flatten() if _ASKED is None else _ASKED)


class _Lanes(numba.types.Type):
    def __init__(self, count: int) -> None:
        super().__init__(f"roadtest.float32x{count}")
        self.llvm = ir.VectorType(ir.FloatType(), count)


register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.llvm))
vector, panel = _Lanes(LANES), _Lanes(PANEL)


def _pure(emit: Callable[..., Any]) -> Callable[..., Any]:
    return lambda _context, builder, _signature, arguments: emit(builder, *arguments)


def _address(kind: _Lanes, context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), kind.llvm.as_pointer())


def _shuffled(builder: Any, lanes: Any, source: Callable[[int], int]) -> Any:
    count = lanes.type.count
    order = ir.VectorType(ir.IntType(32), count)([source(lane) for lane in range(count)])
    return builder.shuffle_vector(lanes, lanes, order)


def _makers(kind: _Lanes) -> tuple[Any, Any]:
    @intrinsic
    def load(_: Any, array: Any, at: Any) -> Any:
        """Consecutive elements of a contiguous float32 array, from a flat index."""
        return kind(array, numba.int64), lambda *call: call[1].load(_address(kind, *call), align=4)

    @intrinsic
    def splat(_: Any, value: Any) -> Any:
        def emit(builder: Any, scalar: Any) -> Any:
            first = builder.insert_element(kind.llvm(ir.Undefined), scalar, ir.IntType(32)(0))
            return _shuffled(builder, first, lambda _: 0)

        return kind(numba.float32), _pure(emit)

    return load, splat


load, splat = _makers(vector)
load_panel, splat_panel = _makers(panel)


@intrinsic
def load_fields(_: Any, record: Any) -> Any:
    """A record's first eight fields, which must be float32."""
    pointer = vector.llvm.as_pointer()
    return vector(record), _pure(lambda build, at: build.load(build.bitcast(at, pointer), align=4))


@intrinsic
def pack(_: Any, values: Any) -> Any:
    """A vector from a tuple of eight float32."""

    def emit(builder: Any, scalars: Any) -> Any:
        lanes = vector.llvm(ir.Undefined)
        for lane in range(LANES):
            lanes = builder.insert_element(lanes, builder.extract_value(scalars, lane), ir.IntType(32)(lane))
        return lanes

    return vector(numba.types.UniTuple(numba.float32, LANES)), _pure(emit)


@intrinsic
def store(_: Any, array: Any, at: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(value, context, builder, signature, arguments), align=4)

    return numba.void(array, numba.int64, value), emit


@intrinsic
def add(_: Any, a: Any, b: Any) -> Any:
    return a(a, a), _pure(lambda build, a, b: build.fadd(a, b))


@intrinsic
def multiply(_: Any, a: Any, b: Any) -> Any:
    return a(a, a), _pure(lambda build, a, b: build.fmul(a, b))


@intrinsic
def multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c, fused where the processor can."""

    def emit(builder: Any, *operands: Any) -> Any:
        kind, name = ir.FunctionType(a.llvm, [a.llvm] * 3), f"llvm.fmuladd.v{a.llvm.count}f32"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), operands)

    return a(a, a, a), _pure(emit)


@intrinsic
def maximum(_: Any, a: Any, b: Any) -> Any:
    return a(a, a), _pure(lambda build, a, b: build.select(build.fcmp_ordered(">", a, b), a, b))


@intrinsic
def is_less(_: Any, a: Any, b: Any) -> Any:
    """1 where a < b, and 0 elsewhere."""
    one, zero = a.llvm(1.0), a.llvm(0.0)
    return a(a, a), _pure(lambda build, a, b: build.select(build.fcmp_ordered("<", a, b), one, zero))


@intrinsic
def swap_pairs(_: Any, value: Any) -> Any:
    return value(value), _pure(lambda build, lanes: _shuffled(build, lanes, lambda lane: lane ^ 1))


@intrinsic
def total(_: Any, value: Any) -> Any:
    """The sum of a panel, half upon half."""

    def emit(builder: Any, lanes: Any) -> Any:
        for half in (8, 4, 2, 1):
            lanes = builder.fadd(lanes, _shuffled(builder, lanes, half.__xor__))
        return builder.extract_element(lanes, ir.IntType(32)(0))

    return numba.float32(panel), _pure(emit)
