"""Turn a column of any dtype into floats, or into level numbers and their labels.

A block is some columns that share one (rows, columns) array. A nominal block holds level numbers:
bytes with GAP (255) for a missing value, or int32 with -1.
"""

from collections.abc import Iterator
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from featsieve import threads
from featsieve.cells.arrays import MAX_EXACT_INTEGER
from featsieve.errors import Option, OptionError
from featsieve.kernels.layout import GAP
from featsieve.table.columns import (
    BOOLEAN,
    CATEGORY,
    DATE,
    DURATION,
    NUMBER,
    TEXT,
    Block,
    column_positions,
)

_KIND_BY_DTYPE_LETTER = {"b": BOOLEAN, "M": DATE, "m": DURATION, **dict.fromkeys("iuf", NUMBER)}
_KIND_BY_INFERRED_DTYPE = {
    **dict.fromkeys(["floating", "integer", "mixed-integer-float", "decimal", "empty"], NUMBER),
    **dict.fromkeys(["datetime64", "datetime", "date"], DATE),
    **dict.fromkeys(["timedelta64", "timedelta", "time"], DURATION),
    "boolean": BOOLEAN,
}
_BYTES_PER_JOB = 1 << 21


def kind_of(column: pd.Series | pd.Index) -> int:
    """NUMBER, DATE, DURATION, BOOLEAN, CATEGORY or TEXT: by the dtype, or else by the objects."""
    dtype = column.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return CATEGORY
    if isinstance(dtype, pd.PeriodDtype):
        return DATE
    if dtype.kind in _KIND_BY_DTYPE_LETTER:
        return _KIND_BY_DTYPE_LETTER[dtype.kind]
    if pd.api.types.infer_dtype(column, skipna=True) == "string":  # much quicker than dropna
        return TEXT
    present = column.dropna() if dtype == np.dtype(object) else column  # NaT hides the kind
    inferred = pd.api.types.infer_dtype(present, skipna=True)
    if inferred.startswith("mixed") and all(isinstance(value, Real | Decimal) for value in present):
        return NUMBER
    return _KIND_BY_INFERRED_DTYPE.get(inferred, TEXT)


def declared_nominal(categorical: Any, header: Any, n_columns: int) -> np.ndarray:
    """A mask of the columns that the option `categorical` names."""
    if isinstance(categorical, str):
        if categorical not in ("auto", "all"):
            raise OptionError(
                Option("categorical"),
                f" must be 'auto', 'all' or a list of columns, not {categorical!r}.",
            )
        return np.full(n_columns, categorical == "all")
    declared = np.zeros(n_columns, bool)
    declared[column_positions(categorical, header, n_columns, "categorical")] = True
    return declared


def as_numbers(column: Any, kind: int, origin: int | None = None) -> tuple[np.ndarray, int]:
    """Return a column of numbers, dates or durations as floats less an origin, and that origin.

    Dates become seconds since 1970 in UTC, and durations become seconds. The origin is 0 unless
    it is given, or the column holds integers too long for floats. Then it is their median, which
    keeps neighbouring values apart.
    """
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf" and not origin:
        plain = column.to_numpy()
        if not exceeds_floats(plain):
            return plain.astype(np.float64), 0
    column = pd.Series(column, copy=False)
    if kind in (DATE, DURATION):
        return _seconds(column, kind), 0
    if column.dtype.kind == "O":
        return _objects_as_numbers(column, origin)
    if column.dtype.kind in "iu":
        return _integers_as_numbers(column, origin)
    return column.to_numpy(np.float64, na_value=np.nan) - (origin or 0), origin or 0


def _seconds(column: pd.Series, kind: int) -> np.ndarray:
    """Dates as seconds since 1970 in UTC, or durations as seconds. A gap is NaN."""
    if kind == DATE:
        if isinstance(column.dtype, pd.PeriodDtype):
            column = column.dt.start_time
        try:
            column = pd.to_datetime(column, utc=True).dt.tz_localize(None)
        except pd.errors.OutOfBoundsDatetime:  # pandas 2 counts nanoseconds, which end in 2262
            dates = [pd.Timestamp(value).asm8 for value in column.to_numpy(object, na_value=None)]
            column = pd.Series(np.array(dates, "datetime64[us]"))
    elif column.dtype.kind != "m":  # objects, among them times of day
        column = pd.to_timedelta(column.map(str, na_action="ignore"))
    times = column.to_numpy()
    zero = np.zeros(1, np.int64).view(times.dtype)
    return np.asarray((times - zero) / np.timedelta64(1, "s"))


