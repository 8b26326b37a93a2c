"""A table that stays in its files until the workers of a Dask cluster read it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import dask
import dask.dataframe as dd

from featsieve.cells.arrays import to_pandas
from featsieve.io.options import ReadOptions
from featsieve.io.parts.finding import find_parts
from featsieve.io.parts.joining import cut_files, decide_schema, join
from featsieve.io.pieces import Piece, Run
from featsieve.io.tables import Table


@dataclass(kw_only=True)
class ClusterTable(Table):
    """A lazy Dask frame of the table, and a way to read each of its pieces on a worker."""

    parts: Sequence[Callable[[], Table]]  # for `run` to call on the workers
    run: Run
    frame: Any

    def take(self, names: Sequence[str]) -> Any:
        return self.frame[list(names)]


def load_on_cluster(client: Any, source: str, options: ReadOptions) -> ClusterTable:
    """Have the workers read every piece once, so that a bad cell is reported before the fit."""

    def run(work: Any, jobs: Sequence[Any]) -> list[Any]:
        return list(client.gather(client.map(work, jobs, pure=False)))

    path = Path(source).expanduser().absolute()  # workers have folders of their own
    pieces: Any = cut_files(find_parts(path) or [path], options, run)
    table = Table(source=str(path), options=options)
    pieces = decide_schema(pieces, table, run)
    table.decisions.insert(0, f"{len(pieces):,} partitions on a cluster")
    meta = to_pandas(pieces[0].schema.empty_table())
    with dask.config.set({"dataframe.convert-string": False}):  # it would turn decimals into text
        frame = dd.from_map(_partition, pieces, meta=meta, enforce_metadata=False)
    parts = [partial(join, [piece], table) for piece in pieces]
    return ClusterTable(parts=parts, run=run, frame=frame, **vars(table))


def _partition(piece: Piece) -> Any:
    return to_pandas(piece.read_in_schema())
