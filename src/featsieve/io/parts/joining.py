"""From files to pieces that agree, and from those to one table. A single file goes this way too."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from featsieve import threads
from featsieve.errors import FeatsieveWarning, InputError
from featsieve.io.formats import FORMATS, check_options_apply, format_of
from featsieve.io.limits import check_size
from featsieve.io.names import ROW_LABELS
from featsieve.io.options import ReadOptions
from featsieve.io.parts.finding import folder_columns
from featsieve.io.parts.schema import common_types, outline
from featsieve.io.pieces import Piece, Run, check_same_columns
from featsieve.io.source import Source, as_file, failures_named, source_name
from featsieve.io.tables import DenseTable, Table
from featsieve.io.text.grid import Grid, Sheet, columns_of
from featsieve.io.text.settling import settle

in_threads: Run = partial(threads.run, stage="reading")


def cut(sources: Sequence[Source], options: ReadOptions, run: Run) -> list[Piece] | Table:
    """The pieces of the files, or the table if the one file is of a format that is read whole."""
    ((_, first),) = found = run(partial(_cut_file, options), sources[:1])
    if isinstance(first, list) and len(sources) > 1:  # refuse before the others are unpacked
        sizes = [Path(str(source)).stat().st_size + 1 for source in sources]
        check_size("The parts", sum(p.n_bytes for p in first) * sum(sizes) // sizes[0], options)
    # What the first part shows holds for those that leave a doubt.
    shown = first[0].habits if isinstance(first, list) and first else {}
    habits = options.habits | {k: shown[k] for k in shown.keys() & {"header", "names", "encoding"}}
    found += run(partial(_cut_file, replace(options, habits=habits)), sources[1:])
    check_options_apply({kind for kind, _ in found}, options)
    if whole := next((own for _, own in found if isinstance(own, Table)), None):
        if len(sources) > 1 or options.on_cluster:
            raise InputError(f"{whole.source} cannot be read as a part. Use Parquet or CSV.")
        return whole
    pieces = [piece for _, own in found for piece in own]
    check_size("The parts", sum(piece.n_bytes for piece in pieces), options)
    return pieces


def _cut_file(options: ReadOptions, source: Source) -> tuple[str, Any]:
    with failures_named(name := source_name(source)):
        kind = format_of(file := as_file(source, options, name), options)
        read = FORMATS[kind].read(file, options) if file.size else []
    return kind, replace(read, source=name, options=options) if isinstance(read, Table) else read


def agree(pieces: list[Piece], table: Table, run: Run) -> list[Piece]:
    """Decide the rest, and enter it in `table`. Return the pieces that have rows."""
    lengths = settle([piece for piece in pieces if isinstance(piece, Grid)], table, run)
    stored = [piece for piece in pieces if not isinstance(piece, Grid)]
    found: dict[Piece, Any] = dict(zip(stored, run(outline, stored), strict=True))
    text_types = {name: how.type for g in list(lengths)[:1] for name, how in g.readings.values()}
    found |= {grid: (n_rows, text_types) for grid, n_rows in lengths.items()}
    if not (pieces := [piece for piece in pieces if piece in found and all(found[piece])]):
        raise InputError(f"Cannot read {table.source}. It is empty, or has no rows of data.")
    types = common_types({piece: found[piece][1] for piece in pieces}, table.options, run)
    constants = _from_folders(table.source, [piece.source for piece in pieces], types)
    labels = {ROW_LABELS: types[ROW_LABELS]} if ROW_LABELS in types else {}
    schema = pa.schema(labels | {name: column.type for name, column in constants.items()} | types)
    for i, piece in enumerate(pieces):
        piece.schema, piece.constants = schema, {name: own[i] for name, own in constants.items()}

    table.names, table.n_rows = schema.names[len(labels) :], sum(found[p][0] for p in pieces)
    table.decisions[:0] = pieces[0].decisions
    skipped = set().union(*(piece.habits.get("skipped", ()) for piece in pieces))
    table.habits |= pieces[0].habits | {"skipped": sorted(skipped)}
    guesses = {piece.habits.get("encoding"): piece.notes for piece in reversed(pieces)}
    for note in [note for notes in guesses.values() for note in notes] + table.notes:
        warnings.warn(FeatsieveWarning(note), stacklevel=2)
    return pieces


def _from_folders(source: str, files: list[str], known: dict[str, Any]) -> dict[str, Any]:
    """For each name such as site=A that is no column of the files, the value in each piece."""
    rows = [folder_columns(source, file) for file in files]
    check_same_columns(dict(zip(files, rows, strict=True)))
    if not (keys := [key for key in rows[0] if key not in known]):
        return {}
    columns = columns_of([[row[key] for key in keys] for row in rows], len(keys))
    sheet = Sheet(source=source, keys=[*keys], options=ReadOptions(lenient=set), columns=columns)
    settle([sheet], Table(options=sheet.options), in_threads)
    return dict(zip(keys, sheet.read().columns, strict=True))


def join(pieces: list[Piece], table: Table) -> DenseTable:
    def spellings(names: Sequence[str]) -> dict[str, Any]:
        grids = [piece for piece in pieces if isinstance(piece, Grid)]
        if len(grids) < len(pieces) or len({grid.habits.get("separator") for grid in grids}) > 1:
            return {}
        spelled = in_threads(lambda grid: grid.spelled(names), grids)
        return {name: pa.chunked_array([own[name] for own in spelled]) for name in spelled[0]}

    stored = pa.concat_tables(in_threads(Piece.fitted, pieces))
    return DenseTable(stored=stored, spellings=spellings, **vars(table))
