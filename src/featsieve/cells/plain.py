"""The fast path: whole columns that a program wrote, which one Arrow cast parses."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from featsieve import threads
from featsieve.cells import arrays
from featsieve.cells.arrays import cast_or_none, matches, to_mask, trimmed
from featsieve.cells.numbers import Gaps, parse_floats

Arrays = dict[Any, pa.Array]  # columns of one length, by name or position

CELLS_PER_BATCH = 1 << 16  # short columns are parsed together, as each call of Arrow has a cost
_ROWS_PROBED = 4  # the first rows, which tell which cast is worth trying


def parse_plain(columns: Arrays, mark: str, gaps: Gaps, gaps_seen: set[str]) -> Arrays:
    """Parse the columns that hold only plain numbers with this decimal mark, or only ISO dates.

    A plain number has no unit and no separator of thousands. The other columns are left out of the
    result. The spellings of missing values in the parsed ones are added to `gaps_seen`.
    """
    keys = list(columns)
    if not any(map(len, columns.values())):
        return {}
    heads = trimmed(pa.concat_arrays([cells[:_ROWS_PROBED] for cells in columns.values()]))
    heads = arrays.with_nulls_for(heads, gaps.among_numbers).fill_null("")

    def starting_like(pattern: str) -> set[Any]:
        fits = matches(heads, f"^$|{pattern}").reshape(len(keys), -1)
        return {keys[j] for j in np.flatnonzero(fits.all(axis=1))}

    parsed: Arrays = {}
    integers = starting_like(r"^-?\d+$")
    floats = starting_like(rf"^[-+]?[\d{mark}]+(?:[eE][-+]?\d+)?$") - integers
    for likely, to_type in ((list(integers), pa.int64()), (list(floats), pa.float64())):
        for span in threads.spans(len(likely), CELLS_PER_BATCH // len(columns[keys[0]])):
            batch = {key: columns[key] for key in likely[span]}
            parsed |= _parse_numbers(batch, to_type, mark, gaps, gaps_seen)
    for key in starting_like(r"^\d{4}-\d\d-\d\d") - integers:
        dates = cast_or_none(columns[key], pa.timestamp("us"))
        if dates is not None:
            parsed[key] = dates
    gaps_seen.update("" for key in parsed if columns[key].null_count)
    return parsed


def _parse_numbers(
    columns: Arrays, likely_type: pa.DataType, mark: str, gaps: Gaps, gaps_seen: set[str]
) -> Arrays:
    """Those columns that are all numbers and gaps, as int64 where whole and else as float64."""
    first, *others = columns.values()
    cells = pa.concat_arrays([first, *others]) if others else first
    n_rows = len(first)
    fits: Any = np.ones(len(columns), bool)  # which columns the fast path can take
    numbers = cast_or_none(_with_points(cells, mark), likely_type)
    if numbers is None or (likely_type == pa.float64() and pc.is_nan(numbers).true_count):
        cells = trimmed(cells)
        is_gap = pc.is_in(cells, gaps.among_numbers)
        present = pc.if_else(is_gap, None, cells)
        numbers = parse_floats(_with_points(present, mark))
        is_fit = to_mask(pc.equal(numbers.is_valid(), present.is_valid()))
        fits = is_fit.reshape(-1, n_rows).all(axis=1)
        gaps_seen.update(cells.filter(to_mask(is_gap) & fits.repeat(n_rows)).unique().to_pylist())

    # A view (column, row) of the numbers, in which a null is 0.
    values = np.frombuffer(numbers.buffers()[1], numbers.type.to_pandas_dtype(), len(cells))
    values = values.reshape(-1, n_rows)
    numbers = gaps.without_codes(numbers)
    # A column of floats is whole if all its values are. It does not fit if one may be rounded.
    whole = np.full(len(columns), numbers.type == pa.int64())
    heads = values[:, :_ROWS_PROBED]
    if not whole.any() and (np.trunc(heads) == heads).all(axis=1).any():
        whole = (np.trunc(values) == values).all(axis=1)
        fits &= ~whole | (np.abs(values) < arrays.MAX_EXACT_INTEGER).all(axis=1)
    if whole.any():
        offsets, chars = arrays.string_buffers(cells)
        starts_with_zero = chars.take(offsets[:-1], mode="clip").reshape(values.shape) == ord("0")
        fits &= ~(whole & (starts_with_zero & (values >= 1)).any(axis=1))  # 007 is a code
        integers = numbers.cast(pa.int64(), safe=False)  # used only for the columns checked above
    parsed = {
        key: (integers if whole[j] else numbers).slice(j * n_rows, n_rows)
        for j, key in enumerate(columns)
        if fits[j]
    }
    return {key: column for key, column in parsed.items() if column.null_count < n_rows}


def _with_points(cells: pa.Array, mark: str) -> pa.Array:
    """The cells with commas and points swapped, if the comma is the decimal mark."""
    if mark == ".":
        return cells
    validity, offsets, data = cells.buffers()
    chars = np.frombuffer(data, np.uint8)
    bit = np.uint8(ord(",") ^ ord("."))  # the two differ in this bit alone
    swapped = pa.py_buffer(chars ^ bit * ((chars | bit) == ord(".")))
    buffers = [validity, offsets, swapped]
    return pa.Array.from_buffers(cells.type, len(cells), buffers, offset=cells.offset)
