"""A table that stays in its files until the workers of a Dask cluster read it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import dask
import dask.dataframe as dd

from featsieve.io.options import ReadOptions
from featsieve.io.parts.finding import find_parts
from featsieve.io.parts.joining import agree, cut, join
from featsieve.io.pieces import Run
from featsieve.io.tables import Table, as_frame


@dataclass(kw_only=True)
class ClusterTable(Table):
    parts: Sequence[Callable[[], Table]]  # for `run` to call on the workers
    run: Run
    frame: Any

    def take(self, names: Sequence[str]) -> Any:
        return self.frame[list(names)]


def load_on_cluster(client: Any, source: str, options: ReadOptions) -> ClusterTable:
    """Have the workers read every piece once, so that a misfit is named before the fit."""

    def run(work: Any, jobs: Sequence[Any]) -> list[Any]:
        return list(client.gather(client.map(work, jobs, pure=False)))

    path = Path(source).expanduser().absolute()  # workers have folders of their own
    pieces: Any = cut(find_parts(path) or [path], options, run)
    pieces = agree(pieces, table := Table(source=str(path), options=options), run)
    table.decisions.insert(0, f"{len(pieces):,} partitions on a cluster")
    meta = as_frame(pieces[0].schema.empty_table())
    with dask.config.set({"dataframe.convert-string": False}):  # it would turn decimals into text
        frame = dd.from_map(
            lambda p: as_frame(p.fitted()), pieces, meta=meta, enforce_metadata=False
        )
    parts = [partial(join, [piece], table) for piece in pieces]
    return ClusterTable(parts=parts, run=run, frame=frame, **vars(table))
