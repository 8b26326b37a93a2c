"""Read an array, a sparse matrix or a frame of any library into `Columns`.

The input comes apart into groups, each (positions, values): a matrix of one dtype, or one Series.
Those become blocks, which are columns that share an array. An origin is a number that is taken off
a column of integers too large for floats. A parser reads numbers or dates from a column of text.
"""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from featsieve import threads
from featsieve.cells.parser import Parser
from featsieve.errors import InputError
from featsieve.table import text
from featsieve.table import values as typed
from featsieve.table.columns import BOOLEAN, CATEGORY, DATE, NUMBER, Block, Columns
from featsieve.table.frames import Groups, arrow_groups, pandas_groups

_MIN_ROWS_FOR_THREADS = 4_000  # Arrow factorizes text without the GIL, which pays if it is long


def is_sparse(X: Any) -> bool:
    return hasattr(type(X), "tocsc")  # without importing SciPy


def is_dask(X: Any) -> bool:
    return hasattr(type(X), "__dask_graph__")


def as_frame(X: Any) -> Any:
    """X as a narwhals frame, if it is a frame of a library other than pandas."""
    if isinstance(X, np.ndarray | pd.DataFrame | list) or is_sparse(X):
        return None
    import narwhals as nw

    if isinstance(X, pa.RecordBatch):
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
        is_mixed_list = array.dtype.kind == "U" and isinstance(X, list | tuple)
        X = np.array(X, object) if is_mixed_list else array
    if X.dtype.names or (not X.ndim and isinstance(X.item(), dict)):
        raise InputError("X has named fields but is no frame. Pass pandas.DataFrame(X).")
    if X.ndim != 2:
        raise InputError(
            f"X must be a table of rows and columns, but its shape is {X.shape}. Reshape your "
            "data with X.reshape(-1, 1) if it is a single column."
        )
    return X


def read_columns(
    X: Any,
    categorical: Any = "auto",
    origins: dict[int, int] | None = None,
    names: Any = None,
    parsers: dict[int, Parser] | None = None,
) -> Columns:
    """Type the columns of X, by dtype group and with as few copies as possible.

    `categorical` is the selectors' option, and `names` replaces the frame's own. `origins` and
    `parsers` are those of an earlier `Columns`, so that new rows are read as its rows were. If
    they are None, they are chosen from X.
    """
    groups, shape, header = _unwrap(X)
    header = header if names is None else pd.Index(names)
    _check_shape(shape, header)
    declared = typed.declared_nominal(categorical, header, shape[1])
    columns = Columns(shape[0], header, np.where(declared, CATEGORY, NUMBER))
    integers = []
    sparse_groups = []
    series = []
    for positions, group in groups:
        if group.dtype.kind == "c":
            raise InputError(f"Complex data not supported: see {columns.names[positions[0]]!r}.")
        if group.dtype.kind in "iu":
            integers.append(positions)
        if is_sparse(group):
            sparse_groups.append((positions, group))
        elif isinstance(group, pd.Series):
            series.append((int(positions[0]), group))
        else:
            _add_matrix(columns, positions, group, origins)
    columns.integers = np.concatenate([columns.integers, *integers])
    if columns.n_rows >= _MIN_ROWS_FOR_THREADS:
        threads.run(lambda job: _add_column(columns, *job, origins), series)
    else:
        for position, column in series:
            _add_column(columns, position, column, origins)
    if series:
        _parse_text_columns(columns, declared, parsers, origins)
    if sparse_groups:
        _make_sparse(columns, sparse_groups)
    return columns


def _check_shape(shape: tuple[int, int], header: Any) -> None:
    """Refuse an empty table in the words that scikit-learn's checks expect, and bad names."""
    n_rows, n_columns = shape
    if header is not None and len(header) != n_columns:
        raise InputError(f"X has {n_columns} columns, but there are {len(header)} names.")
    if not n_rows:
        raise InputError("The table has no rows (0 samples).")
    if not n_columns:
        raise InputError(
            f"The table has 0 feature(s) (shape={n_rows, 0}) while a minimum of 1 is required."
        )
    if header is not None and not header.is_unique:
        raise InputError(
            f"There are duplicate column names, such as {header[header.duplicated()][0]!r}. "
            "Give each column its own name."
        )


def _parse_text_columns(
    columns: Columns,
    declared: np.ndarray,
    parsers: dict[int, Parser] | None,
    origins: dict[int, int] | None,
) -> None:
    """Replace the labels of each text column that holds numbers or dates by those values.

    `declared` marks the columns that the user named as categorical, for which no parser is chosen.
    """
    blocks = text.text_blocks(columns)
    if parsers is None:
        scan = text.scan_text(columns, declared, quickly=True)
        parsers, columns.warnings = scan.choose_parsers(columns.names) if scan.groups else ({}, {})
    columns.parsers = parsers
    parsed = blocks.keys() & parsers.keys()
    columns.blocks = [block for block in columns.blocks if block.positions[0] not in parsed]
    for position, values in text.parse_blocks(blocks, parsers).items() if parsed else ():
        columns.kinds[position] = NUMBER
        _add_column(columns, position, values, origins)
        if values.dtype.kind == "i":
            columns.integers = np.append(columns.integers, position)
    columns.warnings = text.unusable_text_warnings(columns) | columns.warnings


