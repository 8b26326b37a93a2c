"""The quick way through a grid: whole columns that are spelled as a program would spell them."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from featsieve import threads
from featsieve.io.tables import LONG
from featsieve.io.text.numbers import Gaps, cast_or_none, mask, parse_plain, raw, trimmed, without

Columns = dict[Any, pa.Array]

_CELLS_PER_BATCH = 1 << 16
_ROWS_PROBED = 4


def read_plainly(columns: Columns, mark: str | None, gaps: Gaps, seen: set[str]) -> Columns:
    """Read the columns of plain numbers, or of dates as in ISO 8601. Add their gaps to `seen`."""
    plain, keys, mark = Columns(), list(columns), mark or "."
    if not keys or not (n_rows := len(columns[keys[0]])):
        return {}
    heads = trimmed(pa.concat_arrays([columns[key][:_ROWS_PROBED] for key in keys]))
    heads = without(heads, gaps.among_numbers)

    def starting_like(pattern: str) -> set[Any]:
        fits = pc.match_substring_regex(heads, pattern).fill_null(True)
        return {keys[j] for j in np.flatnonzero(mask(fits).reshape(len(keys), -1).all(axis=1))}

    integers = starting_like(r"^-?\d+$")
    floats = starting_like(rf"^[-+]?[\d{mark}]+(?:[eE][-+]?\d+)?$") - integers
    for likely, kind in (([*integers], pa.int64()), ([*floats], pa.float64())):
        for batch in threads.spans(len(likely), _CELLS_PER_BATCH // n_rows):
            plain |= _read_numbers({k: columns[k] for k in likely[batch]}, kind, mark, gaps, seen)
    for key in starting_like(r"^\d{4}-\d\d-\d\d") - integers:
        if (dates := cast_or_none(columns[key], pa.timestamp("us"))) is not None:
            plain[key] = dates
    seen.update("" for key in plain if columns[key].null_count)
    return plain


def _read_numbers(columns: Columns, kind: Any, mark: str, gaps: Gaps, seen: set[str]) -> Columns:
    first, *others = columns.values()
    cells = pa.concat_arrays([first, *others]) if others else first
    n_rows, fits = len(cells) // len(columns), np.ones(len(columns), bool)
    numbers = cast_or_none(_with_points(cells, mark), kind)
    if numbers is None or (kind == pa.float64() and pc.is_nan(numbers).true_count):
        is_gap = pc.is_in(cells := trimmed(cells), gaps.among_numbers)
        found, cells = cells, pc.if_else(is_gap, None, cells)
        numbers = parse_plain(_with_points(cells, mark))
        fits = (mask(numbers.is_valid()) == mask(cells.is_valid())).reshape(-1, n_rows).all(axis=1)
        seen.update(found.filter(mask(is_gap) & fits.repeat(n_rows)).unique().to_pylist())

    values = np.frombuffer(numbers.buffers()[1], numbers.type.to_pandas_dtype(), len(cells))
    values, numbers = values.reshape(-1, n_rows), gaps.without_codes(numbers)  # a null is 0
    whole = np.full(len(columns), numbers.type == pa.int64())
    if not whole.any() and (np.trunc(head := values[:, :_ROWS_PROBED]) == head).all(axis=1).any():
        whole = (np.trunc(values) == values).all(axis=1)
        fits &= ~whole | (np.abs(values) < LONG).all(axis=1)  # a float has lost the last digits
    if whole.any():
        integers, (starts, chars) = numbers.cast(pa.int64(), safe=False), raw(cells)
        has_zeros = (chars.take(starts[:-1]) == ord("0")).reshape(values.shape) & (values >= 1)
        fits &= ~(whole & has_zeros.any(axis=1))  # 007 is a code
    read = ((integers if w else numbers).slice(j * n_rows, n_rows) for j, w in enumerate(whole))
    found = zip(columns, read, fits, strict=True)
    return {key: column for key, column, fit in found if fit and column.null_count < n_rows}


def _with_points(cells: pa.Array, mark: str) -> pa.Array:
    """The cells with commas and points swapped, if the comma is the decimal mark."""
    if mark == ".":
        return cells
    validity, offsets, data = cells.buffers()
    chars = np.frombuffer(data, np.uint8)
    difference = np.uint8(ord(",") ^ ord("."))  # one bit
    swapped = chars ^ difference * ((chars | difference) == ord("."))
    return pa.Array.from_buffers(cells.type, len(cells), [validity, offsets, pa.py_buffer(swapped)])
