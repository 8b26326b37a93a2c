"""Writing a table in the format that a file name's extension asks for."""

import datetime
import gzip
import io
import math
import warnings
from collections.abc import Collection
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from featsieve import threads
from featsieve.cells.arrays import TEXT, cast_or_none, to_mask
from featsieve.errors import FeatsieveWarning, InputError, LimitError, OptionError
from featsieve.io.formats.arff_syntax import quote
from featsieve.io.names import ROW_LABELS

TEXT_EXTENSIONS = (".csv", ".tsv", ".csv.gz")
EXTENSIONS = (*TEXT_EXTENSIONS, ".parquet", ".feather", ".xlsx", ".arff")
_MAX_SHEET_ROWS = 1_048_575
_MAX_SHEET_COLUMNS = 16_384
_MAX_CELL_CHARACTERS = 32_767
_SHEET_LARGEST_INTEGER = 10**15  # Excel keeps 15 digits
_CELLS_PER_BATCH = 1 << 20
# What a spreadsheet would run. After a sign that takes a call or a link, so -5 and -ve are safe.
_FORMULA = r"(?s)^\s*(?:[=@]|[-+].*(?:[\pL\d]\(|[|!]))"


def output_extension(path: Path) -> str:
    """Which of EXTENSIONS the path ends with."""
    for extension in EXTENSIONS:
        if path.name.lower().endswith(extension):
            return extension
    raise OptionError(f"Cannot tell a format from {path}. End it with {', '.join(EXTENSIONS)}.")


def part_name(folder: Path, number: int) -> str:
    """The file name of one partition of a table that is written as a folder.

    The folder's extension gives the format, or else Parquet: part 3 of out.csv is part-00003.csv.
    """
    return f"part-{number:05}{output_extension(folder) if folder.suffix else '.parquet'}"


def write_table(
    stream: Any,
    path: Path,
    columns: pa.Table,
    separator: str | None = None,
    nominal: Collection[str] = (),
    weight: str | None = None,
) -> int:
    """Write `columns` to the binary `stream`, in the format that the name of `path` asks for.

    `separator` is that of the input. ARFF declares the columns `nominal` and `weight` as such.
    A column named ROW_LABELS holds what pandas calls the index.

    Returns how many cells got a leading ' so that a spreadsheet will not run them as formulas.
    """
    extension = output_extension(path)
    # Semicolons go with decimal commas, and the spreadsheet that wrote them expects them back.
    if separator != ";":
        separator = ","
    if extension == ".tsv":
        separator = "\t"
    if extension in (*TEXT_EXTENSIONS, ".xlsx"):
        header = ["" if name == ROW_LABELS else name for name in columns.column_names]
        columns = columns.rename_columns(header)
    if extension == ".csv.gz":
        with gzip.GzipFile("", "wb", 6, stream, mtime=0) as packed:
            return _write_delimited(packed, columns, separator)
    if extension in TEXT_EXTENSIONS:
        return _write_delimited(stream, columns, separator)
    if extension == ".xlsx":
        _write_workbook(stream, columns)
    elif extension == ".arff":
        _write_arff(stream, columns, path.stem, nominal, weight)
    else:
        from pyarrow import feather, parquet

        if ROW_LABELS in columns.column_names:  # add the metadata by which pandas finds its index
            index = columns[:0].to_pandas().set_index(ROW_LABELS).rename_axis(None)
            columns = columns.replace_schema_metadata(pa.Schema.from_pandas(index).metadata)
        write = parquet.write_table if extension == ".parquet" else feather.write_feather
        write(columns.unify_dictionaries(), stream)
    return 0


def as_text(column: Any) -> pa.Array:
    """An Arrow column of any type as one array of text, with null for a gap."""
    kind = column.type
    if pa.types.is_timestamp(kind) or pa.types.is_duration(kind) or _is_extension(kind):
        values = column.to_pandas()  # pandas leaves out a time of day that is always midnight
        column = pa.array(values.astype(str).where(values.notna()), TEXT, from_pandas=True)
    try:
        text = column.cast(TEXT)
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # lists, records and raw bytes
        text = pa.array([None if cell is None else str(cell) for cell in column.to_pylist()], TEXT)
    return text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text


