"""Vector steps that LLVM does not find by itself, as portable numba intrinsics.

Offsets count elements from the start of a contiguous array, and are not checked.
"""

from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

intrinsic: Any = extending.intrinsic  # callers leave out the first argument

TILE = 16
LANES = 4
WORDS = 8
BYTE, INT, WORD = ir.IntType(8), ir.IntType(32), ir.IntType(64)


def data_of(context: Any, builder: Any, kind: Any, array: Any) -> Any:
    return context.make_array(kind)(context, builder, array).data


def cell(context: Any, builder: Any, kind: Any, matrix: Any, row: Any, column: Any) -> Any:
    matrix = context.make_array(kind)(context, builder, matrix)
    return cgutils.get_item_pointer(context, builder, kind, matrix, [row, column])


def vector_at(builder: Any, data: Any, offset: Any, lanes: int) -> Any:
    kind = ir.VectorType(data.type.pointee, lanes)
    return builder.bitcast(builder.gep(data, [offset]), kind.as_pointer())


def load(builder: Any, data: Any, offset: Any, lanes: int) -> Any:
    return builder.load(vector_at(builder, data, offset, lanes), align=1)


def call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    kind = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)


def spread(builder: Any, value: Any, lanes: int) -> Any:
    one = builder.insert_element(ir.VectorType(value.type, lanes)(None), value, INT(0))
    return shuffle(builder, one, one, [0] * lanes)


def shuffle(builder: Any, left: Any, right: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(left, right, ir.Constant(ir.VectorType(INT, len(lanes)), lanes))


def fetch(builder: Any, address: Any) -> None:
    address = builder.bitcast(address, BYTE.as_pointer())
    call(builder, "llvm.prefetch.p0", ir.VoidType(), address, INT(0), INT(3), INT(1))


def lane_sum(builder: Any, floats: Any) -> Any:
    """The sum of a power of two of lanes, by halves."""
    while (half := floats.type.count // 2) >= 1:
        sides = (list(range(first, first + half)) for first in (0, half))
        floats = builder.fadd(*(shuffle(builder, floats, floats, lanes) for lanes in sides))
    return builder.extract_element(floats, INT(0))


@intrinsic
def popcount(typing: Any, word: Any) -> Any:
    """The number of set bits in a 64-bit word."""
    return types.int64(types.uint64), lambda context, builder, _, args: builder.ctpop(args[0])


@intrinsic
def likely(typing: Any, condition: Any) -> Any:
    """The condition. Sums then stay in registers, though the other branch calls a function."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return call(builder, "llvm.expect.i1", args[0].type, args[0], cgutils.true_bit)

    return types.boolean(types.boolean), build


@intrinsic
def shared_bits(typing: Any, bits: Any, left: Any, right: Any, words: Any) -> Any:
    """How many bits two runs of words share. It reads up to WORDS - 1 words past each."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data, kind = data_of(context, builder, bits, args[0]), ir.VectorType(WORD, WORDS)
        sums = cgutils.alloca_once_value(builder, kind(None))

        def add(at: Any, mask: Any) -> None:
            for start in args[1:3]:
                mask = builder.and_(mask, load(builder, data, builder.add(start, at), WORDS))
            counts = call(builder, f"llvm.ctpop.v{WORDS}i64", kind, mask)
            builder.store(builder.add(builder.load(sums), counts), sums)

        last = builder.and_(builder.sub(args[3], WORD(1)), WORD(-WORDS))
        with cgutils.for_range_slice(builder, WORD(0), last, WORD(WORDS)) as (at, _):
            add(at, kind([-1] * WORDS))
        rest = spread(builder, builder.sub(args[3], last), WORDS)
        add(last, builder.sext(builder.icmp_signed(">", rest, kind(list(range(WORDS)))), kind))
        return call(builder, f"llvm.vector.reduce.add.v{WORDS}i64", WORD, builder.load(sums))

    return types.int64(bits, types.int64, types.int64, types.int64), build


@intrinsic
def prefetch(typing: Any, matrix: Any, row: Any, column: Any) -> Any:
    """Start to load a cell into the cache. It does no harm if there is no such cell."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        fetch(builder, cell(context, builder, matrix, *args))

    return types.void(matrix, types.int64, types.int64), build


@intrinsic
def short_dot(typing: Any, left: Any, left_at: Any, right: Any, right_at: Any, size: Any) -> Any:
    """The dot product of `size` float64 values, a multiple of LANES, with no loop overhead."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.VectorType(ir.DoubleType(), LANES)
        sums = cgutils.alloca_once_value(builder, kind([0.0] * LANES))
        sides = data_of(context, builder, left, args[0]), data_of(context, builder, right, args[2])
        with cgutils.for_range_slice(builder, WORD(0), args[4], WORD(LANES)) as (index, _):
            a, b = (
                load(builder, data, builder.add(start, index), LANES)
                for data, start in zip(sides, args[1:4:2], strict=True)
            )
            builder.store(builder.fadd(builder.load(sums), builder.fmul(a, b)), sums)
        return lane_sum(builder, builder.load(sums))

    return types.float64(left, types.int64, right, types.int64, types.int64), build


@intrinsic
def add_bundle(typing: Any, out: Any, at: Any, source: Any, row: Any, factor: Any) -> Any:
    """`out[at] += factor * source[row]`, for matrices whose rows are LANES float32 values."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        target, added = (
            vector_at(
                builder, data_of(context, builder, kind, array), builder.mul(i, WORD(LANES)), LANES
            )
            for kind, array, i in ((out, *args[:2]), (source, *args[2:4]))
        )
        scaled = builder.fmul(builder.load(added, align=4), spread(builder, args[4], LANES))
        builder.store(builder.fadd(builder.load(target, align=4), scaled), target, align=4)

    return types.void(out, types.int64, source, types.int64, types.float32), build


@intrinsic
def equal_bits(typing: Any, codes: Any, offset: Any, code: Any) -> Any:
    """One bit for each of the 64 bytes at `offset`: is it `code`?"""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = load(builder, data_of(context, builder, codes, args[0]), args[1], 64)
        wanted = spread(builder, builder.trunc(args[2], BYTE), 64)
        return builder.bitcast(builder.icmp_unsigned("==", values, wanted), WORD)

    return types.uint64(codes, types.int64, types.int64), build


@intrinsic
def transpose_tile(typing: Any, source: Any, rows: Any, row: Any, column: Any, out: Any) -> Any:
    """Set `out[column + j, row + i] = source[rows[row + i], column + j]` for i, j < TILE."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def line(kind: Any, array: Any, index: Any, offset: Any) -> Any:
            matrix = context.make_array(kind)(context, builder, array)
            start = builder.mul(index, builder.extract_value(matrix.strides, 0))
            return vector_at(builder, matrix.data, builder.add(start, offset), TILE)

        order = builder.gep(data_of(context, builder, rows, args[1]), [args[2]])
        indices = [builder.load(builder.gep(order, [WORD(i)])) for i in range(TILE)]
        tile = [builder.load(line(source, args[0], i, args[3]), align=1) for i in indices]
        half = TILE // 2
        zipped = [lane for i in range(TILE) for lane in (i, i + TILE)]
        for _ in range(4):  # four perfect shuffles of 16 lines are a transposition
            tile = [
                shuffle(builder, tile[i], tile[i + half], lanes)
                for i in range(half)
                for lanes in (zipped[:TILE], zipped[TILE:])
            ]
        for j, vector in enumerate(tile):
            builder.store(vector, line(out, args[4], builder.add(args[3], WORD(j)), args[2]), 1)

    return types.void(source, rows, types.int64, types.int64, out), build
