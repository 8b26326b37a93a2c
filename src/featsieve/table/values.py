"""Turn values of any dtype into numbers or level numbers."""

from collections.abc import Iterator
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from featsieve import threads
from featsieve.kernels.layout import GAP
from featsieve.table.columns import BOOLEAN, CATEGORY, DATE, DURATION, NUMBER, TEXT, Block

EXACT = 2**53  # floats tell whole numbers apart up to here
_INFERRED = {
    **dict.fromkeys(["floating", "integer", "mixed-integer-float", "decimal", "empty"], NUMBER),
    **dict.fromkeys(["datetime64", "datetime", "date"], DATE),
    **dict.fromkeys(["timedelta64", "timedelta", "time"], DURATION),
    "boolean": BOOLEAN,
}


def kind_of(column: pd.Series | pd.Index) -> int:
    dtype = column.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return CATEGORY
    if isinstance(dtype, pd.PeriodDtype):
        return DATE
    by_letter = {"b": BOOLEAN, "M": DATE, "m": DURATION, **dict.fromkeys("iuf", NUMBER)}
    if dtype.kind in by_letter:
        return by_letter[dtype.kind]
    if pd.api.types.infer_dtype(column, skipna=True) == "string":  # much quicker than dropna
        return TEXT
    present = column.dropna() if dtype == np.dtype(object) else column  # NaT hides the kind
    inferred = pd.api.types.infer_dtype(present, skipna=True)
    if inferred.startswith("mixed") and all(isinstance(value, Real | Decimal) for value in present):
        return NUMBER
    return _INFERRED.get(inferred, TEXT)


def as_numbers(column: Any, kind: int, origin: int | None = None) -> tuple[np.ndarray, int]:
    """An ordered column as floats less an origin, and that origin. Times are in seconds."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf" and not origin:
        plain = column.to_numpy()
        if not exceeds_floats(plain):
            return plain.astype(np.float64), 0
    column = pd.Series(column, copy=False)
    if kind == DATE:
        if isinstance(column.dtype, pd.PeriodDtype):
            column = column.dt.start_time
        try:
            column = pd.to_datetime(column, utc=True).dt.tz_localize(None)
        except pd.errors.OutOfBoundsDatetime:  # pandas 2 counts nanoseconds, which end in 2262
            times = [pd.Timestamp(value).asm8 for value in column.to_numpy(object, na_value=None)]
            column = pd.Series(np.array(times, "datetime64[us]"))
    elif kind == DURATION and column.dtype.kind != "m":
        column = pd.to_timedelta(column.map(str, na_action="ignore"))
    elif column.dtype.kind == "O":
        present = column.dropna()
        whole = pd.api.types.infer_dtype(present) == "integer"
        if whole and min(present) >= -(2**63) and max(present) < 2 ** (63 + (min(present) >= 0)):
            column = column.astype("Int64" if min(present) < 0 else "UInt64")
        elif whole and max(present) - min(present) < 2**128:  # too long for any integer type
            origin = int(sorted(present)[len(present) // 2]) if origin is None else origin
            steps = column.map(lambda value: float(value - origin), na_action="ignore")
            return steps.to_numpy(np.float64, na_value=np.nan), origin
        else:
            column = column.astype(object).where(column.notna(), np.nan).astype(float)
    if kind in (DATE, DURATION):
        times = column.to_numpy()
        zero = np.zeros(1, np.int64).view(times.dtype)
        return (times - zero) / np.timedelta64(1, "s"), 0
    if column.dtype.kind not in "iu":
        return column.to_numpy(np.float64, na_value=np.nan) - (origin or 0), origin or 0
    gaps = column.isna().to_numpy()
    whole = column.to_numpy(f"{column.dtype.kind}8", na_value=0)
    if origin is None:
        origin = int(np.sort(whole[~gaps])[(~gaps).sum() // 2]) if exceeds_floats(whole) else 0
    # By halves, because the difference may overflow 64 bits.
    high = (whole >> 32).astype(np.float64) - (origin >> 32)
    low = (whole & 0xFFFFFFFF).astype(np.float64) - (origin & 0xFFFFFFFF)
    return np.where(gaps, np.nan, high * 2.0**32 + low), origin


def exceeds_floats(values: np.ndarray) -> bool:
    if values.dtype.kind not in "iu" or values.itemsize < 8 or not values.size:
        return False
    return bool(values.max() > EXACT or values.min() < -EXACT)


def factorize(column: Any) -> tuple[np.ndarray, Any]:
    """Level numbers, -1 for a gap, and the values that they stand for."""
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
        return np.where(levels < 0, -1, 1 - levels), labels[::-1]  # false is the lower
    return levels, labels


def level_block(position: int, column: Any) -> Block:
    levels, labels = factorize(column)
    narrow = levels.astype(np.uint8 if len(labels) < GAP else np.int32)  # -1 wraps to GAP
    return Block(np.array([position]), narrow[:, None], labels)


def level_blocks(positions: np.ndarray, values: np.ndarray) -> Iterator[Block]:
    """Take a matrix of numbers as categories. Small whole numbers need no search for levels."""
    if values.dtype == np.bool_:
        yield Block(positions, values.view(np.uint8), np.array([False, True]))
        return
    by_line = values.T if values.flags.f_contiguous else values
    spans = threads.spans(len(by_line), (1 << 21) // by_line[0].nbytes)
    if values.dtype.kind in "iu":
        low_bytes = by_line.view(np.uint8) if values.itemsize == 1 else np.empty_like(by_line, "u1")

        def fits(span: slice) -> bool:
            if values.itemsize > 1:
                low_bytes[span] = by_line[span]
            return bool(0 <= np.bitwise_or.reduce(by_line[span], None) < 128)

        if all(threads.run(fits, spans)):
            yield Block(positions, low_bytes if by_line is values else low_bytes.T, np.arange(128))
            return

    def extreme(choose: np.ufunc) -> Any:
        return choose.reduce(threads.run(lambda span: choose.reduce(by_line[span], None), spans))

    low, high = extreme(np.fmin), extreme(np.fmax)
    if np.isfinite([low, high]).all() and int(high) - int(low) < GAP - 1:
        levels = np.empty_like(values, np.uint8)
        out = levels if by_line is values else levels.T

        def narrow(span: slice) -> bool:
            shifted = by_line[span] - low
            if values.dtype.kind != "f":
                out[span] = shifted
                return True
            out[span] = np.fmin(shifted, GAP)  # NaN gives way
            return not (np.abs(np.floor(by_line[span]) - by_line[span]) > 0).any()

        if all(threads.run(narrow, spans)):
            yield Block(positions, levels, low + np.arange(GAP).astype(values.dtype))
            return
    for position, column in zip(positions, values.T, strict=True):
        yield level_block(position, column.astype(np.promote_types(column.dtype, np.int8)))


def label_keys(labels: Any) -> np.ndarray:
    """A float for each label that every partition agrees on, whatever its dtype there."""
    labels = pd.Index(labels)
    if labels.inferred_type in ("boolean", "floating", "mixed-integer-float"):
        return np.asarray(labels, float)
    if labels.inferred_type == "integer" and max(map(abs, labels), default=0) <= 2**53:
        return np.asarray(labels, float)
    text = np.asarray(labels.astype(str), object)
    return np.asarray((pd.util.hash_array(text, categorize=False) >> 11).astype(float))
