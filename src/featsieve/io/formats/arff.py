"""Weka's ARFF, dense and sparse. The Python readers each lack a part of it, hence this one."""

import re
from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from featsieve.errors import InputError
from featsieve.io.formats.arff_syntax import Attribute, mistake, parse_attribute, split_row
from featsieve.io.limits import check_columns, check_memory
from featsieve.io.names import clean_names
from featsieve.io.options import ReadOptions
from featsieve.io.source import File
from featsieve.io.tables import DenseTable, SparseTable, Table
from featsieve.io.text.dates import full_year
from featsieve.io.text.encoding import read_text
from featsieve.io.text.numbers import TEXT, mask, parse_plain

WEIGHT_NAME = "instance_weight"
_CELL_BYTES = 48  # a value's text, row, column and number
_CELLS_PER_BATCH = 1 << 18

Decoder = Callable[[pa.Array], pa.Array]


def read_arff(file: File, options: ReadOptions) -> Table:
    """Hold every value as a number, as Weka does: an omitted one is 0, which is the first level."""
    from scipy.sparse import csc_array

    stripped = (line.strip().decode() for line in read_text(file, options).splitlines())
    content = ((n, line) for n, line in enumerate(stripped, 1) if line and line[0] != "%")
    attributes = _read_header(content)
    names, width = clean_names(attribute.name for attribute in attributes), len(attributes)
    weights: list[float] = []
    lines, spots, texts, is_sparse = [], [], [], False
    while batch := list(islice(content, _CELLS_PER_BATCH // width + 1)):
        split = (split_row(text, line, width) for line, text in batch)
        own, values, own_weights = zip(*split, strict=True)
        is_sparse |= any(indices is not None for indices in own)
        spots += [np.arange(width) if row is None else np.array(row, int) for row in own]
        texts.append(pa.array([value for row in values for value in row], TEXT))
        lines += [line for line, _ in batch]
        weights += own_weights
        check_memory(len(lines), sum(map(len, texts)) // len(lines) + 1, _CELL_BYTES, options)
    check_columns(width, sparse=is_sparse)
    if not lines:
        raise InputError("It has no rows of data.")

    text, columns = pa.concat_arrays(texts), np.concatenate(spots)
    rows = np.repeat(np.arange(len(lines)), [len(row) for row in spots])
    numbers, decoders = parse_plain(text).to_numpy(zero_copy_only=False).copy(), {}
    order = np.argsort(columns, kind="stable")
    starts = np.searchsorted(columns[order], np.arange(width + 1))
    for j, attribute in enumerate(attributes):
        if attribute.kind != "numeric":
            cells = order[starts[j] : starts[j + 1]]
            numbers[cells], decoders[names[j]] = _encode(text.take(cells), attribute, is_sparse)
    if len(bad := np.flatnonzero(np.isnan(numbers) & mask(pc.not_equal(text, "NaN")))):
        attribute, value = attributes[columns[bad[0]]], text[bad[0]].as_py()[:40]
        place = f"the {attribute.kind} attribute {attribute.name!r}"
        raise mistake(lines[rows[bad[0]]], f"has {value!r}, which is not a value of {place}.")

    decisions, weight = ["sparse ARFF" if is_sparse else "ARFF"], None
    coded = [n for n, a in zip(names, attributes, strict=True) if a.kind in ("nominal", "string")]
    if is_sparse:  # word indicators stay sparse numbers, or a frame of them would be dense
        binary = {n for n, a in zip(names, attributes, strict=True) if a.levels == ("0", "1")}
        decoders = {name: decode for name, decode in decoders.items() if name not in binary}
    if any(value != 1 for value in weights):
        names = clean_names([*names, weight := WEIGHT_NAME])
        rows, columns = np.append(rows, range(len(lines))), np.append(columns, [width] * len(lines))
        numbers = np.append(numbers, weights)
        decisions.append(f"row weights in {weight!r}")
    known: dict = {"names": names, "n_rows": len(lines), "decisions": decisions, "weight": weight}
    matrix = csc_array((numbers, (rows, columns)), (len(lines), len(names)))
    table = SparseTable(matrix=matrix, decoders=decoders, coded=coded, options=options, **known)
    return table if is_sparse else DenseTable(stored=table.written(names), **known)


def _read_header(lines: Iterator[tuple[int, str]]) -> list[Attribute]:
    attributes: list[Attribute] = []
    for number, line in lines:
        keyword = re.match(r"@\w*|", line)[0].lower()  # type: ignore[index]
        if keyword == "@data" and attributes:
            return attributes
        if keyword == "@attribute":
            attributes.append(parse_attribute(line[len(keyword) :], number))
        elif keyword != "@relation":
            raise mistake(number, "should start with @attribute or, after those, @data.")
    raise InputError("It has no @data line. It may be cut short.")


def _encode(text: pa.Array, attribute: Attribute, is_sparse: bool) -> tuple[np.ndarray, Decoder]:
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
        levels = pc.unique(pa.concat_arrays([pa.array([""] * is_sparse, TEXT), text])).drop_null()
        return pc.index_in(text, levels).to_numpy(zero_copy_only=False), levels.take
    levels = pa.array(attribute.levels, TEXT)
    codes = pc.index_in(text, levels).to_numpy(zero_copy_only=False)
    return codes, lambda numbers: pa.DictionaryArray.from_arrays(numbers, levels)
