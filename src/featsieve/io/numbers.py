"""Reading text cells as numbers, many columns at a time."""

from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from featsieve.io.grid import mask, trimmed

GAPS = ("", "?", "NA", "N/A", "n/a", "NaN", "nan", "null", "NULL", "<NA>", "#N/A", "NaT", r"\N")
# Among numbers these are gaps too; among words they may be levels.
NUMBER_GAPS = frozenset(
    (*GAPS, "None", "none", "na", "Na", "NAN", "Nan", "Null", "-", "--", "\u2013", "\u2014", ".")
) | {"#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"}

_CELLS_PER_BATCH = 1 << 17
_PLAIN = r"(?i)^[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|inf|infinity)$"
_UNIT = r"^[-+(]?(?P<before>[$€£¥]?)[^\pL%$€£¥]*?(?P<after>\s?[%$€£¥]|\s[\pL°][\pL/]{0,7}\d?|)$"
_SIGNS = (("\u2212", "-"), (r"^\(([\d.,' ]+)\)$", r"-\1"), (r"^([\d.,' ]+)-$", r"-\1"))


@dataclass(frozen=True)
class PlainNumbers:
    """Each column of a grid, read as a program would have written it."""

    values: np.ndarray  # one row a column; NaN for a gap or anything else
    n_words: np.ndarray  # how many cells are neither numbers nor gaps
    has_digits: np.ndarray  # whether any of those has a digit
    has_padded_zeros: np.ndarray  # whether any number is written like 007
    gaps_seen: set[str]


def plain_numbers(
    cells: pa.Table, gaps: Collection[str], number_gaps: Collection[str]
) -> PlainNumbers:
    """Read every column. `gaps` are gaps anywhere, `number_gaps` only in a column of numbers."""
    n_rows, n_columns = cells.shape
    plain = PlainNumbers(
        values=np.empty((n_columns, n_rows)),
        n_words=np.zeros(n_columns, dtype=np.intp),
        has_digits=np.zeros(n_columns, dtype=bool),
        has_padded_zeros=np.zeros(n_columns, dtype=bool),
        gaps_seen=set(),
    )
    columns, gap_words = cells.columns, pa.array(sorted(number_gaps), pa.string())
    gaps_may_be_numbers = not NUMBER_GAPS.issuperset(number_gaps)
    step = _CELLS_PER_BATCH // n_rows + 1

    def by_column(flags: pa.Array) -> np.ndarray:
        return mask(flags).reshape(-1, n_rows)

    def read_untidy(batch: slice, text: pa.Array) -> np.ndarray:
        is_gap = pc.is_in(text, gap_words)
        filled = pc.if_else(is_gap, None, text)
        if (numbers := _try_cast(filled)) is None:
            is_plain = pc.match_substring_regex(filled, _PLAIN)
            numbers = _floats(pc.if_else(is_plain, filled, None))
            words = pc.if_else(is_plain, None, filled)
            plain.n_words[batch] = by_column(pc.is_valid(words)).sum(axis=1)
            plain.has_digits[batch] = by_column(pc.match_substring_regex(words, r"\pN")).any(axis=1)
        among_numbers = ~np.isnan(numbers).reshape(-1, n_rows).all(axis=1, keepdims=True)
        plain.gaps_seen.update(
            set(pc.unique(text.filter(is_gap)).to_pylist()).intersection(gaps),
            pc.unique(text.filter((by_column(is_gap) & among_numbers).ravel())).to_pylist(),
        )
        return numbers

    def read(start: int) -> None:
        batch = slice(start, start + step)
        text = pa.concat_arrays([chunk for column in columns[batch] for chunk in column.chunks])
        numbers = None if gaps_may_be_numbers else _try_cast(text)
        if numbers is None or np.isnan(numbers).any():
            text = trimmed(text)
            numbers = read_untidy(batch, text)
        plain.values[batch] = numbers.reshape(-1, n_rows)
        is_padded = by_column(pc.starts_with(text, "0")) & (plain.values[batch] >= 1)
        plain.has_padded_zeros[batch] = is_padded.any(axis=1)

    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        list(pool.map(read, range(0, n_columns, step)))
    return plain


def _try_cast(text: pa.ChunkedArray) -> np.ndarray | None:
    try:
        _floats(text[:1000])  # Arrow fails only at the end, and slowly if most cells are words
        return _floats(text)
    except pa.ArrowInvalid:
        return None


def _floats(text: pa.ChunkedArray) -> np.ndarray:
    return text.cast(pa.float64()).to_numpy(zero_copy_only=False)


def styled_numbers(text: pa.ChunkedArray, n_columns: int) -> dict[str, np.ndarray]:
    """Read columns as people write numbers, once for each decimal mark; NaN where that fails.

    `text` holds the columns one after another. Thousands may be grouped, a negative may be in
    brackets, and a currency, percent sign or unit is dropped if its whole column has the same one.
    """
    spellings = pc.unique(text).drop_null()
    which = pc.index_in(text, spellings).fill_null(len(spellings)).to_numpy().reshape(n_columns, -1)
    bare = pc.utf8_normalize(spellings, "NFKC")
    parts = pc.extract_regex(bare, _UNIT)
    units = pc.binary_join_element_wise(*parts.flatten(), "").fill_null("")
    has_unit = pc.not_equal(units, "")
    bare = pc.if_else(
        has_unit, pc.replace_substring_regex(bare, r"\s?[%$€£¥]|\s[\pL°].*", ""), bare
    )
    for pattern, replacement in _SIGNS:
        bare = pc.replace_substring_regex(bare, pattern, replacement)

    unit = np.append(pc.dictionary_encode(units).indices.to_numpy(), 0)[which]
    readings = {}
    for mark in ".,":
        numbers = np.append(_with_mark(bare, mark), np.nan)[which]
        is_number = ~np.isnan(numbers)
        usual = np.take_along_axis(unit, is_number.argmax(axis=1)[:, None], axis=1)
        is_mixed = (is_number & (unit != usual)).any(axis=1, keepdims=True)
        numbers[is_mixed & np.append(mask(has_unit), False)[which]] = np.nan
        readings[mark] = numbers
    return readings


def _with_mark(text: pa.Array, mark: str) -> np.ndarray:
    thousands = "[,' ]" if mark == "." else "[.' ]"
    grouped = rf"^[-+]?[1-9]\d{{0,2}}(?:{thousands}\d{{3}})+(?:[{mark}]\d*)?$"
    ungrouped = pc.replace_substring_regex(text, thousands, "")
    text = pc.if_else(pc.match_substring_regex(text, grouped), ungrouped, text)
    if mark == ",":
        text = pc.replace_substring(pc.replace_substring(text, ".", "!"), ",", ".")
    return _floats(pc.if_else(pc.match_substring_regex(text, _PLAIN), text, None))
