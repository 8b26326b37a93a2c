"""Giving each column of a text grid its type, from all of its cells and never a sample."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from featsieve.errors import FeatsieveWarning, InputError
from featsieve.io.dates import looks_like_time, time_readings
from featsieve.io.decimals import settle_numbers
from featsieve.io.grid import Grid, mask, trimmed
from featsieve.io.names import find_columns, fold, listing
from featsieve.io.numbers import GAPS, NUMBER_GAPS, plain_numbers
from featsieve.io.options import DECIMAL_NAMES, ReadOptions
from featsieve.io.tables import assemble_frame

FEW_LEVELS = 10
_FEW_WORDS = 3
_MOST_STRAY_SHARE = 0.1
_MOST_LEVELS_COMPARED = 100
_MOST_NOTES = 5


def typed_frame(
    grid: Grid, names: list[str], options: ReadOptions, separator: str | None, decisions: list[str]
) -> pd.DataFrame:
    """Type the columns of `grid`, and add to `decisions` what that took."""
    gaps = options.gap_words or GAPS
    number_gaps = sorted(NUMBER_GAPS.union(gaps))
    plain = plain_numbers(grid.cells, gaps, number_gaps)
    styles = settle_numbers(grid, plain, number_gaps, options.decimal, separator)
    lenient = set(names if options.lenient == "all" else find_columns(options.lenient, names))
    typist = _Typist(options, pa.array(gaps), pa.array(number_gaps), grid.lines)

    with np.errstate(invalid="ignore"):
        largest = np.fmax(np.fmax.reduce(plain.values, 1), -np.fmin.reduce(plain.values, 1))
    # Everything else is a column of plain numbers, which needs no closer look.
    unusual = (plain.n_words > 0) | plain.has_padded_zeros | ~(largest < 2**53)
    unusual[list(styles.unclear)] = True
    others = {}
    for j in map(int, np.flatnonzero(unusual)):
        column = _Column(names[j], trimmed(grid.cells[j]), names[j] in lenient, typist)
        if j in styles.unclear:
            typed = column.unclear(styles.unclear[j], "--decimal point or --decimal comma")
        else:
            typed = column.typed(plain.values[j], plain.n_words[j])
        if typed is not None:
            others[j] = typed

    for note in typist.notes[:_MOST_NOTES]:
        warnings.warn(note, FeatsieveWarning, stacklevel=2)
    if (more := len(typist.notes) - _MOST_NOTES) > 0:
        warnings.warn(f"{more} more columns have such values.", FeatsieveWarning, stacklevel=2)
    if styles.marks:
        decisions.append(
            "decimal " + " and ".join(sorted(map(DECIMAL_NAMES.__getitem__, styles.marks)))
        )
    decisions += sorted(typist.date_orders)
    seen = [gap or "empty" for gap in sorted(plain.gaps_seen)]
    decisions.append(f"gaps: {', '.join(seen)}" if seen else "no gaps")
    return assemble_frame(plain.values, others, names)


class _Typist:
    """What the columns of one grid share: the settings, and what there is to say afterwards."""

    def __init__(
        self, options: ReadOptions, gaps: pa.Array, number_gaps: pa.Array, lines: np.ndarray
    ) -> None:
        self.options, self.gaps, self.number_gaps, self.lines = options, gaps, number_gaps, lines
        self.notes: list[str] = []
        self.date_orders: set[str] = set()


@dataclass
class _Column:
    name: str
    cells: pa.ChunkedArray
    is_lenient: bool
    typist: _Typist

    @cached_property
    def text(self) -> pa.ChunkedArray:
        return pc.if_else(pc.is_in(self.cells, self.typist.gaps), None, self.cells)

    @cached_property
    def levels(self) -> pa.Array:
        return pc.unique(self.text).drop_null()

    @cached_property
    def is_filled(self) -> np.ndarray:
        return ~mask(pc.is_in(self.cells, self.typist.number_gaps))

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
        return f"{value!r} in column {self.name!r} on line {self.typist.lines[row]}"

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
        if (order := self.typist.options.date_order) in readings:
            readings = {order: readings[order]}
        order, times = max(readings.items(), key=lambda reading: reading[1].count())
        for other in readings.values():
            differs = (other != times) & times.notna()
            if other.count() == times.count() and differs.any():
                return self.unclear(int(differs.argmax()), "--date-order dmy or --date-order mdy")
        if not self._reads_as("dates", times.notna().to_numpy()):
            return self._words()
        if order:
            self.typist.date_orders.add(
                "day before month" if order == "dmy" else "month before day"
            )
        return times.array

    def _reads_as(self, kind: str, fits: np.ndarray) -> bool:
        """Whether the column is of `kind`, given which of its cells fit. Never guess on strays."""
        is_stray = self.is_filled & ~fits
        n_strays, n_fits = int(is_stray.sum()), int(fits.sum())
        choice = self.typist.options.stray_words
        if n_strays == 0 or n_fits == 0 or choice == "text" or self.is_lenient:
            return n_strays == 0 and n_fits > 0
        words = pc.unique(self.cells.filter(is_stray)).to_pylist()
        # Few levels, such as 0, 1, 2 and 3+, lose nothing as labels.
        are_labels = len(self.levels) <= min(FEW_LEVELS, (n_fits + n_strays) / 2)
        are_few = n_strays <= _MOST_STRAY_SHARE * (n_fits + n_strays) or (
            len(words) <= _FEW_WORDS and len(self.levels) > 2 * len(words)
        )
        found = (
            f"{self._place(int(is_stray.argmax()))} stands among {kind}"
            + (f", as do {n_strays - 1} more cells" if n_strays > 2 else "")
            + (", as does one more cell" if n_strays == 2 else "")
        )
        if are_few and choice == "gap":
            self.typist.notes.append(f"{found}: read as missing.")
            return True
        if are_few and not are_labels:
            raise InputError(
                f"{found}. Give --stray-words gap to read such words as missing, --stray-words "
                "text to read the column as labels, or --skip-lines if the line is not data."
            )
        if n_fits > n_strays:
            self.typist.notes.append(f"{found}, so the column is read as labels.")
        return False

    def _words(self) -> Any:
        text, levels = self.text, self.levels
        if len(levels) <= _MOST_LEVELS_COMPARED:
            spellings = levels.to_pylist()
            if {word.lower() for word in spellings} <= {"true", "false"}:
                flags = pc.equal(pc.ascii_lower(text), "true")
                return pd.BooleanDtype().__from_arrow__(flags) if text.null_count else mask(flags)
        if not pc.all(pc.string_is_ascii(levels)).as_py():
            text = pc.utf8_normalize(text, "NFC")
            levels = pc.unique(text).drop_null()
        if len(levels) <= _MOST_LEVELS_COMPARED:
            self._note_lookalikes(levels.to_pylist())
        return text.to_pandas().array

    def _note_lookalikes(self, levels: list[str]) -> None:
        first: dict[str, str] = {}
        for level in levels:  # short codes, such as the genotypes Aa and aa, do differ by case
            twin = first.setdefault(fold(level).rstrip("."), level)
            if twin != level and len(level) > 2:
                self.typist.notes.append(
                    f"Column {self.name!r} has the levels {listing([twin, level])}, "
                    "which are counted as different."
                )
                return
