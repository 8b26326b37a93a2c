"""Type inference: choosing a column's parser from the tally of all its cells, not of a sample.

A tally counts the cells in groups that share a unit and traits, which are bit flags for what a cell
could be. `tally.traits` has those of any cell. A value is a number, a date or a duration, and its
style is its decimal mark or its order of day and month. A stray is any other cell among values,
unless it is a gap (a missing value).
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from operator import and_
from typing import Literal, NamedTuple

import pyarrow as pa

from featsieve.cells import traits
from featsieve.cells.arrays import TEXT
from featsieve.cells.dates import SEASONAL_ZONES
from featsieve.cells.numbers import Gaps
from featsieve.cells.parser import Parser
from featsieve.cells.tally import Tally
from featsieve.errors import Message, Option

STYLES = {"decimal": (".", ","), "date_order": ("dmy", "mdy")}  # by the option that gives them
KINDS = {"numbers": traits.NUMBER, "dates": traits.DATE, "durations": traits.DURATION}
FEW_LEVELS = 10  # so few values lose little if they are read as labels
_FEW_WORDS = 3  # so few distinct words among values are strays, however often they occur
_MAX_STRAY_SHARE = 0.1  # other words are strays up to this share of the cells
_MAX_TYPO_SHARE = 0.01


@dataclass(frozen=True)
class Context:
    """What is known of a column besides its own cells. The dicts have the keys of STYLES."""

    gaps: Gaps
    given: dict[str, str | None]  # by the user, which wins over the column's own cells
    usual: dict[str, str]  # for a column whose cells fit both styles; "" if unknown
    # "gap" reads a few strays as gaps, and "text" their column as text. With None, a column with a
    # few strays is unclear, unless they look like labels. "rare as gap" is "gap" for unclear ones.
    stray_words: str | None = None
    has_points: bool = False  # whether other numbers in the table have decimal points


class Doubt(NamedTuple):
    """Cells that the user should hear of. `problem` ends a sentence that starts with one."""

    cells: Tally
    problem: str
    outcome: Literal["gaps", "labels", "unclear"]  # unclear: text, unless the caller refuses it
    advice: Message = Message()


def shown_style(tally: Tally, option: str) -> str:
    """The decimal mark or order of dates under which more cells can be read; "" for a tie."""
    first, second = STYLES[option]
    if not tally.traits & (traits.READABLE[first] | traits.READABLE[second]):
        return ""
    n_first = tally.having(traits.READABLE[first]).n_cells
    n_second = tally.having(traits.READABLE[second]).n_cells
    return "" if n_first == n_second else first if n_first > n_second else second


def shown_styles(tallies: Iterable[Tally], option: str) -> set[str]:
    """The styles that the columns of a table show."""
    return {shown_style(tally, option) for tally in tallies} - {""}


def infer_type(tally: Tally, context: Context) -> tuple[Parser, Doubt | None]:
    """Return the parser of a column, and any doubt about it."""
    parser = doubt = None
    if tally.traits & traits.VALUE:
        parser, doubt = _infer_values(tally, context)
    elif tally.all_have(traits.GAP | traits.BOOLEAN):
        parser = Parser(pa.bool_() if tally.traits & traits.BOOLEAN else pa.null(), context.gaps)
    return parser or text_parser(tally, context.gaps), doubt


def text_parser(tally: Tally, gaps: Gaps) -> Parser:
    """The parser that keeps a column as text."""
    has_gap_words = tally.traits & traits.GAP and tally.having(traits.GAP).spellings != {""}
    return Parser(TEXT, gaps, is_verbatim=not (has_gap_words or tally.traits & traits.UNTIDY))


def _infer_values(tally: Tally, context: Context) -> tuple[Parser | None, Doubt | None]:
    """The parser and any doubt for a column with some values. A parser of None means text."""
    kinds = [kind for kind in KINDS if tally.traits & KINDS[kind]]
    kind = max(kinds, key=lambda kind: tally.having(KINDS[kind]).n_cells)
    option = "decimal" if kind == "numbers" else "date_order"
    style = context.given[option] or shown_style(tally, option) or context.usual[option]
    if not style and kind != "durations" and tally.traits & traits.TWO_WAYS:
        first, second = (Option(option, value) for value in STYLES[option])
        advice = Message(" Give ", first, " or ", second, ".")
        unclear = tally.having(traits.TWO_WAYS)
        return None, Doubt(unclear, "can be read in two ways", "unclear", advice)
    style = style or STYLES[option][0]
    readable = traits.DURATION if kind == "durations" else traits.READABLE[style]
    values = tally.having(readable)
    units = {group.unit for group in values.groups}
    unit = min(units) if len(units) == 1 and kind == "numbers" else ""
    if kind == "numbers" and len(units) > 1:
        values = values.where(lambda group: not group.unit)  # those with a unit become strays
    if not values.groups:
        return None, None
    fitting = set(map(id, values.groups))
    strays = tally.where(lambda g: not (id(g) in fitting or g.traits & traits.NUMBER_GAP))

    doubt = _other_reading(values, kind, style, context)
    if doubt is not None:
        return None, doubt if values.n_cells > strays.n_cells else None
    if strays.groups:
        doubt = _judge_strays(values, strays, kind, context.stray_words)
        if doubt is None or doubt.outcome != "gaps":
            return None, doubt
    if values.traits & traits.CODE and values.all_have(traits.DIGITS):
        return None, None  # codes such as 007
    return Parser(_value_type(values, kind, style), context.gaps, style, unit), doubt


def _other_reading(values: Tally, kind: str, style: str, context: Context) -> Doubt | None:
    """A doubt if cells that parse may just as well mean something else."""
    if kind == "durations" and values.traits & traits.SHORT_TIME:
        if values.traits & traits.PAST_MIDNIGHT or not values.all_have(traits.SHORT_TIME):
            problem = "may be hours and minutes, or minutes and seconds"
            advice = Message(" Write such times as h:mm:ss.")
            return Doubt(values.having(traits.SHORT_TIME), problem, "labels", advice)
    elif kind == "dates" and values.all_have(traits.LIST) and not context.given["date_order"]:
        advice = Message(" For dates, give ", Option("date_order", "dmy"), ".")
        return Doubt(values, "may be a date or a version", "labels", advice)
    elif style == "," and context.has_points and not context.given["decimal"]:
        with_commas = values.where(lambda group: not group.traits & traits.DIGITS)
        if with_commas.groups and with_commas.all_have(traits.LIST):
            return Doubt(with_commas, "may be a list, as other numbers have points", "labels")
    return None


def _judge_strays(values: Tally, strays: Tally, kind: str, choice: str | None) -> Doubt | None:
    """What becomes of a column of values that also holds words. None: it is simply text."""
    if choice == "text":
        return None
    n_cells = values.n_cells + strays.n_cells
    n_words = len(strays.spellings)
    # PLAIN cells were parsed without noting their spellings, so they count as all distinct.
    n_levels = n_words + (n_cells if values.traits & traits.PLAIN else len(values.spellings))
    share = strays.n_cells / n_cells
    are_few = share <= _MAX_STRAY_SHARE or (n_words <= _FEW_WORDS and n_levels > 2 * n_words)
    # Levels such as 0, 1, 2 and 3+ are labels, unless the word is rare enough to be a typo.
    is_common = strays.n_cells > 1 and share > _MAX_TYPO_SHARE
    are_labels = is_common and n_levels <= min(FEW_LEVELS, n_cells / 2)
    problem = f"stands among {kind}"
    if strays.n_cells == 2:
        problem += ", as does one more cell"
    elif strays.n_cells > 2:
        problem += f", as do {strays.n_cells - 1:,} more cells"
    if are_few and (choice == "gap" or (choice == "rare as gap" and not are_labels)):
        return Doubt(strays, problem, "gaps")
    if are_few and not are_labels:
        as_gaps = Message(Option("stray_words", "gap"), " to read such words as missing, ")
        as_text = Message(Option("stray_words", "text"), " to read the column as labels, ")
        skip = Message("or ", Option("skip_lines"), " if the line is not data.")
        return Doubt(strays, problem, "unclear", Message(" Give ", as_gaps, as_text, skip))
    return Doubt(strays, problem, "labels") if values.n_cells > strays.n_cells else None


def _value_type(values: Tally, kind: str, style: str) -> pa.DataType:
    """The Arrow type that holds all these values exactly."""
    if kind == "durations":
        return pa.duration("us")
    if kind == "dates":
        is_fine = values.traits & traits.NANOSECONDS and not values.traits & traits.FAR
        return pa.timestamp("ns" if is_fine else "us", _time_zone(values))
    whole = traits.WHOLE[style] | (0 if values.traits & traits.CODE else traits.DIGITS)
    return pa.int64() if values.all_have(whole) else pa.float64()


def _time_zone(dates: Tally) -> str | None:
    """A zone in which every date shows the hour that was written; failing that, UTC."""
    offsets = {group.unit for group in dates.groups}  # minutes from UTC as text, or "" for none
    if offsets == {""}:
        return None
    if len(offsets) == 1 and 0 < abs(int(min(offsets))) < 24 * 60:
        hours, minutes = divmod(abs(int(min(offsets))), 60)
        return f"{'-' if '-' in min(offsets) else '+'}{hours:02}:{minutes:02}"
    # A date's highest traits have a bit for each zone that had its offset at that time.
    shared = reduce(and_, (group.traits for group in dates.groups)) >> traits.FIRST_ZONE_BIT
    zones = [zone for bit, zone in enumerate(SEASONAL_ZONES) if shared >> bit & 1]
    return zones[0] if zones and len(offsets) > 1 else "UTC"
