"""What a cell could be, as bit flags. A cell with no trait is an ordinary word."""

import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from itertools import product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from featsieve.cells.arrays import TEXT, is_whole, matches, string_buffers, to_mask, trimmed
from featsieve.cells.dates import matching_zones, parse_dates, parse_durations
from featsieve.cells.numbers import Gaps, parse_with_mark, split_units
from featsieve.kernels import strings

GAP = 1 << 0  # missing in any column
NUMBER_GAP = 1 << 1  # missing among numbers or dates
UNTIDY = 1 << 2  # it has spaces around it, or accents apart from their letters
BOOLEAN = 1 << 3
DURATION = 1 << 4
# A number under this decimal mark, or a date in this order of day and month.
READABLE = {".": 1 << 5, ",": 1 << 6, "dmy": 1 << 7, "mdy": 1 << 8}
TWO_WAYS = 1 << 9  # it has another value under the other mark or order
WHOLE = {".": 1 << 10, ",": 1 << 11}  # a whole number under this mark
DIGITS = 1 << 12  # nothing but digits, and perhaps a minus
CODE = 1 << 13  # digits that an int64 would change: 007, or too many
LIST = 1 << 14  # it may be a list or a version: 3 or 1,2 or 1.2.10
SHORT_TIME = 1 << 15  # 12:30, which may be hours and minutes, or minutes and seconds
PAST_MIDNIGHT = 1 << 16  # a duration of over 24 hours
NANOSECONDS = 1 << 17  # a date that microseconds would round
FAR = 1 << 18  # a date too far from 1970 for nanoseconds
PLAIN = 1 << 19  # parsed with its whole column by one cast, so only its type is known
FIRST_ZONE_BIT = 20  # from here on: which of `dates.SEASONAL_ZONES` have the cell's offset

NUMBER = READABLE["."] | READABLE[","]
DATE = READABLE["dmy"] | READABLE["mdy"]
VALUE = NUMBER | DATE | DURATION

# A digit first, or anywhere after a first character that is no letter; infinity; or May 3, 2020.
_MAYBE_A_VALUE = r"(?i)^(?:[^a-z].*)?[\d０-９]|^[-+]?inf(?:inity)?$|^[a-z.]+ \d+,? \d{4}"
_LIST = r"^\d+(?:,(?:0|[1-9]\d*))*$|^[1-9]\d?\.[1-9]\d?\.[1-9]\d$"  # see LIST


def traits_of(spellings: pa.Array, gaps: Gaps) -> tuple[np.ndarray, pa.Array]:
    """Return the flags (n,) and the units (n,) of the trimmed texts of n cells.

    `gaps` says which texts mean a missing value. The unit is such as "$" or " kg" for a number, the
    offset from UTC in minutes for a date that has one, and otherwise "".
    """
    traits = GAP * to_mask(pc.is_in(spellings, pa.array(gaps.words, TEXT)))
    traits |= NUMBER_GAP * to_mask(pc.is_in(spellings, gaps.among_numbers))
    traits |= BOOLEAN * matches(spellings, "(?i)^(?:true|false)$")
    units = pa.repeat(pa.scalar("", TEXT), len(spellings))
    maybe_values = matches(spellings, _MAYBE_A_VALUE)
    for find_traits in (_number_traits, _time_traits):
        rows = maybe_values & (traits == 0)
        if rows.any():
            cells = spellings.filter(rows)
            found, found_units = find_traits(cells)
            traits[rows] = np.where(found > 0, found | LIST * matches(cells, _LIST), 0)
            units = pc.replace_with_mask(units, rows, pc.if_else(found > 0, found_units, ""))
    return traits, units


def shows_decimal_comma(values: Iterable[object]) -> bool:
    """Whether one of `values` is text that is a number only if its comma is the decimal mark."""
    texts = {value.strip() for value in values if isinstance(value, str) and "," in value}
    if not texts:
        return False
    flags, _ = traits_of(pa.array(texts, TEXT), Gaps())
    return bool((flags & NUMBER == READABLE[","]).any())


def _number_traits(cells: pa.Array) -> tuple[np.ndarray, pa.Array]:
    """The flags and the unit of each cell as a number. The flags are 0 if it is none."""
    bare, units = split_units(cells)
    numbers = {mark: np.array(parse_with_mark(bare, mark), float) for mark in ".,"}
    # Unlike !=, this is false where either reading failed and gave NaN.
    traits = TWO_WAYS * ((numbers["."] < numbers[","]) | (numbers["."] > numbers[","]))
    for mark, values in numbers.items():
        traits |= np.where(np.isnan(values), 0, READABLE[mark] | WHOLE[mark] * is_whole(values))
    is_digits = matches(cells, r"^-?\d+$")
    is_code = is_digits & (matches(cells, r"^0\d") | (np.abs(numbers["."]) > 2.0**63))
    for i in np.flatnonzero(is_digits & ~is_code & (np.abs(numbers["."]) == 2.0**63)):
        is_code[i] = not -(2**63) <= int(cells[i].as_py()) < 2**63  # the float was rounded
    return traits | DIGITS * is_digits | CODE * is_code, units


