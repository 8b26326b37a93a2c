"""Make drawn rows independent, and lay them out in folds that no order or name can change."""

from dataclasses import replace

import numpy as np
import pandas as pd

from featsieve import threads
from featsieve.inference.sample.drawing import Drawn
from featsieve.table.coded import running
from featsieve.table.evidence import Evidence

KEY_COLUMNS = 32
ODD = np.uint64(0x9E3779B97F4A7C15)


def hashed(values: np.ndarray) -> np.ndarray:
    """Well mixed 64-bit keys; equal numbers, and gaps, get equal ones."""
    if values.dtype.kind == "f":
        values = np.where(np.isnan(values), np.nan, values + 0.0)
    return np.asarray(pd.util.hash_array(values.ravel()).reshape(values.shape))


def content_keys(drawn: Drawn, leaders: np.ndarray, nominal: np.ndarray) -> np.ndarray:
    """A key for each row from its values in some columns, whatever their order and names."""
    lines = drawn.lines(leaders)
    for line in (lines[j] for j in np.flatnonzero(nominal[leaders])):
        levels = pd.factorize(line, use_na_sentinel=False)[0]
        line[:] = np.bincount(levels, drawn.weights).astype(np.float32)[levels]
    sizes = np.log1p(np.abs(np.nan_to_num(lines))) @ drawn.weights / drawn.weights.sum()
    return np.asarray((hashed(lines) * (hashed(sizes.astype(np.float32))[:, None] | 1)).sum(axis=0))


def identities(drawn: Drawn, columns: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Keys that are equal only for rows that agree in everything."""
    keys = keys * ODD + hashed(drawn.classes.astype(np.int64))
    for line in filter(len, (*drawn.outcomes.T, drawn.units, drawn.times)):
        keys = keys * ODD + hashed(line)
    for span in threads.spans(len(columns), 8 * KEY_COLUMNS):
        if not len(alike := np.flatnonzero(pd.Index(keys).duplicated(keep=False))):
            break
        lines = drawn.take(alike).lines(columns[span])
        keys[alike] += (hashed(lines) * (hashed(columns[span])[:, None] | 1)).sum(axis=0)
    return keys


def independent(
    drawn: Drawn, keys: np.ndarray, same: np.ndarray, evidence: Evidence, most: int
) -> tuple[Drawn, np.ndarray]:
    """One row for each piece of evidence, with its key.

    Equal rows are joined, and then split into as many as chance would have repeated.
    """
    _, first, distinct = np.unique(same, return_index=True, return_inverse=True)
    weights = np.bincount(distinct, drawn.weights)
    worth = 1 + np.maximum(weights - 1, 0) * evidence.chance_share
    lumps = evidence.lumps[drawn.classes[first]]
    worth = np.minimum(worth, weights / lumps) if evidence.lumps.max() > 1 else worth
    copies = np.maximum(np.rint(worth * min(most / worth.sum(), 1)), 1).astype(int)
    rows = replace(drawn.take(first.repeat(copies)), weights=(weights / copies).repeat(copies))
    numbers = np.arange(len(rows)) - running(copies)[:-1].repeat(copies)
    return rows, keys[first].repeat(copies) + numbers.astype(np.uint64)


def numbered_by_content(classes: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """The classes under numbers that do not depend on their names."""
    order = np.argsort(keys, kind="stable")
    return np.asarray(pd.factorize(classes[order])[0][order.argsort()])


def fold_numbers(drawn: Drawn, classes: np.ndarray, keys: np.ndarray, n_folds: int) -> np.ndarray:
    """Each row's fold: by its group, else by its block of time, else evenly within its class."""
    if len(drawn.units):
        units = np.unique(drawn.units, return_inverse=True)[1]
        sizes, unit_keys = np.bincount(units), np.zeros(units.max() + 1, np.uint64)
        np.add.at(unit_keys, units, keys)
        order = np.lexsort((unit_keys, -sizes, np.rint(np.bincount(units, classes) / sizes)))
        turns = order.argsort()[units]
    elif len(drawn.times):
        turns = np.searchsorted(np.sort(drawn.times), drawn.times) * n_folds // len(keys)
    else:
        turns = np.lexsort((keys, classes)).argsort()
    # Trees join neighbouring folds, so those are far apart in turn.
    turns %= n_folds
    return np.asarray(turns % 2 * (n_folds // 2) + turns // 2)
