"""Naming and typing the columns of a text table, once for all the grids that hold its rows.

A grid is a block of cells. Its scan counts each column's cells by their traits (number, date, gap
and so on), and a column's tally joins those counts. A key is a column's name, or else its position.
"""

from collections import defaultdict
from dataclasses import replace
from functools import cache, partial

import pyarrow as pa
import pyarrow.compute as pc

from featsieve.cells import inference, traits
from featsieve.cells.arrays import TEXT, matches, trimmed
from featsieve.cells.inference import STYLES, Context, Doubt, infer_type, shown_styles, text_parser
from featsieve.cells.numbers import Gaps
from featsieve.cells.parser import Parser
from featsieve.cells.tally import Group, Tally
from featsieve.errors import InputError, Message
from featsieve.io.names import ROW_LABELS, clean_names, default_name
from featsieve.io.options import ColumnChoice
from featsieve.io.pieces import Run, check_same_columns, kind_conflict
from featsieve.io.tables import Table
from featsieve.io.text import notes
from featsieve.io.text.grid import Grid, Key, Scans, Tallies
from featsieve.io.text.totals import find_totals

_MAX_NOTES = 5


def type_columns(grids: list[Grid], table: Table, run: Run) -> dict[Grid, int]:
    """Give the grids their names and parsers, and record in `table` what was decided.

    Return the number of rows of each grid that has any.
    """
    scans = _scan(grids, run)
    totals = find_totals(scans, run)
    if totals:
        line = totals[0].line_of(scans[totals[0]].n_rows - 1)
        table.decisions.append(f"totals on line {line} left out")
        for grid in totals:
            grid.has_totals = True
        scans = _scan(grids, run)
    if not scans:
        return {}
    tallies = _merge_scans(scans)
    names = _final_names(scans, tallies)
    as_labels = _chosen_keys(names, table.options.categorical)
    as_text = _chosen_keys(names, table.options.hinted_text)
    as_text.update(*(grid.text_keys for grid in scans))
    # The fast path (trait PLAIN) keeps no spellings. Scan again without it wherever they matter.
    slow_keys = _keys_to_rescan(tallies, as_labels | as_text, scans)
    if slow_keys:
        for grid in scans:
            grid.slow_keys = grid.slow_keys | slow_keys
        scans = _scan(list(scans), run)
        tallies = _merge_scans(scans)
    # Integers such as 1, 2 and 3 are the only labels that a number spells as they were.
    as_text |= {key for key in as_labels if not _keeps_labels_intact(tallies[key])}
    parsers = _choose_parsers(names, tallies, as_text, scans, table)
    notes.keep_na_as_level(names, tallies, parsers, scans, table)
    if (n_notes := len(table.notes)) > _MAX_NOTES:
        table.notes[_MAX_NOTES:] = [Message(f"{n_notes:,} columns in all have such values.")]
    notes.describe_styles(names, tallies, parsers, scans, table)
    for grid in scans:
        grid.names = names
        grid.parsers = parsers
    return {grid: scan.n_rows for grid, scan in scans.items()}


def _scan(grids: list[Grid], run: Run) -> Scans:
    scans = zip(grids, run(Grid.scan, grids), strict=True)
    return {grid: scan for grid, scan in scans if scan.n_rows}


def _merge_scans(scans: Scans) -> Tallies:
    """Add up the scans. Columns with the very same groups, as plain ones have, share a tally."""
    groups: dict[Key, list[Group]] = defaultdict(list)
    for scan in scans.values():
        for key, own in scan.groups.items():
            groups[key] += own
    shared: dict[tuple[int, ...], Tally] = {}
    return {key: shared.setdefault(tuple(map(id, own)), Tally(own)) for key, own in groups.items()}


def _final_names(scans: Scans, tallies: Tallies) -> dict[Key, str]:
    """The final name of each column that has a name or a value, in the order of the first file."""
    unnamed = {key: tally for key, tally in tallies.items() if isinstance(key, int)}
    empty = {k for k, own in unnamed.items() if own.all_have(traits.GAP) and own.spellings == {""}}
    keys_by_file = {grid.source: [key for key in grid.keys if key not in empty] for grid in scans}
    shown = {key: key if isinstance(key, str) else default_name(key + 1) for key in tallies}
    check_same_columns({file: map(shown.get, keys) for file, keys in keys_by_file.items()})
    keys = next(iter(keys_by_file.values()))
    labels = [ROW_LABELS] if len(keys) > 1 and keys[0] == 0 and _has_row_labels(scans) else []
    names = clean_names(key if isinstance(key, str) else "" for key in keys[len(labels) :])
    return dict(zip(keys, labels + names, strict=True))


def _has_row_labels(scans: Scans) -> bool:
    """Whether an unnamed first column tells the rows of each file apart, and has no decimals."""
    chunks_by_file = defaultdict(list)
    for grid, scan in scans.items():
        if scan.unnamed_first is None or matches(scan.unnamed_first, r"^\s*-?\d*[.,]\d+\s*$").any():
            return False
        chunks_by_file[grid.source].append(scan.unnamed_first)
    columns = map(pa.chunked_array, chunks_by_file.values())
    return all(len(column.unique()) == len(column) for column in columns)


def _chosen_keys(names: dict[Key, str], choose: ColumnChoice) -> set[Key]:
    chosen = set(choose([name for name in names.values() if name != ROW_LABELS]))
    return {key for key, name in names.items() if name in chosen}