def _time_traits(cells: pa.Array) -> tuple[np.ndarray, pa.Array]:
    """The flags of each cell as a date or duration, or 0; and its UTC offset in minutes, or ""."""
    dmy, dmy_offsets = parse_dates(cells, "dmy")
    mdy, mdy_offsets = parse_dates(cells, "mdy")
    traits = READABLE["dmy"] * ~np.isnat(dmy) | READABLE["mdy"] * ~np.isnat(mdy)
    traits |= TWO_WAYS * ((dmy < mdy) | (dmy > mdy))
    times = np.fmax(dmy, mdy)  # fmax skips NaT, so this is a date if either order gave one
    is_date = ~np.isnat(times)
    years_from_1970 = np.abs(times.astype("datetime64[Y]").astype(float))
    traits |= FAR * (is_date & (years_from_1970 > 290))  # int64 nanoseconds reach 292 years
    traits |= NANOSECONDS * (is_date & matches(cells, r":\d\d\.\d{6}0*[1-9]"))
    offsets = np.fmax(dmy_offsets, mdy_offsets)
    zoned = is_date & ~np.isnat(offsets) & (traits & FAR == 0)
    if zoned.any():
        traits[zoned] |= matching_zones(times[zoned], offsets[zoned]) << FIRST_ZONE_BIT
    durations = parse_durations(cells)
    traits |= DURATION * ~np.isnat(durations) | SHORT_TIME * matches(cells, r"^\d\d?:[0-5]\d$")
    traits |= PAST_MIDNIGHT * (durations > np.timedelta64(1, "D"))
    units = pa.array(offsets.astype(np.int64), mask=np.isnat(offsets)).cast(TEXT)
    return traits, units.fill_null("")


def is_ordinary_word(cells: pa.Array, gaps: Gaps) -> np.ndarray:
    """A mask of cells that surely have no trait. The others may or may not have one.

    It goes by a cell's length and its first and last byte, which takes a nanosecond or two.
    """
    is_word = np.zeros(len(cells), bool)
    if len(cells) < strings.MIN_CELLS:
        return is_word
    offsets, chars = string_buffers(cells)
    used = chars[offsets[0] : offsets[-1]]
    has_spaces = bool(used.min(initial=255) <= ord(" "))
    strings.mark_words(offsets, chars, _shapes(gaps, has_spaces), is_word)
    # A last byte does not tell a wide space or a loose accent, either of which is UNTIDY.
    highest = used.max(initial=0)
    if highest >= 128:  # not all is ASCII
        is_word &= to_mask(pc.equal(pc.binary_length(trimmed(cells)), np.diff(offsets)))
    may_combine = highest >= 0xCC  # NFC leaves all text below U+0300 as it is
    if may_combine and not unicodedata.is_normalized("NFC", used.tobytes().decode()):
        is_word[:] = False
    return is_word


@lru_cache(maxsize=8)
def _shapes(gaps: Gaps, has_spaces: bool) -> np.ndarray:
    """A table (length, first byte, last byte): WORD where only an ordinary word can be like that.

    Such a word does not start as a value may, and lacks the length and ends of every word with a
    meaning: the booleans, infinity, and `gaps.among_numbers`, which includes all other gaps.
    DIGIT_FIRST is a word only if a letter follows a digit, as in 4f07. All else is UNKNOWN.
    """
    shapes = np.full((strings.MAX_LENGTH + 1, 256, 256), strings.UNKNOWN, np.uint8)
    # In UTF-8, 0xC2, 0xE2 and 0xEF lead currencies, the minus sign and full-width digits.
    firsts = {*range(ord("!"), 0xEF)} - {*b"+-($.,\xc2\xe2"}
    shapes[:, list(firsts), ord("!") :] = strings.WORD
    shapes[:, list(b"0123456789"), ord("!") :] = strings.DIGIT_FIRST
    if has_spaces:  # "May 3 2020" is a date, also with a time that ends in pm, Z or UTC
        for initial in b"JFMASONDjfmasond":
            shapes[len("May 3 2020") :, initial, list(b"0123456789mMZC")] = strings.UNKNOWN
    for word in {*gaps.among_numbers.to_pylist(), "true", "false", "inf", "infinity"} - {""}:
        spelling = word.encode()
        for first, last in product((spelling, spelling.upper()), repeat=2):
            shapes[min(len(spelling), strings.MAX_LENGTH), first[0], last[-1]] = strings.UNKNOWN
    return shapes
