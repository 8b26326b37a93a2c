"""Helpers for writing numba intrinsics in LLVM's portable vector instructions.

An intrinsic is a function that numba calls at compile time with the *types* of its arguments. It
returns a signature and a `codegen(context, builder, signature, args)` function, which emits the
instructions; `args` are the arguments' run-time values. The helpers here run inside `codegen`.
Offsets count elements, and nothing is checked against an array's bounds.
"""

from collections.abc import Iterable
from typing import Any

from llvmlite import ir
from numba import extending
from numba.core import cgutils

# Typed as Any because callers leave out an intrinsic's first parameter, the typing context.
intrinsic: Any = extending.intrinsic

INT8 = ir.IntType(8)
INT16 = ir.IntType(16)
INT32 = ir.IntType(32)
INT64 = ir.IntType(64)


def data_pointer(context: Any, builder: Any, array_type: Any, array: Any) -> Any:
    """A pointer to the first element of an array."""
    return context.make_array(array_type)(context, builder, array).data


def cell_pointer(
    context: Any, builder: Any, matrix_type: Any, matrix: Any, row: Any, column: Any
) -> Any:
    """A pointer to `matrix[row, column]`."""
    fields = context.make_array(matrix_type)(context, builder, matrix)
    return cgutils.get_item_pointer(context, builder, matrix_type, fields, [row, column])


def vector_pointer(builder: Any, data: Any, offset: Any, lanes: int) -> Any:
    """A pointer to `data[offset : offset + lanes]` as one vector."""
    vector_type = ir.VectorType(data.type.pointee, lanes)
    return builder.bitcast(builder.gep(data, [offset]), vector_type.as_pointer())


def load_item(builder: Any, data: Any, offset: Any) -> Any:
    """The scalar `data[offset]`."""
    return builder.load(builder.gep(data, [offset]))


def load(builder: Any, data: Any, offset: Any, lanes: int) -> Any:
    """The vector `data[offset : offset + lanes]`, at any alignment."""
    return builder.load(vector_pointer(builder, data, offset, lanes), align=1)


def store(builder: Any, vector: Any, data: Any, offset: Any) -> None:
    """Write `vector` to `data[offset:]`, at any alignment."""
    builder.store(vector, vector_pointer(builder, data, offset, vector.type.count), align=1)


def accumulate(builder: Any, variable: Any, vector: Any) -> None:
    """`variable += vector`, for a local variable made by `cgutils.alloca_once_value`."""
    add = builder.add if isinstance(vector.type.element, ir.IntType) else builder.fadd
    builder.store(add(builder.load(variable), vector), variable)


def call(builder: Any, name: str, result_type: Any, *args: Any) -> Any:
    """Call one of LLVM's built-in functions by name."""
    function_type = ir.FunctionType(result_type, [arg.type for arg in args])
    function = cgutils.get_or_insert_function(builder.module, function_type, name)
    return builder.call(function, args)


def shuffle(builder: Any, left: Any, right: Any, lanes: Iterable[int]) -> Any:
    """The given lanes of `left` followed by `right`."""
    indices = list(lanes)
    mask = ir.Constant(ir.VectorType(INT32, len(indices)), indices)
    return builder.shuffle_vector(left, right, mask)


def broadcast(builder: Any, value: Any, lanes: int) -> Any:
    """A vector with the scalar `value` in every lane."""
    zeros = ir.VectorType(value.type, lanes)(None)
    in_first_lane = builder.insert_element(zeros, value, INT32(0))
    return shuffle(builder, in_first_lane, in_first_lane, [0] * lanes)


def lane_sum(builder: Any, floats: Any) -> Any:
    """The sum of a vector's lanes, whose number is a power of two, by adding halves."""
    while floats.type.count > 1:
        half = floats.type.count // 2
        lower = shuffle(builder, floats, floats, range(half))
        upper = shuffle(builder, floats, floats, range(half, 2 * half))
        floats = builder.fadd(lower, upper)
    return builder.extract_element(floats, INT32(0))


def prefetch_address(builder: Any, pointer: Any) -> None:
    """Start to load the memory at `pointer` into the cache. An invalid address does no harm."""
    for_reading = INT32(0)
    keep_in_all_caches = INT32(3)
    is_data = INT32(1)
    address = builder.bitcast(pointer, INT8.as_pointer())
    call(
        builder,
        "llvm.prefetch.p0",
        ir.VoidType(),
        address,
        for_reading,
        keep_in_all_caches,
        is_data,
    )
