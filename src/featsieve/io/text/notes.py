"""Telling the user how the cells of a text table were read, and what deserves a second look."""

import re
import unicodedata
from dataclasses import replace
from functools import lru_cache

from featsieve.cells import traits
from featsieve.cells.arrays import TEXT
from featsieve.cells.inference import STYLES, shown_style
from featsieve.cells.numbers import Gaps
from featsieve.cells.parser import Parser
from featsieve.cells.tally import MAX_LEVELS, Tally
from featsieve.errors import Message, Option
from featsieve.io.names import ROW_LABELS, fold, listing
from featsieve.io.options import DECIMAL_NAMES
from featsieve.io.tables import Table
from featsieve.io.text.grid import Key, Scans, Tallies

_ORDER_NAMES = {"dmy": "day before month", "mdy": "month before day"}


def lookalike_notes(name: str, tally: Tally) -> list[Message]:
    """A note if two levels differ only in case, spacing, punctuation style or a final point."""
    if tally.has_many_spellings:
        return []
    levels = (group.examples for group in tally.groups if not group.traits & traits.GAP)
    pair = _lookalikes(frozenset().union(*levels))
    if not pair:
        return []
    return [Message(f"Column {name!r} has the levels {listing(pair)}, which count as different.")]


@lru_cache(maxsize=64)
def _lookalikes(levels: frozenset[str]) -> list[str]:
    first_by_folded: dict[str, str] = {}
    for level in sorted({unicodedata.normalize("NFC", level) for level in levels}):
        first = first_by_folded.setdefault(fold(level).rstrip("."), level)
        # Short codes, such as the genotypes Aa and aa, do differ by case.
        if first != level and len(level) > 2 and len(levels) <= MAX_LEVELS:
            return [first, level]
    return []


def keep_na_as_level(
    names: dict[Key, str], tallies: Tallies, parsers: dict[Key, Parser], scans: Scans, table: Table
) -> None:
    """Decide whether NA is a gap, or a code such as that of North America. Update `parsers`.

    It may be a code if it stands only in columns of text that hold other codes in capitals. It is
    taken as one if the table's other gaps are empty. If it has none, a note names the columns.
    """
    with_gaps = [key for key in names if tallies[key].traits & traits.GAP]
    gaps_of = {key: tallies[key].having(traits.GAP).spellings for key in with_gaps}
    plain_gaps = set().union(*(scan.plain_gaps for scan in scans.values()))
    with_na = [key for key in with_gaps if "NA" in gaps_of[key] and names[key] != ROW_LABELS]
    if not with_na or "NA" in plain_gaps or table.options.given_or_hinted("gaps") is not None:
        return
    if any(parsers[key].type != TEXT for key in with_na):
        return
    has_code = re.compile(r"(?m)^[A-Z]{2,6}$").search
    with_codes = [key for key in with_na if has_code("\n".join(tallies[key].spellings - {"NA"}))]
    if with_codes == with_na and "" in plain_gaps.union(*gaps_of.values()):
        gaps = Gaps(table.options.gap_rule.words - {"NA"})
        parsers |= {key: replace(parsers[key], gaps=gaps) for key in with_codes}
        table.hints["gaps"] = sorted(gaps.words)
        table.decisions.append(f"NA as a level of {listing([names[key] for key in with_codes])}")
        return
    shown = listing([names[key] for key in with_na])
    table.decisions.append(f"NA as a gap in {shown}")
    if with_codes:
        advice = Message("If it is a level, list other gaps, as in ", Option("gaps", "?"), ".")
        table.notes.insert(0, Message(f"NA in {shown} is read as missing. ", advice))


def describe_styles(
    names: dict[Key, str], tallies: Tallies, parsers: dict[Key, Parser], scans: Scans, table: Table
) -> None:
    """Add the decimal mark, the order of dates and the gaps that occur to `table.decisions`."""
    gaps = set(table.options.gap_rule.codes).union(*(scan.plain_gaps for scan in scans.values()))
    styles = {table.options.decimal}
    distinct = {tallies[key]: parsers[key] for key in names if tallies[key].traits}
    for tally, parser in distinct.items():
        if parser.type == TEXT:
            gaps |= tally.having(traits.GAP).spellings & parser.gaps.words
        else:
            gaps |= tally.having(traits.NUMBER_GAP).spellings
            if tally.traits & traits.TWO_WAYS or any(shown_style(tally, name) for name in STYLES):
                styles.add(parser.style)
    if ROW_LABELS in names.values():
        table.decisions.append("unnamed first column as row labels")
    marks = [name for mark, name in DECIMAL_NAMES.items() if mark in styles]
    table.decisions.append("decimal " + " and ".join(marks or ["point"]))
    table.decisions += [words for order, words in _ORDER_NAMES.items() if order in styles]
    listed = ", ".join(gap or "empty" for gap in sorted(gaps))
    table.decisions.append(f"gaps: {listed}" if gaps else "no gaps")
