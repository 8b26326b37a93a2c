"""What the cells of a column could be, counted so that the counts of several grids add up."""

import re
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from featsieve.io.tables import is_whole
from featsieve.io.text import numbers
from featsieve.io.text.dates import ZONED, parse_dates, parse_durations
from featsieve.io.text.numbers import TEXT, Gaps, mask, matches, raw, trimmed
from featsieve.io.text.readings import composed

MOST_LEVELS_COMPARED = 100
_HEAD = 200
_MASKS = np.array([256**size - 1 for size in range(9)], np.uint64)
_MAYBE_A_VALUE = r"(?i)^(?:[^a-z].*)?[\d０-９]|^[-+]?inf(?:inity)?$|^[a-z.]+ \d+,? \d{4}"
# The traits of a spelling.
GAP, NUMBER_GAP, UNTIDY, BOOLEAN, DURATION = (1 << bit for bit in range(5))
POINT, COMMA, DMY, MDY = (1 << bit for bit in range(5, 9))  # it can be read in this style
TWO_WAYS = 1 << 9  # and in the other style it has another value
WHOLE = {".": 1 << 10, ",": 1 << 11}
DIGITS, CODE = 1 << 12, 1 << 13  # an integer; and one such as 007, or too long for 64 bits
ZONE, NANOSECONDS, FAR = (1 << bit for bit in range(14, 17))  # FAR: too far for nanoseconds
PLAIN_NUMBER, PLAIN_DATE = 1 << 17, 1 << 18  # read already; with a mark if it has fractions
READABLE = {".": POINT, ",": COMMA, "dmy": DMY, "mdy": MDY}


class Group(NamedTuple):
    """The cells of one column of one grid that have the same traits."""

    traits: int
    unit: str
    n_cells: int
    spellings: list[str]  # the first, and one more than are ever compared


def tally(columns: dict[Any, pa.Array], gaps: Gaps) -> dict[Any, list[Group]]:
    if not any(map(len, columns.values())):
        return {}
    counted, counts = zip(*(_counted(cells, gaps) for cells in columns.values()), strict=True)
    spellings = pa.concat_arrays(counted)
    coded = pc.dictionary_encode(spellings.fill_null(""))
    codes, words = coded.indices.to_numpy(), trimmed(coded.dictionary)
    traits, units = _traits(words, gaps)
    traits |= UNTIDY * mask(pc.not_equal(composed(words), coded.dictionary))
    owners, totals = np.repeat(range(len(counted)), list(map(len, counted))), np.concatenate(counts)
    kinds = owners << 40 | pc.dictionary_encode(units).indices.to_numpy()[codes] << np.int64(20)
    keys, texts = list(columns), words.to_numpy(zero_copy_only=False)
    tallies: dict[Any, list[Group]] = {key: [] for key in keys}
    order = np.argsort(kinds := kinds | traits[codes], kind="stable")
    for rows in np.split(order, np.diff(kinds[order]).nonzero()[0] + 1):
        first, shown = codes[rows[0]], texts[codes[rows[: MOST_LEVELS_COMPARED + 1]]].tolist()
        group = Group(int(traits[first]), units[first].as_py(), int(totals[rows].sum()), shown)
        tallies[keys[owners[rows[0]]]].append(group)
    return tallies


