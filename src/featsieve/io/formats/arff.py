"""Weka's ARFF, dense and sparse. The Python readers each lack a part of it, hence this one."""

import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from featsieve.cells.arrays import MAX_EXACT_INTEGER, TEXT, cast_or_none, to_mask
from featsieve.cells.dates import full_year
from featsieve.cells.numbers import parse_floats
from featsieve.errors import InputError
from featsieve.io.formats.arff_syntax import Attribute, line_error, parse_attribute, split_row
from featsieve.io.limits import check_columns, check_memory
from featsieve.io.names import clean_names
from featsieve.io.options import ReadOptions
from featsieve.io.source import File
from featsieve.io.tables import DenseTable, SparseTable, Table
from featsieve.io.text.encoding import read_text

WEIGHT_NAME = "instance_weight"
_CELL_BYTES = 48  # a value's text, row, column and number
_CELLS_PER_BATCH = 1 << 18

Decoder = Callable[[pa.Array], pa.Array]  # from a column's numbers back to its values


class _Data(NamedTuple):
    """The rows of a file. `text`, `rows` and `columns` have an entry for each value in it."""

    text: pa.Array
    rows: np.ndarray
    columns: np.ndarray
    lines: list[int]  # of each row
    weights: list[float]  # likewise
    is_sparse: bool


def read_arff(file: File, options: ReadOptions) -> Table:
    """Hold every value as a number, as Weka does: an omitted one is 0, which is the first level."""
    from scipy.sparse import csc_array, hstack

    stripped = (line.strip().decode() for line in read_text(file, options).splitlines())
    lines = ((n, line) for n, line in enumerate(stripped, 1) if line and line[0] != "%")
    attributes = _read_header(lines)
    names = clean_names(attribute.name for attribute in attributes)
    data = _read_data(lines, len(names), options)
    numbers, decoders = _as_numbers(data, attributes, names)
    matrix = csc_array((numbers, (data.rows, data.columns)), (len(data.lines), len(names)))
    table = Table(names=names, n_rows=len(data.lines), options=options)
    table.decisions.append("sparse ARFF" if data.is_sparse else "ARFF")
    for name, attribute in zip(names, attributes, strict=True):
        if attribute.kind in ("nominal", "string"):
            table.nominal.append(name)
        if data.is_sparse and attribute.levels == ("0", "1"):
            del decoders[name]  # word indicators stay numbers, or a frame of them would be dense
    if any(weight != 1 for weight in data.weights):
        table.weight = WEIGHT_NAME
        table.names = clean_names([*names, WEIGHT_NAME])
        table.decisions.append(f"row weights in {WEIGHT_NAME!r}")
        matrix = hstack([matrix, csc_array(np.c_[data.weights])], format="csc")
    sparse = SparseTable(matrix=matrix, decoders=decoders, **vars(table))
    if data.is_sparse:
        return sparse
    return DenseTable(stored=sparse.to_arrow(table.names), **vars(table))