def _objects_as_numbers(column: pd.Series, origin: int | None) -> tuple[np.ndarray, int]:
    """`as_numbers` for Python's integers, floats and decimals."""
    present = column.dropna()
    if pd.api.types.infer_dtype(present) == "integer":
        lowest = min(present)
        highest = max(present)
        if lowest >= 0 and highest < 2**64:
            return _integers_as_numbers(column.astype("UInt64"), origin)
        if lowest >= -(2**63) and highest < 2**63:
            return _integers_as_numbers(column.astype("Int64"), origin)
        if highest - lowest < 2**128:
            origin = int(sorted(present)[len(present) // 2]) if origin is None else origin
            differences = column.map(lambda value: float(value - origin), na_action="ignore")
            return differences.to_numpy(np.float64, na_value=np.nan), origin
    floats = column.astype(object).where(column.notna(), np.nan).to_numpy(np.float64)
    return floats - (origin or 0), origin or 0


def _integers_as_numbers(column: pd.Series, origin: int | None) -> tuple[np.ndarray, int]:
    is_gap = column.isna().to_numpy()
    integers = column.to_numpy(f"{column.dtype.kind}8", na_value=0)
    if origin is None:
        present = integers[~is_gap]
        origin = int(np.sort(present)[len(present) // 2]) if exceeds_floats(present) else 0
    # The upper and lower 32 bits are subtracted apart, as the difference may overflow 64 bits.
    high = (integers >> 32).astype(np.float64) - (origin >> 32)
    low = (integers & 0xFFFFFFFF).astype(np.float64) - (origin & 0xFFFFFFFF)
    return np.where(is_gap, np.nan, high * 2.0**32 + low), origin


def exceeds_floats(values: np.ndarray) -> bool:
    """Whether these are integers, and some are too long for a float to tell from the next."""
    if values.dtype.kind not in "iu" or values.itemsize < 8 or not values.size:
        return False
    return bool(values.max() >= MAX_EXACT_INTEGER or values.min() <= -MAX_EXACT_INTEGER)


def factorize(column: Any) -> tuple[np.ndarray, Any]:
    """Return each row's level number, with -1 for a gap, and the value of each level."""
    dtype = column.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return column.array.codes, dtype.categories
    if isinstance(dtype, pd.StringDtype):
        return column.array.factorize()  # which spares an index of the labels
    if isinstance(dtype, pd.api.extensions.ExtensionDtype) and dtype.kind == "f":
        column = column.to_numpy(np.float64, na_value=np.nan)  # NaN and null are one gap
    try:
        levels, labels = pd.factorize(column)
    except (TypeError, NotImplementedError):  # lists, dicts and the like count as their text
        levels, labels = pd.factorize(pd.Series(column, dtype=object).map(str, na_action="ignore"))
    if len(labels) == 2 and isinstance(labels[0], bool | np.bool_) and labels[0]:
        return np.where(levels < 0, -1, 1 - levels), labels[::-1]  # False is the lower level
    return levels, labels


def level_block(position: int, column: Any) -> Block:
    """One column as a nominal block."""
    levels, labels = factorize(column)
    narrow = levels.astype(np.uint8 if len(labels) < GAP else np.int32)  # -1 wraps to GAP
    return Block(np.array([position]), narrow[:, None], labels)


def level_blocks(positions: np.ndarray, values: np.ndarray) -> Iterator[Block]:
    """A matrix (n_rows, len(positions)) of numbers or booleans as nominal blocks.

    Whole numbers in a narrow range are their own level numbers, so no column is factorized.
    """
    if values.dtype == np.bool_:
        yield Block(positions, values.view(np.uint8), np.array([False, True]))
        return
    is_by_column = values.flags.f_contiguous
    contiguous = values.T if is_by_column else values
    found = _small_integer_levels(contiguous) or _narrow_range_levels(contiguous)
    if found is not None:
        levels, labels = found
        yield Block(positions, levels.T if is_by_column else levels, labels)
        return
    for position, column in zip(positions, values.T, strict=True):
        yield level_block(position, column.astype(np.promote_types(column.dtype, np.int8)))


def _jobs(matrix: np.ndarray) -> list[slice]:
    """Slices of the matrix's first axis, for threads to share."""
    return threads.spans(len(matrix), _BYTES_PER_JOB // matrix[0].nbytes)


def _small_integer_levels(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """Level numbers and labels, if the matrix holds integers from 0 to 127. Bytes need no copy."""
    if matrix.dtype.kind not in "iu":
        return None
    levels = matrix.view(np.uint8) if matrix.itemsize == 1 else np.empty_like(matrix, np.uint8)

    def copy_and_check(span: slice) -> bool:
        if matrix.itemsize > 1:
            levels[span] = matrix[span]
        # The OR of all values is in that range only if each is, and takes one pass.
        return bool(0 <= np.bitwise_or.reduce(matrix[span], None) < 128)

    return (levels, np.arange(128)) if all(threads.run(copy_and_check, _jobs(matrix))) else None


def _narrow_range_levels(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """Level numbers and labels, if the matrix holds whole numbers whose range fits a byte."""
    jobs = _jobs(matrix)
    lowest = np.fmin.reduce(threads.run(lambda span: np.fmin.reduce(matrix[span], None), jobs))
    highest = np.fmax.reduce(threads.run(lambda span: np.fmax.reduce(matrix[span], None), jobs))
    if not np.isfinite([lowest, highest]).all() or int(highest) - int(lowest) >= GAP - 1:
        return None
    levels = np.empty_like(matrix, np.uint8)

    def shift_and_check(span: slice) -> bool:
        shifted = matrix[span] - lowest
        if matrix.dtype.kind != "f":
            levels[span] = shifted
            return True
        levels[span] = np.fmin(shifted, GAP)  # NaN becomes GAP
        return not (np.abs(np.floor(matrix[span]) - matrix[span]) > 0).any()

    if not all(threads.run(shift_and_check, jobs)):
        return None
    return levels, lowest + np.arange(GAP).astype(matrix.dtype)


def label_keys(labels: Any) -> np.ndarray:
    """A float for each label that every partition agrees on, whatever its dtype there.

    A number is its own key. Any other label gets 53 bits of the hash of its text.
    """
    labels = pd.Index(labels)
    if labels.inferred_type in ("boolean", "floating", "mixed-integer-float"):
        return np.asarray(labels, float)
    if labels.inferred_type == "integer" and max(map(abs, labels), default=0) < MAX_EXACT_INTEGER:
        return np.asarray(labels, float)
    text = np.asarray(labels.astype(str), object)
    return np.asarray((pd.util.hash_array(text, categorize=False) >> 11).astype(float))