def _counted(cells: pa.Array, gaps: Gaps) -> tuple[pa.Array, np.ndarray]:
    """A column's spellings and their counts, without hashing every cell where that can be done."""
    if len(cells) > 4 * _HEAD:
        starts, chars = raw(cells)
        sizes, head = starts[1:] - starts[:-1], chars[starts[0] : starts[_HEAD]].data
        are_many = len(cells[:_HEAD].unique()) > MOST_LEVELS_COMPARED
        if not are_many and sizes.max() <= 8:
            # A short cell fits an integer, and sorting those takes a third of the time.
            keys = np.ndarray(len(chars) - 7, "<u8", chars, strides=(1,)).take(starts[:-1])
            (keys := keys & _MASKS.take(sizes)).sort()
            edges = np.concatenate([[0], (keys[1:] != keys[:-1]).nonzero()[0] + 1, [len(keys)]])
            if len(edges) <= MOST_LEVELS_COMPARED:
                words = [key.decode() for key in keys[edges[:-1]].view("S8")]
                return pa.array(words, TEXT), edges[1:] - edges[:-1]
        elif are_many and chars.max() < 128 and not re.search(rb" \d{4}", head):
            # Of many tidy words (and not dates, as May 1, 2024), the first stand for the rest.
            is_word = (chars[starts[:-1]] >= ord("A")) & (chars[starts[1:] - 1] > ord(" "))
            is_word &= ~mask(pc.is_in(cells, gaps.among_numbers)) & (sizes > 0)
            words, rest = cells.take(is_word.nonzero()[0][:_HEAD]).unique(), cells.filter(~is_word)
            rest, counts = pc.value_counts(rest).flatten()
            shares = np.diff(np.linspace(0, is_word.sum(), len(words) + 1, dtype=int))
            return pa.concat_arrays([words, rest]), np.append(shares, counts)
    spellings, counts = pc.value_counts(cells).flatten()
    return spellings, counts.to_numpy()


def _traits(words: pa.Array, gaps: Gaps) -> tuple[np.ndarray, pa.Array]:
    """The traits of each spelling, and its unit if it is a number."""
    traits = GAP * mask(pc.is_in(words, gaps.words))
    traits |= NUMBER_GAP * mask(pc.is_in(words, gaps.among_numbers))
    traits |= BOOLEAN * matches(words, "(?i)^(?:true|false)$")
    units = pa.repeat(pa.scalar("", TEXT), len(words))
    maybe = matches(words, _MAYBE_A_VALUE) & (traits == 0)
    if maybe.any():
        bare, own_units = numbers.undecorated(cells := words.filter(maybe))
        traits[maybe] = number_traits = _number_traits(cells, bare)
        own_units = pc.if_else(number_traits > 0, own_units, "")
        units = pc.replace_with_mask(units, pa.array(maybe), own_units)
    if (maybe := maybe & (traits == 0)).any():
        traits[maybe] = _time_traits(words.filter(maybe))
    return traits, units


def _number_traits(cells: pa.Array, bare: pa.Array) -> np.ndarray:
    point, comma = (np.array(numbers.with_mark(bare, mark), float) for mark in ".,")
    traits = TWO_WAYS * ((point < comma) | (point > comma))
    for mark, read in ((".", point), (",", comma)):
        traits |= ~np.isnan(read) * (READABLE[mark] | WHOLE[mark] * is_whole(read))
    is_digits = matches(cells, r"^-?\d+$")
    is_code = is_digits & (matches(cells, r"^0\d") | (np.abs(point) > 2.0**63))
    for j in np.flatnonzero(is_digits & ~is_code & (np.abs(point) == 2.0**63)):  # rounded to it
        is_code[j] = not -(2**63) <= int(cells[j].as_py()) < 2**63
    return traits | DIGITS * is_digits | CODE * is_code


def _time_traits(cells: pa.Array) -> np.ndarray:
    dmy, mdy = (parse_dates(cells, order) for order in ("dmy", "mdy"))
    traits = DMY * ~np.isnat(dmy) | MDY * ~np.isnat(mdy) | TWO_WAYS * ((dmy < mdy) | (dmy > mdy))
    is_far = np.abs(np.fmax(dmy, mdy).astype("datetime64[Y]").astype(float)) > 290
    details = ZONE * matches(cells, ZONED) | NANOSECONDS * matches(cells, r":\d\d\.\d{6}0*[1-9]")
    traits |= (traits > 0) * (details | FAR * is_far)
    return traits | DURATION * ~np.isnat(parse_durations(cells))
