"""Weka's ARFF, dense and sparse. The Python readers each lack a part of it, hence this one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from featsieve.errors import InputError
from featsieve.io.arff_syntax import Attribute, parse_attribute, split_row
from featsieve.io.errors import NoRowsError
from featsieve.io.frames import Decoder, decoded_frame
from featsieve.io.limits import check_columns, check_memory
from featsieve.io.names import clean_names
from featsieve.io.numbers import parse_plain
from featsieve.io.options import ReadOptions
from featsieve.io.tables import DenseTable, SparseTable, Table

WEIGHT_NAME = "instance_weight"
_CELL_BYTES = 48  # a value's text, row, column and number
_CELLS_PER_BATCH = 1 << 18

Lines = Iterator[tuple[int, str]]


@dataclass
class _Cells:
    """The values that the file spells out, in its order. A gap is null."""

    text: list[pa.Array] = field(default_factory=list)
    columns: list[np.ndarray] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    weights: list[float] = field(default_factory=list)
    is_sparse: bool = False


def read_arff(data: bytes, options: ReadOptions) -> Table:
    stripped = (line.decode().strip() for line in data.splitlines())
    lines = ((n, line) for n, line in enumerate(stripped, 1) if line and line[0] != "%")
    attributes = _read_header(lines)
    names = clean_names(attribute.name for attribute in attributes)
    cells = _read_rows(lines, len(names), options)
    check_columns(len(names), sparse=cells.is_sparse)
    if not cells.lines:
        raise NoRowsError

    columns = np.concatenate(cells.columns)
    rows = np.repeat(np.arange(len(cells.lines)), [len(row) for row in cells.columns])
    text = pa.chunked_array(cells.text, pa.large_string()).combine_chunks()
    numbers, decoders = _to_numbers(text, columns, attributes, names, cells.is_sparse)
    if (is_bad := np.isnan(numbers) & _is_value(text)).any():
        cell = int(is_bad.argmax())
        attribute = attributes[columns[cell]]
        raise InputError(
            f"{text[cell].as_py()[:40]!r} on line {cells.lines[rows[cell]]} is not a value of the "
            f"{attribute.kind} attribute {attribute.name!r}. Mend the value or the @attribute line."
        )

    weight = None
    if any(value != 1 for value in cells.weights):
        weight = clean_names([*names, WEIGHT_NAME])[-1]
        rows = np.append(rows, np.arange(len(cells.lines)))
        columns = np.append(columns, np.full(len(cells.lines), len(names)))
        numbers, names = np.append(numbers, cells.weights), [*names, weight]
    shape = len(cells.lines), len(names)
    table: Table
    if cells.is_sparse:
        from scipy.sparse import csc_array

        matrix = csc_array((numbers, (rows, columns)), shape)
        coded = [
            n for n, a in zip(names, attributes, strict=False) if a.kind in ("nominal", "string")
        ]
        # Word indicators stay sparse numbers, or a frame of them would be dense.
        binary = {n for n, a in zip(names, attributes, strict=False) if a.levels == ("0", "1")}
        decoders = {name: decode for name, decode in decoders.items() if name not in binary}
        table = SparseTable(names=names, matrix=matrix, decoders=decoders, coded=coded)
    else:
        dense = np.empty(shape, order="F")
        dense[rows, columns] = numbers
        table = DenseTable(names=names, frame=decoded_frame(dense, names, decoders))
    table.weight = weight
    table.decisions = ["sparse ARFF" if cells.is_sparse else "ARFF"]
    if weight:
        table.decisions.append(f"row weights in {weight!r}")
    return table


def _read_header(lines: Lines) -> list[Attribute]:
    attributes: list[Attribute] = []
    for number, line in lines:
        keyword = re.match(r"@\w*|", line)[0].lower()  # type: ignore[index]
        if keyword == "@data" and attributes:
            return attributes
        if keyword == "@attribute":
            attributes.append(parse_attribute(line[len(keyword) :], number))
        elif keyword != "@relation":
            raise InputError(f"Line {number} should start with @attribute or, after those, @data.")
    raise InputError("It has no @data line. It may be cut short.")


def _read_rows(lines: Lines, width: int, options: ReadOptions) -> _Cells:
    cells = _Cells()
    every_column = np.arange(width, dtype=np.int32)
    batch: list[str | None] = []
    n_values = 0
    for number, line in lines:
        columns, values, weight = split_row(line, number, width)
        cells.is_sparse |= columns is not None
        cells.columns.append(every_column if columns is None else np.array(columns, np.int32))
        cells.lines.append(number)
        cells.weights.append(weight)
        batch += values
        if len(batch) > _CELLS_PER_BATCH:
            n_values += len(batch)
            n_rows = len(cells.lines)
            check_memory(n_rows, n_values // n_rows + 1, _CELL_BYTES, options)
            cells.text.append(pa.array(batch, pa.large_string()))
            batch = []
    cells.text.append(pa.array(batch, pa.large_string()))
    return cells


def _is_value(text: pa.Array) -> np.ndarray:
    is_gap = pc.is_in(text, pa.array([None, "NaN"], pa.large_string()))
    return ~is_gap.to_numpy(zero_copy_only=False)


def _to_numbers(
    text: pa.Array,
    columns: np.ndarray,
    attributes: list[Attribute],
    names: list[str],
    is_sparse: bool,
) -> tuple[np.ndarray, dict[str, Decoder]]:
    """Hold every value as a number, as Weka does: an omitted one is 0, which is the first level."""
    numbers = np.full(len(text), np.nan)
    is_numeric = np.array([attribute.kind == "numeric" for attribute in attributes])
    in_numeric = is_numeric[columns]
    numbers[in_numeric] = parse_plain(text.filter(in_numeric))

    others = np.flatnonzero(~in_numeric)
    others = others[np.argsort(columns[others], kind="stable")]
    starts = np.searchsorted(columns[others], np.arange(len(attributes) + 1))
    decoders = {}
    for j in np.flatnonzero(~is_numeric):
        where = others[starts[j] : starts[j + 1]]
        numbers[where], decoders[names[j]] = _encode(text.take(where), attributes[j], is_sparse)
    return numbers, decoders


def _encode(text: pa.Array, attribute: Attribute, is_sparse: bool) -> tuple[np.ndarray, Decoder]:
    if attribute.kind == "date":
        try:
            dates = pd.to_datetime(
                text.to_pandas(), format=attribute.date_format, errors="coerce", utc=True
            )
        except (ValueError, re.error):
            raise InputError(f"The date format of {attribute.name!r} cannot be used.") from None
        milliseconds = dates.dt.tz_localize(None).to_numpy("datetime64[ms]")
        numbers = np.where(dates.isna(), np.nan, milliseconds.astype(np.int64))
        return numbers, lambda values: values.astype("datetime64[ms]")

    levels = list(attribute.levels)
    if attribute.kind == "string":
        omitted = [""] if is_sparse else []
        levels = list(dict.fromkeys(omitted + pc.unique(text).drop_null().to_pylist()))

    def decode(codes: np.ndarray) -> pd.Categorical | pd.Index:
        labels = pd.Categorical.from_codes(np.nan_to_num(codes, nan=-1).astype(np.intp), levels)
        if attribute.kind == "string":
            return pd.Series(np.asarray(labels, dtype=object)).infer_objects().array
        return labels

    codes = pc.index_in(text, pa.array(levels, pa.large_string()))
    return codes.cast(pa.float64()).to_numpy(zero_copy_only=False), decode
