"""Pair each partition of X with its rows of the target and the weights."""

from typing import Any

import numpy as np
import pandas as pd

from featsieve.distributed.provider import constant, task
from featsieve.errors import InputError
from featsieve.table.reading import is_dask
from featsieve.table.series import as_columns


def table_partitions(X: Any) -> list[Any]:
    if X.ndim != 2:
        raise InputError(f"X must be a table of rows and columns, but has {X.ndim} dimension(s).")
    return _delayed(X)


def _delayed(collection: Any) -> list[Any]:
    if hasattr(collection, "chunks") and collection.numblocks[1:] not in ((), (1,)):
        collection = collection.rechunk({1: -1})
    # Optimising may fuse the partitions of one collection differently from another's.
    found = collection.to_delayed(optimize_graph=False)
    return list(found.ravel() if isinstance(found, np.ndarray) else found)


def aligned(values: Any, name: str, X: Any, tables: list[Any]) -> list[Any]:
    """`values`, lazy or in memory, cut like the rows of X."""
    if values is None and name != "y":
        return [None] * len(tables)
    if is_dask(values):
        sizes = [getattr(item, "chunks", [[np.nan]])[0] for item in (X, values)]
        if sum(sizes[0]) == sum(sizes[1]):
            values = values.rechunk({0: sizes[0]})
        if len(found := _delayed(values)) != len(tables):
            raise InputError(
                f"X has {len(tables)} partitions but {name} has {len(found)}. Take both from one "
                "Dask frame, or repartition them alike."
            )
        return found
    if not isinstance(values, np.ndarray):
        values = pd.concat(as_columns(values), axis=1)
    known = getattr(X, "chunks", [[np.nan]])[0]
    lengths = (
        task(list, [task(len, t) for t in tables]).compute() if np.isnan(sum(known)) else known
    )
    if sum(lengths) != len(values):
        raise InputError(f"X has {sum(lengths)} rows but {name} has {len(values)} values.")
    ends = np.cumsum(lengths)
    rows = getattr(values, "iloc", values)
    return [constant(rows[end - n : end]) for n, end in zip(lengths, ends, strict=True)]
