"""Contingency tables of coded columns: each column against the class, and pairs of columns.

The arrays that the kernels share:

codes : (n_columns, n_rows) uint8
    The level of each cell. Rows are grouped by class.
bounds : (n_classes + 1,)
    Class c has the rows from `bounds[c]` to `bounds[c + 1]`.
weights : (n_rows,), or empty if all are 1
starts : (n_columns + 1,)
    All columns' levels are numbered in one list, and column j has those from `starts[j]`.
margins : (n_levels, n_classes)
    The weight of each level in each class.
bits : (n_bit_sets, n_words) uint64
    A column of few levels is also "packed": each level but its last has a bit set, with a bit
    for each row. A cell of a pair's table is then the popcount of the AND of two bit sets.
bit_starts : (n_columns + 1,)
    Column j has the bit sets from `bit_starts[j]`; none if it is not packed.
word_bounds : (n_classes + 1,)
    Each class begins a new word, so counting by class costs no more than counting all rows.

Pair tables are (first's levels, second's levels, n_classes), and follow each other in one flat
array. Vector loads read past the ends of `codes` and `bits`, so both come from `jit.aligned`.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from featsieve.kernels import llvm
from featsieve.kernels.jit import inlined, kernel, unsigned
from featsieve.kernels.llvm import INT64
from featsieve.kernels.simd import WORDS, equal_bits, popcount, prefetch

WORDS_PER_ROW = 5  # about this many words are counted in the time of one row of byte codes
MAX_BLOCK = 4  # up to 4 x 4 cells of a table are counted in one pass, in vector registers
_FEW_WORDS = 2  # up to this many are quicker to count without vectors


@kernel
def count_levels(
    levels: np.ndarray, classes: np.ndarray, weights: np.ndarray, out: np.ndarray
) -> None:
    """Add each row's weight to `out[level, class]`, for one column of any number of levels."""
    for i in range(len(levels)):
        out[unsigned(levels[i]), unsigned(classes[i])] += weights[i] if len(weights) else 1.0


@kernel
def pack_and_count(
    codes: np.ndarray,
    bounds: np.ndarray,
    weights: np.ndarray,
    starts: np.ndarray,
    bit_starts: np.ndarray,
    word_bounds: np.ndarray,
    low: int,
    high: int,
    bits: np.ndarray,
    margins: np.ndarray,
) -> None:
    """Fill the zeroed `margins` for columns `low` to `high`, and `bits` unless it is empty."""
    for j in range(low, high):
        n_levels = starts[j + 1] - starts[j]
        n_bit_sets = bit_starts[j + 1] - bit_starts[j]
        for c in range(len(bounds) - 1):
            if len(weights) or (n_levels > 1 and not n_bit_sets):
                for i in range(bounds[c], bounds[c + 1]):
                    level = unsigned(starts[j] + codes[j, unsigned(i)])
                    margins[level, c] += weights[unsigned(i)] if len(weights) else 1.0
                continue

            n_rows = bounds[c + 1] - bounds[c]
            if not n_rows:
                continue
            first_cell = j * codes.shape[1] + bounds[c]
            first_word = unsigned(word_bounds[c])
            last_word = (n_rows - 1) >> 6
            last_word_mask = ~np.uint64(0) >> np.uint64(-n_rows & 63)
            uncounted = n_rows
            for code in range(n_bit_sets):
                bit_set = unsigned(bit_starts[j] + code)
                word = equal_bits(codes, first_cell + 64 * last_word, code) & last_word_mask
                count = popcount(word)
                if len(bits):
                    bits[bit_set, first_word + unsigned(last_word)] = word
                for w in range(last_word):
                    word = equal_bits(codes, first_cell + 64 * w, code)
                    count += popcount(word)
                    if len(bits):
                        bits[bit_set, first_word + unsigned(w)] = word
                margins[unsigned(starts[j] + code), c] = count
                uncounted -= count
            margins[unsigned(starts[j + 1] - 1), c] = uncounted


