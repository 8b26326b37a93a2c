"""Numbers as people write them: decimal commas, thousands, brackets and units.

The decimal mark of one column may need the evidence of the others.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from featsieve import threads
from featsieve.io.grid import Grid, mask, without
from featsieve.io.numbers import PlainNumbers, parse_plain

Readings = dict[str, np.ndarray]  # by decimal mark; NaN where a cell cannot be read so

_CELLS_PER_BATCH = 1 << 18
_DECORATED = r"^[-+(\x{2212}]?[$€£¥]?[-+]?[.,]?\pN[^-/:]*(?:-|\s\pL+/\pL+\d?)?$"
_UNIT = r"^[-+(]?(?P<before>[$€£¥]?)[^\pL%$€£¥]*?(?P<after>\s?[%$€£¥]|\s[\pL°][\pL/]{0,7}\d?|)$"
_UNIT_ALONE = r"\s?[%$€£¥]|\s[\pL°].*"
_SIGNS = (("\u2212", "-"), (r"^\(([\d.,' ]+)\)$", r"-\1"), (r"^([\d.,' ]+)-$", r"-\1"))


@dataclass(frozen=True)
class Styles:
    marks: set[str]  # the decimal marks in use
    unclear: dict[int, int]  # for a column that reads two ways, the first row that does


def settle_numbers(
    grid: Grid, plain: PlainNumbers, gaps: pa.Array, decimal: str | None, separator: str | None
) -> Styles | None:
    """Rewrite `plain` for the columns whose numbers are written in a local style.

    A grid read with decimal commas gives None if it holds numbers in any other style too.
    """
    readings = _read_columns(grid, np.flatnonzero(plain.has_digits), gaps)
    if grid.mark == ",":
        return None if readings else Styles({","}, {})
    if not readings and decimal != "," and separator != ";":
        return Styles({"."}, {})
    marks = set(map(_only_mark, readings.values()))
    fractional = np.flatnonzero(~plain.has_digits & _has_fractions(plain.values))
    # Where commas may be decimal, even a plain 1.234 may be a thousand and more. Not in a sheet.
    if separator and (decimal == "," or (decimal is None and ("," in marks or separator == ";"))):
        readings |= _read_columns(grid, fractional, gaps)
        marks = set(map(_only_mark, readings.values()))
    elif len(fractional):
        marks.add(".")
    marks = marks - {""} or ({"."} if separator == "," else set())

    unclear = {}
    for j, both in readings.items():
        mark = decimal or _only_mark(both) or (min(marks) if len(marks) == 1 else "")
        if not mark and (differs := (both["."] < both[","]) | (both["."] > both[","])).any():
            unclear[j] = int(differs.argmax())
        n_filled = plain.n_words[j] + plain.n_numbers[j]
        plain.values[j] = both[mark or "."]
        plain.n_numbers[j] = _count(plain.values[j])
        plain.n_words[j] = n_filled - plain.n_numbers[j]
    return Styles({decimal} if decimal else marks or {"."}, unclear)


def _has_fractions(values: np.ndarray) -> np.ndarray:
    def fractional(part: np.ndarray) -> np.ndarray:
        return (np.abs(part) > np.abs(np.trunc(part))).any(axis=1)

    batches = threads.spans(len(values), _CELLS_PER_BATCH // values.shape[1])
    return np.concatenate([fractional(values[batch]) for batch in batches])


def _count(numbers: np.ndarray) -> int:
    return len(numbers) - int(np.count_nonzero(np.isnan(numbers)))


def _only_mark(both: Readings) -> str:
    """The mark under which more of the column is numbers, if either."""
    with_point, with_comma = _count(both["."]), _count(both[","])
    return "" if with_point == with_comma else "." if with_point > with_comma else ","


def _read_columns(grid: Grid, columns: np.ndarray, gaps: pa.Array) -> dict[int, Readings]:
    """The readings of those of `columns` that hold any number."""

    def read(batch: slice) -> dict[int, Readings]:
        text = without(grid.text(columns[batch]), gaps)
        bare = _undecorated(text, len(grid))
        point, comma = (_with_mark(bare, mark).reshape(-1, len(grid)) for mark in ".,")
        with_numbers = np.flatnonzero(~(np.isnan(point) & np.isnan(comma)).all(axis=1))
        return {int(columns[batch][i]): {".": point[i], ",": comma[i]} for i in with_numbers}

    batches = threads.spans(len(columns), _CELLS_PER_BATCH // len(grid))
    return {j: both for part in threads.run(read, batches) for j, both in part.items()}


def _undecorated(text: pa.Array, n_rows: int) -> pa.Array:
    """Make signs plain, and drop a currency or unit that all numbers of its column share."""
    if pc.all(pc.equal(pc.ascii_ltrim(pc.ascii_rtrim(text, "0123456789,."), "-+"), "")).as_py():
        return text
    is_candidate = mask(pc.match_substring_regex(text, _DECORATED))
    encoded = pc.dictionary_encode(pc.if_else(is_candidate, text, None))
    bare = pc.utf8_normalize(encoded.dictionary, "NFKC")
    before, after = pc.extract_regex(bare, _UNIT).flatten()
    units = pc.binary_join_element_wise(before, after, pa.scalar("", bare.type)).fill_null("")
    has_unit = pc.not_equal(units, "")
    bare = pc.if_else(has_unit, pc.replace_substring_regex(bare, _UNIT_ALONE, ""), bare)
    for pattern, replacement in _SIGNS:
        bare = pc.replace_substring_regex(bare, pattern, replacement)

    unit = pc.dictionary_encode(units).indices.take(encoded.indices).cast(pa.float64())
    unit = unit.to_numpy(zero_copy_only=False).reshape(-1, n_rows)
    is_mixed = np.repeat(np.fmin.reduce(unit, axis=1) < np.fmax.reduce(unit, axis=1), n_rows)
    stays = ~is_candidate | (is_mixed & mask(has_unit.take(encoded.indices)))
    return pc.if_else(stays, text, bare.take(encoded.indices))


def _with_mark(text: pa.Array, mark: str) -> np.ndarray:
    other = "," if mark == "." else "."
    thousands = f"[{other}' ]"
    pattern = rf"^[-+]?[1-9]\d{{0,2}}(?:{thousands}\d{{3}})+(?:[{mark}]\d*)?$"
    is_grouped = pc.match_substring_regex(text, pattern).fill_null(False)
    ungrouped = pc.replace_substring_regex(text.filter(is_grouped), thousands, "")
    text = pc.replace_with_mask(text, is_grouped, ungrouped)
    text = pc.if_else(pc.match_substring(text, other), None, text)
    return parse_plain(pc.replace_substring(text, ",", ".")).copy()
