"""Making each decision about cells once for a table, however many grids hold them."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from featsieve.errors import Message
from featsieve.io.names import ROW_LABELS, clean_names, lenient_names
from featsieve.io.options import DECIMAL_NAMES, ReadOptions
from featsieve.io.pieces import Run, check_same_columns
from featsieve.io.source import failures_named
from featsieve.io.text import tally as are
from featsieve.io.text.columns import STYLE_OPTIONS, Column
from featsieve.io.text.grid import Grid, Key
from featsieve.io.text.numbers import TEXT, Gaps
from featsieve.io.text.readings import Reading
from featsieve.io.text.survey import Survey, find_totals, survey

_MOST_NOTES = 5
_ORDER_NAMES = {"dmy": "day before month", "mdy": "month before day"}


@dataclass
class Settled:
    n_rows: dict[Grid, int]
    types: dict[str, pa.DataType] = field(default_factory=dict)
    decisions: list[str] = field(default_factory=list)
    habits: dict[str, Any] = field(default_factory=dict)
    notes: list[Message] = field(default_factory=list)
    unclear: dict[str, Message] = field(default_factory=dict)


def settle(grids: list[Grid], options: ReadOptions, run: Run) -> Settled:
    """Survey the grids, and give each the same `readings`."""
    surveys = dict(zip(grids, run(survey, grids), strict=True))
    totals = find_totals(surveys, run)
    decisions = [f"totals on line {g.line_of(surveys[g].n_rows - 1)} left out" for g in totals[:1]]
    for grid in totals:
        grid.has_totals = True
    surveys.update(zip(totals, run(survey, totals), strict=True))
    surveys = {grid: found for grid, found in surveys.items() if found.n_rows}
    settled = Settled({grid: found.n_rows for grid, found in surveys.items()}, decisions=decisions)
    if not surveys:
        return settled

    columns = _look_closely(surveys, _doubtful(surveys), run)
    plain_marks = {g.mark for g, found in surveys.items() if pa.float64() in found.plain.values()}
    marks = _styles_shown(columns, "decimal") | plain_marks
    expected = marks | {options.habits.get("decimal")} - {None}
    # Where commas may be decimal, even a plain 1.234 may be a thousand and more. Not in a sheet.
    if not options.decimal and any(
        "separator" in grid.habits and (grid.mark is None or expected - {grid.mark})
        for grid in surveys
    ):
        columns = _look_closely(surveys, {key for grid in surveys for key in grid.keys}, run)
        marks = _styles_shown(columns, "decimal")
    shown = {"decimal": marks, "date_order": _styles_shown(columns, "date_order")}
    styles = {option: _table_style(option, shown[option], grids[0]) for option in STYLE_OPTIONS}
    settled.habits = {option: style for option, style in styles.items() if style}
    if grids[0].habits.get("separator") == "," and not marks:
        styles["decimal"] = styles["decimal"] or "."

    names = _names(surveys, columns)
    lenient = lenient_names(options.lenient, [n for n in names.values() if n != ROW_LABELS])
    readings: dict[Key, tuple[str, Reading]] = {}
    for key, name in names.items():
        types = {found.plain[key] for found in surveys.values() if key in found.plain}
        if name == ROW_LABELS:
            readings[key] = name, Reading(TEXT, is_verbatim=True)
        elif types:
            readings[key] = name, Reading(pa.float64() if len(types) > 1 else types.pop())
        else:
            columns[key].name, columns[key].is_lenient = name, name in lenient
            readings[key] = name, columns[key].reading(options, styles)
    for grid in surveys:
        grid.readings = readings
    _report(settled, surveys, columns, readings, {options.decimal} if options.decimal else marks)
    return settled


def _doubtful(surveys: dict[Grid, Survey]) -> set[Key]:
    """The columns that are not plain, and of one kind, in every grid that has a value in them."""
    doubtful: set[Key] = set()
    is_date: dict[Key, bool] = {}
    for found in surveys.values():
        for key, groups in found.tallies.items():
            if not all(group.traits & are.NUMBER_GAP for group in groups):
                doubtful.add(key)
        for key, kind in found.plain.items() if len(surveys) > 1 else ():
            if is_date.setdefault(key, pa.types.is_timestamp(kind)) != pa.types.is_timestamp(kind):
                doubtful.add(key)
    return doubtful


def _look_closely(surveys: dict[Grid, Survey], keys: set[Key], run: Run) -> dict[Key, Column]:
    """Have `keys` tallied in every grid, and gather the tallies of each column."""
    stale = [grid for grid, found in surveys.items() if not keys.isdisjoint(found.plain)]
    for grid in surveys:
        grid.doubtful = keys
    surveys.update(zip(stale, run(survey, stale), strict=True))
    groups: dict[Key, list[Any]] = defaultdict(list)
    for grid, found in surveys.items():
        for key, own in found.tallies.items():
            groups[key] += [(grid, group) for group in own]
    return {key: Column(key, own) for key, own in groups.items()}


def _styles_shown(columns: dict[Key, Column], option: str) -> set[Any]:
    either = sum(are.STYLES[style] for style in STYLE_OPTIONS[option])
    return {column.own_style(option) for column in columns.values() if column.has(either)} - {""}


def _table_style(option: str, shown: set[Any], grid: Grid) -> str:
    """The style of a column whose own cells do not tell: that of the others, or the usual one."""
    habits = grid.options.habits
    is_related = option != "decimal" or habits.get("separator") == grid.habits.get("separator")
    usual, others = is_related and habits.get(option), len(shown) == 1 and min(shown)
    insisted = option in habits.get("given", ()) and usual
    return getattr(grid.options, option) or insisted or others or usual or ""


def _names(surveys: dict[Grid, Survey], columns: dict[Key, Column]) -> dict[Key, str]:
    """The name of each column that has a name or a value."""
    plain = {key for found in surveys.values() for key in found.plain}

    def is_used(key: Key) -> bool:
        return isinstance(key, str) or key in plain or columns[key].levels(lambda _: True) != {""}

    parts = {grid.source: grid.keys for grid in surveys}
    keys = [(source, dict.fromkeys(filter(is_used, own))) for source, own in parts.items()]
    check_same_columns(
        [(s, {k if isinstance(k, str) else f"f{k + 1}" for k in own}) for s, own in keys]
    )
    source, used = keys[0][0], list(keys[0][1])
    n_labels = int(len(used) > 1 and used[0] == 0 and all(s.has_labels for s in surveys.values()))
    with failures_named(source):
        names = clean_names(key if isinstance(key, str) else "" for key in used[n_labels:])
    return dict(zip(used, [ROW_LABELS] * n_labels + names, strict=True))


def _report(
    settled: Settled,
    surveys: dict[Grid, Survey],
    columns: dict[Key, Column],
    readings: dict[Key, tuple[str, Reading]],
    marks: set[Any],
) -> None:
    settled.types = {name: reading.type for name, reading in readings.values()}
    settled.unclear = {column.name: column.doubt for column in columns.values() if column.doubt}
    notes = [note for column in columns.values() for note in column.notes]
    settled.notes = [note() for note in notes[:_MOST_NOTES]]
    if len(notes) > _MOST_NOTES:
        settled.notes.append(Message(f"There are {len(notes) - _MOST_NOTES:,} more such notes."))

    seen = {gap for found in surveys.values() for gap in found.gaps_seen}
    seen.update(Gaps.of(next(iter(surveys)).options).codes.values())
    styles = set()
    for key in columns.keys() & readings.keys():
        reading, column = readings[key][1], columns[key]
        gap = are.GAP if reading.type == TEXT else are.NUMBER_GAP
        seen |= column.levels(lambda group, gap=gap: group.traits & gap)  # type: ignore[misc]
        if column.has(are.TWO_WAYS) or (reading.style and column.own_style("date_order")):
            styles.add(reading.style)
    marks = (marks | styles) & DECIMAL_NAMES.keys() or {"."}
    settled.decisions += [
        *["unnamed first column as row labels"] * (ROW_LABELS in settled.types),
        "decimal " + " and ".join(sorted(DECIMAL_NAMES[mark] for mark in marks)),
        *(text for order, text in _ORDER_NAMES.items() if order in styles),
        "gaps: " + ", ".join(gap or "empty" for gap in sorted(seen)) if seen else "no gaps",
    ]