@kernel
def count_pairs(
    codes: np.ndarray,
    bounds: np.ndarray,
    weights: np.ndarray,
    starts: np.ndarray,
    bit_starts: np.ndarray,
    word_bounds: np.ndarray,
    bits: np.ndarray,
    margins: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    out: np.ndarray,
) -> None:
    """Count each pair of columns (`first[p]`, `second[p]`) into the zeroed `out`.

    It uses bit sets or byte codes, whichever is cheaper. `margins` is flat. To ignore the class,
    pass `bounds`, `word_bounds` and `margins` as for a single class.
    """
    n_classes = len(bounds) - 1
    n_words = bits.shape[1]
    table_start = 0
    for p in range(len(first)):
        a = unsigned(first[p])
        b = unsigned(second[p])
        height = starts[a + 1] - starts[a]
        width = starts[b + 1] - starts[b]
        table = out[table_start : table_start + height * width * n_classes]
        table_start += len(table)

        are_packed = bit_starts[a + 1] > bit_starts[a] and bit_starts[b + 1] > bit_starts[b]
        if not are_packed or (height - 1) * (width - 1) * n_words >= WORDS_PER_ROW * bounds[-1]:
            _count_bytes(codes[a], codes[b], bounds, weights, width, table)
            continue

        # The columns are scattered in memory, in an order that the processor cannot foresee.
        upcoming = first[min(p + 2, len(first) - 1)]
        upcoming_words = (bit_starts[upcoming + 1] - bit_starts[upcoming]) * n_words
        for word in range(0, min(upcoming_words, 1024), WORDS):
            prefetch(bits, bit_starts[upcoming], word)
        _count_bit_sets(bits, bit_starts[a], bit_starts[b], height, width, word_bounds, table)
        a_margins = margins[starts[a] * n_classes :]
        b_margins = margins[starts[b] * n_classes :]
        _fill_last_levels(a_margins, b_margins, height, width, n_classes, table)


@inlined
def _count_bytes(
    left: np.ndarray,
    right: np.ndarray,
    bounds: np.ndarray,
    weights: np.ndarray,
    width: int,
    table: np.ndarray,
) -> None:
    """Fill the flat table of two columns of codes row by row. `right` has `width` levels."""
    n_classes = len(bounds) - 1
    row_stride = width * n_classes
    integer_table = table.view(np.int64)  # integers add up twice as fast
    for c in range(n_classes):
        for i in range(unsigned(bounds[c]), unsigned(bounds[c + 1])):
            cell = unsigned(left[i] * row_stride + right[i] * n_classes + c)
            if len(weights):
                table[cell] += weights[i]
            else:
                integer_table[cell] += 1
    if not len(weights):
        for cell in range(len(table)):
            table[cell] = integer_table[cell]


@inlined
def _count_bit_sets(
    bits: np.ndarray,
    left: int,
    right: int,
    height: int,
    width: int,
    word_bounds: np.ndarray,
    table: np.ndarray,
) -> None:
    """Fill a flat (height, width, n_classes) table but for its last row and last column.

    The two columns' bit sets begin at `left` and `right`.
    """
    n_classes = len(word_bounds) - 1
    row_stride = width * n_classes
    # The smallest square blocks that cover the shorter side in as few steps as the largest would.
    shorter_side = min(height, width) - 1
    n_steps = (shorter_side + MAX_BLOCK - 1) // MAX_BLOCK
    side = (shorter_side + n_steps - 1) // n_steps
    for c in range(n_classes):
        low = word_bounds[c]
        high = word_bounds[c + 1]
        if high - low > _FEW_WORDS:
            for u in range(0, height - 1, side):
                for v in range(0, width - 1, side):
                    left_sets = (left + u, height - 1 - u, row_stride)
                    right_sets = (right + v, width - 1 - v, n_classes)
                    corner = table[u * row_stride + v * n_classes + c :]
                    _count_block(bits, left_sets, right_sets, (low, high), side, corner)
        elif high > low:
            first_word = unsigned(low)
            last_word = unsigned(high - 1)
            for u in range(height - 1):
                left_first = bits[unsigned(left + u), first_word]
                left_last = bits[unsigned(left + u), last_word] if high - low > 1 else np.uint64(0)
                for v in range(width - 1):
                    count = popcount(left_first & bits[unsigned(right + v), first_word])
                    count += popcount(left_last & bits[unsigned(right + v), last_word])
                    table[unsigned(u * row_stride + v * n_classes + c)] = count


@inlined
def _fill_last_levels(
    left_margins: np.ndarray,
    right_margins: np.ndarray,
    height: int,
    width: int,
    n_classes: int,
    table: np.ndarray,
) -> None:
    """Complete the last column and last row of a flat table from the two columns' margins."""
    row_stride = width * n_classes
    last_row = (height - 1) * row_stride
    for c in range(n_classes):
        for u in range(height - 1):
            rest = left_margins[unsigned(u * n_classes + c)]
            for v in range(width - 1):
                rest -= table[unsigned(u * row_stride + v * n_classes + c)]
            table[unsigned(u * row_stride + (width - 1) * n_classes + c)] = rest
    for cell in range(row_stride):
        rest = right_margins[cell]
        for u in range(height - 1):
            rest -= table[unsigned(u * row_stride + cell)]
        table[unsigned(last_row + cell)] = rest


