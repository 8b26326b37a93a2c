"""From count tables, laid out as in `counting`, to information in bits."""

import math

import numpy as np

from featsieve.kernels.jit import inlined, kernel, unsigned
from featsieve.kernels.simd import likely


def xlogx_table(size: int) -> np.ndarray:
    """n log2 n for each n below `size`."""
    counts = np.arange(size, dtype=float)
    return counts * np.log2(np.maximum(counts, 1))


XLOGX = xlogx_table(1 << 13)


@inlined
def xlogx(count: float, table: np.ndarray) -> float:
    """count log2 count, looked up where the count is small and whole."""
    whole = int(count)
    if likely((whole == count) & (unsigned(whole) < unsigned(len(table)))):
        return table[unsigned(whole)]
    return count * math.log2(count) if count > 0 else 0.0


@kernel
def informations(
    tables: np.ndarray,
    heights: np.ndarray,
    widths: np.ndarray,
    total: float,
    table: np.ndarray,
    sums: np.ndarray,
    out: np.ndarray,
) -> None:
    """The mutual information (line 0) and symmetric uncertainty (line 1) of two-way tables.

    Both are scaled by the table's share of `total`, which is less than 1 where gaps were ignored.
    `sums` is zeroed scratch as long as the widest table.
    """
    at = 0
    for p in range(len(heights)):
        width = widths[p]
        mass = cells = lines = columns = 0.0
        for _ in range(heights[p]):
            line = 0.0
            for v in range(width):
                count = tables[unsigned(at + v)]
                cells += xlogx(count, table)
                sums[v] += count
                line += count
            lines += xlogx(line, table)
            mass += line
            at += width
        for v in range(width):
            columns += xlogx(sums[v], table)
            sums[v] = 0.0
        whole = xlogx(mass, table)
        shared = whole - lines - columns + cells
        if shared > 1e-14 * abs(whole):  # what is left of independence is rounding
            out[0, p] = shared / total
            out[1, p] = 2 * shared * mass / (total * (2 * whole - lines - columns))


@kernel
def spread_gaps(
    tables: np.ndarray,
    starts: np.ndarray,
    has_gaps: np.ndarray,
    shares: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    layers: int,
    margins: np.ndarray,
) -> None:
    """Empty each gap level, giving `shares[level]` of it to each other level of its column.

    Adds to `margins` the [second, class] margin of each table, as it is afterwards.
    """
    at = margin_at = 0
    for p in range(len(first)):
        a, b = first[p], second[p]
        height, width = starts[a + 1] - starts[a], starts[b + 1] - starts[b]
        line = width * layers
        if has_gaps[a]:
            for gap in range(at + (height - 1) * line, at + height * line):
                for u in range(height - 1):
                    tables[gap - (height - 1 - u) * line] += tables[gap] * shares[starts[a] + u]
                tables[gap] = 0.0
        for _ in range(height):
            if has_gaps[b]:
                for gap in range(at + line - layers, at + line):
                    for v in range(width - 1):
                        share = shares[starts[b] + v]
                        tables[gap - (width - 1 - v) * layers] += tables[gap] * share
                    tables[gap] = 0.0
            for cell in range(line):
                margins[margin_at + cell] += tables[at + cell]
            at += line
        margin_at += line
