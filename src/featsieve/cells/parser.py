"""Turning a column's cells into values, once its type is decided."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from featsieve.cells.arrays import TEXT, few_levels, matches, normalized, trimmed, with_nulls_for
from featsieve.cells.dates import parse_dates, parse_durations
from featsieve.cells.numbers import Gaps, parse_with_mark, split_units
from featsieve.cells.plain import Arrays


@dataclass(frozen=True)
class Parser:
    """How the cells of one column become values of `type`. A cell that does not fit is a gap."""

    type: pa.DataType
    gaps: Gaps
    style: str = ""  # the decimal mark, or the order of day and month
    unit: str = ""  # a number with another unit does not fit
    is_verbatim: bool = False  # whether the cells are text that needs no tidying

    def parse(self, cells: pa.Array) -> pa.Array:
        if self.type == TEXT:
            return normalized(with_nulls_for(trimmed(cells), pa.array(self.gaps.words, TEXT)))
        cells = with_nulls_for(trimmed(cells), self.gaps.among_numbers)
        if self.type == pa.bool_():
            return pc.equal(pc.ascii_lower(cells), "true")
        if pa.types.is_timestamp(self.type):
            return pa.array(parse_dates(cells, self.style, self.type.unit)[0]).cast(self.type)
        if pa.types.is_duration(self.type):
            return pa.array(parse_durations(cells))
        bare, units = split_units(cells)
        bare = pc.if_else(pc.equal(units, self.unit), bare, None)
        floats = self.gaps.without_codes(parse_with_mark(bare, self.style))
        if self.type == pa.float64():
            return floats
        # Digits are cast directly, since a float would round a long integer.
        is_digits = pc.and_(matches(bare, r"^-?\d+$"), floats.is_valid())
        exact = pc.if_else(is_digits, bare, None).cast(pa.int64())
        return pc.coalesce(exact, pc.if_else(is_digits, None, floats).cast(pa.int64()))


def parse_columns(columns: Arrays, parsers: dict[Any, Parser]) -> Arrays:
    """The values of each column in `parsers`.

    `columns` has equally long arrays of text, or of numbers or dates that are parsed already.
    Columns with the same parser are parsed together, and each spelling only once.
    """
    values = {key: columns[key] for key in parsers}
    keys_by_parser = defaultdict(list)
    for key, parser in parsers.items():
        if parser.is_verbatim:
            continue
        if parser.type == pa.null():
            values[key] = pa.nulls(len(values[key]))
        elif values[key].type == TEXT:
            keys_by_parser[parser].append(key)
        elif values[key].type != parser.type:  # integers in this piece, and fractions in another
            values[key] = values[key].cast(parser.type, safe=False)
    for parser, keys in keys_by_parser.items():
        cells = pa.concat_arrays([columns[key] for key in keys])
        if few := few_levels(cells):
            levels, _, codes = few
            joined = parser.parse(levels).take(codes)
        else:
            coded = cells.dictionary_encode()
            joined = parser.parse(coded.dictionary).take(coded.indices)
        n_rows = len(joined) // len(keys)
        values |= {key: joined.slice(j * n_rows, n_rows) for j, key in enumerate(keys)}
    return values
