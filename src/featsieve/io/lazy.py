"""A table that stays in its files until the workers of a Dask cluster read it."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import dask
import dask.dataframe as dd
import pandas as pd
from distributed import Client

from featsieve import progress
from featsieve.errors import FeatsieveWarning
from featsieve.io.options import ReadOptions
from featsieve.io.pieces import Piece, cut
from featsieve.io.schema import Outline, Schema
from featsieve.io.tables import Table

_MOST_NOTES = 5


@dataclass(kw_only=True)
class LazyTable(Table):
    frame: Any
    length: int

    @property
    def n_rows(self) -> int:
        return self.length

    def to_frame(self) -> Any:
        return self.frame

    def take(self, names: Sequence[str]) -> Any:
        return self.frame[list(names)]

    features = take

    def column(self, name: str) -> Any:
        return self.frame[name]


def load_lazily(client: Client, source: str, paths: list[Path], **settings: Any) -> LazyTable:
    """Have the workers read every piece once, so that a misfit is named before the fit."""
    progress.report("checking the parts")
    options = ReadOptions.of(**settings)
    pieces = [piece for path in paths for piece in cut(path, settings)]
    found = client.gather(client.map(_outline, pieces, pure=False))
    for note in [note for _, notes in found for note in notes][:_MOST_NOTES]:
        warnings.warn(note, FeatsieveWarning, stacklevel=2)
    outlines = [outline for outline, _ in found if outline]
    filled = [piece for piece, (outline, _) in zip(pieces, found, strict=True) if outline]
    schema = Schema.of(source, outlines, options)
    with dask.config.set({"dataframe.convert-string": False}):  # it would turn decimals into text
        frame = dd.from_map(
            _frame, filled, args=[schema], meta=schema.empty(), enforce_metadata=False
        )
    return LazyTable(
        names=schema.names,
        source=source,
        options=options,
        decisions=[f"{len(filled):,} partitions on a cluster", *schema.decisions],
        frame=frame,
        length=sum(outline.n_rows for outline in outlines),
    )


def _outline(piece: Piece) -> tuple[Outline | None, list[str]]:
    with warnings.catch_warnings(record=True, action="always", category=FeatsieveWarning) as notes:
        table = piece.read()
    if table is None:
        return None, []
    return Outline.of(table), [f"In {table.source}: {note.message}" for note in notes]


def _frame(piece: Piece, schema: Schema) -> pd.DataFrame:
    with warnings.catch_warnings(action="ignore", category=FeatsieveWarning):
        table = piece.read()
    return schema.empty() if table is None else schema.conformed(table)
