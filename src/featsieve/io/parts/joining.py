"""From files to pieces, from those to one schema, and then to one table.

A piece is some rows of one file, and a grid is a piece of text. A single file goes this way too, so
a result does not depend on how the rows are divided. `run` maps a function in threads or on Dask.
"""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from featsieve import threads
from featsieve.cells.arrays import TEXT
from featsieve.errors import FeatsieveWarning, InputError
from featsieve.io.formats import FORMATS, check_options_apply, format_of
from featsieve.io.limits import check_size
from featsieve.io.names import ROW_LABELS
from featsieve.io.options import ReadOptions
from featsieve.io.parts.finding import folder_columns
from featsieve.io.parts.schema import Types, common_types, kind_of, length_and_types
from featsieve.io.pieces import Piece, Run, check_same_columns
from featsieve.io.source import Source, as_file, failures_named, source_name
from featsieve.io.tables import DenseTable, Table
from featsieve.io.text.column_types import type_columns
from featsieve.io.text.grid import Grid, MemoryGrid, columns_of

in_threads: Run = partial(threads.run, stage="reading")


def cut_files(sources: Sequence[Source], options: ReadOptions, run: Run) -> list[Piece] | Table:
    """The pieces of the files, or the table if the one file is of a format that is read whole."""
    found = run(partial(_cut_file, options), sources[:1])
    _, first = found[0]
    if len(sources) > 1 and isinstance(first, list) and first:
        # Refuse too large a table before the other files are unpacked.
        sizes = [Path(str(source)).stat().st_size + 1 for source in sources]
        check_size("The parts", sum(p.n_bytes for p in first) * sum(sizes) // sizes[0], options)
        # What the first part shows holds for those that leave a doubt.
        shown = {k: v for k, v in first[0].hints.items() if k in ("header", "names", "encoding")}
        options = replace(options, hints=options.hints | shown)
    found += run(partial(_cut_file, options), sources[1:])
    check_options_apply({format_name for format_name, _ in found}, options)
    whole = next((own for _, own in found if isinstance(own, Table)), None)
    if whole is not None:
        if len(sources) > 1 or options.on_cluster:
            raise InputError(f"{whole.source} cannot be read as a part. Use Parquet or CSV.")
        return whole
    pieces = [piece for _, own in found for piece in own]
    check_size("The parts", sum(piece.n_bytes for piece in pieces), options)
    return pieces


def _cut_file(options: ReadOptions, source: Source) -> tuple[str, Any]:
    """The name of the file's format, and its pieces or its whole table."""
    name = source_name(source)
    with failures_named(name):
        file = as_file(source, options, name)
        format_name = format_of(file, options)
        read = FORMATS[format_name].read(file, options) if file.size else []
    if isinstance(read, Table):
        read = replace(read, source=name, options=options)
    return format_name, read


def decide_schema(pieces: list[Piece], table: Table, run: Run) -> list[Piece]:
    """Give the pieces one schema, fill in `table` and warn. Return the pieces that have rows."""
    grid_lengths = type_columns([piece for piece in pieces if isinstance(piece, Grid)], table, run)
    typed = [piece for piece in pieces if not isinstance(piece, Grid)]
    lengths: dict[Piece, int] = {}
    types_of: dict[Piece, Types] = {}
    for piece, outline in zip(typed, run(length_and_types, typed), strict=True):
        lengths[piece], types_of[piece] = outline
    if grid_lengths:
        first = next(iter(grid_lengths))
        grid_types = {name: first.parsers[key].type for key, name in first.names.items()}
        lengths.update(grid_lengths.items())
        types_of |= dict.fromkeys(grid_lengths, grid_types)
    pieces = [piece for piece in pieces if lengths.get(piece) and types_of[piece]]
    if not pieces:
        raise InputError(f"Cannot read {table.source}. It is empty, or has no rows of data.")

    types = common_types({piece: types_of[piece] for piece in pieces}, table.options, run)
    hinted_text = table.options.hinted_text(list(types))
    types |= {name: TEXT for name in hinted_text if kind_of(types[name]) == "numbers"}
    constants = _from_folders(table, [piece.source for piece in pieces], types)
    labels = {ROW_LABELS: types[ROW_LABELS]} if ROW_LABELS in types else {}
    schema = pa.schema(labels | {name: column.type for name, column in constants.items()} | types)
    for i, piece in enumerate(pieces):
        piece.schema = schema
        piece.constants = {name: column[i] for name, column in constants.items()}

    table.schema = schema
    table.names = schema.names[len(labels) :]
    table.n_rows = sum(lengths[piece] for piece in pieces)
    table.decisions[:0] = pieces[0].decisions
    skipped = set().union(*(piece.hints.get("skipped", ()) for piece in pieces))
    table.hints |= pieces[0].hints | {"skipped": sorted(skipped)}
    notes_by_encoding = {piece.hints.get("encoding"): piece.notes for piece in reversed(pieces)}
    for note in [note for notes in notes_by_encoding.values() for note in notes] + table.notes:
        warnings.warn(FeatsieveWarning(note), stacklevel=2)
    return pieces


def _from_folders(table: Table, files: list[str], known: dict[str, Any]) -> dict[str, pa.Array]:
    """For each name such as site=A that is no column of the files, its value for each file."""
    rows = [folder_columns(table.source, file) for file in files]
    check_same_columns(dict(zip(files, rows, strict=True)))
    keys = [key for key in rows[0] if key not in known]
    if not keys:
        return {}
    columns = columns_of([[row[key] for key in keys] for row in rows], len(keys))
    options = ReadOptions(lenient=set, hints={"text": table.options.hinted_text(keys)})
    grid = MemoryGrid(source=table.source, keys=[*keys], options=options, columns=columns)
    type_columns([grid], Table(options=options), in_threads)
    return dict(zip(keys, grid.read().columns, strict=True))


def join(pieces: list[Piece], table: Table) -> DenseTable:
    """Read the pieces into one table in memory."""
    stored = pa.concat_tables(in_threads(Piece.read_in_schema, pieces))
    return DenseTable(stored=stored, spellings=partial(_spellings, pieces), **vars(table))


def _spellings(pieces: list[Piece], names: Sequence[str]) -> dict[str, pa.ChunkedArray]:
    """These columns as they were spelled, if all pieces are text of one dialect."""
    grids = [piece for piece in pieces if isinstance(piece, Grid)]
    if len(grids) < len(pieces) or len({grid.hints.get("separator") for grid in grids}) > 1:
        return {}
    wanted = set(names)
    keys = {name: key for key, name in grids[0].names.items() if name in wanted}
    chunks = in_threads(lambda grid: list(map(grid.cells().get, keys.values())), grids)
    return dict(zip(keys, map(pa.chunked_array, zip(*chunks, strict=True)), strict=True))
