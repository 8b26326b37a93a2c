"""Making each decision about cells once for a table, however many grids hold them."""

from typing import Any

from featsieve.errors import Message
from featsieve.io.names import ROW_LABELS, clean_names, default_name
from featsieve.io.options import DECIMAL_NAMES, STYLES
from featsieve.io.pieces import Run, check_same_columns
from featsieve.io.tables import Table
from featsieve.io.text import tally as are
from featsieve.io.text.columns import Column
from featsieve.io.text.grid import Grid, Key
from featsieve.io.text.numbers import TEXT, Gaps
from featsieve.io.text.readings import Reading
from featsieve.io.text.survey import Survey, find_totals, survey

_MOST_NOTES = 5
_ORDER_NAMES = {"dmy": "day before month", "mdy": "month before day"}


def settle(grids: list[Grid], table: Table, run: Run) -> dict[Grid, int]:
    """Give the grids their `readings`, and `table` an account. Return the grids' lengths."""
    surveys = dict(zip(grids, run(survey, grids), strict=True))
    if totals := find_totals(surveys, run):
        line = totals[0].line_of(surveys[totals[0]].n_rows - 1)
        table.decisions.append(f"totals on line {line} left out")
    for grid in totals:
        grid.has_totals = True
    surveys.update(zip(totals, run(survey, totals), strict=True))
    if not (surveys := {grid: found for grid, found in surveys.items() if found.n_rows}):
        return {}

    columns = _gather(surveys)
    if doubtful := {key for key, column in columns.items() if column.is_partly_plain}:
        columns = _look_again(surveys, doubtful, run)
    # Where commas may be decimal, even a plain 1.234 may be a thousand and more. Not in a sheet.
    marks = _shown(columns, "decimal") | {table.options.habits.get("decimal")} - {None}
    tried = {grid.mark for grid in surveys if "separator" in grid.habits}
    if not table.options.decimal and tried and (None in tried or len(marks | tried) > 1):
        columns = _look_again(surveys, set(columns), run)
    styles = {option: _table_style(option, columns, grids[0]) for option in STYLES}
    table.habits |= {option: style for option, style in styles.items() if style}
    if grids[0].habits.get("separator") == "," and not _shown(columns, "decimal"):
        styles["decimal"] = styles["decimal"] or "."

    names = _names(surveys, columns)
    lenient = table.options.lenient([name for name in names.values() if name != ROW_LABELS])
    readings = {}
    for key, name in names.items():
        column, verbatim = columns[key], Reading(TEXT, is_verbatim=True)
        column.name, column.is_lenient = name, name in lenient
        readings[key] = name, verbatim if name == ROW_LABELS else column.reading(styles)
    for grid in surveys:
        grid.readings = readings
    _account(table, {columns[key]: how for key, (_, how) in readings.items()}, surveys)
    return {grid: found.n_rows for grid, found in surveys.items()}


def _gather(surveys: dict[Grid, Survey]) -> dict[Key, Column]:
    columns: dict[Key, Column] = {}
    for grid, found in surveys.items():
        for key, groups in found.tallies.items():
            columns[key] = columns.get(key) or Column(key, grid.options)
            columns[key].add(grid, groups)
    return columns


def _look_again(surveys: dict[Grid, Survey], keys: set[Key], run: Run) -> dict[Key, Column]:
    """Have every cell of these columns tallied, also in the grids where they seemed plain."""
    for grid in surveys:
        grid.doubtful = keys
    surveys.update(zip(surveys, run(survey, list(surveys)), strict=True))
    return _gather(surveys)


def _shown(columns: dict[Key, Column], option: str) -> set[Any]:
    return {column.own_style(option) for column in columns.values()} - {""}


def _table_style(option: str, columns: dict[Key, Column], grid: Grid) -> str:
    """The style of a column whose own cells do not tell: that of the others, or the usual one."""
    habits, shown = grid.options.habits, _shown(columns, option)
    is_related = option != "decimal" or habits.get("separator") == grid.habits.get("separator")
    usual, others = is_related and habits.get(option), len(shown) == 1 and min(shown)
    insisted = option in habits.get("given", ()) and usual
    return getattr(grid.options, option) or insisted or others or usual or ""


def _names(surveys: dict[Grid, Survey], columns: dict[Key, Column]) -> dict[Key, str]:
    """The name of each column that has a name or a value."""
    used = {key for key, column in columns.items() if isinstance(key, str) or not column.is_empty}
    parts = {grid.source: [key for key in grid.keys if key in used] for grid in surveys}
    shown = {key: key if isinstance(key, str) else default_name(key + 1) for key in used}
    check_same_columns({source: map(shown.get, keys) for source, keys in parts.items()})
    keys = next(iter(parts.values()))
    n_labels = int(len(keys) > 1 and keys[0] == 0 and all(s.has_labels for s in surveys.values()))
    names = clean_names(key if isinstance(key, str) else "" for key in keys[n_labels:])
    return dict(zip(keys, [ROW_LABELS] * n_labels + names, strict=True))


def _account(table: Table, readings: dict[Column, Reading], surveys: dict[Grid, Survey]) -> None:
    table.unclear = {column.name: column.doubt for column in readings if column.doubt}
    notes = [note for column in readings for note in column.notes]
    table.notes += [note() for note in notes[:_MOST_NOTES]]
    if len(notes) > _MOST_NOTES:
        table.notes.append(Message(f"{len(notes):,} columns in all have such values."))
    seen = set(Gaps.of(table.options).codes.values()).union(*(s.gaps for s in surveys.values()))
    styles = {table.options.decimal}
    for column, reading in readings.items():
        seen |= column.spellings(are.GAP if reading.type == TEXT else are.NUMBER_GAP)
        if column.traits & are.TWO_WAYS or any(map(column.own_style, STYLES)):
            styles.add(reading.style)
    marks = [name for mark, name in DECIMAL_NAMES.items() if mark in styles] or ["point"]
    if any(column.name == ROW_LABELS for column in readings):
        table.decisions.append("unnamed first column as row labels")
    table.decisions.append("decimal " + " and ".join(marks))
    table.decisions += [text for order, text in _ORDER_NAMES.items() if order in styles]
    gaps = ", ".join(gap or "empty" for gap in sorted(seen))
    table.decisions.append(f"gaps: {gaps}" if seen else "no gaps")
