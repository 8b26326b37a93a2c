"""The parts of a distance between rows of 8- or 16-bit coordinates, for many rows at once.

Levels are compared by counting mismatches. Numbers are compared by summing minima, which takes
one instruction less than summing differences, and |a - b| = a + b - 2 min(a, b).

Two or four neighbouring coordinates are stored as one int32, a "word". Rows are interleaved in
panels of shape (n_words, PANEL), so that one vector load takes the same word of PANEL rows.
"""

from functools import reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from featsieve.kernels import llvm
from featsieve.kernels.jit import kernel, summing_kernel
from featsieve.kernels.llvm import INT8, INT16, INT32, INT64

PANEL = 32  # rows
# This much of two panels stays in the first cache, and a count of this many fits in a byte.
_WORDS_AT_A_TIME = 128

# What `add_sums` sums, and over coordinates of how many bits.
MINIMA_16, MISMATCHES_16, MISMATCHES_8 = range(3)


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
def add_sums(probes: np.ndarray, rows: np.ndarray, kind: int, factor: int, out: np.ndarray) -> None:
    """For each probe i and row j, add `factor` times their sum of this `kind` to `out[i, j]`.

    A probe is a row whose neighbours are sought. `probes` and `rows` are (n_panels, n_words,
    PANEL). `out` is int32, and may wrap around on the way to a result that fits.
    """
    n_words = rows.shape[1]
    for row_panel in range(len(rows)):
        for first_word in range(0, n_words, _WORDS_AT_A_TIME):
            words = (first_word, min(first_word + _WORDS_AT_A_TIME, n_words))
            for probe_panel in range(len(probes)):
                corner = (probe_panel * PANEL, row_panel * PANEL)
                panels = (probes[probe_panel], rows[row_panel])
                _add_panel_sums(panels, words, kind, factor, out, corner)


@llvm.intrinsic
def _add_panel_sums(
    typing: Any, panels: Any, words: Any, kind: Any, factor: Any, out: Any, corner: Any
) -> Any:
    """`add_sums` for one panel of probes and one of rows, over the range `words`.

    The PANEL x PANEL results begin at `out[corner]`. They are found in blocks that are as large as
    the processor's vector registers can hold.
    """

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> None:
        both_panels, word_range, wanted_kind, scale, out_array, out_corner = args
        probe_panel, row_panel = cgutils.unpack_tuple(builder, both_panels)
        probe_data = llvm.data_pointer(context, builder, panels[0], probe_panel)
        row_data = llvm.data_pointer(context, builder, panels[1], row_panel)
        first_word, end_word = cgutils.unpack_tuple(builder, word_range)
        top, left = cgutils.unpack_tuple(builder, out_corner)
        _, _, cpu_features = context.codegen().magic_tuple()
        n_probes, n_rows = (8, 32) if "+avx512bw" in cpu_features else (4, 16)

        def emit_block(sum_kind: int, first_probe: Any, first_row: Any) -> None:
            coordinate = INT8 if sum_kind == MISMATCHES_8 else INT16
            coordinates = ir.VectorType(coordinate, n_rows * 32 // coordinate.width)
            # Minima need 32 bits at once. Mismatches are counted in the coordinates' own lanes.
            sum_type = ir.VectorType(INT32, n_rows) if sum_kind == MINIMA_16 else coordinates
            probes = [builder.add(first_probe, INT64(i)) for i in range(n_probes)]
            sums = [cgutils.alloca_once_value(builder, sum_type(None)) for _ in probes]

            with cgutils.for_range_slice(builder, first_word, end_word, INT64(1)) as (word, _):
                offset = builder.mul(word, INT64(PANEL))
                row_words = llvm.load(builder, row_data, builder.add(offset, first_row), n_rows)
                b = builder.bitcast(row_words, coordinates)
                for probe, total in zip(probes, sums, strict=True):
                    probe_word = llvm.load_item(builder, probe_data, builder.add(offset, probe))
                    a = builder.bitcast(llvm.broadcast(builder, probe_word, n_rows), coordinates)
                    if sum_kind == MINIMA_16:
                        minima = llvm.call(builder, f"llvm.smin.v{2 * n_rows}i16", a.type, a, b)
                        llvm.accumulate(builder, total, _sum_within_words(builder, minima, True))
                    else:
                        differ = builder.icmp_unsigned("!=", a, b)
                        llvm.accumulate(builder, total, builder.zext(differ, coordinates))

            factors = llvm.broadcast(builder, builder.trunc(scale, INT32), n_rows)
            for probe, total in zip(probes, sums, strict=True):
                by_row = builder.load(total)
                if sum_kind != MINIMA_16:
                    by_row = _sum_within_words(builder, by_row, False)
                i = builder.add(top, probe)
                cells = llvm.cell_pointer(context, builder, out, out_array, i, left)
                earlier = llvm.load(builder, cells, first_row, n_rows)
                added = builder.add(earlier, builder.mul(by_row, factors))
                llvm.store(builder, added, cells, first_row)

        for sum_kind in (MINIMA_16, MISMATCHES_16, MISMATCHES_8):
            with (
                builder.if_then(builder.icmp_signed("==", wanted_kind, INT64(sum_kind))),
                cgutils.for_range_slice(builder, INT64(0), INT64(PANEL), INT64(n_rows)) as row,
                cgutils.for_range_slice(builder, INT64(0), INT64(PANEL), INT64(n_probes)) as probe,
            ):
                emit_block(sum_kind, probe[0], row[0])

    return types.void(panels, words, types.int64, types.int64, out, corner), codegen


def _sum_within_words(builder: Any, values: Any, is_signed: bool) -> Any:
    """Add the two or four narrow lanes of each word into one 32-bit lane."""
    n_lanes = values.type.count
    per_word = 32 // values.type.element.width
    extend = builder.sext if is_signed else builder.zext
    widened = extend(values, ir.VectorType(INT32, n_lanes))
    parts = (range(first, n_lanes, per_word) for first in range(per_word))
    return reduce(builder.add, (llvm.shuffle(builder, widened, widened, lanes) for lanes in parts))
