"""From files to pieces that agree, and from those to one table. A single file goes this way too."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pyarrow as pa

from featsieve import threads
from featsieve.errors import FeatsieveWarning, InputError, Message
from featsieve.io.formats import FORMATS, check_options_apply, format_of
from featsieve.io.limits import check_size
from featsieve.io.names import ROW_LABELS
from featsieve.io.options import ReadOptions
from featsieve.io.parts.finding import folder_columns
from featsieve.io.parts.schema import Types, common_types, outline
from featsieve.io.pieces import Piece, Run, check_same_columns
from featsieve.io.source import Source, as_file, failures_named, source_name
from featsieve.io.tables import DenseTable, Table
from featsieve.io.text.grid import Grid, Sheet, columns_of
from featsieve.io.text.settling import settle

_MOST_NOTES = 6


@dataclass
class Part:
    """A piece, and what makes it fit the others."""

    piece: Piece
    schema: pa.Schema
    constants: dict[str, pa.Scalar]  # from the names of its folders

    def read(self) -> pa.Table:
        table, self.piece.held = self.piece.read(), None
        for name, value in self.constants.items():
            table = table.append_column(name, pa.repeat(value, len(table)))
        if table.schema != self.schema:
            columns = zip(table.select(self.schema.names).columns, self.schema.types, strict=True)
            fitted = [
                pa.nulls(len(c), t) if c.null_count == len(c) else c.cast(t, safe=False)
                for c, t in columns
            ]
            table = pa.table(fitted, schema=self.schema)
        return table


def in_threads(work: Any, jobs: Sequence[Any]) -> list[Any]:
    return threads.run(work, jobs, "reading")


def cut(sources: Sequence[Source], options: ReadOptions, run: Run) -> list[Piece] | Table:
    """The pieces of the files, or the table if the one file is of a format that is read whole."""
    found = run(partial(_cut_file, options), sources[:1])
    if isinstance(first := found[0][1], Table) and len(sources) == 1:
        check_options_apply({found[0][0]}, options)
        return first
    # What the first part shows holds for those that leave a doubt.
    shown = first[0].habits if isinstance(first, list) and first else {}
    habits = options.habits | {k: shown[k] for k in shown.keys() & {"header", "names", "encoding"}}
    found += run(partial(_cut_file, replace(options, habits=habits)), sources[1:])
    check_options_apply({kind for kind, _ in found}, options)
    if whole := next((own for _, own in found if isinstance(own, Table)), None):
        raise InputError(f"{whole.source} cannot be read as a part. Use Parquet or CSV.")
    pieces = [piece for _, own in found for piece in own]
    check_size("The parts", sum(piece.n_bytes for piece in pieces), options)
    return pieces


def _cut_file(options: ReadOptions, source: Source) -> tuple[str, Any]:
    with failures_named(name := source_name(source)):
        kind = format_of(file := as_file(source, options, name), options)
        read = FORMATS[kind].read(file, options) if file.size else []
    return kind, replace(read, source=name, options=options) if isinstance(read, Table) else read


def agree(
    source: str, pieces: list[Piece], options: ReadOptions, run: Run
) -> tuple[list[Part], dict[str, Any]]:
    """Decide what is left to decide. Return the parts, and the fields of their `Table`."""
    text = settle([piece for piece in pieces if isinstance(piece, Grid)], options, run)
    stored = [piece for piece in pieces if not isinstance(piece, Grid)]
    found: dict[Any, tuple[int, Types]] = dict(zip(stored, run(outline, stored), strict=True))
    found |= {grid: (n_rows, text.types) for grid, n_rows in text.n_rows.items()}
    if not (pieces := [piece for piece in pieces if piece in found and all(found[piece])]):
        raise InputError(f"Cannot read {source}. It is empty, or has no rows of data.")
    types = common_types({piece: found[piece][1] for piece in pieces}, options, run)
    constants = _from_folders(source, [piece.source for piece in pieces], types)
    labels = {ROW_LABELS: types[ROW_LABELS]} if ROW_LABELS in types else {}
    schema = pa.schema(labels | {name: column.type for name, column in constants.items()} | types)

    notes: list[Message] = [note for piece in pieces for note in piece.notes]
    for note in [*dict.fromkeys(notes)][:_MOST_NOTES] + text.notes:
        warnings.warn(FeatsieveWarning(note), stacklevel=2)
    skipped = {checksum for piece in pieces for checksum in piece.habits.get("skipped", ())}
    return [
        Part(piece, schema, {name: column[i] for name, column in constants.items()})
        for i, piece in enumerate(pieces)
    ], {
        "names": schema.names[len(labels) :],
        "n_rows": sum(found[piece][0] for piece in pieces),
        "source": source,
        "options": options,
        "decisions": pieces[0].decisions + text.decisions,
        "habits": pieces[0].habits | text.habits | {"skipped": sorted(skipped)},
        "unclear": text.unclear,
    }


def _from_folders(source: str, files: list[str], types: Types) -> dict[str, Any]:
    """For each name such as site=A that is no column of the files, the value in each piece."""
    rows = [folder_columns(source, file) for file in files]
    check_same_columns(list(zip(files, rows, strict=True)))
    if not (keys := [key for key in rows[0] if key not in types]):
        return {}
    columns = columns_of([[row[key] or "" for key in keys] for row in rows], len(keys))
    options = ReadOptions(lenient=["all"])
    sheet = Sheet(source=source, decisions=[], keys=list(keys), options=options, columns=columns)
    settle([sheet], options, in_threads)
    return dict(zip(keys, sheet.read().columns, strict=True))


def join(parts: list[Part], fields: dict[str, Any]) -> DenseTable:
    def spellings(names: Sequence[str]) -> dict[str, Any]:
        grids = [part.piece for part in parts if isinstance(part.piece, Grid)]
        if len(grids) < len(parts) or len({grid.habits.get("separator") for grid in grids}) > 1:
            return {}
        spelled = in_threads(lambda grid: grid.spelled(names), grids)
        return {name: pa.chunked_array([own[name] for own in spelled]) for name in spelled[0]}

    stored = pa.concat_tables(in_threads(Part.read, parts))
    return DenseTable(stored=stored, spellings=spellings, **fields)