def _keys_to_rescan(tallies: Tallies, declared: set[Key], scans: Scans) -> set[Key]:
    """The columns that took the fast path in some grid, but may not be what they seemed there."""
    plain = {key for key, tally in tallies.items() if tally.traits & traits.PLAIN}
    # Where commas may be decimal, even a plain 1.234 may be over a thousand. Not so in a sheet.
    options = next(iter(scans)).options
    tried = {grid.decimal_mark for grid in scans if "separator" in grid.hints}
    marks = shown_styles(set(tallies.values()), "decimal") | {options.hints.get("decimal")}
    if not options.decimal and tried and (None in tried or len((marks - {None}) | tried) > 1):
        return plain

    @cache
    def is_mixed(tally: Tally) -> bool:
        is_of_one_kind = not (tally.traits & traits.NUMBER and tally.traits & traits.DATE)
        return not (is_of_one_kind and tally.all_have(traits.PLAIN | traits.NUMBER_GAP))

    return {key for key in plain if key in declared or is_mixed(tallies[key])}


def _keeps_labels_intact(tally: Tally) -> bool:
    is_exact = tally.all_have(traits.DIGITS | traits.GAP) and not tally.traits & traits.CODE
    return is_exact or not tally.traits & traits.VALUE


def _table_context(tallies: Tallies, grid: Grid, table: Table) -> Context:
    """The table's decimal mark and order of dates, for a column whose own cells fit either."""
    options = table.options
    shown = {option: shown_styles(set(tallies.values()), option) for option in STYLES}
    usual = {}
    for option in STYLES:
        hint = options.hints.get(option)
        if option == "decimal" and options.hints.get("separator") != grid.hints.get("separator"):
            hint = None  # it comes from a file of another dialect
        given_earlier = hint if option in options.hints.get("given", ()) else None
        agreed = min(shown[option]) if len(shown[option]) == 1 else None
        usual[option] = getattr(options, option) or given_earlier or agreed or hint or ""
    table.hints |= {option: style for option, style in usual.items() if style}  # for later files
    if grid.hints.get("separator") == "," and not shown["decimal"]:
        usual["decimal"] = usual["decimal"] or "."
    given = {option: getattr(options, option) for option in STYLES}
    stray_words = options.given_or_hinted("stray_words")
    return Context(options.gap_rule, given, usual, stray_words, "." in shown["decimal"])


def _choose_parsers(
    names: dict[Key, str], tallies: Tallies, as_text: set[Key], scans: Scans, table: Table
) -> dict[Key, Parser]:
    """The parser of each column. An unclear one is an error, unless the options allow it."""
    options = table.options
    context = _table_context(tallies, next(iter(scans)), table)
    infer = cache(partial(infer_type, context=context))
    lenient = _chosen_keys(names, options.lenient)
    parsers = {}
    for key, name in names.items():
        tally = tallies[key]
        if name == ROW_LABELS:
            parsers[key] = Parser(TEXT, Gaps(), is_verbatim=True)
        elif key in as_text:
            parsers[key] = text_parser(tally, context.gaps)
        elif key in lenient:
            parsers[key], _ = infer_type(tally, replace(context, stray_words="text"))
        else:
            parsers[key], doubt = infer(tally)
            if doubt is not None:
                _report_doubt(doubt, key, name, scans, table)
            if parsers[key].type == TEXT and tally.traits & (traits.VALUE | traits.BOOLEAN):
                table.nominal.append(name)  # or the fit would type its text a second time
                if not options.allow_unclear and options.stray_words != "text":
                    _check_files_agree(key, name, scans)
        if parsers[key].type == TEXT:
            table.notes += notes.lookalike_notes(name, tally)
    return parsers


def _report_doubt(doubt: Doubt, key: Key, name: str, scans: Scans, table: Table) -> None:
    """Raise the doubt or note it, with the line of the first cell that it is about."""
    if doubt.outcome == "unclear" and table.options.allow_unclear:
        word = min(doubt.cells.spellings)[:40]
        stays = f"Column {name!r} stays text, since {word!r} {doubt.problem}."
        table.unclear[name] = Message(stays, doubt.advice)
        return
    if doubt.outcome != "unclear" and len(table.notes) >= _MAX_NOTES:
        table.notes.append(Message())  # only counted, since finding a line is slow
        return
    first = doubt.cells.groups[0]
    grid = next(grid for grid in scans if any(own is first for own in scans[grid].groups[key]))
    cells = trimmed(grid.cells()[key])
    row = pc.index(pc.is_in(cells, pa.array(doubt.cells.spellings, TEXT)), True).as_py()
    line = grid.line_of(row)
    place = f" on line {line}" if line else ""
    if grid.source != next(iter(scans)).source:
        place += f" of {grid.source}"
    found = f"{cells[row].as_py()[:40]!r} in column {name!r}{place} {doubt.problem}"
    if doubt.outcome == "unclear":
        raise InputError(f"Cannot read {grid.source}. {found}.", doubt.advice, line=line)
    outcomes = {"gaps": ": read as missing.", "labels": ", so the column is read as labels."}
    table.notes.append(Message(found, outcomes[doubt.outcome], doubt.advice))


def _check_files_agree(key: Key, name: str, scans: Scans) -> None:
    """A column that is all numbers in one file and text in another is likely a mistake."""
    shared: dict[str, int] = {}  # by file, the traits that all its values have
    for grid, scan in scans.items():
        for group in scan.groups[key]:
            if not group.traits & traits.NUMBER_GAP:
                shared[grid.source] = shared.get(grid.source, -1) & group.traits
    kinds = inference.KINDS | {"booleans": traits.BOOLEAN}
    file_by_kind = {
        next((kind for kind in kinds if own & kinds[kind]), "text"): file
        for file, own in shared.items()
    }
    if len(file_by_kind) > 1:
        raise kind_conflict(name, file_by_kind)
