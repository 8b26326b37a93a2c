"""Vector steps that LLVM does not find by itself, as portable numba intrinsics.

Offsets count elements from the start of a contiguous array, and are not checked.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

TILE = 16
_BYTE, _INT, _WORD = ir.IntType(8), ir.IntType(32), ir.IntType(64)


def _data(context: Any, builder: Any, kind: Any, array: Any) -> Any:
    return context.make_array(kind)(context, builder, array).data


def _vector_at(builder: Any, data: Any, offset: Any, lanes: int) -> Any:
    return builder.bitcast(builder.gep(data, [offset]), ir.VectorType(_BYTE, lanes).as_pointer())


def _shuffle(builder: Any, left: Any, right: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(left, right, ir.Constant(ir.VectorType(_INT, len(lanes)), lanes))


@intrinsic
def popcount(typing: Any, word: Any) -> Any:
    """The number of set bits in a 64-bit word."""
    return types.int64(types.uint64), lambda context, builder, _, args: builder.ctpop(args[0])


@intrinsic
def equal_bits(typing: Any, codes: Any, offset: Any, code: Any) -> Any:
    """One bit for each of the 64 bytes at `offset`: is it `code`?"""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = _data(context, builder, codes, args[0])
        values = builder.load(_vector_at(builder, data, args[1], 64), align=1)
        one = builder.insert_element(values.type(None), builder.trunc(args[2], _BYTE), _INT(0))
        equal = builder.icmp_unsigned("==", values, _shuffle(builder, one, one, [0] * 64))
        return builder.bitcast(equal, _WORD)

    return types.uint64(codes, types.int64, types.int64), build


@intrinsic
def transpose_tile(typing: Any, source: Any, rows: Any, row: Any, column: Any, out: Any) -> Any:
    """Set `out[column + j, row + i] = source[rows[row + i], column + j]` for i, j < TILE."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def line(kind: Any, array: Any, index: Any, offset: Any) -> Any:
            matrix = context.make_array(kind)(context, builder, array)
            start = builder.mul(index, builder.extract_value(matrix.strides, 0))
            return _vector_at(builder, matrix.data, builder.add(start, offset), TILE)

        order = builder.gep(_data(context, builder, rows, args[1]), [args[2]])
        indices = [builder.load(builder.gep(order, [_WORD(i)])) for i in range(TILE)]
        tile = [builder.load(line(source, args[0], i, args[3]), align=1) for i in indices]
        half = TILE // 2
        zipped = [lane for i in range(TILE) for lane in (i, i + TILE)]
        for _ in range(4):  # four perfect shuffles of 16 lines are a transposition
            tile = [
                _shuffle(builder, tile[i], tile[i + half], lanes)
                for i in range(half)
                for lanes in (zipped[:TILE], zipped[TILE:])
            ]
        for j, vector in enumerate(tile):
            builder.store(vector, line(out, args[4], builder.add(args[3], _WORD(j)), args[2]), 1)

    return types.void(source, rows, types.int64, types.int64, out), build
