"""Count many short columns against one other column, with a vector lane for each of their levels.

A panel, as in matrix multiplication, is a block of data interleaved for vector loads. Here it is
(n_words, LANES): the bit sets of LANES levels, word by word. Counting then needs no sum across
lanes, which is most of the cost of counting a short pair by itself. `bits`, `bit_starts` and
`word_bounds` are described in `counting.py`.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from featsieve.kernels import llvm
from featsieve.kernels.jit import inlined, kernel, unsigned
from featsieve.kernels.llvm import INT64
from featsieve.kernels.simd import WORDS, prefetch

LANES = 32
_ZERO = np.uint64(0)


@kernel
def fill_panels(
    bits: np.ndarray,
    bit_starts: np.ndarray,
    columns: np.ndarray,
    all_rows: np.ndarray,
    panels: np.ndarray,
    owners: np.ndarray,
) -> None:
    """Give each level of each of `columns`, in turn, a lane of `panels[panel, word, lane]`.

    The last level of a column has no stored bit set, so it gets what the others leave of the bit
    set `all_rows`. `owners[panel, lane]` becomes the position in `columns` of the lane's column.
    """
    n_words = len(all_rows)
    lanes = unsigned(LANES)
    level = unsigned(0)  # counts through the levels of all columns
    for position, j in enumerate(columns):
        upcoming = columns[min(position + 4, len(columns) - 1)]
        for word in range(0, (bit_starts[upcoming + 1] - bit_starts[upcoming]) * n_words, WORDS):
            prefetch(bits, bit_starts[upcoming], word)

        last_level = level + unsigned(bit_starts[j + 1] - bit_starts[j])
        owners[last_level // lanes, last_level % lanes] = position
        for word in range(n_words):
            panels[last_level // lanes, word, last_level % lanes] = all_rows[word]
        for bit_set in range(unsigned(bit_starts[j]), unsigned(bit_starts[j + 1])):
            owners[level // lanes, level % lanes] = position
            for word in range(n_words):
                panels[level // lanes, word, level % lanes] = bits[bit_set, word]
                panels[last_level // lanes, word, last_level % lanes] ^= bits[bit_set, word]
            level += unsigned(1)
        level += unsigned(1)


@kernel
def sum_xlogx(
    panels: np.ndarray,
    owners: np.ndarray,
    other: np.ndarray,
    word_bounds: np.ndarray,
    lookup: np.ndarray,
    counts: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add to `out` each column's sum of n log2 n over the cells of its table with one other column.

    `other` is (n_levels, n_words): the bit sets of all of that column's levels. `lookup[n]` is
    n log2 n. If `word_bounds` has several classes, each cell is counted by class, and the term of
    its total is subtracted. The sum is then -n_rows * H(class | column, other).

    `counts` is scratch of shape (n_levels * (n_classes + 1), LANES).
    """
    n_classes = len(word_bounds) - 1
    n_cells = len(other) * n_classes
    totals = counts[n_cells : n_cells + len(other)]
    for panel in range(len(panels)):
        for level in range(len(other)):
            for c in range(n_classes):
                by_lane = counts[level * n_classes + c]
                _count(panels[panel], other[level], word_bounds[c], word_bounds[c + 1], by_lane)
                if n_classes > 1:
                    for lane in range(LANES):
                        totals[level, lane] = by_lane[lane] + (totals[level, lane] if c else _ZERO)
        _add_terms(counts[:n_cells], 1.0, lookup, owners[panel], out)
        if n_classes > 1:
            _add_terms(totals, -1.0, lookup, owners[panel], out)


@inlined
def _add_terms(
    counts: np.ndarray, sign: float, lookup: np.ndarray, owners: np.ndarray, out: np.ndarray
) -> None:
    """`out[owners[lane]] += sign * lookup[counts[:, lane]].sum()` for each lane."""
    for lane in range(0, LANES, 4):  # four at a time, so that no sum waits for its last addition
        first = second = third = fourth = 0.0
        for cell in range(len(counts)):
            first += lookup[counts[cell, lane]]
            second += lookup[counts[cell, lane + 1]]
            third += lookup[counts[cell, lane + 2]]
            fourth += lookup[counts[cell, lane + 3]]
        out[owners[lane]] += sign * first
        out[owners[lane + 1]] += sign * second
        out[owners[lane + 2]] += sign * third
        out[owners[lane + 3]] += sign * fourth


@llvm.intrinsic
def _count(typing: Any, panel: Any, bit_set: Any, low: Any, high: Any, counts: Any) -> Any:
    """Set `counts[lane]` to the bits that a lane shares with `bit_set` in words `low` to `high`."""
    vector_type = ir.VectorType(INT64, LANES)

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> None:
        panel_array, bit_set_array, first_word, end_word, counts_array = args
        panel_data = llvm.data_pointer(context, builder, panel, panel_array)
        bit_set_data = llvm.data_pointer(context, builder, bit_set, bit_set_array)
        counts_data = llvm.data_pointer(context, builder, counts, counts_array)

        running = cgutils.alloca_once_value(builder, vector_type(None))
        with cgutils.for_range_slice(builder, first_word, end_word, INT64(1)) as (word, _):
            lanes = llvm.load(builder, panel_data, builder.mul(word, INT64(LANES)), LANES)
            other = llvm.broadcast(builder, llvm.load_item(builder, bit_set_data, word), LANES)
            both = builder.and_(lanes, other)
            found = llvm.call(builder, f"llvm.ctpop.v{LANES}i64", vector_type, both)
            llvm.accumulate(builder, running, found)
        llvm.store(builder, builder.load(running), counts_data, INT64(0))

    return types.void(panel, bit_set, types.int64, types.int64, counts), codegen
