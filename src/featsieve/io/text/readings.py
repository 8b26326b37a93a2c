"""Turning a column's cells into values, once it is decided what they are."""

import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from featsieve.io.text.dates import parse_dates, parse_durations
from featsieve.io.text.numbers import TEXT, Gaps, matches, trimmed, undecorated, with_mark, without


@dataclass(frozen=True)
class Reading:
    type: pa.DataType
    style: str = ""  # the decimal mark, or the order of day and month
    unit: str = ""  # a number with another unit is a stray word
    is_verbatim: bool = False  # whether the cells are right as they are

    def values(self, cells: pa.Array, gaps: Gaps) -> pa.Array:
        cells = without(trimmed(cells), gaps.words)
        if self.type == TEXT:
            return composed(cells)
        cells = without(cells, gaps.among_numbers)
        if self.type == pa.bool_():
            return pc.equal(pc.ascii_lower(cells), "true")
        if pa.types.is_timestamp(self.type):
            return pa.array(parse_dates(cells, self.style or "dmy", self.type.unit)).cast(self.type)
        if pa.types.is_duration(self.type):
            return pa.array(parse_durations(cells))
        bare, units = undecorated(cells)
        bare = pc.if_else(pc.equal(units, self.unit), bare, None)
        numbers = gaps.without_codes(with_mark(bare, self.style or "."))
        if self.type == pa.float64():
            return numbers
        exact = pc.if_else(pc.and_(matches(bare, r"^-?\d+$"), numbers.is_valid()), bare, None)
        return pc.coalesce(exact.cast(pa.int64()), numbers.cast(pa.int64(), safe=False))


def composed(words: pa.Array) -> pa.Array:
    """With each accent joined to its letter; macOS writes them apart."""
    is_foreign = pc.invert(pc.string_is_ascii(words)).fill_null(False)
    joined = [unicodedata.normalize("NFC", word) for word in words.filter(is_foreign).to_pylist()]
    return pc.replace_with_mask(words, is_foreign, pa.array(joined, TEXT)) if joined else words


def read_all(columns: dict[Any, tuple[pa.Array, Reading]], gaps: Gaps) -> dict[Any, pa.Array]:
    """Columns that are read alike are read together, and each spelling only once."""
    values, alike = dict.fromkeys(columns), defaultdict(list)
    for key, (cells, reading) in columns.items():
        if reading.type == pa.null():
            values[key] = pa.nulls(len(cells))
        elif reading.is_verbatim or cells.type != TEXT:
            values[key] = cells.cast(reading.type, False) if cells.type != reading.type else cells
        else:
            alike[reading].append(key)
    for reading, keys in alike.items():
        coded = pc.dictionary_encode(pa.concat_arrays([columns[key][0] for key in keys]))
        flat = reading.values(coded.dictionary, gaps).take(coded.indices)
        n_rows = len(flat) // len(keys)
        values |= {key: flat.slice(j * n_rows, n_rows) for j, key in enumerate(keys)}
    return values