def _unwrap(X: Any) -> tuple[Groups, tuple[int, int], Any]:
    """The groups of columns, which are made when asked for; the shape; and the column labels."""
    if isinstance(X, pd.DataFrame):
        header = X.columns
        if isinstance(header, pd.CategoricalIndex):
            header = pd.Index(header.tolist())
        return pandas_groups(X), X.shape, header
    is_lazy = is_dask(X) and hasattr(X, "columns")
    frame = None if is_lazy else as_frame(X)
    if is_lazy or (frame is not None and not hasattr(frame, "to_arrow")):
        raise InputError("X is a lazy frame. Collect it first, or use map_partitions.")
    if frame is not None:
        names = X.schema.names if frame.implementation.is_pyarrow() else frame.columns  # quicker
        return arrow_groups(frame), frame.shape, pd.Index(names, dtype=object)
    X = as_matrix(X)
    if is_sparse(X) or X.dtype.kind in "biufc":
        return iter([(np.arange(X.shape[1]), X)]), X.shape, None
    return pandas_groups(pd.DataFrame(X)), X.shape, None


def _add_column(
    columns: Columns, position: int, column: pd.Series, origins: dict[int, int] | None
) -> None:
    """Add one column as a block of its own, and record its kind, origin and time zone."""
    kind = typed.kind_of(column)
    if isinstance(getattr(column.dtype, "pyarrow_dtype", None), pa.DictionaryType):
        kind = CATEGORY
    is_nominal = kind >= BOOLEAN  # a flag, a category or text
    if is_nominal or columns.kinds[position] == CATEGORY:
        columns.kinds[position] = kind if is_nominal else CATEGORY
        columns.blocks.append(typed.level_block(position, column))
        if getattr(column.dtype, "ordered", False):
            columns.ordered.add(position)
        return
    origin = None if origins is None else origins.get(position, 0)
    numbers, origin = typed.as_numbers(column, kind, origin)
    columns.kinds[position] = kind
    columns.blocks.append(Block(np.array([position]), numbers[:, None]))
    if origin:
        columns.origins[position] = origin
    zone = _time_zone(column) if kind == DATE else None
    if zone is not None:
        columns.time_zones[position] = zone


def _time_zone(dates: pd.Series) -> Any:
    """The time zone of a column of dates, or None."""
    if dates.dtype.kind == "M":
        is_arrow = isinstance(dates.dtype, pd.ArrowDtype)
        zone = getattr(dates.dtype.pyarrow_dtype if is_arrow else dates.dtype, "tz", None)
        return zone and pd.Timestamp(0, tz=zone).tz
    zones = {str(date.tzinfo): date.tzinfo for date in dates.dropna() if getattr(date, "tzinfo", 0)}
    if len(zones) > 1:  # each object has its own offset, as if it were text
        return getattr(text.parse_text(dates.map(str, na_action="ignore")).dtype, "tz", None)
    return next(iter(zones.values()), None)


def _add_matrix(
    columns: Columns, positions: np.ndarray, matrix: np.ndarray, origins: dict[int, int] | None
) -> None:
    """Add a matrix (n_rows, len(positions)) of one dtype, as a single block where it can be."""
    if matrix.dtype == np.bool_:
        columns.kinds[positions] = BOOLEAN
    nominal = columns.kinds[positions] != NUMBER
    if nominal.any():
        columns.blocks += typed.level_blocks(positions[nominal], _take(matrix, nominal))
    if nominal.all():
        return
    positions = positions[~nominal]
    matrix = _take(matrix, ~nominal)
    if origins or (origins is None and typed.exceeds_floats(matrix)):  # each has its own origin
        for position, column in zip(positions, matrix.T, strict=True):
            _add_column(columns, position, pd.Series(column), origins)
    else:
        columns.blocks.append(Block(positions, matrix))


def _take(matrix: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The columns in `mask`, without a copy if that is all of them."""
    return matrix if mask.all() else matrix[:, mask]


def _make_sparse(columns: Columns, groups: list[tuple[np.ndarray, Any]]) -> None:
    """Join the sparse groups, and any dense columns beside them, into one CSC matrix."""
    from scipy import sparse

    groups += [(block.positions, block.floats(slice(None))) for block in columns.blocks]
    pieces = [sparse.csc_array(group, dtype=np.float64, copy=True) for _, group in groups]
    matrix = pieces[0]
    if len(pieces) > 1:
        order = np.argsort(np.concatenate([positions for positions, _ in groups]))
        matrix = sparse.hstack(pieces, format="csc")[:, order]
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    for positions, group in groups:
        if group.dtype == np.bool_:
            columns.kinds[positions] = BOOLEAN
    columns.sparse_labels = {j: block.labels for block in columns.blocks for j in block.positions}
    columns.sparse = matrix
    columns.blocks = []
