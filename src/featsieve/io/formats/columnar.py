"""Parquet and Feather, which Arrow reads with their types."""

import re
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from featsieve.cells.arrays import TEXT, plain_dictionary
from featsieve.errors import InputError
from featsieve.io.limits import check_columns, check_memory, check_unpacked_size, piece_bytes
from featsieve.io.names import ROW_LABELS, clean_names
from featsieve.io.options import ReadOptions
from featsieve.io.pieces import TypedPiece
from featsieve.io.source import File, damage_reported

_CELL_BYTES = 16  # a value in Arrow and its copy in pandas
_UNNAMED_INDEX = re.compile(r"__index_level_\d+__|__null_dask_index__")
pa.array(pd.array([], "period[D]"))  # this has pandas tell Arrow of its periods and intervals


def read_parquet(file: File, options: ReadOptions) -> list[TypedPiece]:
    """One piece or, on a cluster, one for each run of row groups."""
    with damage_reported("Parquet"), _parquet(file) as opened:
        metadata = opened.metadata
        groups = [metadata.row_group(number) for number in range(metadata.num_row_groups)]
    width = metadata.num_columns
    check_columns(width)
    check_memory(metadata.num_rows, width, _CELL_BYTES, options)
    check_unpacked_size(sum(group.total_byte_size for group in groups), options)
    first_rows = np.cumsum([0, *(group.num_rows for group in groups)]).tolist()
    rows_per_piece = piece_bytes(options) // (2 * width + 1) + 1 if options.on_cluster else np.inf
    pieces = []
    for _, run in groupby(range(len(groups)), lambda number: first_rows[number] // rows_per_piece):
        numbers = list(run)
        load = partial(_read_row_groups, file, numbers, first_rows[numbers[0]])
        size = (first_rows[numbers[-1] + 1] - first_rows[numbers[0]]) * width * _CELL_BYTES
        pieces.append(TypedPiece(source=file.name, decisions=["Parquet"], load=load, n_bytes=size))
    return pieces


def _parquet(file: File) -> Any:
    from pyarrow.parquet import ParquetFile

    is_on_disk = isinstance(file.content, Path) and not file.unpack
    source = file.content if is_on_disk else pa.BufferReader(file.read())
    return ParquetFile(source, coerce_int96_timestamp_unit="us")  # nanoseconds end in 2262


def _read_row_groups(file: File, numbers: list[int], first_row: int) -> pa.Table:
    with damage_reported("Parquet"), _parquet(file) as opened:
        stored = opened.read_row_groups(numbers)
        return _with_index_first(stored, opened.metadata.num_rows, first_row)


def read_feather(file: File, options: ReadOptions) -> pa.Table:
    data = file.read()
    if data.startswith(b"FEA1"):
        raise InputError("It is in the old Feather 1 format. Save it again, or as Parquet.")
    with damage_reported("Feather"):
        width = len(pa.ipc.open_file(data).schema)
        check_columns(width)
        # The file does not state its length, so unpack one column to learn it.
        first = pa.ipc.open_file(data, options=pa.ipc.IpcReadOptions(included_fields=[0]))
        n_rows = sum(first.get_batch(i).num_rows for i in range(first.num_record_batches))
        check_memory(n_rows, width, _CELL_BYTES, options)
        stored = pa.ipc.open_file(data).read_all()
        stored.validate(full=True)  # Arrow trusts the offsets in the file
        for j, arrow_type in enumerate(stored.schema.types):
            # Few of Arrow's functions take the types in which polars stores text.
            if pa.types.is_dictionary(arrow_type) and arrow_type.value_type == pa.string_view():
                stored = stored.set_column(j, stored.field(j).name, plain_dictionary(stored[j]))
            elif arrow_type == pa.string_view():
                stored = stored.set_column(j, stored.field(j).name, stored[j].cast(TEXT))
        return _with_index_first(stored, n_rows, 0)


def _with_index_first(stored: pa.Table, n_rows: int, first_row: int) -> pa.Table:
    """Move the columns of a pandas index to the front, where `--target last` cannot find them.

    An unnamed index gives the row labels if it is text, and is otherwise left out. A named range
    is stored as its ends only. `stored` starts at `first_row` of a file of `n_rows`.
    """
    index = (stored.schema.pandas_metadata or {}).get("index_columns", [])
    columns = list(zip(stored.column_names, stored.columns, strict=True))
    columns.sort(key=lambda column: column[0] not in index)
    for level in index:
        if isinstance(level, dict) and level["name"] not in (None, *stored.column_names):
            numbers = range(level["start"], level["stop"], level["step"])
            if len(numbers) == n_rows:  # the parts of a table may carry the range of the whole
                own = pa.array(numbers[first_row:][: len(stored)])
                columns.insert(0, (str(level["name"]), own))
    labels = [own for name, own in columns if name == ROW_LABELS and "string" in str(own.type)]
    columns = [(name, column) for name, column in columns if not _UNNAMED_INDEX.fullmatch(name)]
    names = [ROW_LABELS] * len(labels) + clean_names(name for name, _ in columns)
    return pa.table([*labels, *(column for _, column in columns)], names)
