"""A closer look at one column that is not plain numbers: dates, booleans, labels or a mixture."""

import unicodedata
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from featsieve.errors import InputError
from featsieve.io.dates import looks_like_time, time_readings
from featsieve.io.grid import mask, without
from featsieve.io.names import fold, listing
from featsieve.io.options import ReadOptions

_FEW_LEVELS = 10
_FEW_WORDS = 3
_MOST_STRAY_SHARE = 0.1
_MOST_SLIP_SHARE = 0.01
_MOST_LEVELS_COMPARED = 100
_BOOLEANS = {"true", "false"}


@dataclass
class Context:
    """What the columns of one grid share: the settings, and what there is to say afterwards."""

    options: ReadOptions
    gaps: pa.Array
    number_gaps: pa.Array
    lines: np.ndarray
    notes: list[str] = field(default_factory=list)
    date_orders: set[str] = field(default_factory=set)


def are_ordinary_words(levels: pa.Array) -> bool:
    """Whether columns drawn from these levels, all without digits, need no closer look."""
    if len(levels) > _MOST_LEVELS_COMPARED:
        return False
    words = levels.to_pylist()
    has_boolean = any(word.lower() in _BOOLEANS for word in words)
    return not has_boolean and not _lookalikes(words) and words == _composed(words)


def _composed(words: list[str]) -> list[str]:
    """With each accent joined to its letter; macOS writes them apart."""
    return [unicodedata.normalize("NFC", word) for word in words]


def _lookalikes(levels: list[str]) -> list[str]:
    first: dict[str, str] = {}
    for level in levels:  # short codes, such as the genotypes Aa and aa, do differ by case
        twin = first.setdefault(fold(level).rstrip("."), level)
        if twin != level and len(level) > 2:
            return [twin, level]
    return []


@dataclass
class Column:
    name: str
    cells: pa.Array
    is_lenient: bool
    context: Context

    @cached_property
    def text(self) -> pa.Array:
        return without(self.cells, self.context.gaps)

    @cached_property
    def levels(self) -> pa.Array:
        return pc.unique(self.text).drop_null()

    @cached_property
    def is_filled(self) -> np.ndarray:
        return ~mask(pc.is_in(self.cells, self.context.number_gaps))

    def typed(self, numbers: np.ndarray, n_words: int) -> Any:
        """The column's values, or None if `numbers` are right as they are."""
        is_number = ~np.isnan(numbers)
        if not len(self.levels):
            return None
        if n_words == 0:
            return self._digits() if is_number.any() else self._words()
        examples = self.levels[:5].to_pylist()
        if example := next(filter(looks_like_time, examples), None):
            return self._times(example)
        if is_number.any() and self._reads_as("numbers", is_number):
            return None
        return self._words()

    def unclear(self, row: int, flags: str) -> Any:
        if self.is_lenient:
            return self._words()
        raise InputError(f"{self._place(row)} can be read in two ways. Give {flags}.")

    def _place(self, row: int) -> str:
        value = self.cells[row].as_py()[:40]
        return f"{value!r} in column {self.name!r} on line {self.context.lines[row]}"

    def _digits(self) -> Any:
        """Keep what a float would lose: the zeros of 007, and the last digits of a long integer."""
        present = pc.if_else(self.is_filled, self.cells, None)
        if not pc.all(pc.match_substring_regex(present, r"^-?\d+$")).as_py():
            return None
        if pc.any(pc.match_substring_regex(present, r"^0\d")).as_py():
            return self._words()
        try:
            integers = present.cast(pa.int64())
        except pa.ArrowInvalid:
            return self._words()
        return (
            pd.Int64Dtype().__from_arrow__(integers) if present.null_count else integers.to_numpy()
        )

    def _times(self, example: str) -> Any:
        readings = time_readings(self.text.to_pandas(), example)
        if (order := self.context.options.date_order) in readings:
            readings = {order: readings[order]}
        order, times = max(readings.items(), key=lambda reading: reading[1].count())
        for other in readings.values():
            differs = (other != times) & times.notna()
            if other.count() == times.count() and differs.any():
                return self.unclear(int(differs.argmax()), "--date-order dmy or --date-order mdy")
        if not self._reads_as("dates", times.notna().to_numpy()):
            return self._words()
        if order:
            self.context.date_orders.add(
                "day before month" if order == "dmy" else "month before day"
            )
        return times.array

    def _reads_as(self, kind: str, fits: np.ndarray) -> bool:
        """Whether the column is of `kind`, given which of its cells fit. Never guess on strays."""
        is_stray = self.is_filled & ~fits
        n_strays, n_fits = int(is_stray.sum()), int(fits.sum())
        choice = self.context.options.stray_words
        if n_strays == 0 or n_fits == 0 or choice == "text" or self.is_lenient:
            return n_strays == 0 and n_fits > 0
        words = pc.unique(self.cells.filter(is_stray)).to_pylist()
        n_filled = n_fits + n_strays
        # Few levels, such as 0, 1, 2 and 3+, lose nothing as labels; a rare word is a slip.
        is_common = n_strays > max(1, _MOST_SLIP_SHARE * n_filled)
        are_labels = is_common and len(self.levels) <= min(_FEW_LEVELS, n_filled / 2)
        are_few = n_strays <= _MOST_STRAY_SHARE * n_filled or (
            len(words) <= _FEW_WORDS and len(self.levels) > 2 * len(words)
        )
        found = (
            f"{self._place(int(is_stray.argmax()))} stands among {kind}"
            + (f", as do {n_strays - 1} more cells" if n_strays > 2 else "")
            + (", as does one more cell" if n_strays == 2 else "")
        )
        if are_few and choice == "gap":
            self.context.notes.append(f"{found}: read as missing.")
            return True
        if are_few and not are_labels:
            raise InputError(
                f"{found}. Give --stray-words gap to read such words as missing, --stray-words "
                "text to read the column as labels, or --skip-lines if the line is not data."
            )
        if n_fits > n_strays:
            self.context.notes.append(f"{found}, so the column is read as labels.")
        return False

    def _words(self) -> Any:
        text, levels = self.text, self.levels
        if not pc.all(pc.string_is_ascii(levels)).as_py():
            composed = pa.array(_composed(levels.to_pylist()), text.type)
            text = composed.take(pc.index_in(text, levels))
            levels = pc.unique(text).drop_null()
        words = levels.to_pylist() if len(levels) <= _MOST_LEVELS_COMPARED else []
        if words and _BOOLEANS.issuperset(map(str.lower, words)):
            flags = pc.equal(pc.ascii_lower(text), "true")
            return pd.BooleanDtype().__from_arrow__(flags) if text.null_count else mask(flags)
        if twins := _lookalikes(words):
            self.context.notes.append(
                f"Column {self.name!r} has the levels {listing(twins)}, which count as different."
            )
        return text.to_pandas().array