def _write_columns_as_lines(stream: Any, fields: list[pa.Array], separator: str) -> None:
    lines = pc.binary_join_element_wise(*fields, pa.scalar(separator, TEXT))
    for span in threads.spans(len(lines), _CELLS_PER_BATCH // len(fields)):
        stream.write(("\n".join(lines[span].to_pylist()) + "\n").encode())


def _write_delimited(stream: Any, columns: pa.Table, separator: str) -> int:
    """Write the header and the rows, and return how many cells got a ' before a formula."""
    n_formulas = 0
    # In a single column, any character that could be a separator would be taken for one.
    special = f'[{separator}"\r\n]' if columns.num_columns > 1 else '[,;|\t "\r\n]'
    fields = []  # by column, with the header as row 0
    is_empty_row = np.ones(len(columns) + 1, bool)
    for name, column in zip(columns.column_names, columns.columns, strict=True):
        text = pa.concat_arrays([pa.array([name], TEXT), as_text(column).fill_null("")])
        is_empty_row &= to_mask(pc.equal(pc.utf8_trim_whitespace(text), ""))
        is_formula = pc.match_substring_regex(text, _FORMULA)
        if is_formula.true_count:
            n_formulas += is_formula.true_count
            text = pc.if_else(is_formula, pc.utf8_replace_slice(text, 0, 0, "'"), text)
        needs_quotes = pc.match_substring_regex(text, special)
        if needs_quotes.true_count:
            doubled = pc.replace_substring(text, '"', '""')
            quoted = pc.replace_substring_regex(doubled, "(?s)^(.+)$", r'"\1"')
            text = pc.if_else(needs_quotes, quoted, text)
        fields.append(text)
    # Readers skip a row of nothing but separators, so a row of gaps starts with "".
    fields[0] = pc.if_else(is_empty_row, pa.scalar('""', TEXT), fields[0])
    _write_columns_as_lines(stream, fields, separator)
    return n_formulas


class _ExactFloat(float):
    """XlsxWriter formats a float with 16 digits, and some take 17."""

    def __format__(self, _: str) -> str:
        return repr(float(self)).upper()


def _write_workbook(stream: IO[bytes], columns: pa.Table) -> None:
    from xlsxwriter import Workbook

    if columns.num_rows > _MAX_SHEET_ROWS or columns.num_columns > _MAX_SHEET_COLUMNS:
        most = f"{_MAX_SHEET_ROWS:,} rows of {_MAX_SHEET_COLUMNS:,} columns"
        raise LimitError(f"A sheet holds at most {most}. Write .csv or .parquet instead.")
    packed = io.BytesIO()  # so that a full disk is an OSError of ours, not a half-closed archive
    book = Workbook(packed, {"in_memory": True})
    sheet = book.add_worksheet()
    sheet.freeze_panes(1, 0)
    day, moment = (book.add_format({"num_format": f"yyyy-mm-dd{t}"}) for t in ("", " hh:mm:ss"))
    styles = {datetime.date: day, datetime.datetime: moment}
    empty_rows = set(range(1, len(columns) + 1))
    for j, (name, column) in enumerate(zip(columns.column_names, columns.columns, strict=True)):
        column = as_text(column) if _is_extension(column.type) else column
        value_width = 19 if _is_date(column.type) else 9
        sheet.set_column(j, j, max(min(len(name) + 2, 40), value_width))
        for i, value in enumerate([name, *column.to_pylist()]):
            value = _for_sheet(value)
            if isinstance(value, str):  # never `write`, which takes "=..." for a formula
                if len(value) > _MAX_CELL_CHARACTERS:
                    raise LimitError(f"A value of {name!r} is too long for a sheet. Write .csv.")
                sheet.write_string(i, j, value)
            elif value is not None:
                sheet.write(i, j, value, styles.get(type(value)))
            if value not in (None, ""):
                empty_rows.discard(i)
    for i in empty_rows:  # readers skip a row without a cell
        sheet.write_string(i, 0, "#N/A")
    book.close()
    stream.write(packed.getbuffer())


def _for_sheet(value: Any) -> Any:
    """The value itself if a cell can hold it exactly, and otherwise its text."""
    if value is None or value != value:  # NaN or NaT
        return None
    if isinstance(value, float):
        return _ExactFloat(value) if math.isfinite(value) else str(value)
    if isinstance(value, int) and abs(value) < _SHEET_LARGEST_INTEGER:
        return value
    if isinstance(value, datetime.date) and value.year > 1900 and not getattr(value, "tzinfo", 0):
        moment = datetime.datetime(*value.timetuple()[:6], getattr(value, "microsecond", 0))
        return moment.date() if moment.time() == datetime.time() else moment
    return str(value)


def _is_extension(kind: pa.DataType) -> bool:
    """Whether it is an Arrow extension type, such as a period or an interval of pandas."""
    return hasattr(kind, "storage_type")


def _is_date(kind: pa.DataType) -> bool:
    return pa.types.is_timestamp(kind) or pa.types.is_date(kind)


def _write_arff(
    stream: IO[bytes],
    columns: pa.Table,
    relation: str,
    nominal: Collection[str],
    weight: str | None,
) -> None:
    """Write dense ARFF. The column `weight` becomes the row weights, such as {2.5}.

    The columns named in `nominal` are declared by their levels, even if they hold numbers.
    """
    header = [f"@relation {quote(relation)}", ""]
    fields = []
    weights = []
    for name, column in zip(columns.column_names, columns.columns, strict=True):
        if name != weight:
            kind, values = _arff_column(name, column, name in nominal)
            declared = "row_label string" if name == ROW_LABELS else f"{quote(name)} {kind}"
            header.append(f"@attribute {declared}")
            fields.append(values.fill_null("?"))
        elif column.null_count or column.to_numpy().dtype.kind not in "iuf":
            raise InputError(f"An ARFF file needs a number in {weight!r} for every row's weight.")
        else:
            weights = [pc.replace_substring_regex(as_text(column), "^(.+)$", r"{\1}")]
    stream.write("\n".join([*header, "", "@data", ""]).encode())
    _write_columns_as_lines(stream, fields + weights, ",")


def _arff_column(name: str, column: pa.ChunkedArray, is_nominal: bool) -> tuple[str, pa.Array]:
    """The type to declare for a column, and its values as tokens."""
    kind = column.type
    if _is_date(kind):
        if cast_or_none(column, pa.timestamp("ms")) is None:
            note = f"The times in {name!r} are cut to milliseconds, the finest that ARFF holds."
            warnings.warn(FeatsieveWarning(note), stacklevel=2)
        moments = pc.strftime(column.cast(pa.timestamp("ms"), safe=False), "%Y-%m-%dT%H:%M:%S")
        return "date \"yyyy-MM-dd'T'HH:mm:ss.SSS\"", as_text(moments)
    if pa.types.is_duration(kind):
        column = pa.array(column.to_pandas().dt.total_seconds())
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column), None, column)
    text = as_text(column)
    is_number = pa.types.is_floating(column.type) or pa.types.is_integer(kind)
    if (is_number or pa.types.is_decimal(kind)) and not is_nominal:
        return "numeric", pc.replace_substring(text, "inf", "Infinity")
    levels = pc.unique(text).drop_null().sort()
    quoted = pa.array(map(quote, levels.to_pylist()), TEXT)
    declared = "{" + ",".join(quoted.to_pylist()) + "}" if len(levels) else "string"
    return declared, quoted.take(pc.index_in(text, levels))
