"""A table that stays in its files until the workers of a Dask cluster read it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import dask
import dask.dataframe as dd

from featsieve.errors import InputError
from featsieve.io.options import ReadOptions
from featsieve.io.parts.finding import find_parts
from featsieve.io.parts.joining import agree, cut, join
from featsieve.io.pieces import Run
from featsieve.io.tables import Table, as_frame


@dataclass(kw_only=True)
class ClusterTable(Table):
    parts: list[Callable[[], Table]]
    run: Run
    frame: Any

    def take(self, names: Sequence[str]) -> Any:
        return self.frame[list(names)]


def load_on_cluster(client: Any, source: str, options: ReadOptions) -> ClusterTable:
    """Have the workers read every piece once, so that a misfit is named before the fit."""

    def run(work: Any, jobs: Sequence[Any]) -> list[Any]:
        return list(client.gather(client.map(work, jobs, pure=False)))

    folder = Path(source).expanduser().absolute()  # workers have folders of their own
    if isinstance(pieces := cut(find_parts(folder) or [folder], options, run), Table):
        raise InputError(f"{source} cannot be read on a cluster. Use Parquet or CSV.")
    parts, fields = agree(str(folder), pieces, options, run)
    fields["decisions"] = [f"{len(parts):,} partitions on a cluster", *fields["decisions"]]
    fields["source"] = source
    with dask.config.set({"dataframe.convert-string": False}):  # it would turn decimals into text
        meta = as_frame(parts[0].schema.empty_table())
        frame = dd.from_map(
            lambda part: as_frame(part.read()), parts, meta=meta, enforce_metadata=False
        )
    readers: list[Any] = [partial(join, [part], fields) for part in parts]
    return ClusterTable(parts=readers, run=run, frame=frame, **fields)
