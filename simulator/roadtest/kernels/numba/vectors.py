"""Eight floats in a register. numba cannot be made to vectorise tiles and rows of records otherwise."""

from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 8
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _VectorType(numba.types.Type):
    pass


vector = _VectorType("roadtest.float32x8")
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), _VECTOR.as_pointer())


def _pure(emit: Callable[..., Any]) -> Callable[..., Any]:
    return lambda _context, builder, _signature, arguments: emit(builder, *arguments)


@intrinsic
def load(_: Any, array: Any, at: Any) -> Any:
    """Eight elements of a contiguous float32 array, from a flat index."""
    return vector(array, numba.int64), lambda *call: call[1].load(_address(*call), align=4)


@intrinsic
def load_fields(_: Any, record: Any) -> Any:
    """A record's first eight fields, which must be float32."""
    return vector(record), _pure(
        lambda build, at: build.load(build.bitcast(at, _VECTOR.as_pointer()), align=4)
    )


@intrinsic
def store(_: Any, array: Any, at: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return numba.void(array, numba.int64, vector), emit


@intrinsic
def splat(_: Any, value: Any) -> Any:
    def emit(builder: Any, scalar: Any) -> Any:
        first = builder.insert_element(_VECTOR(ir.Undefined), scalar, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)([0] * LANES))

    return vector(numba.float32), _pure(emit)


@intrinsic
def pack(_: Any, values: Any) -> Any:
    """A vector from a tuple of eight float32."""

    def emit(builder: Any, scalars: Any) -> Any:
        lanes = _VECTOR(ir.Undefined)
        for lane in range(LANES):
            lanes = builder.insert_element(lanes, builder.extract_value(scalars, lane), ir.IntType(32)(lane))
        return lanes

    return vector(numba.types.UniTuple(numba.float32, LANES)), _pure(emit)


@intrinsic
def add(_: Any, a: Any, b: Any) -> Any:
    return vector(vector, vector), _pure(lambda build, a, b: build.fadd(a, b))


@intrinsic
def multiply(_: Any, a: Any, b: Any) -> Any:
    return vector(vector, vector), _pure(lambda build, a, b: build.fmul(a, b))


@intrinsic
def is_less(_: Any, a: Any, b: Any) -> Any:
    """1 where a < b, and 0 elsewhere."""
    one, zero = _VECTOR([1.0] * LANES), _VECTOR([0.0] * LANES)
    return vector(vector, vector), _pure(
        lambda build, a, b: build.select(build.fcmp_ordered("<", a, b), one, zero)
    )


def _swapped(builder: Any, lanes: Any, stride: int) -> Any:
    order = ir.VectorType(ir.IntType(32), LANES)([lane ^ stride for lane in range(LANES)])
    return builder.shuffle_vector(lanes, lanes, order)


@intrinsic
def swap_pairs(_: Any, value: Any) -> Any:
    return vector(vector), _pure(lambda build, lanes: _swapped(build, lanes, 1))


@intrinsic
def multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c, fused where the processor can."""

    def emit(builder: Any, *operands: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR] * 3)
        return builder.call(
            cgutils.get_or_insert_function(builder.module, kind, "llvm.fmuladd.v8f32"), operands
        )

    return vector(vector, vector, vector), _pure(emit)


@intrinsic
def maximum(_: Any, a: Any, b: Any) -> Any:
    return vector(vector, vector), _pure(
        lambda build, a, b: build.select(build.fcmp_ordered(">", a, b), a, b)
    )


@intrinsic
def total(_: Any, value: Any) -> Any:
    def emit(builder: Any, lanes: Any) -> Any:
        for stride in (4, 2, 1):
            lanes = builder.fadd(lanes, _swapped(builder, lanes, stride))
        return builder.extract_element(lanes, ir.IntType(32)(0))

    return numba.float32(vector), _pure(emit)
