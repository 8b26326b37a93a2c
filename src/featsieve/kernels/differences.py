"""ReliefF's exact differences between pairs of rows, for dense and for sparse tables.

A pair is a probe, which is a row whose neighbours are sought, and another row. Its factor is the
weight of its differences in the columns' scores. A gap is a missing value, stored as NaN.

Numbers are scaled to [0, 1] and levels are whole numbers, so min(|a - b|, 1) serves for both.
Gaps follow Weka: in a nominal column a gap differs from anything by a fixed amount, and in a
numeric one it differs from a value v by max(v, 1 - v), and from another gap by 1.

`gap_differences` has that fixed amount for each nominal column, and 0 for each numeric one. It is
None for a table without gaps, for which numba then compiles a quicker kernel.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from featsieve.kernels import llvm
from featsieve.kernels.jit import CACHE_LINE, inlined, kernel, unsigned
from featsieve.kernels.llvm import INT64

TILE = 16  # columns at a time, so that a row is still in the cache when it is next a neighbour
_TILE_TYPE = ir.VectorType(ir.DoubleType(), TILE)

Pairs = tuple[np.ndarray, np.ndarray, np.ndarray]  # each pair's probe, row and factor
Csr = tuple[np.ndarray, np.ndarray, np.ndarray]  # indptr, indices, data


@kernel
def copy_into_tiles(values: np.ndarray, first_row: int, tiles: np.ndarray) -> None:
    """Copy (n, n_columns) `values` into (n_tiles, n_rows, TILE) `tiles`, from `first_row` on."""
    n_whole, n_left = divmod(values.shape[1], TILE)
    for tile in range(len(tiles)):
        for i in range(len(values)):
            source = values[i, tile * TILE :]
            target = tiles[tile, first_row + i]
            if tile < n_whole:
                for lane in range(TILE):
                    target[lane] = source[lane]
            else:
                for lane in range(TILE):
                    target[lane] = source[lane] if lane < n_left else 0


@kernel
def compare_dense(
    probes: np.ndarray,
    rows: np.ndarray,
    gap_differences: Any,
    tiles: tuple[int, int],
    pairs: Pairs,
    by_column: bool,
    out: np.ndarray,
) -> None:
    """Add up the differences of `pairs` in the columns of the range `tiles`.

    `probes` and `rows` are (n_tiles, n_points, TILE) floats, or bytes if all are levels without
    gaps. If `by_column`, `out[j]` gains each pair's factor times its difference in column j.
    Otherwise `out[p]` gains all of pair p's differences.
    """
    for tile in range(tiles[0], tiles[1]):
        points = (probes[tile], rows[tile])
        _compare_tile(points, gap_differences, tile * TILE, pairs, by_column, out)


@llvm.intrinsic
def _compare_tile(
    typing: Any,
    points: Any,
    gap_differences: Any,
    first_column: Any,
    pairs: Any,
    by_column: Any,
    out: Any,
) -> Any:
    """`compare_dense` for one tile, whose columns are the lanes of a vector."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> None:
        both_tiles, gap_array, column, pair_arrays, sums_by_column, out_array = args

        def unpack_arrays(tuple_type: Any, value: Any) -> list[Any]:
            members = zip(tuple_type, cgutils.unpack_tuple(builder, value), strict=True)
            return [context.make_array(kind)(context, builder, array) for kind, array in members]

        probes, rows = unpack_arrays(points, both_tiles)
        pair_probes, pair_rows, factors = unpack_arrays(pairs, pair_arrays)
        out_data = llvm.data_pointer(context, builder, out, out_array)
        next_tile = builder.gep(rows.data, [rows.nitems])
        gap_lanes = None
        if gap_differences != types.none:
            gap_data = llvm.data_pointer(context, builder, gap_differences, gap_array)
            gap_lanes = llvm.load(builder, gap_data, column, TILE)

        def offset_of(indices: Any, pair: Any) -> Any:
            index = builder.zext(llvm.load_item(builder, indices.data, pair), INT64)
            return builder.mul(index, INT64(TILE))

        def differences(pair: Any) -> Any:
            row_offset = offset_of(pair_rows, pair)
            a = llvm.load(builder, probes.data, offset_of(pair_probes, pair), TILE)
            b = llvm.load(builder, rows.data, row_offset, TILE)
            lanes_per_line = 8 * CACHE_LINE // points[1].dtype.bitwidth
            for lane in range(0, TILE, lanes_per_line):  # the same row of the next tile
                ahead = builder.add(row_offset, INT64(lane))
                llvm.prefetch_address(builder, builder.gep(next_tile, [ahead]))
            return _emit_differences(builder, a, b, gap_lanes)

        with builder.if_else(sums_by_column) as (for_columns, for_pairs):
            with for_columns:
                sums = cgutils.alloca_once_value(
                    builder, llvm.load(builder, out_data, column, TILE)
                )
                with cgutils.for_range(builder, factors.nitems) as loop:
                    factor = llvm.load_item(builder, factors.data, loop.index)
                    factor_lanes = llvm.broadcast(builder, factor, TILE)
                    operands = (differences(loop.index), factor_lanes, builder.load(sums))
                    added = llvm.call(builder, f"llvm.fmuladd.v{TILE}f64", _TILE_TYPE, *operands)
                    builder.store(added, sums)
                llvm.store(builder, builder.load(sums), out_data, column)
            with for_pairs, cgutils.for_range(builder, factors.nitems) as loop:
                distance = builder.gep(out_data, [loop.index])
                added = llvm.lane_sum(builder, differences(loop.index))
                builder.store(builder.fadd(builder.load(distance), added), distance)

    return types.void(points, gap_differences, types.int64, pairs, types.boolean, out), codegen


