"""Vector operations that LLVM does not find by itself, for use inside kernels.

Each is a numba intrinsic (see `llvm.py`), called without its first parameter: `popcount(word)`.
Offsets count elements from the start of a contiguous array, and are not checked.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from featsieve.kernels import llvm
from featsieve.kernels.llvm import INT8, INT64, intrinsic

TILE = 16  # the side of the square of bytes that `transpose_tile` turns
LANES = 4  # floats in one vector of `short_dot` and `add_bundle`
WORDS = 8  # 64-bit words in one vector, and in one cache line


@intrinsic
def popcount(typing: Any, word: Any) -> Any:
    """The number of set bits in a 64-bit word."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ctpop(args[0])

    return types.int64(types.uint64), codegen


@intrinsic
def likely(typing: Any, condition: Any) -> Any:
    """Return `condition`, and tell the compiler that it is nearly always true.

    Running sums then stay in registers, even if the rare branch calls a function.
    """

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return llvm.call(builder, "llvm.expect.i1", args[0].type, args[0], cgutils.true_bit)

    return types.boolean(types.boolean), codegen


@intrinsic
def prefetch(typing: Any, matrix: Any, row: Any, column: Any) -> Any:
    """Start to load `matrix[row, column]` into the cache. The cell need not exist."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> None:
        llvm.prefetch_address(builder, llvm.cell_pointer(context, builder, matrix, *args))

    return types.void(matrix, types.int64, types.int64), codegen


@intrinsic
def equal_bits(typing: Any, codes: Any, offset: Any, code: Any) -> Any:
    """A 64-bit word whose bit i is `codes[offset + i] == code`, for a flat array of bytes."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array, start, wanted = args
        data = llvm.data_pointer(context, builder, codes, array)
        values = llvm.load(builder, data, start, 64)
        wanted_bytes = llvm.broadcast(builder, builder.trunc(wanted, INT8), 64)
        return builder.bitcast(builder.icmp_unsigned("==", values, wanted_bytes), INT64)

    return types.uint64(codes, types.int64, types.int64), codegen


@intrinsic
def short_dot(typing: Any, left: Any, left_at: Any, right: Any, right_at: Any, size: Any) -> Any:
    """`left[left_at:][:size] @ right[right_at:][:size]`, for flat float64 arrays.

    `size` is a multiple of LANES. For short vectors this beats LLVM's own loop, which spends
    longer on its set-up and remainder than on the products.
    """

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        left_array, left_start, right_array, right_start, length = args
        left_data = llvm.data_pointer(context, builder, left, left_array)
        right_data = llvm.data_pointer(context, builder, right, right_array)
        sums = cgutils.alloca_once_value(builder, ir.VectorType(ir.DoubleType(), LANES)(None))
        with cgutils.for_range_slice(builder, INT64(0), length, INT64(LANES)) as (offset, _):
            a = llvm.load(builder, left_data, builder.add(left_start, offset), LANES)
            b = llvm.load(builder, right_data, builder.add(right_start, offset), LANES)
            llvm.accumulate(builder, sums, builder.fmul(a, b))
        return llvm.lane_sum(builder, builder.load(sums))

    return types.float64(left, types.int64, right, types.int64, types.int64), codegen


@intrinsic
def add_bundle(typing: Any, out: Any, at: Any, source: Any, row: Any, factor: Any) -> Any:
    """`out[at] += factor * source[row]`, for matrices whose rows are LANES float32 values."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> None:
        out_array, out_row, source_array, source_row, scale = args
        out_data = llvm.data_pointer(context, builder, out, out_array)
        source_data = llvm.data_pointer(context, builder, source, source_array)
        out_start = builder.mul(out_row, INT64(LANES))
        source_start = builder.mul(source_row, INT64(LANES))
        added = llvm.load(builder, source_data, source_start, LANES)
        scaled = builder.fmul(added, llvm.broadcast(builder, scale, LANES))
        total = builder.fadd(llvm.load(builder, out_data, out_start, LANES), scaled)
        llvm.store(builder, total, out_data, out_start)

    return types.void(out, types.int64, source, types.int64, types.float32), codegen


@intrinsic
def transpose_tile(typing: Any, source: Any, rows: Any, row: Any, column: Any, out: Any) -> Any:
    """Set `out[column + j, row + i] = source[rows[row + i], column + j]` for i, j < TILE.

    `source` and `out` are matrices of bytes, each contiguous within a row.
    """

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> None:
        source_array, rows_array, first_row, first_column, out_array = args
        source_matrix = context.make_array(source)(context, builder, source_array)
        out_matrix = context.make_array(out)(context, builder, out_array)
        row_indices = llvm.data_pointer(context, builder, rows, rows_array)

        def offset_of(matrix: Any, i: Any, j: Any) -> Any:
            return builder.add(builder.mul(i, builder.extract_value(matrix.strides, 0)), j)

        tile = []
        for i in range(TILE):
            source_row = llvm.load_item(builder, row_indices, builder.add(first_row, INT64(i)))
            offset = offset_of(source_matrix, source_row, first_column)
            tile.append(llvm.load(builder, source_matrix.data, offset, TILE))

        # Interleaving each row of the top half with its row of the bottom half, log2(TILE) times,
        # transposes the tile.
        half = TILE // 2
        interleaved = [lane for i in range(TILE) for lane in (i, i + TILE)]
        for _ in range(TILE.bit_length() - 1):
            tile = [
                llvm.shuffle(builder, tile[i], tile[i + half], lanes)
                for i in range(half)
                for lanes in (interleaved[:TILE], interleaved[TILE:])
            ]

        for j, vector in enumerate(tile):
            offset = offset_of(out_matrix, builder.add(first_column, INT64(j)), first_row)
            llvm.store(builder, vector, out_matrix.data, offset)

    return types.void(source, rows, types.int64, types.int64, out), codegen
