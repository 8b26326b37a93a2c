"""Writing a table in the format that a file name's extension asks for."""

import csv
import datetime
import gzip
import io
import math
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc

from featsieve.errors import InputError, LimitError, OptionError
from featsieve.io.arff_syntax import quote
from featsieve.io.tables import Table

EXTENSIONS = (".csv", ".tsv", ".csv.gz", ".parquet", ".feather", ".xlsx", ".arff")
_SHEET_ROWS, _SHEET_COLUMNS, _SHEET_CHARACTERS = 1_048_575, 16_384, 32_767
_SHEET_LARGEST_INTEGER = 10**15  # Excel keeps 15 digits
_CELLS_PER_BATCH = 1 << 20


def output_extension(path: Path) -> str:
    for extension in EXTENSIONS:
        if path.name.lower().endswith(extension):
            return extension
    raise OptionError(f"Cannot tell a format from {path}. End it with {', '.join(EXTENSIONS)}.")


def write_table(
    stream: IO[bytes],
    path: Path,
    table: Table,
    names: list[str],
    labels: Collection[str],
    replaced: dict[str, pa.Array],
) -> None:
    """Write the columns `names` of `table` as they were read, but for those in `replaced`.

    ARFF declares the columns in `labels` nominal, even if they hold numbers.
    """
    extension = output_extension(path)
    is_text = extension in (".csv", ".tsv", ".csv.gz")
    unchanged = [name for name in names if name not in replaced]
    stored = table.spelled(unchanged) if is_text else table.typed(unchanged)
    arrays = dict(zip(unchanged, stored.columns, strict=True)) | replaced
    columns = pa.table([arrays[name] for name in names], names)

    if is_text:
        # Semicolons go with decimal commas, and the spreadsheet that wrote them expects them back.
        separator = "\t" if extension == ".tsv" else ";" if table.separator == ";" else ","
        if extension == ".csv.gz":
            with gzip.GzipFile("", "wb", 6, stream, mtime=0) as packed:
                _write_delimited(packed, columns, separator)
        else:
            _write_delimited(stream, columns, separator)
    elif extension == ".parquet":
        from pyarrow import parquet

        parquet.write_table(columns, stream)
    elif extension == ".feather":
        with pa.ipc.new_file(stream, columns.schema) as file:
            file.write_table(columns.unify_dictionaries())
    elif extension == ".xlsx":
        _write_workbook(stream, columns)
    else:
        _write_arff(stream, columns, path.stem, {*labels, *table.coded}, table.weight)


