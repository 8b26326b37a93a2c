"""Numbers and dates that a frame holds as text, typed by the same rules as the cells of a file.

A column of text is first read as labels: a `Block` with the distinct `labels`, and each row's
number among them. `scan_text` then tallies what its cells could be. A "value" is a number, a date
or a duration. The scans of the partitions of a Dask frame add up, so that each column is typed once
for all of them.
"""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from featsieve.cells import traits
from featsieve.cells.arrays import TEXT as ARROW_TEXT
from featsieve.cells.arrays import to_pandas
from featsieve.cells.inference import FEW_LEVELS, STYLES, Context, Doubt, infer_type, shown_styles
from featsieve.cells.numbers import NUMBER_GAPS, Gaps
from featsieve.cells.parser import Parser, parse_columns
from featsieve.cells.plain import parse_plain
from featsieve.cells.tally import Group, Tally, tally_cells, tally_plain
from featsieve.errors import Message, Option
from featsieve.table.columns import NUMBER, TEXT, Block, Columns
from featsieve.table.screening import names_its_rows
from featsieve.table.values import declared_nominal, level_block

_GAPS = Gaps()
_MAX_CODES = 2_000  # a column with more distinct numbers holds amounts, not codes
_MIN_CODE_DIGITS = 5  # four may be years
_MIN_ROWS_PER_CODE = 3
_N_PROBED = 32  # labels from the start of a column, and as many spread over the rest
# The start of a line that may be a number, a date or a duration.
_MAYBE_A_VALUE = re.compile(r"(?m)^(?:[^\w\n]*\d|\s*[A-Za-z.]+ \d+,? \d{4})")
_DECIMAL = re.compile(r"\d+\.\d+")
# Text that may hold a value in a form that was not parsed: 3/4, <5, 12kg or 2024-01.
_NEAR_VALUE = re.compile(r"\d[.,:/]\d|^\W\s*\d|^\d+\s*[^\d\s-]\D*$|\b\d{4}-\d\d\b")
_FREE_TEXT = re.compile(r"\S\s+\S+\s+\S|[^\x00-\u2e7f]{8}")  # 3 words, or 8 Asian characters


@dataclass
class TextScan:
    """What the text columns of some rows hold. Each dict is by the position of a column."""

    # A group counts the cells with the same traits, such as being a number with a decimal comma.
    groups: dict[int, list[Group]] = field(default_factory=dict)
    labels: dict[int, set[str]] = field(default_factory=dict)  # all, or just over _MAX_CODES
    has_floats: bool = False  # whether the frame has columns of floats

    def __add__(self, other: "TextScan") -> "TextScan":
        joined = TextScan(dict(self.groups), dict(self.labels), self.has_floats or other.has_floats)
        for j, groups in other.groups.items():
            joined.groups[j] = joined.groups.get(j, []) + groups
            known = joined.labels.get(j, set())
            joined.labels[j] = known if len(known) > _MAX_CODES else known | other.labels[j]
        return joined

    def choose_parsers(self, names: list[Any]) -> tuple[dict[int, Parser], dict[int, Message]]:
        """Return a parser for each column that holds values, and warnings, both by position."""
        tallies = {j: Tally(groups) for j, groups in self.groups.items()}
        # A column whose cells can be read in two ways follows what the other columns show.
        marks = shown_styles(tallies.values(), "decimal")
        orders = shown_styles(tallies.values(), "date_order")
        usual = {
            "decimal": "," if marks == {","} and not self.has_floats else ".",
            "date_order": min(orders) if len(orders) == 1 else "",
        }
        has_points = self.has_floats or "." in marks
        context = Context(
            gaps=_GAPS,
            given=dict.fromkeys(STYLES),  # a frame has no options for the mark or the order
            usual=usual,
            stray_words="rare as gap",
            has_points=has_points,
        )
        parsers = {}
        warnings = {}
        for j, tally in tallies.items():
            if not tally.traits & traits.VALUE:  # no cell holds one
                continue
            parser, doubt = infer_type(tally, context)
            is_number = parser.type in (pa.int64(), pa.float64())
            if is_number and _are_codes(self.labels[j], tally.n_cells):
                warnings[j] = Message(
                    f"Column {names[j]!r} holds numbers that look like codes, such as postcodes or "
                    "038.9, so it is read as labels. Convert it if it holds amounts."
                )
                continue
            if parser.type != ARROW_TEXT:
                parsers[j] = parser
            # A column of few values loses little by staying labels, so that needs no warning.
            if doubt is not None and (j in parsers or len(self.labels[j]) > FEW_LEVELS):
                warnings[j] = _doubt_warning(names[j], doubt)
        return parsers, warnings


