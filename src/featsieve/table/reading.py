"""Read an array, a sparse matrix or a frame of any library into `Columns`."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from featsieve.errors import InputError, OptionError
from featsieve.table import values as typed
from featsieve.table.columns import (
    BOOLEAN,
    CATEGORY,
    NUMBER,
    Block,
    Columns,
    find_columns,
)

# Reaching one column of a frame costs as much as copying about this many values.
VIEW_ROWS = 20_000


def is_sparse(X: Any) -> bool:
    return hasattr(type(X), "tocsc")  # without importing SciPy


def as_frame(X: Any) -> Any:
    """X as a narwhals frame, if it is a frame of a library other than pandas."""
    if isinstance(X, np.ndarray | pd.DataFrame | list) or is_sparse(X):
        return None
    import narwhals as nw

    if type(X).__name__ == "RecordBatch":
        import pyarrow as pa

        X = pa.Table.from_batches([X])
    try:
        frame = nw.from_native(X, pass_through=True)
    except nw.exceptions.DuplicateError as error:
        raise InputError(f"There are duplicate column names. {error}") from None
    return frame if isinstance(frame, nw.DataFrame | nw.LazyFrame) else None


def as_matrix(X: Any) -> Any:
    """X, which is no frame, as a two-dimensional array or sparse matrix."""
    if isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X.astype(float if X.dtype.kind in "biuf" else object), np.nan)
    elif not is_sparse(X):
        try:
            array = np.asarray(X)
        except ValueError as error:
            raise InputError("The rows of X differ in length.") from error
        # NumPy would turn the numbers of mixed lists into text.
        X = (
            np.array(X, object)
            if array.dtype.kind == "U" and isinstance(X, list | tuple)
            else array
        )
    if X.dtype.names or (not X.ndim and isinstance(X.item(), dict)):
        raise InputError("X has named fields but is no frame. Pass pandas.DataFrame(X).")
    if X.ndim != 2:
        raise InputError(
            f"X must be a table of rows and columns, but its shape is {X.shape}. Reshape your "
            "data with X.reshape(-1, 1) if it is a single column."
        )
    return X


def read_columns(
    X: Any, categorical: Any = "auto", origins: dict[int, int] | None = None
) -> Columns:
    """Type the columns of X, by dtype group and with as few copies as possible."""
    X, header = _unwrap(X)
    n_rows, count = X.shape
    if not n_rows:
        raise InputError("The table has no rows (0 samples).")
    if not count:
        raise InputError(
            f"The table has 0 feature(s) (shape={X.shape}) while a minimum of 1 is required."
        )
    if header is not None and not header.is_unique:
        raise InputError(
            f"There are duplicate column names, such as {header[header.duplicated()][0]!r}. "
            "Give each column its own name."
        )
    forced = _forced_nominal(categorical, header, count)
    columns = Columns(n_rows, header, np.where(forced, CATEGORY, NUMBER))
    integers, stored = [], []
    for positions, group in _groups(X):
        if group.dtype.kind == "c":
            raise InputError(f"Complex data not supported: see {columns.names[positions[0]]!r}.")
        if group.dtype.kind in "iu":
            integers.append(positions)
        if is_sparse(group):
            stored.append((positions, group))
        elif isinstance(group, pd.Series):
            _add_column(columns, positions[0], group, origins)
        else:
            _add_matrix(columns, positions, group, origins)
    columns.integers = np.concatenate([columns.integers, *integers])
    if stored:
        _make_sparse(columns, stored)
    return columns


def _unwrap(X: Any) -> tuple[Any, Any]:
    """Return an array, sparse matrix or pandas frame, and the column labels."""
    if isinstance(X, pd.DataFrame):
        return X, X.columns
    if (frame := as_frame(X)) is None:
        return as_matrix(X), None
    if not hasattr(frame, "to_arrow"):
        raise InputError("X is a lazy frame. Collect it first, or use map_partitions.")
    header = pd.Index(frame.columns, dtype=object)
    if frame.implementation.is_polars():
        dtype, *others = set(X.dtypes) or [None]
        if not others and dtype and (dtype.is_float() or (dtype.is_integer() and _whole(X))):
            return X.to_numpy(), header
    table = frame.to_arrow().replace_schema_metadata()
    # Nullable dtypes keep whole numbers with gaps exact; the rest converts in blocks.
    nullable = {"int64": pd.Int64Dtype(), "uint64": pd.UInt64Dtype()}
    gapped = {column.type for column in table.columns if column.null_count}
    converted = table.to_pandas(
        date_as_object=False,
        split_blocks=len(table) >= VIEW_ROWS,
        types_mapper=lambda kind: nullable.get(str(kind)) if kind in gapped else None,
    )
    return converted, header


def _whole(polars_frame: Any) -> bool:
    return not polars_frame.null_count().to_numpy().any()


def _forced_nominal(categorical: Any, header: Any, count: int) -> np.ndarray:
    if isinstance(categorical, str):
        if categorical not in ("auto", "all"):
            raise OptionError(
                f"categorical must be 'auto', 'all' or a list of columns, not {categorical!r}."
            )
        return np.full(count, categorical == "all")
    forced = np.zeros(count, bool)
    forced[find_columns(categorical, header, count, "categorical")] = True
    return forced


def _groups(X: Any) -> Iterator[tuple[np.ndarray, Any]]:
    """Yield positions with their matrix of plain numbers, or with a single pandas column."""
    if not isinstance(X, pd.DataFrame):
        if is_sparse(X) or X.dtype.kind in "biufc":
            yield np.arange(X.shape[1]), X
            return
        X = pd.DataFrame(X)
    dtypes = X.dtypes.to_numpy()
    groups = np.zeros(len(dtypes), int) if _same(dtypes) else pd.factorize(_keys(dtypes))[0]
    order = np.argsort(groups, kind="stable")
    for positions in np.split(order, np.flatnonzero(np.diff(groups[order])) + 1):
        dtype = dtypes[positions[0]]
        frame = X if len(positions) == len(dtypes) else X.iloc[:, positions]
        plain = isinstance(dtype, np.dtype) and dtype.kind in "biuf"
        if _stores_zeros(dtype):
            yield positions, frame.sparse.to_coo()
        elif plain and len(X) < VIEW_ROWS:
            yield positions, frame.to_numpy()
        else:
            for at, (_, column) in enumerate(frame.items()):
                if isinstance(dtype, pd.SparseDtype):
                    column = column.sparse.to_dense()
                yield positions[at : at + 1], column.to_numpy()[:, None] if plain else column


def _same(dtypes: np.ndarray) -> bool:
    return isinstance(dtypes[0], np.dtype) and dtypes.tolist().count(dtypes[0]) == len(dtypes)


def _keys(dtypes: np.ndarray) -> np.ndarray:
    """What to group by. Hashing a categorical dtype would hash all its levels."""
    grouped = np.dtype | pd.SparseDtype
    return np.array([d if isinstance(d, grouped) else "other" for d in dtypes], object)


def _stores_zeros(dtype: Any) -> bool:
    if not isinstance(dtype, pd.SparseDtype) or dtype.subtype.kind not in "biuf":
        return False
    return bool(pd.notna(dtype.fill_value) and dtype.fill_value == 0)


def _add_column(
    columns: Columns, position: int, column: pd.Series, origins: dict[int, int] | None
) -> None:
    kind = typed.kind_of(column)
    if kind >= BOOLEAN or columns.kinds[position] == CATEGORY:
        columns.kinds[position] = kind if kind >= BOOLEAN else CATEGORY
        columns.blocks.append(typed.level_block(position, column))
        return
    origin = None if origins is None else origins.get(position, 0)
    numbers, origin = typed.as_numbers(column, kind, origin)
    columns.kinds[position] = kind
    columns.blocks.append(Block(np.array([position]), numbers[:, None]))
    if origin:
        columns.origins[position] = origin


def _add_matrix(
    columns: Columns, positions: np.ndarray, matrix: np.ndarray, origins: dict[int, int] | None
) -> None:
    if matrix.dtype == np.bool_:
        columns.kinds[positions] = BOOLEAN
    nominal = columns.kinds[positions] != NUMBER
    if nominal.any():
        columns.blocks += typed.level_blocks(positions[nominal], _take(matrix, nominal))
    if nominal.all():
        return
    positions, matrix = positions[~nominal], _take(matrix, ~nominal)
    if origins or (origins is None and typed.exceeds_floats(matrix)):
        for position, column in zip(positions, matrix.T, strict=True):
            _add_column(columns, position, pd.Series(column), origins)
    else:
        columns.blocks.append(Block(positions, matrix))


def _take(matrix: np.ndarray, mask: np.ndarray) -> np.ndarray:
    return matrix if mask.all() else matrix[:, mask]


def _make_sparse(columns: Columns, stored: list[tuple[np.ndarray, Any]]) -> None:
    """Join the stored groups, and any dense columns beside them, into one CSC matrix."""
    from scipy import sparse

    stored += [(block.positions, block.floats(slice(None))) for block in columns.blocks]
    pieces = [sparse.csc_array(group, dtype=np.float64, copy=True) for _, group in stored]
    matrix = pieces[0]
    if len(pieces) > 1:
        order = np.argsort(np.concatenate([positions for positions, _ in stored]))
        matrix = sparse.hstack(pieces, format="csc")[:, order]
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    for positions, group in stored:
        if group.dtype == np.bool_:
            columns.kinds[positions] = BOOLEAN
    columns.sparse_labels = {j: block.labels for block in columns.blocks for j in block.positions}
    columns.sparse, columns.blocks = matrix, []
