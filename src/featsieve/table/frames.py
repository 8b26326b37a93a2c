"""Take a frame or matrix apart into groups of columns of one dtype, with few copies."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

# Reaching one column of a frame costs as much as copying about this many values.
VIEW_ROWS = 20_000
LONG_INTEGERS = ("Int128", "UInt128")

Groups = Iterator[tuple[np.ndarray, Any]]  # positions, and their numbers or one pandas column


def pandas_groups(X: pd.DataFrame) -> Groups:
    dtypes = X.dtypes.to_numpy()
    # Hashing or comparing a categorical dtype would go through all its levels.
    grouped = (np.dtype, pd.SparseDtype)
    keys = [dtype if isinstance(dtype, grouped) else "other" for dtype in dtypes.tolist()]
    for positions in _alike(keys):
        dtype = dtypes[positions[0]]
        frame = X if len(positions) == len(dtypes) else X.iloc[:, positions]
        plain = isinstance(dtype, np.dtype) and dtype.kind in "biuf"
        if _stores_zeros(dtype):
            yield positions, frame.sparse.to_coo()
        elif plain and (len(X) < VIEW_ROWS or _is_one_array(frame)):
            yield positions, frame.to_numpy()
        else:
            for at, (_, column) in enumerate(frame.items()):
                if isinstance(dtype, pd.SparseDtype):
                    column = column.sparse.to_dense()
                yield positions[at : at + 1], column.to_numpy()[:, None] if plain else column


def arrow_groups(frame: Any) -> Groups:
    """For a narwhals frame of any library. Its numbers skip pandas, which is slow by the column."""
    native, rest = frame.to_native(), np.ones(frame.shape[1], bool)
    polars = frame.implementation.is_polars()
    direct = [_polars_long_integers(native)] * polars
    if len(frame) < VIEW_ROWS:
        direct.append(_polars_numbers(native) if polars else _arrow_numbers(frame.to_arrow()))
    for positions, group in chain(*direct):
        rest[positions] = False
        yield positions, group
    if len(left := np.flatnonzero(rest)):
        table = (frame if rest.all() else frame[:, left.tolist()]).to_arrow()
        for positions, group in pandas_groups(to_pandas(_times_as_durations(table))):
            yield left[positions], group


def _polars_long_integers(frame: Any) -> Groups:
    """Neither NumPy nor Arrow has integers of 128 bits."""
    for j, dtype in enumerate(frame.dtypes):
        if type(dtype).__name__ in LONG_INTEGERS:
            yield np.array([j]), pd.Series(frame.to_series(j).to_list(), dtype=object)


def _times_as_durations(table: Any) -> Any:
    """pandas would make an object of each time of day, and refuse nanoseconds."""
    import pyarrow as pa

    for j, kind in enumerate(table.schema.types):
        if pa.types.is_time(kind):
            since_midnight = table[j].cast(f"int{kind.bit_width}").cast(pa.int64())
            table = table.set_column(
                j, table.field(j).name, since_midnight.cast(pa.duration(kind.unit))
            )
    return table


def _polars_numbers(frame: Any) -> Groups:
    kinds = list(map(type, frame.dtypes))
    for positions in _alike(kinds):
        kind = kinds[positions[0]]
        if kind.__name__ not in LONG_INTEGERS and (kind.is_float() or kind.is_integer()):
            own = frame if len(positions) == len(kinds) else frame[:, positions.tolist()]
            matrix = own.to_numpy()
            if kind.is_float() or matrix.dtype.kind in "iu":  # floats could round whole numbers
                yield positions, matrix


def _arrow_numbers(table: Any) -> Groups:
    import pyarrow as pa

    kinds = table.schema.types
    for positions in _alike([kind.id for kind in kinds]):
        kind = kinds[positions[0]]
        floats = kind in (pa.float32(), pa.float64())
        if floats or pa.types.is_integer(kind):
            own = table if len(positions) == len(kinds) else table.select(positions.tolist())
            (batch,) = own.combine_chunks().to_batches()
            try:
                yield positions, np.asarray(batch.to_tensor(null_to_nan=floats, row_major=False))
            except pa.ArrowTypeError:  # whole numbers with gaps
                continue


def to_pandas(table: Any) -> pd.DataFrame:
    import pyarrow as pa

    for j, kind in enumerate(table.schema.types):
        if not pa.types.is_dictionary(kind):
            continue
        column, signed = table[j], pa.dictionary(pa.int32(), kind.value_type, kind.ordered)
        levels = [chunk.dictionary for chunk in column.chunks]
        if any(own.null_count or len(own.unique()) < len(own) for own in levels):
            column = column.cast(kind.value_type).dictionary_encode()  # pandas allows neither
        elif pa.types.is_unsigned_integer(kind.index_type):
            column = column.cast(signed)  # as polars has them, which older pyarrow refuses
        else:
            continue
        table = table.set_column(j, table.field(j).name, column)
    # Nullable dtypes keep whole numbers with gaps exact; the rest converts in blocks.
    nullable = {"int64": pd.Int64Dtype(), "uint64": pd.UInt64Dtype()}
    gapped = {column.type for column in table.columns if column.null_count}
    return table.replace_schema_metadata().to_pandas(
        date_as_object=False,
        split_blocks=len(table) >= VIEW_ROWS,
        types_mapper=lambda kind: nullable.get(str(kind)) if kind in gapped else None,
    )


def _alike(keys: list[Any]) -> list[np.ndarray]:
    """The positions of each distinct key."""
    numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
    if len(numbers) == 1:
        return [np.arange(len(keys))]
    groups = np.array([numbers[key] for key in keys])
    return [np.flatnonzero(groups == number) for number in numbers.values()]


def _is_one_array(frame: pd.DataFrame) -> bool:
    return bool(np.may_share_memory(frame.iloc[:1].to_numpy(), frame.iloc[:, 0].to_numpy()))


def _stores_zeros(dtype: Any) -> bool:
    if not isinstance(dtype, pd.SparseDtype) or dtype.subtype.kind not in "biuf":
        return False
    return bool(pd.notna(dtype.fill_value) and dtype.fill_value == 0)
