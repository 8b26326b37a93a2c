"""JSON Lines: one object a line. A nested field becomes a column such as address.city."""

import json
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import json as arrow_json

from featsieve.cells import traits
from featsieve.cells.arrays import TEXT
from featsieve.cells.inference import STYLES, Context, infer_type
from featsieve.cells.numbers import Gaps
from featsieve.cells.parser import Parser, parse_columns
from featsieve.cells.plain import Arrays, parse_plain
from featsieve.cells.tally import Tally, tally_cells
from featsieve.errors import FeatsieveWarning, InputError
from featsieve.io.limits import check_columns, check_memory
from featsieve.io.names import clean_names
from featsieve.io.options import ReadOptions
from featsieve.io.source import File, damage_reported
from featsieve.io.text.encoding import read_text
from featsieve.io.text.notes import lookalike_notes

_CELL_BYTES = 32  # in a Python list, in Arrow and in pandas
_HEAD_BYTES = 1 << 15  # the lines that show which keys and types to expect
_DATE_NAME = re.compile(r"(?i:date|time|(?<![a-z])(?:at|ts|day|modified)$)|[a-z]At$")
_MILLISECONDS_A_DAY = 86_400_000


def read_jsonl(file: File, options: ReadOptions) -> pa.Table:
    """Read with Arrow if all lines are like the first ones, and otherwise with the json module."""
    text = read_text(file, options)
    with damage_reported("JSON Lines"):
        table = _read_with_arrow(text, options) or _read_by_line(text, options)
    columns = dict(zip(clean_names(table.column_names), table.columns, strict=True))
    string_names = [name for name in columns if columns[name].type == pa.string()]
    strings = {name: columns[name].combine_chunks().cast(TEXT) for name in string_names}
    integers = {n: _dates_if_epoch(n, c) for n, c in columns.items() if c.type == pa.int64()}
    return pa.table(columns | _dates_or_text(strings) | integers)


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
        for name, value in _flat_fields(row, ""):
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


def _flat_fields(row: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in row.items():
        if isinstance(value, dict):
            yield from _flat_fields(value, f"{prefix}{key}.")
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


def _dates_or_text(columns: Arrays) -> Arrays:
    """JSON has no dates, so strings that all are dates become them. Other strings are tidied."""
    no_styles = dict.fromkeys(STYLES, "")  # no decimal mark or order of dates is known
    context = Context(Gaps(), given=dict.fromkeys(STYLES), usual=no_styles, stray_words="text")
    plain = parse_plain(columns, ".", context.gaps, set())
    parsers = {}
    others = {name: cells for name, cells in columns.items() if name not in plain}
    for name, groups in tally_cells(others, context.gaps).items():
        tally = Tally(groups)
        parsers[name], _ = infer_type(tally, context)
        if not pa.types.is_timestamp(parsers[name].type):
            # JSON has null for a gap, so a string such as "NA" is meant as it stands.
            is_tidy = not tally.traits & traits.UNTIDY
            parsers[name] = Parser(TEXT, Gaps(frozenset()), is_verbatim=is_tidy)
            for note in lookalike_notes(name, tally):
                warnings.warn(FeatsieveWarning(note), stacklevel=2)
    dates = {name: own for name, own in plain.items() if pa.types.is_timestamp(own.type)}
    return columns | parse_columns(others, parsers) | dates


def _dates_if_epoch(name: str, column: pa.ChunkedArray) -> pa.ChunkedArray:
    """pandas writes a date as milliseconds since 1970, and nothing says so.

    Integers are taken as such if they reach into the years 1973 to 2128, and either are named as
    a time or all fall on midnight.
    """
    numbers = column.drop_null().to_numpy()
    in_range = 1e11 < np.abs(numbers).max(initial=0) < 5e12
    if in_range and (_DATE_NAME.search(name) or not (numbers % _MILLISECONDS_A_DAY).any()):
        return column.cast(pa.timestamp("ms"))
    return column
