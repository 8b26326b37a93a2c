"""Pair each partition of X with its rows of the target and the weights."""

from typing import Any

import numpy as np
import pandas as pd

from featsieve.distributed.provider import constant, task
from featsieve.errors import InputError
from featsieve.table.reading import is_dask
from featsieve.table.series import as_columns


def table_partitions(X: Any) -> list[Any]:
    """A task for each partition of a Dask frame or array, with all its columns."""
    if X.ndim != 2:
        raise InputError(f"X must be a table of rows and columns, but has {X.ndim} dimension(s).")
    return _delayed(X)


def _delayed(collection: Any) -> list[Any]:
    """A task for each partition. An array that is also cut between its columns is joined first."""
    if hasattr(collection, "chunks") and collection.numblocks[1:] not in ((), (1,)):
        collection = collection.rechunk({1: -1})
    # Optimising may fuse the partitions of one collection differently from another's.
    found = collection.to_delayed(optimize_graph=False)
    return list(found.ravel() if isinstance(found, np.ndarray) else found)


def _known_lengths(collection: Any) -> Any:
    """The rows in each chunk of a Dask array. A frame does not know them, and gives one NaN."""
    return getattr(collection, "chunks", [[np.nan]])[0]


def aligned(values: Any, name: str, X: Any, tables: list[Any]) -> list[Any]:
    """For each of the partitions `tables` of X, a task for its rows of `values`.

    `values` is the argument `name` of a fit, lazy or in memory. An optional one that is None gives
    None for each partition.
    """
    if values is None and name != "y":
        return [None] * len(tables)
    if is_dask(values):
        # Only arrays of known lengths can be cut anew. An unknown one is NaN, and equals nothing.
        if sum(_known_lengths(X)) == sum(_known_lengths(values)):
            values = values.rechunk({0: _known_lengths(X)})
        found = _delayed(values)
        if len(found) != len(tables):
            raise InputError(
                f"X has {len(tables)} partitions but {name} has {len(found)}. Take both from one "
                "Dask frame, or repartition them alike."
            )
        return found
    if not isinstance(values, np.ndarray):
        values = pd.concat(as_columns(values), axis=1)
    lengths = _known_lengths(X)
    if np.isnan(sum(lengths)):
        lengths = task(list, [task(len, table) for table in tables]).compute()
    if sum(lengths) != len(values):
        raise InputError(f"X has {sum(lengths)} rows but {name} has {len(values)} values.")
    ends = np.cumsum(lengths)
    rows = getattr(values, "iloc", values)
    return [constant(rows[end - n : end]) for n, end in zip(lengths, ends, strict=True)]