def scan_text(columns: Columns, categorical: Any = "auto", quickly: bool = False) -> TextScan:
    """Tally the text columns that `categorical` does not name.

    With `quickly`, a column is passed over if a sample of its labels shows no value. That is only
    for a whole table: a partition must also report the columns that hold nothing but words.
    """
    blocks = text_blocks(columns)
    if not blocks:
        return TextScan()
    declared = declared_nominal(categorical, columns.header, len(columns))
    blocks = {j: block for j, block in blocks.items() if not declared[j]}
    if quickly:
        blocks = {j: block for j, block in blocks.items() if _may_hold_values(block.labels)}
    scan = _scan(blocks)
    scan.has_floats = int(np.sum(columns.kinds == NUMBER)) > len(columns.integers)
    return scan


def _scan(blocks: dict[int, Block]) -> TextScan:
    """Tally the cells of these columns of text, which are given by position."""
    labels = {j: _as_arrow(block.labels) for j, block in blocks.items()}
    cells = {j: labels[j].take(_level_numbers(block)) for j, block in blocks.items()}
    # `parse_plain` is a fast path for columns of only plain numbers or ISO dates, and leaves out
    # the others. It keeps no spellings, which a column of few levels needs for its type.
    many = {j: own for j, own in cells.items() if len(labels[j]) > _MAX_CODES}
    groups = tally_plain(parse_plain(many, ".", _GAPS, set()), ".")
    groups |= tally_cells({j: own for j, own in cells.items() if j not in groups}, _GAPS)
    first_labels = {j: set(own[: _MAX_CODES + 1].to_pylist()) for j, own in labels.items()}
    return TextScan(groups, first_labels)


def text_blocks(columns: Columns) -> dict[int, Block]:
    """The block of each column of text, by position. Each such column has a block of its own."""
    if not (columns.kinds == TEXT).any():
        return {}
    first_positions = ((int(block.positions[0]), block) for block in columns.blocks)
    return {j: block for j, block in first_positions if columns.kinds[j] == TEXT}


def parse_blocks(blocks: dict[int, Block], parsers: dict[int, Parser]) -> pd.DataFrame:
    """The numbers, dates or durations of the blocks that have a parser, labelled by position."""
    parsers = {j: parser for j, parser in parsers.items() if j in blocks}
    cells = {j: _as_arrow(blocks[j].labels).take(_level_numbers(blocks[j])) for j in parsers}
    # The fast path goes first. `parse_columns` then parses only what is still text.
    maybe_plain = [j for j, parser in parsers.items() if parser.style != "," and not parser.unit]
    for j, values in parse_plain({j: cells[j] for j in maybe_plain}, ".", _GAPS, set()).items():
        if values.type == parsers[j].type:
            cells[j] = values
    values = list(parse_columns(cells, parsers).values())
    frame = to_pandas(pa.table(values, list(map(str, parsers))), split_blocks=True)
    return frame.set_axis(list(parsers), axis=1)


def parse_text(column: pd.Series) -> pd.Series:
    """One column of text as the numbers, dates or durations that it holds.

    The column is returned as it is unless every cell fits. Gaps such as "NA" do.
    """
    block = level_block(0, column)
    if not _may_hold_values(block.labels):
        return column
    parsers, warnings = _scan({0: block}).choose_parsers([column.name])
    if warnings or not parsers:
        return column
    return parse_blocks({0: block}, parsers)[0].set_axis(column.index).rename(column.name)


