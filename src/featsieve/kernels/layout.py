"""Copy values into the layout of a coded table: (columns, rows), with rows grouped by class.

`order` lists the table's rows in that grouping, so `order[i]` is the row that goes to position i.
"""

import numpy as np

from featsieve.kernels.jit import CACHE_LINE, inlined, kernel, unsigned
from featsieve.kernels.simd import TILE, prefetch, transpose_tile

GAP = 255  # the byte code of a missing value
BAND = 256  # rows that are transposed at a time, which fill four cache lines of each column
_COLUMNS_AHEAD = 2 * CACHE_LINE  # how far to the right the source is prefetched
_LINE_FLOATS = 8  # in a cache line
_ROWS_AHEAD = 24  # how far down `gather_floats` prefetches
_FEW_CODES = 8  # a column whose codes are all below this may keep unused ones


@kernel
def sort_by_class(classes: np.ndarray, ends: np.ndarray, order: np.ndarray) -> None:
    """Fill `order` with the rows sorted by class, by a stable counting sort.

    Classes run from -1 up. `ends` is zeroed and has n_classes + 2 entries. Afterwards the rows of
    class c end at position `ends[c + 1]`.
    """
    for i in range(len(classes)):
        ends[unsigned(classes[i] + 2)] += 1
    for c in range(1, len(ends)):
        ends[c] += ends[c - 1]
    for i in range(len(classes)):
        bucket = unsigned(classes[i] + 1)
        order[unsigned(ends[bucket])] = i
        ends[bucket] += 1


@kernel
def gather_row_major(
    source: np.ndarray, order: np.ndarray, box: tuple[int, int, int, int], out: np.ndarray
) -> None:
    """Set `out[j, i] = source[order[i], j]` for a C-ordered matrix of bytes.

    `box` is (start, stop, left, right): i runs from start to stop, and j from left to right. Both
    ranges hold at least TILE. Where one is no multiple of TILE, its last tile overlaps the one
    before.

    The time goes into waiting for memory, whose pattern the processor cannot foresee here. So
    both the rows to be read and the columns to be written are prefetched.
    """
    start, stop, left, right = box
    tiles_per_line = CACHE_LINE // TILE
    for band in range(start, stop, BAND):
        for j in range(left, right, TILE):
            column = min(j, right - TILE)
            starts_cache_line = (j - left) % CACHE_LINE == 0
            column_ahead = j + _COLUMNS_AHEAD
            rows_ahead = 0
            if column_ahead >= right:  # wrap around into the next band
                column_ahead = left + (column_ahead - right) % (right - left)
                rows_ahead = BAND
            for i in range(band, min(band + BAND, stop), TILE):
                if starts_cache_line:
                    for later in range(i + rows_ahead, min(i + rows_ahead + TILE, stop)):
                        prefetch(source, order[unsigned(later)], column_ahead)
                # The tiles that share a cache line each prefetch a part of the TILE columns.
                part = (i // TILE) % tiles_per_line
                for offset in range(TILE // tiles_per_line):
                    prefetch(out, column + part * (TILE // tiles_per_line) + offset, i + BAND)
                transpose_tile(source, order, min(i, stop - TILE), column, out)


@kernel
def gather_lines(
    source: np.ndarray, columns: np.ndarray, order: np.ndarray, targets: np.ndarray, out: np.ndarray
) -> None:
    """Set `out[targets[j], i] = source[columns[j], order[i]]`. Both are (columns, rows)."""
    for j in range(len(columns)):
        column = source[columns[j]]
        target = out[targets[j]]
        for i in range(len(order)):
            target[i] = column[unsigned(order[i])]


@kernel
def gather_floats(source: np.ndarray, order: np.ndarray, out: np.ndarray) -> None:
    """Set `out[j, i] = source[order[i], j]`, for a (rows, columns) source of any strides."""
    n_rows = len(order)
    n_columns = source.shape[1]
    is_row_major = abs(source.strides[1]) < abs(source.strides[0])
    n_banded = n_rows - n_rows % _LINE_FLOATS if is_row_major else 0
    # A band of rows is read from left to right, and fills a cache line of each column.
    for band in range(0, n_banded, _LINE_FLOATS):
        rows = order[band:]
        a, b, c, d = source[rows[0]], source[rows[1]], source[rows[2]], source[rows[3]]
        e, f, g, h = source[rows[4]], source[rows[5]], source[rows[6]], source[rows[7]]
        ahead = order[min(band + _ROWS_AHEAD, n_rows - _LINE_FLOATS) :]
        for j in range(n_columns):
            if j % _LINE_FLOATS == 0 or j == n_columns - 1:
                for i in range(_LINE_FLOATS):
                    prefetch(source, ahead[i], j)
            line = out[j, band:]
            line[0], line[1], line[2], line[3] = a[j], b[j], c[j], d[j]
            line[4], line[5], line[6], line[7] = e[j], f[j], g[j], h[j]
    for j in range(n_columns):
        for i in range(unsigned(n_banded), unsigned(n_rows)):
            out[j, i] = source[unsigned(order[i]), j]


@kernel
def close_levels(
    codes: np.ndarray,
    columns: np.ndarray,
    levels: np.ndarray,
    has_gaps: np.ndarray,
    scratch: np.ndarray,
) -> None:
    """Set `levels` and `has_gaps` for some `columns` of the (columns, rows) matrix `codes`.

    A column with high codes, such as GAP, is renumbered in place as 0, 1, 2, ... in the same
    order, so that its count tables stay small. `scratch` holds 256 bytes.
    """
    for j in columns:
        column = codes[j]
        highest = np.uint8(0)
        for i in range(len(column)):
            highest = max(highest, column[i])
        has_gaps[j] = highest == GAP
        levels[j] = highest + 1
        if highest >= _FEW_CODES:
            levels[j] = _renumber(column, levels[j], scratch)


@inlined
def _renumber(column: np.ndarray, n_codes: int, new_codes: np.ndarray) -> int:
    """Renumber codes below `n_codes` so that none is unused, and return how many are left."""
    for code in range(n_codes):
        new_codes[code] = 0
    for start in range(0, len(column), BAND):
        for code in column[start : start + BAND]:
            new_codes[code] = 1
        if start & (start - 1) == 0:  # look after 1, 2, 3, 5, 9, ... bands
            n_seen = 0
            for code in range(n_codes):
                n_seen += new_codes[code]
            if n_seen == n_codes:
                return n_codes

    n_used = 0
    for code in range(n_codes):
        is_used = new_codes[code]
        new_codes[code] = n_used
        n_used += is_used
    for i in range(len(column)):
        column[i] = new_codes[column[i]]
    return n_used