def _batches(columns: pa.Table) -> Iterator[pa.RecordBatch]:
    yield from columns.to_batches(_CELLS_PER_BATCH // columns.num_columns + 1)


def _as_text(column: pa.Array) -> list[str | None]:
    kind = column.type
    if pa.types.is_timestamp(kind) or pa.types.is_duration(kind):
        times = column.to_pandas()  # pandas leaves out a time of day that is always midnight
        return times.astype(str).astype(object).where(times.notna(), None).tolist()
    try:
        return column.cast(pa.large_string()).to_pylist()
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # lists, records and raw bytes
        return [None if value is None else str(value) for value in column.to_pylist()]


def _write_delimited(stream: Any, columns: pa.Table, separator: str) -> None:
    def write(rows: Any) -> None:
        text = io.StringIO()
        csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
        stream.write(text.getvalue().encode())

    write([columns.column_names])
    for batch in _batches(columns):
        write(zip(*map(_as_text, batch.columns), strict=True))


def _write_workbook(stream: IO[bytes], columns: pa.Table) -> None:
    from xlsxwriter import Workbook

    if columns.num_rows > _SHEET_ROWS or columns.num_columns > _SHEET_COLUMNS:
        raise LimitError(
            f"A sheet holds at most {_SHEET_ROWS:,} rows of {_SHEET_COLUMNS:,} columns. "
            "Write .csv or .parquet instead."
        )
    packed = io.BytesIO()  # so that a full disk is an OSError of ours, not a half-closed archive
    book = Workbook(packed, {"in_memory": True})
    sheet = book.add_worksheet()
    sheet.freeze_panes(1, 0)
    styles = {
        kind: book.add_format({"num_format": pattern})
        for kind, pattern in (
            (datetime.date, "yyyy-mm-dd"),
            (datetime.datetime, "yyyy-mm-dd hh:mm:ss"),
        )
    }
    for j, (name, column) in enumerate(zip(columns.column_names, columns.columns, strict=True)):
        sheet.set_column(j, j, max(min(len(name) + 2, 40), 19 if _is_date(column.type) else 9))
        for i, value in enumerate([name, *column.to_pylist()]):
            value = _for_sheet(value)
            if isinstance(value, str):  # never `write`, which takes "=..." for a formula
                if len(value) > _SHEET_CHARACTERS:
                    raise LimitError(f"A value of {name!r} is too long for a sheet. Write .csv.")
                sheet.write_string(i, j, value)
            elif value is not None:
                sheet.write(i, j, value, styles.get(type(value)))
    book.close()
    stream.write(packed.getbuffer())


def _for_sheet(value: Any) -> Any:
    """The value itself if a cell can hold it exactly, and otherwise its text."""
    if value is None or value != value:
        return None
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, int) and abs(value) < _SHEET_LARGEST_INTEGER:
        return value
    if (
        isinstance(value, datetime.date)
        and value.year > 1900
        and not getattr(value, "tzinfo", None)
    ):
        moment = datetime.datetime(*value.timetuple()[:6], getattr(value, "microsecond", 0))
        return moment.date() if moment.time() == datetime.time() else moment
    return str(value)


def _is_date(kind: pa.DataType) -> bool:
    return pa.types.is_timestamp(kind) or pa.types.is_date(kind)


def _write_arff(
    stream: IO[bytes], columns: pa.Table, relation: str, labels: set[str], weight: str | None
) -> None:
    weights = None
    if weight in columns.column_names:
        if columns[weight].null_count or columns[weight].to_numpy().dtype.kind not in "iuf":
            raise InputError(f"An ARFF file needs a number in {weight!r} for every row's weight.")
        weights = iter(_as_text(columns[weight]))
        columns = columns.drop_columns(weight)
    header, spelled = [f"@relation {quote(relation)}", ""], []
    for name, column in zip(columns.column_names, columns.columns, strict=True):
        kind, values = _arff_column(column, name in labels)
        header.append(f"@attribute {quote(name)} {kind}")
        spelled.append(values.fill_null("?"))
    stream.write("\n".join([*header, "", "@data", ""]).encode())
    for batch in _batches(pa.table(spelled, columns.column_names)):
        for row in zip(*(column.to_pylist() for column in batch.columns), strict=True):
            ending = f",{{{next(weights)}}}" if weights else ""
            stream.write(f"{','.join(row)}{ending}\n".encode())


def _arff_column(column: pa.ChunkedArray, is_label: bool) -> tuple[str, pa.ChunkedArray]:
    kind = column.type
    if _is_date(kind):
        moments = column.cast(pa.timestamp("ms"), safe=False)
        return "date \"yyyy-MM-dd'T'HH:mm:ss.SSS\"", pc.strftime(moments, "%Y-%m-%dT%H:%M:%S")
    if pa.types.is_duration(kind):
        column = pa.array(column.to_pandas().dt.total_seconds())
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column), None, column)
    text = pa.array(_as_text(column), pa.string())
    is_number = pa.types.is_floating(column.type) or pa.types.is_integer(kind)
    if (is_number or pa.types.is_decimal(kind)) and not is_label:
        return "numeric", pc.replace_substring(text, "inf", "Infinity")
    levels = pc.unique(text).drop_null().sort()
    quoted = pa.array(map(quote, levels.to_pylist()), pa.string())
    declared = "{" + ",".join(quoted.to_pylist()) + "}" if len(levels) else "string"
    return declared, quoted.take(pc.index_in(text, levels))