def _emit_differences(builder: Any, a: Any, b: Any, gap_differences: Any) -> Any:
    """The vector form of `_difference`."""

    def where(left: Any, test: str, right: Any, chosen: Any, otherwise: Any) -> Any:
        return builder.select(builder.fcmp_ordered(test, left, right), chosen, otherwise)

    zero = _TILE_TYPE(None)
    one = _TILE_TYPE([1.0] * TILE)
    if a.type.element == llvm.INT8:
        return builder.select(builder.icmp_unsigned("!=", a, b), one, zero)
    size = llvm.call(builder, f"llvm.fabs.v{TILE}f64", _TILE_TYPE, builder.fsub(a, b))
    capped = where(size, "<", one, size, one)
    if gap_differences is None:
        return capped
    known = where(a, "==", a, a, b)
    opposite = builder.fsub(one, known)
    farthest = where(known, ">", opposite, known, opposite)
    to_numeric_gap = where(farthest, "<", one, farthest, one)
    to_gap = where(gap_differences, ">", zero, gap_differences, to_numeric_gap)
    return where(size, "==", size, capped, to_gap)


@inlined
def _difference(a: float, b: float, gap_differences: Any, column: int) -> float:
    """The difference between two values of a column. A gap is NaN, so `x == x` tests for none."""
    size = abs(a - b)
    capped = size if size < 1.0 else 1.0
    if gap_differences is None:
        return capped
    known = a if a == a else b
    farthest = known if known > 1.0 - known else 1.0 - known
    to_numeric_gap = farthest if farthest < 1.0 else 1.0  # 1 if both are gaps
    to_nominal_gap = gap_differences[unsigned(column)]
    to_gap = to_nominal_gap if to_nominal_gap > 0 else to_numeric_gap
    return capped if size == size else to_gap


@kernel
def compare_sparse(
    probes: Csr,
    rows: Csr,
    zeros: np.ndarray,
    gap_differences: Any,
    pairs: Pairs,
    dense_probe: np.ndarray,
    distances: np.ndarray,
    by_column: np.ndarray,
) -> None:
    """Set each pair's distance, and add its factor times its differences to `by_column`.

    A cell that is not stored has its column's value in `zeros`. Pairs are sorted by probe. Each
    probe is compared once with a row of zeros, and that is corrected where a row has stored values.
    `dense_probe` is scratch that starts as a copy of `zeros`.
    """
    probe_indptr, probe_columns, probe_values = probes
    row_indptr, row_columns, row_values = rows
    pair_probes, pair_rows, factors = pairs
    pair = 0
    for p in range(len(probe_indptr) - 1):
        distance_to_zeros = 0.0
        for entry in range(probe_indptr[p], probe_indptr[p + 1]):
            j = unsigned(probe_columns[entry])
            dense_probe[j] = probe_values[entry]
            distance_to_zeros += _difference(dense_probe[j], zeros[j], gap_differences, j)

        factor_sum = 0.0
        while pair < len(factors) and pair_probes[pair] == p:
            row = pair_rows[pair]
            factor = factors[pair]
            distance = distance_to_zeros
            for entry in range(row_indptr[row], row_indptr[row + 1]):
                j = unsigned(row_columns[entry])
                correction = _difference(dense_probe[j], row_values[entry], gap_differences, j)
                correction -= _difference(dense_probe[j], zeros[j], gap_differences, j)
                distance += correction
                if factor:
                    by_column[j] += factor * correction
            distances[pair] = distance
            factor_sum += factor
            pair += 1

        for entry in range(probe_indptr[p], probe_indptr[p + 1]):
            j = unsigned(probe_columns[entry])
            by_column[j] += factor_sum * _difference(dense_probe[j], zeros[j], gap_differences, j)
            dense_probe[j] = zeros[j]
