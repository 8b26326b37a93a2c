"""Parquet and Feather."""

import re
from typing import Any

import pandas as pd
import pyarrow as pa

from featsieve.errors import InputError
from featsieve.io.limits import check_columns, check_memory, check_unpacked_size
from featsieve.io.names import clean_names
from featsieve.io.options import ReadOptions
from featsieve.io.source import damage_reported
from featsieve.io.tables import DenseTable

_CELL_BYTES = 16  # a value in Arrow and its copy in pandas
_NULLABLE = {pa.int64().id: pd.Int64Dtype(), pa.uint64().id: pd.UInt64Dtype()}
_PANDAS_INDEX = re.compile(r"__index_level_\d+__")


def read_parquet(data: bytes, options: ReadOptions) -> DenseTable:
    return read_row_groups(pa.BufferReader(data), None, options)


def read_row_groups(source: Any, numbers: list[int] | None, options: ReadOptions) -> DenseTable:
    """These row groups of a Parquet file, or all of them."""
    from pyarrow.parquet import ParquetFile

    with damage_reported("Parquet"), ParquetFile(source) as file:
        about = file.metadata
        numbers = numbers or list(range(about.num_row_groups))
        groups = [about.row_group(number) for number in numbers]
        _check_shape(sum(group.num_rows for group in groups), about.num_columns, options)
        check_unpacked_size(sum(group.total_byte_size for group in groups), options)
        return _to_table(file.read_row_groups(numbers), "Parquet")


def read_feather(data: bytes, options: ReadOptions) -> DenseTable:
    if data.startswith(b"FEA1"):
        raise InputError("It is in the old Feather 1 format. Save it again, or as Parquet.")
    with damage_reported("Feather"):
        schema = pa.ipc.open_file(data).schema
        # The file does not state its length, so unpack one column to learn it.
        first = pa.ipc.open_file(data, options=pa.ipc.IpcReadOptions(included_fields=[0]))
        n_rows = sum(first.get_batch(i).num_rows for i in range(first.num_record_batches))
        _check_shape(n_rows, len(schema), options)
        stored = pa.ipc.open_file(data).read_all()
        stored.validate(full=True)  # Arrow trusts the offsets in the file
        return _to_table(stored, "Feather")


def _check_shape(n_rows: int, n_columns: int, options: ReadOptions) -> None:
    check_columns(n_columns)
    check_memory(n_rows, n_columns, _CELL_BYTES, options)


def _to_table(stored: pa.Table, decision: str) -> DenseTable:
    header = stored.column_names
    columns = [j for j, name in enumerate(header) if not _PANDAS_INDEX.fullmatch(name)]
    # pandas stores a named index last, where `--target last` would find it.
    index = (stored.schema.pandas_metadata or {}).get("index_columns", [])
    columns.sort(key=lambda j: header[j] not in index)
    stored = stored.replace_schema_metadata().select(columns)
    names = clean_names(stored.column_names)
    stored = stored.rename_columns(names)
    frame = stored.to_pandas(date_as_object=False, types_mapper={pa.bool_(): pd.BooleanDtype()}.get)
    for j, kind in enumerate(stored.schema.types):
        is_gapped = kind.id in _NULLABLE and stored[j].null_count
        if is_gapped and frame.iloc[:, j].abs().max() >= 2**53:  # floats have rounded it
            frame.isetitem(j, _NULLABLE[kind.id].__from_arrow__(stored[j]))
    return DenseTable(names=names, frame=frame, stored=stored, decisions=[decision])
