"""Reading text cells as numbers, many columns at a time."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from featsieve import threads
from featsieve.io.grid import Grid, mask

GAPS = ("", "?", "NA", "N/A", "n/a", "NaN", "nan", "null", "NULL", "<NA>", "#N/A", "NaT", r"\N")
# Among numbers these are gaps too; among words they may be levels.
NUMBER_GAPS = frozenset(
    (*GAPS, "None", "none", "na", "Na", "NAN", "Nan", "Null", "-", "--", "\u2013", "\u2014", ".")
) | {"#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"}

_CELLS_PER_BATCH = 1 << 17
_PLAIN = r"(?i)^[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|inf|infinity)$"


@dataclass(frozen=True)
class PlainNumbers:
    """Each column of a grid, read as a program would have written it."""

    values: np.ndarray  # one row a column; NaN for a gap or anything else
    n_numbers: np.ndarray
    n_words: np.ndarray  # how many cells are neither numbers nor gaps
    has_digits: np.ndarray  # whether any of those has a digit
    is_inexact: np.ndarray  # whether a float would lose something: 007, or a very long integer
    gaps_seen: set[str]


def plain_numbers(grid: Grid, gaps: Collection[str], number_gaps: Collection[str]) -> PlainNumbers:
    """Read every column. `gaps` are gaps anywhere, `number_gaps` only in a column of numbers."""
    values = grid.numbers
    if values is None or not np.isnan(list(map(rough_number, number_gaps))).all():
        values = np.full((grid.width, len(grid)), np.nan)  # a gap such as -999 is known by its text
    has_digits, is_inexact = np.zeros((2, grid.width), dtype=bool)
    n_numbers, n_words = np.full(grid.width, len(grid)), np.zeros(grid.width, np.intp)
    plain = PlainNumbers(values, n_numbers, n_words, has_digits, is_inexact, set())
    gap_words = pa.array(number_gaps, pa.large_string())

    def read(batch: slice) -> None:
        is_unread, n_empty = np.isnan(values[batch]), np.zeros(1)
        if is_unread.any():
            is_empty = is_unread & np.signbit(values[batch])
            np.putmask(values[batch], is_empty, np.nan)
            n_numbers[batch] -= (n_empty := np.count_nonzero(is_empty, axis=1))
            is_unread &= ~is_empty
        if is_unread.any():
            read_text(batch, is_unread)
        if n_empty.any() and ("" in gaps or (n_empty * n_numbers[batch]).any()):
            plain.gaps_seen.add("")
        is_inexact[batch] |= ((values[batch] >= 2**53) | (values[batch] <= -(2**53))).any(axis=1)

    def read_text(batch: slice, is_unread: np.ndarray) -> None:
        spellings, codes = grid.coded(batch, is_unread)
        is_gap = mask(pc.is_in(spellings, gap_words))
        is_foreign = mask(pc.match_substring(spellings, ".")) if grid.mark == "," else False
        numbers = parse_plain(pc.if_else(is_gap | is_foreign, None, spellings))
        values[batch][is_unread] = numbers[codes]
        ends = np.cumsum(is_unread.sum(axis=1))

        def count(flags: np.ndarray) -> np.ndarray | int:
            """How many cells of each column have a flagged spelling."""
            if not flags.any():
                return 0
            return np.diff(np.searchsorted(np.flatnonzero(flags[codes]), ends), prepend=0)

        is_word = np.isnan(numbers) & ~is_gap
        words = pc.if_else(is_word, spellings, None)
        n_words[batch] = count(is_word)
        n_numbers[batch] -= n_words[batch] + count(is_gap)
        has_digits[batch] = count(mask(pc.match_substring_regex(words, r"\pN"))) > 0
        is_inexact[batch] = count(mask(pc.starts_with(spellings, "0")) & (numbers >= 1)) > 0
        for gap in set(spellings.filter(is_gap).to_pylist()) - plain.gaps_seen:
            if gap in gaps or (count(mask(pc.equal(spellings, gap))) * n_numbers[batch]).any():
                plain.gaps_seen.add(gap)

    threads.run(read, threads.spans(grid.width, _CELLS_PER_BATCH // len(grid)), "typing columns")
    return plain


def parse_plain(text: pa.Array) -> np.ndarray:
    """Each cell as a float, or NaN."""
    try:
        text[:1000].cast(pa.float64())  # Arrow fails only at the end, and slowly on many words
        numbers = text.cast(pa.float64())
    except pa.ArrowInvalid:
        numbers = pc.if_else(pc.match_substring_regex(text, _PLAIN), text, None).cast(pa.float64())
    return numbers.to_numpy(zero_copy_only=False)


def rough_number(cell: str) -> float:
    """One cell as a float with either decimal mark, or NaN."""
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return np.nan
