"""Cells as gaps and numbers, both as programs write them and as people do."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from featsieve.cells.arrays import TEXT, cast_or_none, matches

USUAL_GAPS = frozenset(
    ["", "?", "NA", "N/A", "n/a", "NaN", "nan", "null", "NULL", "<NA>", "#N/A", "NaT", r"\N"]
)
# Among numbers these are gaps too. Among words they may be levels.
NUMBER_GAPS = USUAL_GAPS.union(
    ["None", "none", "na", "Na", "NAN", "Nan", "Null", "-", "--", "\u2013", "\u2014", "."],
    ["#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"],
)

_PLAIN_NUMBER = r"(?i)^[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|inf|infinity)$"
# A digit, perhaps after a sign, a bracket or a currency, and then no separator of dates or times.
_FORMATTED = r"^[-+(\x{2212}－＋]?[$€£¥]?[-+]?[.,]?\pN[^-/:]*(?:-|\s\pL+/\pL+\d?)?$"
# A currency before the number. After it, a currency, a percent sign or a word such as mg/dl.
_UNIT = r"^[-+(]?(?P<before>[$€£¥]?)[^\pL%$€£¥]*?(?P<after>\s?[%$€£¥]|\s[\pL°][\pL/]{0,7}\d?|)$"
_UNIT_ALONE = r"\s?[%$€£¥]|\s[\pL°].*"
# The typographic minus, and the accountants' (12) and 12-.
_NEGATIVES = {"\u2212": "-", r"^\(([\d.,' ]+)\)$": r"-\1", r"^([\d.,' ]+)-$": r"-\1"}


@dataclass(frozen=True)
class Gaps:
    """The spellings of a missing value. `words` are gaps in any column."""

    words: frozenset[str] = USUAL_GAPS

    @cached_property
    def among_numbers(self) -> pa.Array:
        """The spellings that are gaps in a column of numbers, dates or durations."""
        return pa.array(NUMBER_GAPS | self.words, TEXT)

    @cached_property
    def codes(self) -> list[str]:
        """The gaps that are numbers, such as -999. They are matched by value."""
        return [word for word in self.words if not np.isnan(to_float(word))]

    def without_codes(self, numbers: pa.Array) -> pa.Array:
        """`numbers` with null in place of the `codes`."""
        for code in self.codes:
            is_code = pc.equal(numbers.cast(pa.float64(), safe=False), to_float(code))
            numbers = pc.if_else(is_code, None, numbers)
        return numbers


def to_float(cell: str) -> float:
    """One cell as a float with either decimal mark, or NaN."""
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return np.nan


def parse_floats(cells: pa.Array) -> pa.Array:
    """Cells such as -1.5, 2e3 and inf as floats, with null for any other."""
    numbers = cast_or_none(cells, pa.float64())
    if numbers is None or pc.is_nan(numbers).true_count:
        return pc.if_else(matches(cells, _PLAIN_NUMBER), cells, None).cast(pa.float64())
    return numbers


def split_units(cells: pa.Array) -> tuple[pa.Array, pa.Array]:
    """Return the cells without a currency or unit and with a plain sign, and the unit of each.

    "$5" gives "5" and "$", and "(12)" gives "-12" and "". A cell that is no number is unchanged.
    """
    bare = pc.utf8_normalize(pc.if_else(matches(cells, _FORMATTED), cells, None), "NFKC")
    with_symbols = pc.if_else(matches(bare, r"[^-+\d.,]"), bare, None)
    before, after = pc.extract_regex(with_symbols, _UNIT).flatten()
    units = pc.binary_join_element_wise(before, after, pa.scalar("", TEXT)).fill_null("")
    without_units = pc.replace_substring_regex(with_symbols, _UNIT_ALONE, "")
    bare = pc.if_else(pc.equal(units, ""), bare, without_units)
    for pattern, replacement in _NEGATIVES.items():
        bare = pc.replace_substring_regex(bare, pattern, replacement)
    return pc.coalesce(bare, cells), units


def parse_with_mark(cells: pa.Array, mark: str) -> pa.Array:
    """The cells as floats if `mark` is the decimal mark, with null where that makes no number.

    The other mark, an apostrophe or a space may separate thousands.
    """
    other_mark = "," if mark == "." else "."
    thousands = f"[{other_mark}' ]"
    grouped = rf"^[-+]?[1-9]\d{{0,2}}(?:{thousands}\d{{3}})+(?:[{mark}]\d*)?$"
    is_grouped = pa.array(matches(cells, grouped))
    ungrouped = pc.replace_substring_regex(cells.filter(is_grouped), thousands, "")
    cells = pc.replace_with_mask(cells, is_grouped, ungrouped)
    cells = pc.if_else(pc.match_substring(cells, other_mark), None, cells)
    return parse_floats(pc.replace_substring(cells, ",", "."))
