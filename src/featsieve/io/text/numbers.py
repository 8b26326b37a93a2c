"""Cells as gaps and numbers, as programs write them and as people do."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from featsieve.io.options import ReadOptions

TEXT = pa.large_string()
GAPS = ("", "?", "NA", "N/A", "n/a", "NaN", "nan", "null", "NULL", "<NA>", "#N/A", "NaT", r"\N")
# Among numbers these are gaps too; among words they may be levels.
NUMBER_GAPS = frozenset(
    (*GAPS, "None", "none", "na", "Na", "NAN", "Nan", "Null", "-", "--", "\u2013", "\u2014", ".")
) | {"#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"}

PLAIN = r"(?i)^[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|inf|infinity)$"
_PADDING = " \t\r\n\0\u00a0\u3000\u200b\ufeff"
_DECORATED = r"^[-+(\x{2212}]?[$€£¥]?[-+]?[.,]?\pN[^-/:]*(?:-|\s\pL+/\pL+\d?)?$"
_UNIT = r"^[-+(]?(?P<before>[$€£¥]?)[^\pL%$€£¥]*?(?P<after>\s?[%$€£¥]|\s[\pL°][\pL/]{0,7}\d?|)$"
_UNIT_ALONE = r"\s?[%$€£¥]|\s[\pL°].*"
_SIGNS = (("\u2212", "-"), (r"^\(([\d.,' ]+)\)$", r"-\1"), (r"^([\d.,' ]+)-$", r"-\1"))


@dataclass(frozen=True)
class Gaps:
    words: pa.Array  # gaps in any column
    among_numbers: pa.Array
    codes: dict[float, str]  # those that are numbers, such as -999, however they are spelled

    @classmethod
    def of(cls, options: ReadOptions) -> "Gaps":
        given = options.given_or_usual("gaps")
        words = GAPS if given is None else ("", *given)
        codes = {code: word for word in words if not np.isnan(code := rough_number(word))}
        return cls(pa.array(words, TEXT), pa.array(NUMBER_GAPS.union(words), TEXT), codes)

    def without_codes(self, numbers: pa.Array) -> pa.Array:
        for code in self.codes:
            numbers = pc.if_else(pc.equal(numbers.cast(pa.float64(), False), code), None, numbers)
        return numbers


def mask(flags: pa.Array) -> np.ndarray:
    """Arrow's booleans as NumPy's; null is false."""
    return pc.fill_null(flags, False).to_numpy(zero_copy_only=False)


def matches(cells: pa.Array, pattern: str) -> np.ndarray:
    return mask(pc.match_substring_regex(cells, pattern))


def raw(cells: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Where each cell starts and the last one ends, and the bytes, with room to read past them."""
    _, offsets, data = cells.buffers()
    starts = np.frombuffer(offsets, np.int64)[cells.offset : cells.offset + len(cells) + 1]
    return starts, np.concatenate([np.frombuffer(data or b"", np.uint8), np.zeros(8, np.uint8)])


def without(cells: pa.Array, unwanted: pa.Array) -> pa.Array:
    """`cells` with null in place of the `unwanted` ones."""
    is_unwanted = pc.is_in(cells, unwanted)
    return pc.if_else(is_unwanted, None, cells) if is_unwanted.true_count else cells


def trimmed(cells: pa.Array) -> pa.Array:
    return pc.utf8_trim(cells, _PADDING)


def cast_or_none(cells: pa.Array, kind: pa.DataType) -> pa.Array | None:
    try:
        cells[:1000].cast(kind)  # Arrow fails only at the end, and slowly on many misfits
        return cells.cast(kind)
    except pa.ArrowInvalid:
        return None


def parse_plain(cells: pa.Array) -> pa.Array:
    """Each cell as a float, or null."""
    numbers = cast_or_none(cells, pa.float64())
    if numbers is None or pc.is_nan(numbers).true_count:
        return pc.if_else(matches(cells, PLAIN), cells, None).cast(pa.float64())
    return numbers


def rough_number(cell: str) -> float:
    """One cell as a float with either decimal mark, or NaN."""
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return np.nan


def undecorated(cells: pa.Array) -> tuple[pa.Array, pa.Array]:
    """The cells with plain signs and without a currency or unit, and the unit of each."""
    bare = pc.utf8_normalize(pc.if_else(matches(cells, _DECORATED), cells, None), "NFKC")
    odd = pc.if_else(matches(bare, r"[^-+\d.,]"), bare, None)
    before, after = pc.extract_regex(odd, _UNIT).flatten()
    units = pc.binary_join_element_wise(before, after, pa.scalar("", TEXT)).fill_null("")
    bare = pc.if_else(pc.equal(units, ""), bare, pc.replace_substring_regex(odd, _UNIT_ALONE, ""))
    for pattern, replacement in _SIGNS:
        bare = pc.replace_substring_regex(bare, pattern, replacement)
    return pc.coalesce(bare, cells), units


def with_mark(bare: pa.Array, mark: str) -> pa.Array:
    """The cells as floats, if `mark` is the decimal one; null where that makes no number."""
    other = "," if mark == "." else "."
    thousands = f"[{other}' ]"
    pattern = rf"^[-+]?[1-9]\d{{0,2}}(?:{thousands}\d{{3}})+(?:[{mark}]\d*)?$"
    is_grouped = pa.array(matches(bare, pattern))
    ungrouped = pc.replace_substring_regex(bare.filter(is_grouped), thousands, "")
    bare = pc.replace_with_mask(bare, is_grouped, ungrouped)
    bare = pc.if_else(pc.match_substring(bare, other), None, bare)
    return parse_plain(pc.replace_substring(bare, ",", "."))
