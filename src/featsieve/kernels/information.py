"""From contingency tables to information in bits.

Tables follow each other in one flat array, as `counting.py` writes them. With f(n) = n log2 n, a
table of N rows has N * I = f(N) - sum f(row totals) - sum f(column totals) + sum f(cells).
"""

import math

import numpy as np

from featsieve.kernels.jit import inlined, kernel, unsigned
from featsieve.kernels.simd import likely


def xlogx_table(size: int) -> np.ndarray:
    """n log2 n for each whole n below `size`."""
    counts = np.arange(size, dtype=float)
    return counts * np.log2(np.maximum(counts, 1))


XLOGX = xlogx_table(1 << 13)


@inlined
def xlogx(count: float, lookup: np.ndarray) -> float:
    """count log2 count, read from `lookup` (an `xlogx_table`) if the count is small and whole."""
    whole = int(count)
    if likely((whole == count) & (unsigned(whole) < unsigned(len(lookup)))):
        return lookup[unsigned(whole)]
    return count * math.log2(count) if count > 0 else 0.0


@kernel
def informations(
    tables: np.ndarray,
    heights: np.ndarray,
    widths: np.ndarray,
    total: float,
    lookup: np.ndarray,
    column_totals: np.ndarray,
    out: np.ndarray,
) -> None:
    """Set `out[:, p]` to the mutual information and the symmetric uncertainty of table p.

    Table p is (heights[p], widths[p]). Both results are scaled by the table's share of the weight
    `total`, which is under 1 where rows with gaps were left out. `out` is zeroed, and
    `column_totals` is zeroed scratch as long as the widest table.
    """
    row_start = 0
    for p in range(len(heights)):
        width = widths[p]
        weight = 0.0
        cell_terms = 0.0
        row_terms = 0.0
        for _ in range(heights[p]):
            row_total = 0.0
            for v in range(width):
                count = tables[unsigned(row_start + v)]
                cell_terms += xlogx(count, lookup)
                column_totals[v] += count
                row_total += count
            row_terms += xlogx(row_total, lookup)
            weight += row_total
            row_start += width

        column_terms = 0.0
        for v in range(width):
            column_terms += xlogx(column_totals[v], lookup)
            column_totals[v] = 0.0

        weight_term = xlogx(weight, lookup)
        shared = weight_term - row_terms - column_terms + cell_terms  # weight * I
        if shared > 1e-14 * abs(weight_term):  # anything less is rounding error
            both_entropies = 2 * weight_term - row_terms - column_terms  # weight * (H + H)
            out[0, p] = shared / total
            out[1, p] = 2 * shared * weight / (total * both_entropies)


@kernel
def spread_gaps(
    tables: np.ndarray,
    starts: np.ndarray,
    has_gaps: np.ndarray,
    shares: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    n_classes: int,
    margins: np.ndarray,
) -> None:
    """Apply a missing-value policy to the tables of the pairs (`first[p]`, `second[p]`), in place.

    A gap is its column's last level. Its counts are removed, and each other level of the column
    gains `shares[level]` of them, where column j's levels are numbered from `starts[j]`.

    The zeroed `margins` receives each table's (second's levels, n_classes) margin afterwards.
    """
    row_start = 0
    margin_start = 0
    for p in range(len(first)):
        a = first[p]
        b = second[p]
        height = starts[a + 1] - starts[a]
        width = starts[b + 1] - starts[b]
        row_stride = width * n_classes
        if has_gaps[a]:
            for cell in range(row_start, row_start + row_stride):
                gap_cell = cell + (height - 1) * row_stride
                for u in range(height - 1):
                    tables[cell + u * row_stride] += tables[gap_cell] * shares[starts[a] + u]
                tables[gap_cell] = 0.0
        for _ in range(height):
            if has_gaps[b]:
                for cell in range(row_start, row_start + n_classes):
                    gap_cell = cell + (width - 1) * n_classes
                    for v in range(width - 1):
                        tables[cell + v * n_classes] += tables[gap_cell] * shares[starts[b] + v]
                    tables[gap_cell] = 0.0
            for cell in range(row_stride):
                margins[margin_start + cell] += tables[row_start + cell]
            row_start += row_stride
        margin_start += row_stride
