"""The parts of a distance between rows of 16-bit coordinates, for many rows at once.

Levels are compared by counting mismatches. Numbers are compared by summing minima, which takes
one instruction less than summing differences, and |a - b| = a + b - 2 min(a, b).

Two neighbouring coordinates are stored as one int32, a "pair". Rows are interleaved in panels of
shape (n_pairs, PANEL), so that one vector load takes the same pair of PANEL rows.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from featsieve.kernels import llvm
from featsieve.kernels.jit import kernel, summing_kernel
from featsieve.kernels.llvm import INT16, INT32, INT64

PANEL = 32  # rows
_PAIRS_AT_A_TIME = 128  # so that this much of two panels stays in the first cache


@summing_kernel
def quantise(
    values: np.ndarray, n_columns: int, steps: int, out: np.ndarray, sums: np.ndarray
) -> None:
    """Round the first `n_columns` of `values` from [0, 1] to whole numbers within ±steps / 2.

    NaN becomes 0. `out` (int16) receives the numbers, and `sums` their sum for each row.
    """
    for i in range(len(values)):
        total = 0.0
        for j in range(n_columns):
            value = values[i, j]
            rounded = np.rint((value - 0.5) * steps) if value == value else 0.0
            out[i, j] = np.int32(rounded)
            total += rounded
        sums[i] = total


@kernel
def add_sums(
    probes: np.ndarray, rows: np.ndarray, count_mismatches: int, factor: int, out: np.ndarray
) -> None:
    """For each probe i and row j, add `factor` times a sum over the coordinates to `out[i, j]`.

    That is the sum of their minima or, if `count_mismatches` is 1, the number that differ.
    `probes` and `rows` are (n_panels, n_pairs, PANEL). `out` is int32, and may wrap around on the
    way to a result that fits.
    """
    n_pairs = rows.shape[1]
    for row_panel in range(len(rows)):
        for first_pair in range(0, n_pairs, _PAIRS_AT_A_TIME):
            pairs = (first_pair, min(first_pair + _PAIRS_AT_A_TIME, n_pairs))
            for probe_panel in range(len(probes)):
                corner = (probe_panel * PANEL, row_panel * PANEL)
                panels = (probes[probe_panel], rows[row_panel])
                _add_panel_sums(panels, pairs, count_mismatches, factor, out, corner)


@llvm.intrinsic
def _add_panel_sums(
    typing: Any, panels: Any, pairs: Any, count_mismatches: Any, factor: Any, out: Any, corner: Any
) -> Any:
    """`add_sums` for one panel of probes and one of rows, over the range `pairs`.

    The PANEL x PANEL results begin at `out[corner]`. They are found in blocks that are as large as
    the processor's vector registers can hold.
    """

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> None:
        both_panels, pair_range, mismatches, scale, out_array, out_corner = args
        probe_panel, row_panel = cgutils.unpack_tuple(builder, both_panels)
        probe_data = llvm.data_pointer(context, builder, panels[0], probe_panel)
        row_data = llvm.data_pointer(context, builder, panels[1], row_panel)
        first_pair, end_pair = cgutils.unpack_tuple(builder, pair_range)
        top, left = cgutils.unpack_tuple(builder, out_corner)

        _, _, cpu_features = context.codegen().magic_tuple()
        n_probes, n_rows = (8, 32) if "+avx512bw" in cpu_features else (4, 16)
        sums_type = ir.VectorType(INT32, n_rows)
        coordinates_type = ir.VectorType(INT16, 2 * n_rows)

        def minima(a: Any, b: Any) -> Any:
            return llvm.call(builder, f"llvm.smin.v{2 * n_rows}i16", coordinates_type, a, b)

        def mismatch_flags(a: Any, b: Any) -> Any:
            # min(a XOR b, 1). Were the 1 a constant, LLVM would make this a slower comparison.
            one = llvm.broadcast(builder, builder.trunc(mismatches, INT16), 2 * n_rows)
            name = f"llvm.umin.v{2 * n_rows}i16"
            return llvm.call(builder, name, coordinates_type, builder.xor(a, b), one)

        def emit_block(
            compare: Callable[[Any, Any], Any], first_probe: Any, first_row: Any
        ) -> None:
            probes = [builder.add(first_probe, INT64(i)) for i in range(n_probes)]
            sums = [cgutils.alloca_once_value(builder, sums_type(None)) for _ in probes]
            with cgutils.for_range_slice(builder, first_pair, end_pair, INT64(1)) as (pair, _):
                offset = builder.mul(pair, INT64(PANEL))
                row_pairs = llvm.load(builder, row_data, builder.add(offset, first_row), n_rows)
                b = builder.bitcast(row_pairs, coordinates_type)
                for probe, total in zip(probes, sums, strict=True):
                    probe_pair = llvm.load_item(builder, probe_data, builder.add(offset, probe))
                    a = builder.bitcast(llvm.broadcast(builder, probe_pair, n_rows), b.type)
                    llvm.accumulate(builder, total, _add_within_pairs(builder, compare(a, b)))

            factors = llvm.broadcast(builder, builder.trunc(scale, INT32), n_rows)
            for probe, total in zip(probes, sums, strict=True):
                i = builder.add(top, probe)
                cells = llvm.cell_pointer(context, builder, out, out_array, i, left)
                added = builder.mul(builder.load(total), factors)
                earlier = llvm.load(builder, cells, first_row, n_rows)
                llvm.store(builder, builder.add(earlier, added), cells, first_row)

        def emit_blocks(compare: Callable[[Any, Any], Any]) -> None:
            with (
                cgutils.for_range_slice(builder, INT64(0), INT64(PANEL), INT64(n_rows)) as row,
                cgutils.for_range_slice(builder, INT64(0), INT64(PANEL), INT64(n_probes)) as probe,
            ):
                emit_block(compare, probe[0], row[0])

        with builder.if_else(builder.icmp_signed("!=", mismatches, INT64(0))) as (levels, numbers):
            with levels:
                emit_blocks(mismatch_flags)
            with numbers:
                emit_blocks(minima)

    return types.void(panels, pairs, types.int64, types.int64, out, corner), codegen


def _add_within_pairs(builder: Any, values: Any) -> Any:
    """Add neighbouring 16-bit lanes into 32-bit ones, which x86 does in one instruction."""
    n_lanes = values.type.count
    widened = builder.sext(values, ir.VectorType(INT32, n_lanes))
    even = llvm.shuffle(builder, widened, widened, range(0, n_lanes, 2))
    odd = llvm.shuffle(builder, widened, widened, range(1, n_lanes, 2))
    return builder.add(even, odd)
