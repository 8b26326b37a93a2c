"""Take a frame apart into groups of columns of one dtype, with few copies.

Reaching one column of a frame has a fixed cost, so the numbers of a short, wide frame are taken
as one matrix for each dtype. The columns of a long frame are taken one by one, as views.
"""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from featsieve.cells.arrays import to_pandas

VIEW_ROWS = 20_000  # reaching one column costs as much as copying about this many values
_POLARS_LONG_INTEGERS = ("Int128", "UInt128")

# Each item is (positions, values). The values are a dense or sparse matrix of numbers with a
# column for each position, or a pandas Series for a single position.
Groups = Iterator[tuple[np.ndarray, Any]]


def pandas_groups(X: pd.DataFrame) -> Groups:
    """The groups of a pandas frame."""
    dtypes = X.dtypes.to_numpy()
    # Hashing or comparing a categorical dtype would go through all its levels.
    keys = [d if isinstance(d, np.dtype | pd.SparseDtype) else "other" for d in dtypes.tolist()]
    for positions in _positions_by_key(keys):
        dtype = dtypes[positions[0]]
        frame = X if len(positions) == len(dtypes) else X.iloc[:, positions]
        is_numeric = isinstance(dtype, np.dtype) and dtype.kind in "biuf"
        if _is_sparse_with_zeros(dtype):
            yield positions, frame.sparse.to_coo()
        elif is_numeric and (len(X) < VIEW_ROWS or _is_one_array(frame)):
            yield positions, frame.to_numpy()
        else:
            for at, (_, column) in enumerate(frame.items()):
                if isinstance(dtype, pd.SparseDtype):
                    column = column.sparse.to_dense()
                yield positions[at : at + 1], column.to_numpy()[:, None] if is_numeric else column


def arrow_groups(frame: Any) -> Groups:
    """The groups of a narwhals frame. Numbers bypass pandas, and the rest goes through it."""
    is_short = len(frame) < VIEW_ROWS
    direct = []
    if frame.implementation.is_polars():
        direct.append(_polars_long_integers(frame.to_native()))
        if is_short:
            direct.append(_polars_numbers(frame.to_native()))
    elif is_short:
        direct.append(_arrow_numbers(frame.to_arrow()))
    is_left = np.ones(frame.shape[1], bool)
    for positions, group in chain(*direct):
        is_left[positions] = False
        yield positions, group
    left = np.flatnonzero(is_left)
    if len(left):
        table = (frame if is_left.all() else frame[:, left.tolist()]).to_arrow()
        converted = to_pandas(_times_as_durations(table), split_blocks=not is_short)
        for positions, group in pandas_groups(converted):
            yield left[positions], group


def _polars_long_integers(frame: Any) -> Groups:
    """Integers of 128 bits as Python objects, since neither NumPy nor Arrow has them."""
    for j, dtype in enumerate(frame.dtypes):
        if type(dtype).__name__ in _POLARS_LONG_INTEGERS:
            yield np.array([j]), pd.Series(frame.to_series(j).to_list(), dtype=object)


def _times_as_durations(table: pa.Table) -> pa.Table:
    """Times of day as time since midnight. pandas would make objects, and refuse nanoseconds."""
    for j, arrow_type in enumerate(table.schema.types):
        if pa.types.is_time(arrow_type):
            ticks = table[j].cast(f"int{arrow_type.bit_width}").cast(pa.int64())
            durations = ticks.cast(pa.duration(arrow_type.unit))
            table = table.set_column(j, table.field(j).name, durations)
    return table


def _polars_numbers(frame: Any) -> Groups:
    """A matrix for each dtype of floats, and of integers without gaps."""
    dtypes = list(map(type, frame.dtypes))
    for positions in _positions_by_key(dtypes):
        dtype = dtypes[positions[0]]
        if dtype.__name__ in _POLARS_LONG_INTEGERS or not (dtype.is_float() or dtype.is_integer()):
            continue
        group = frame if len(positions) == len(dtypes) else frame[:, positions.tolist()]
        matrix = group.to_numpy()
        if dtype.is_float() or matrix.dtype.kind in "iu":  # gaps make floats, which could round
            yield positions, matrix


def _arrow_numbers(table: pa.Table) -> Groups:
    """A matrix for each type of floats, and of integers without gaps."""
    types = table.schema.types
    for positions in _positions_by_key([arrow_type.id for arrow_type in types]):
        is_float = types[positions[0]] in (pa.float32(), pa.float64())
        if not (is_float or pa.types.is_integer(types[positions[0]])):
            continue
        group = table if len(positions) == len(types) else table.select(positions.tolist())
        (batch,) = group.combine_chunks().to_batches()
        try:
            yield positions, np.asarray(batch.to_tensor(null_to_nan=is_float, row_major=False))
        except pa.ArrowTypeError:  # integers with gaps
            continue


def _positions_by_key(keys: list[Any]) -> list[np.ndarray]:
    """The positions at which each distinct key stands."""
    numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
    if len(numbers) == 1:
        return [np.arange(len(keys))]
    numbered = np.array([numbers[key] for key in keys])
    return [np.flatnonzero(numbered == number) for number in numbers.values()]


def _is_one_array(frame: pd.DataFrame) -> bool:
    """Whether `frame.to_numpy()` is a view and not a copy."""
    return bool(np.may_share_memory(frame.iloc[:1].to_numpy(), frame.iloc[:, 0].to_numpy()))


def _is_sparse_with_zeros(dtype: Any) -> bool:
    """Whether the dtype is of sparse numbers in which what is not stored is 0, and not a gap."""
    if not isinstance(dtype, pd.SparseDtype) or dtype.subtype.kind not in "biuf":
        return False
    return bool(pd.notna(dtype.fill_value) and dtype.fill_value == 0)
