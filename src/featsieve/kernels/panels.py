"""Count many columns against one, with a vector lane for each of their levels.

A panel holds the bit sets of LINES levels word by word, so no count needs a sum across lanes, and
each goes into its entropy at once. That pays where the bit sets are short.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from featsieve.kernels import llvm, simd
from featsieve.kernels.jit import kernel, unsigned
from featsieve.kernels.llvm import INT64

LINES = 32
_COUNTS = ir.VectorType(INT64, LINES)


@kernel
def fill_panels(
    bits: np.ndarray, bit_starts: np.ndarray, columns: np.ndarray, rows: np.ndarray, out: np.ndarray
) -> None:
    """Set `out[panel, word, lane]` to the columns' levels in turn. `rows` has every row's bit."""
    line, lanes = unsigned(0), unsigned(LINES)
    for at, j in enumerate(columns):
        soon = columns[min(at + 4, len(columns) - 1)]
        for word in range(0, (bit_starts[soon + 1] - bit_starts[soon]) * len(rows), 8):
            simd.prefetch(bits, bit_starts[soon], word)
        last = line + unsigned(bit_starts[j + 1] - bit_starts[j])
        for word in range(len(rows)):
            out[last // lanes, word, last % lanes] = rows[word]
        for level in range(unsigned(bit_starts[j]), unsigned(bit_starts[j + 1])):
            for word in range(len(rows)):
                out[line // lanes, word, line % lanes] = bits[level, word]
                out[last // lanes, word, last % lanes] ^= bits[level, word]
            line += unsigned(1)
        line += unsigned(1)


@kernel
def sum_cells(
    panels: np.ndarray,
    owners: np.ndarray,
    others: np.ndarray,
    word_bounds: np.ndarray,
    table: np.ndarray,
    counts: np.ndarray,
    sums: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add to `out[owners[panel, lane]]` the n log n of each count with the bit sets `others`.

    With several classes in `word_bounds` it counts in each, and takes off the n log n of their
    total. `counts` (2 x LINES) and `sums` are zeroed scratch.
    """
    layers = len(word_bounds) - 1
    for panel in range(len(panels)):
        for other in range(len(others)):
            for c in range(layers):
                _count(panels[panel], others[other], word_bounds[c], word_bounds[c + 1], counts)
                for lane in range(LINES):
                    sums[lane] += table[counts[0, lane]]
            for lane in range(LINES if layers > 1 else 0):
                sums[lane] -= table[counts[1, lane]]
                counts[1, lane] = 0
        for lane in range(LINES):
            out[owners[panel, lane]] += sums[lane]
            sums[lane] = 0.0


@llvm.intrinsic
def _count(typing: Any, panel: Any, other: Any, low: Any, high: Any, counts: Any) -> Any:
    """Set `counts[0]` to the bits that each lane shares with `other` in some words, and add that
    to `counts[1]`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        lanes, words, out = (
            llvm.data_pointer(context, builder, signature.args[at], args[at]) for at in (0, 1, 4)
        )
        total = cgutils.alloca_once_value(builder, _COUNTS(None))
        with cgutils.for_range_slice(builder, args[2], args[3], INT64(1)) as (word, _):
            both = builder.and_(
                llvm.load(builder, lanes, builder.mul(word, INT64(LINES)), LINES),
                llvm.broadcast(builder, builder.load(builder.gep(words, [word])), LINES),
            )
            found = llvm.call(builder, f"llvm.ctpop.v{LINES}i64", _COUNTS, both)
            builder.store(builder.add(builder.load(total), found), total)
        added = builder.add(builder.load(total), llvm.load(builder, out, INT64(LINES), LINES))
        for at, vector in ((0, builder.load(total)), (LINES, added)):
            builder.store(vector, llvm.vector_pointer(builder, out, INT64(at), LINES), align=1)

    return types.void(panel, other, types.int64, types.int64, counts), build
