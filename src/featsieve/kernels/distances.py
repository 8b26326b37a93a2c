"""ReliefF's differences between rows.

Numbers are scaled to [0, 1] and levels are whole numbers, so min(|a - b|, 1) serves for both.
`unknown` is None for a table without gaps. Otherwise it holds the difference to a gap for each
nominal column, and 0 for each numeric one.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from featsieve.kernels import llvm
from featsieve.kernels.jit import inlined, kernel, unsigned

TILE = 16  # columns at a time, so that a row is still in the cache when it is next a neighbour
_TILE = ir.VectorType(ir.DoubleType(), TILE)


@inlined
def _difference(a: float, b: float, unknown: Any, column: int) -> float:
    size = abs(a - b)
    capped = size if size < 1.0 else 1.0  # also 1 if either is a gap
    if unknown is None:
        return capped
    known = b if a != a else a
    farthest = known if known > 1.0 - known else 1.0 - known
    guess = farthest if farthest < 1.0 else 1.0
    fixed = unknown[unsigned(column)]
    return (fixed if fixed > 0 else guess) if size != size else capped


@kernel
def widen_range(values: np.ndarray, low: np.ndarray, high: np.ndarray) -> None:
    """Take in each column's finite values."""
    for i in range(len(values)):
        for j in range(values.shape[1]):
            value = values[i, j] if abs(values[i, j]) < np.inf else np.nan
            low[j] = value if value < low[j] else low[j]
            high[j] = value if value > high[j] else high[j]


@kernel
def rescale(
    values: np.ndarray, low: np.ndarray, high: np.ndarray, width: np.ndarray, out: np.ndarray
) -> None:
    """Each column less `low`, over `width`. An infinity becomes the nearest finite value."""
    for i in range(len(values)):
        for j in range(values.shape[1]):
            value = values[i, j]
            value = low[j] if value < low[j] else value
            value = high[j] if value > high[j] else value
            out[i, j] = (value - low[j]) / width[j]


@kernel
def compare_dense(
    probes: np.ndarray,
    rows: np.ndarray,
    unknown: Any,
    span: tuple[int, int],
    pairs: tuple[np.ndarray, np.ndarray, np.ndarray],
    weighs: bool,
    out: np.ndarray,
) -> None:
    """Add each column's weighted differences to `out` if it `weighs`, else each pair's distance.

    Points are [tile, row, lane], and it covers the tiles in `span`. Pairs are a probe, a row and
    a factor.
    """
    for tile in range(span[0], span[1]):
        _compare_tile(probes[tile], rows[tile], unknown, tile * TILE, pairs, weighs, out)


@llvm.intrinsic
def _compare_tile(
    typing: Any, probes: Any, rows: Any, unknown: Any, low: Any, pairs: Any, weighs: Any, out: Any
) -> Any:
    """`_difference` for a tile of columns at once, with their sums in registers."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        kinds = probes, rows, *pairs, out
        arrays = *args[:2], *cgutils.unpack_tuple(builder, args[4]), args[6]
        *sides, probe_of, row_of, factors, sums = (
            llvm.data_pointer(context, builder, *array) for array in zip(kinds, arrays, strict=True)
        )
        count = context.make_array(pairs[0])(context, builder, arrays[2]).nitems
        following = builder.gep(
            sides[1], [context.make_array(rows)(context, builder, args[1]).nitems]
        )
        one = _TILE([1.0] * TILE)

        def where(test: str, left: Any, right: Any, chosen: Any, otherwise: Any) -> Any:
            return builder.select(builder.fcmp_ordered(test, left, right), chosen, otherwise)

        def differences(pair: Any) -> Any:
            near, far = (
                builder.mul(builder.load(builder.gep(own, [pair])), llvm.INT64(TILE))
                for own in (probe_of, row_of)
            )
            a, b = llvm.load(builder, sides[0], near, TILE), llvm.load(builder, sides[1], far, TILE)
            for lane in range(0, TILE, 8):  # the same row of the next tile
                llvm.prefetch_address(
                    builder, builder.gep(following, [builder.add(far, llvm.INT64(lane))])
                )
            size = llvm.call(builder, f"llvm.fabs.v{TILE}f64", _TILE, builder.fsub(a, b))
            capped = where("<", size, one, size, one)
            if unknown == types.none:
                return capped
            known = where("==", a, a, a, b)
            farthest = where(">", known, opposite := builder.fsub(one, known), known, opposite)
            fixed = llvm.load(
                builder, llvm.data_pointer(context, builder, unknown, args[2]), args[3], TILE
            )
            guess = where(">", fixed, _TILE(None), fixed, where("<", farthest, one, farthest, one))
            return where("==", size, size, capped, guess)

        with builder.if_else(args[5]) as (by_column, by_pair):
            with by_column:
                total = cgutils.alloca_once_value(builder, llvm.load(builder, sums, args[3], TILE))
                with cgutils.for_range(builder, count) as loop:
                    factor = builder.load(builder.gep(factors, [loop.index]))
                    added = builder.fmul(
                        differences(loop.index), llvm.broadcast(builder, factor, TILE)
                    )
                    builder.store(builder.fadd(builder.load(total), added), total)
                builder.store(
                    builder.load(total), llvm.vector_pointer(builder, sums, args[3], TILE), 1
                )
            with by_pair, cgutils.for_range(builder, count) as loop:
                cell, lanes = builder.gep(sums, [loop.index]), differences(loop.index)
                builder.store(builder.fadd(builder.load(cell), llvm.lane_sum(builder, lanes)), cell)

    return types.void(probes, rows, unknown, types.int64, pairs, types.boolean, out), build


@kernel
def compare_sparse(
    probes: tuple[np.ndarray, np.ndarray, np.ndarray],
    rows: tuple[np.ndarray, np.ndarray, np.ndarray],
    zeros: np.ndarray,
    probe: np.ndarray,
    unknown: Any,
    probe_of: np.ndarray,
    row_of: np.ndarray,
    factors: np.ndarray,
    distances: np.ndarray,
    by_column: np.ndarray,
) -> None:
    """Both results of `compare_dense`, for CSR triples whose other cells hold `zeros`. Pairs go
    by probe.

    A probe is compared with a row of zeros once, and that is corrected where a row has values.
    `probe` is scratch, and starts as a copy of `zeros`.
    """
    pair = 0
    for p in range(len(probes[0]) - 1):
        base = summed = 0.0
        for entry in range(probes[0][p], probes[0][p + 1]):
            j, value = unsigned(probes[1][entry]), probes[2][entry]
            probe[j] = value
            base += _difference(value, zeros[j], unknown, j)
        while pair < len(factors) and probe_of[pair] == p:
            distance, factor = base, factors[pair]
            for entry in range(rows[0][row_of[pair]], rows[0][row_of[pair] + 1]):
                j = unsigned(rows[1][entry])
                change = _difference(probe[j], rows[2][entry], unknown, j)
                change -= _difference(probe[j], zeros[j], unknown, j)
                distance += change
                if factor:
                    by_column[j] += factor * change
            distances[pair] = distance
            summed += factor
            pair += 1
        for entry in range(probes[0][p], probes[0][p + 1]):
            j = unsigned(probes[1][entry])
            by_column[j] += summed * _difference(probe[j], zeros[j], unknown, j)
            probe[j] = zeros[j]