def unusable_text_warnings(columns: Columns) -> dict[int, Message]:
    """Warnings for text that will be dropped as an identifier, but is free text or near a value."""
    warnings = {}
    for j, block in text_blocks(columns).items():
        n_levels = len(block.labels)
        if n_levels < 0.4 * columns.n_rows:  # too few for an identifier, however many gaps
            continue
        n_present = np.count_nonzero(_level_numbers(block).is_valid())
        if not names_its_rows(n_levels, n_present, columns.n_rows):
            continue
        sample = _sample(block.labels)
        near_values = list(filter(_NEAR_VALUE.search, sample))
        if 2 * len(list(filter(_FREE_TEXT.search, sample))) > len(sample):
            held = "free text"
            advice = "turn it into numbers first, such as counts of words"
        elif 2 * len(near_values) > len(sample):
            held = f"text such as {near_values[0][:40]!r}"
            advice = "convert it to numbers or dates first"
        else:
            continue
        warnings[j] = Message(
            f"Column {columns.names[j]!r} holds {held}. Nearly every row has its own, so it is of "
            f"no use as labels. To use it, {advice}."
        )
    return warnings


def _doubt_warning(name: Any, doubt: Doubt) -> Message:
    """Show one of the cells that did not fit the column's type, and say what became of them."""
    example = doubt.cells.groups[0].examples[0][:40]
    found = f"{example!r} in column {name!r} {doubt.problem}"
    if doubt.outcome == "gaps":
        advice = "If the column holds labels, name it in "
        return Message(f"{found}: read as missing. {advice}", Option("categorical"), ".")
    return Message(f"{found}, so the column is read as labels. Convert it if it holds values.")


def _are_codes(labels: set[str], n_cells: int) -> bool:
    """Whether the distinct `labels` of a column of numbers are more likely codes than amounts.

    Integers are if they are long, of one width and much repeated, as postcodes are. Decimals are
    if a zero leads one, or only a final zero tells two apart.
    """
    if len(labels) > _MAX_CODES:
        return False
    numbers = labels - NUMBER_GAPS  # without "NA" and the like
    if all(map(str.isdigit, numbers)):
        widths = set(map(len, numbers))
        is_repeated = n_cells >= _MIN_ROWS_PER_CODE * len(numbers)
        return is_repeated and len(widths) == 1 and min(widths) >= _MIN_CODE_DIGITS
    decimals = list(filter(_DECIMAL.fullmatch, labels))
    has_leading_zero = any(decimal[0] == "0" and decimal[1] != "." for decimal in decimals)
    return has_leading_zero or len({decimal.rstrip("0") for decimal in decimals}) < len(decimals)


def _sample(labels: Any) -> list[str]:
    """The first labels, which are usually the common ones, and some spread over the rest."""
    if len(labels) > 2 * _N_PROBED:
        spread = np.linspace(_N_PROBED, len(labels) - 1, _N_PROBED, dtype=int)
        labels = labels.take(np.concatenate([np.arange(_N_PROBED), spread]))
    return list(map(str, labels.tolist()))


def _may_hold_values(labels: Any) -> bool:
    return bool(_MAYBE_A_VALUE.search("\n".join(_sample(labels))))


def _as_arrow(labels: Any) -> pa.Array:
    """Labels as Arrow text. Among objects, some may be numbers already."""
    if not isinstance(labels.dtype, pd.StringDtype):
        labels = [str(label).encode(errors="replace") for label in labels.tolist()]
    text = pa.array(labels)
    return (text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text).cast(ARROW_TEXT)


def _level_numbers(block: Block) -> pa.Array:
    """Each row's position among the block's labels, with null for a gap."""
    levels = block.values[:, 0]
    return pa.array(levels, mask=(levels < 0) | (levels >= len(block.labels)))