@llvm.intrinsic
def _count_block(
    typing: Any, bits: Any, left: Any, right: Any, words: Any, side: Any, out: Any
) -> Any:
    """Count up to `side` x `side` cells of a table, loading each bit set only once.

    `left` and `right` are (first bit set, number of bit sets left, stride in `out`), and `words`
    is (low, high). For each u and v below `side` that has a bit set, it sets

        out[u * left stride + v * right stride] = popcount(bits[left + u] & bits[right + v])

    over those words. The loops over u and v are unrolled, once for each possible `side`.
    """
    vector_type = ir.VectorType(INT64, WORDS)

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> None:
        bits_array, left_sets, right_sets, word_range, block_side, out_array = args
        low, high = cgutils.unpack_tuple(builder, word_range)
        out_data = llvm.data_pointer(context, builder, out, out_array)
        n_words = builder.sub(high, low)
        last_offset = builder.and_(builder.sub(n_words, INT64(1)), INT64(-WORDS))
        remaining = llvm.broadcast(builder, builder.sub(n_words, last_offset), WORDS)
        in_range = builder.icmp_signed("<", vector_type(list(range(WORDS))), remaining)

        def locate(bit_sets: Any, index: int) -> tuple[Any, Any]:
            """A bit set's first word, and its offset in `out`. Past the end, repeat the last."""
            first, count, stride = cgutils.unpack_tuple(builder, bit_sets)
            last = builder.sub(count, INT64(1))
            level = llvm.call(builder, "llvm.smin.i64", INT64, INT64(index), last)
            row = builder.add(first, level)
            pointer = llvm.cell_pointer(context, builder, bits, bits_array, row, low)
            return pointer, builder.mul(level, stride)

        def emit_block(size: int) -> None:
            lefts = [locate(left_sets, u) for u in range(size)]
            rights = [locate(right_sets, v) for v in range(size)]
            cells = [(u, v) for u in range(size) for v in range(size)]
            counts = [cgutils.alloca_once_value(builder, vector_type(None)) for _ in cells]

            def count_vector(offset: Any, mask: Any) -> None:
                a = [llvm.load(builder, pointer, offset, WORDS) for pointer, _ in lefts]
                b = [llvm.load(builder, pointer, offset, WORDS) for pointer, _ in rights]
                for (u, v), count in zip(cells, counts, strict=True):
                    both = builder.and_(builder.and_(a[u], mask), b[v])
                    found = llvm.call(builder, f"llvm.ctpop.v{WORDS}i64", vector_type, both)
                    llvm.accumulate(builder, count, found)

            with cgutils.for_range_slice(builder, INT64(0), last_offset, INT64(WORDS)) as loop:
                count_vector(loop[0], vector_type([-1] * WORDS))
            count_vector(last_offset, builder.sext(in_range, vector_type))

            for (u, v), count in zip(cells, counts, strict=True):
                sum_lanes = f"llvm.vector.reduce.add.v{WORDS}i64"
                total = llvm.call(builder, sum_lanes, INT64, builder.load(count))
                cell = builder.gep(out_data, [builder.add(lefts[u][1], rights[v][1])])
                builder.store(builder.sitofp(total, ir.DoubleType()), cell)

        for size in range(1, MAX_BLOCK + 1):
            with builder.if_then(builder.icmp_signed("==", block_side, INT64(size))):
                emit_block(size)

    return types.void(bits, left, right, words, types.int64, out), codegen


@kernel
def count_sparse_pairs(
    indptr: np.ndarray,
    rows: np.ndarray,
    codes: np.ndarray,
    zero_codes: np.ndarray,
    classes: np.ndarray,
    weights: np.ndarray,
    starts: np.ndarray,
    margins: np.ndarray,
    n_classes: int,
    first: np.ndarray,
    second: np.ndarray,
    scratch: np.ndarray,
    out: np.ndarray,
) -> None:
    """As `count_pairs` for a CSC matrix (`indptr`, `rows`, `codes`).

    A cell that is not stored has its column's code in `zero_codes`. Every row is first taken to
    have the first column's zero code, and only that column's stored rows are then moved.

    `scratch` (n_rows zeroed bytes) holds the current second column, XOR its zero code.
    """
    table_start = 0
    in_scratch = -1
    for p in range(len(first)):
        a = first[p]
        b = second[p]
        if b != in_scratch:
            if in_scratch >= 0:
                for entry in range(indptr[in_scratch], indptr[in_scratch + 1]):
                    scratch[rows[entry]] = 0
            for entry in range(indptr[b], indptr[b + 1]):
                scratch[rows[entry]] = codes[entry] ^ zero_codes[b]
            in_scratch = b

        row_stride = (starts[b + 1] - starts[b]) * n_classes
        zero_row = table_start + zero_codes[a] * row_stride
        for cell in range(row_stride):
            out[zero_row + cell] = margins[starts[b] * n_classes + cell]
        for entry in range(indptr[a], indptr[a + 1]):
            i = rows[entry]
            cell = (scratch[i] ^ zero_codes[b]) * n_classes + (classes[i] if n_classes > 1 else 0)
            weight = weights[i] if len(weights) else 1.0
            out[zero_row + cell] -= weight
            out[table_start + codes[entry] * row_stride + cell] += weight
        table_start += (starts[a + 1] - starts[a]) * row_stride