def _read_data(lines: Iterator[tuple[int, str]], width: int, options: ReadOptions) -> _Data:
    """Read the numbered lines below @data in batches, and check the memory after each."""
    texts: list[pa.Array] = []
    columns_by_row: list[np.ndarray] = []
    line_numbers: list[int] = []
    weights: list[float] = []
    is_sparse = False
    while batch := list(islice(lines, _CELLS_PER_BATCH // width + 1)):
        rows = [split_row(text, line, width) for line, text in batch]
        is_sparse |= any(columns is not None for columns, _, _ in rows)
        columns_by_row += [np.arange(width) if c is None else np.array(c, int) for c, _, _ in rows]
        texts.append(pa.array([value for _, values, _ in rows for value in values], TEXT))
        line_numbers += [line for line, _ in batch]
        weights += [weight for _, _, weight in rows]
        check_memory(len(weights), sum(map(len, texts)) // len(weights) + 1, _CELL_BYTES, options)
    check_columns(width, sparse=is_sparse)
    if not texts:
        raise InputError("It has no rows of data.")
    row_of = np.repeat(np.arange(len(weights)), list(map(len, columns_by_row)))
    column_of = np.concatenate(columns_by_row)
    return _Data(pa.concat_arrays(texts), row_of, column_of, line_numbers, weights, is_sparse)


def _as_numbers(
    data: _Data, attributes: list[Attribute], names: list[str]
) -> tuple[np.ndarray, dict[str, Decoder]]:
    """A float for each value, and for each column that is no number a way back from the floats."""
    numbers = np.array(parse_floats(data.text), float)
    has_long_numbers = set(data.columns[np.abs(numbers) >= MAX_EXACT_INTEGER].tolist())
    order = np.argsort(data.columns, kind="stable")
    starts = np.searchsorted(data.columns[order], np.arange(len(names) + 1))
    decoders = {}
    for j, attribute in enumerate(attributes):
        if attribute.kind == "numeric" and (data.is_sparse or j not in has_long_numbers):
            continue
        own = order[starts[j] : starts[j + 1]]
        text = data.text.take(own)
        if attribute.kind != "numeric":
            numbers[own], decoders[names[j]] = _encode(text, attribute, data.is_sparse)
        elif (exact := cast_or_none(text, pa.int64())) is not None:
            # A float would round these integers, so it holds their position in `exact`.
            numbers[own], decoders[names[j]] = np.arange(len(own)), exact.take
    invalid = np.flatnonzero(np.isnan(numbers) & to_mask(pc.not_equal(data.text, "NaN")))
    if len(invalid):
        attribute = attributes[data.columns[invalid[0]]]
        value = data.text[invalid[0]].as_py()[:40]
        problem = f"has {value!r}, which is not a value of the {attribute.kind} attribute"
        raise line_error(data.lines[data.rows[invalid[0]]], f"{problem} {attribute.name!r}.")
    return numbers, decoders


def _read_header(lines: Iterator[tuple[int, str]]) -> list[Attribute]:
    """Consume the numbered lines up to @data."""
    attributes: list[Attribute] = []
    for number, line in lines:
        keyword = re.match(r"@\w*|", line)[0].lower()  # type: ignore[index]
        if keyword == "@data" and attributes:
            return attributes
        if keyword == "@attribute":
            attributes.append(parse_attribute(line[len(keyword) :], number))
        elif keyword != "@relation":
            raise line_error(number, "should start with @attribute or, after those, @data.")
    raise InputError("It has no @data line. It may be cut short.")


def _encode(text: pa.Array, attribute: Attribute, is_sparse: bool) -> tuple[np.ndarray, Decoder]:
    """Dates as milliseconds, or labels as level numbers, with NaN if invalid; and a decoder."""
    if attribute.kind == "date":
        form = attribute.date_format
        try:
            dates = pd.to_datetime(text.to_pandas(), format=form, errors="coerce", utc=True)
        except (ValueError, re.error):
            raise InputError(f"The date format of {attribute.name!r} cannot be used.") from None
        if "%y" in form:
            is_ahead = dates.dt.year > full_year(dates.dt.year % 100)
            dates = dates.mask(is_ahead, dates - pd.DateOffset(years=100))
        milliseconds = dates.dt.tz_localize(None).to_numpy("datetime64[ms]").astype(np.int64)
        return np.where(dates.isna(), np.nan, milliseconds), lambda n: n.cast(pa.timestamp("ms"))
    if attribute.kind == "string":
        omitted = pa.array([""] if is_sparse else [], TEXT)  # level 0
        levels = pc.unique(pa.concat_arrays([omitted, text])).drop_null()
        return pc.index_in(text, levels).to_numpy(zero_copy_only=False), levels.take
    levels = pa.array(attribute.levels, TEXT)
    codes = pc.index_in(text, levels).to_numpy(zero_copy_only=False)
    return codes, lambda numbers: pa.DictionaryArray.from_arrays(numbers, levels)
