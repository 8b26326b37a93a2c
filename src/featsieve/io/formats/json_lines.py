"""JSON Lines: one object a line. A nested field becomes a column such as address.city."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import json as arrow_json

from featsieve.cells.arrays import TEXT, cast_or_none, matches
from featsieve.cells.inference import STYLES, Context, infer_type
from featsieve.cells.numbers import Gaps
from featsieve.cells.tally import Tally, tally_cells
from featsieve.errors import InputError
from featsieve.io.limits import check_columns, check_memory
from featsieve.io.names import clean_names
from featsieve.io.options import ReadOptions
from featsieve.io.source import File, damage_reported
from featsieve.io.text.encoding import read_text

_CELL_BYTES = 32  # in a Python list, in Arrow and in pandas
_HEAD_BYTES = 1 << 15  # the lines that show which keys and types to expect
_DATE_NAME = re.compile(r"(?i:date|time|(?<![a-z])(?:at|ts|day|modified)$)|[a-z]At$")
_MILLISECONDS_A_DAY = 86_400_000


def read_jsonl(file: File, options: ReadOptions) -> pa.Table:
    """Read with Arrow if all lines are like the first ones, and otherwise with the json module."""
    text = read_text(file, options)
    with damage_reported("JSON Lines"):
        table = _read_with_arrow(text, options) or _read_by_line(text, options)
    columns = map(_with_dates, table.column_names, table.columns)
    return pa.table(list(columns), clean_names(table.column_names))


def _read_with_arrow(text: bytes, options: ReadOptions) -> pa.Table | None:
    """None if the text is short, or if a later line has a new key or a value of another type."""
    head = text[: text.find(b"\n", _HEAD_BYTES) + 1]
    with suppress(pa.ArrowException, OverflowError):
        if head.strip():
            schema = pa.schema(pa.infer_type(list(_objects(head)), from_pandas=True))
            width = _flattened(schema.empty_table()).num_columns
            check_memory(text.count(b"\n"), width, _CELL_BYTES, options)
            strictly = arrow_json.ParseOptions(schema, unexpected_field_behavior="error")
            return _flattened(arrow_json.read_json(pa.BufferReader(text), None, strictly))
    return None


def _flattened(table: pa.Table) -> pa.Table:
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    return table


def _objects(text: bytes) -> Iterator[dict[str, Any]]:
    """The object of each line that is not blank."""
    for number, line in enumerate(text.splitlines(), 1):
        if line.strip():
            try:
                row = json.loads(line.decode())
            except ValueError:
                row = None
            if not isinstance(row, dict):
                raise InputError(f"Line {number} is not one JSON object.", line=number)
            yield row


def _read_by_line(text: bytes, options: ReadOptions) -> pa.Table:
    """Memory is checked at each new key, since every key takes a cell in every row."""
    n_lines = text.count(b"\n") + 1
    values_by_name: dict[str, dict[int, Any]] = {}  # the values of each column, by row
    n_rows = 0
    for row in _objects(text):
        for name, value in _leaves(row, ""):
            if name not in values_by_name:
                values_by_name[name] = {}
                check_columns(len(values_by_name))
                check_memory(n_lines, len(values_by_name), _CELL_BYTES, options)
            values_by_name[name][n_rows] = value
        n_rows += 1
    # An object that is null in some lines is no column beside those of its fields.
    parents = {name[: dot.start()] for name in values_by_name for dot in re.finditer(r"\.", name)}
    columns = {name: _as_column(values, n_rows) for name, values in values_by_name.items()}
    empty = {name for name in parents & columns.keys() if columns[name].type == pa.null()}
    return pa.table({name: columns[name] for name in columns if name not in empty})


def _leaves(row: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in row.items():
        if isinstance(value, dict):
            yield from _leaves(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _as_column(values: dict[int, Any], n_rows: int) -> pa.Array:
    """The values at their rows, with null for NaN. If no one type holds them, they are text."""
    present = {row: value for row, value in values.items() if value is not None and value == value}
    try:
        column = pa.array(present.values())
    except (pa.ArrowException, OverflowError):
        column = pa.array([v if isinstance(v, str) else json.dumps(v) for v in present.values()])
    positions = np.full(n_rows, -1)
    positions[list(present)] = np.arange(len(present))
    return column.take(pa.array(positions, mask=positions < 0))


def _with_dates(name: str, column: pa.ChunkedArray) -> pa.ChunkedArray:
    """JSON has no dates. They are written as ISO 8601 text, or as milliseconds since 1970."""
    present = column.drop_null()
    if column.type == pa.string() and matches(present[:1], r"^\d{4}-\d\d-\d\d").any():
        cells = {name: column.combine_chunks().cast(TEXT)}
        dates = cast_or_none(column, pa.timestamp("us"))
        if dates is not None:
            return dates
        context = Context(Gaps(), dict.fromkeys(STYLES), dict.fromkeys(STYLES, ""))
        parser, _ = infer_type(Tally(tally_cells(cells, context.gaps)[name]), context)
        return parser.parse(cells[name]) if pa.types.is_timestamp(parser.type) else column
    if column.type == pa.int64() and len(present):
        # Such numbers reach into 1973 to 2128, and are named as a time or always at midnight.
        numbers = present.to_numpy()
        seem_dates = _DATE_NAME.search(name) or not (numbers % _MILLISECONDS_A_DAY).any()
        if seem_dates and 1e11 < np.abs(numbers).max() < 5e12:
            return column.cast(pa.timestamp("ms"))
    return column
