"""Draw a sample of independent rows from a table in memory or on a cluster."""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from featsieve import threads
from featsieve.information.provider import Provider, total
from featsieve.information.statistics import Statistics
from featsieve.picks import ranking
from featsieve.sample.folds import assign_folds
from featsieve.table.coded import Part, running
from featsieve.table.columns import Block, Columns
from featsieve.table.evidence import Evidence
from featsieve.table.scheme import Scheme

KEY_COLUMNS = 32
ODD = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class Sample:
    """n independent rows, sorted by fold and within a fold by key. Each array has n entries."""

    scheme: Scheme  # what is known of the whole table: its columns and its target
    raw: Columns  # the values, of at least the columns that were asked for
    rows: np.ndarray  # the positions in `raw`
    classes: np.ndarray  # numbered as in the coded table
    outcomes: np.ndarray  # (n, outcomes), as `Target.outcomes` gives them; empty for classes
    weights: np.ndarray  # the user's, over the chance of being drawn; their mean is 1
    groups: np.ndarray | None  # numbered from 0
    times: np.ndarray | None
    keys: np.ndarray  # random 64-bit numbers, fixed by the seed and a row's contents
    folds: np.ndarray
    is_complete: bool  # does it hold all rows of the table?

    def __len__(self) -> int:
        return len(self.rows)

    def values(self, columns: np.ndarray) -> np.ndarray:
        """(columns, n) floats, with level numbers for a nominal column and NaN for a gap."""
        return self.raw.lines(columns, self.rows)


def draw_sample(stats: Statistics, columns: np.ndarray, max_rows: int, seed: int) -> Sample:
    """About `max_rows` rows at most, with the values of the rising `columns`."""
    scheme = stats.scheme
    drawn, shares = draw(stats.provider, columns, max_rows, seed)
    key_columns = ranking(stats.relevance + scheme.split_gain, columns, KEY_COLUMNS)
    keys = content_keys(drawn, key_columns, scheme.nominal)
    same = identities(drawn, columns, keys)
    drawn, keys = independent(drawn, keys, same, scheme.evidence, 2 * max_rows)
    drawn.weights = drawn.weights / shares[drawn.classes]
    keys = hashed(keys + np.uint64(seed))

    strata = drawn.classes
    if not scheme.target.ordered:
        strata = numbered_by_content(strata, keys)
    groups = np.unique(drawn.units, return_inverse=True)[1] if len(drawn.units) else None
    folds = assign_folds(keys, strata, groups, drawn.times if len(drawn.times) else None)
    order = np.lexsort((keys, folds))
    drawn = drawn.take(order)
    return Sample(
        scheme=scheme,
        raw=drawn.raw,
        rows=drawn.rows,
        classes=drawn.classes,
        outcomes=drawn.outcomes if drawn.outcomes.size else np.zeros((len(drawn), 0)),
        weights=drawn.weights / drawn.weights.mean(),
        groups=None if groups is None else pd.factorize(groups[order])[0],
        times=drawn.times if len(drawn.times) else None,
        keys=keys[order],
        folds=folds[order],
        is_complete=bool(shares.min() == 1 and len(drawn) < 1.5 * max_rows),
    )


@dataclass
class Drawn:
    """Some rows of `raw`. The last three arrays may be empty, as in `Rows`."""

    raw: Columns
    rows: np.ndarray
    classes: np.ndarray
    weights: np.ndarray
    outcomes: np.ndarray
    units: np.ndarray
    times: np.ndarray

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        return {field.name: getattr(self, field.name) for field in fields(self)[1:]}

    def take(self, places: np.ndarray) -> "Drawn":
        return Drawn(self.raw, *(own[places] if len(own) else own for own in self.arrays.values()))

    def lines(self, columns: np.ndarray) -> np.ndarray:
        """The values of some columns, a line each."""
        return self.raw.lines(columns, self.rows)


def quotas(counts: np.ndarray, size: int) -> np.ndarray:
    """How many rows to take from each class: the same from all, so rare classes stay whole."""
    rising = np.sort(counts)
    fair = (size - running(rising)[:-1]) // np.arange(len(counts), 0, -1)
    return np.asarray(np.minimum(counts, max(fair.max(), 2)))


def draw(provider: Provider, columns: np.ndarray, size: int, seed: int) -> tuple[Drawn, np.ndarray]:
    """All rows, or `size` of them, and the share of each class that they are.

    Which rows are drawn does not depend on how they are partitioned.
    """
    offsets, counts = zip(*total(provider, _class_sizes), strict=True)
    before = dict(zip(offsets, np.cumsum(counts, axis=0) - counts, strict=True))
    sizes = np.sum(counts, axis=0)
    wanted, generator = quotas(sizes, size), np.random.default_rng(seed)
    ranks = [
        np.sort(generator.choice(n, m, replace=False, shuffle=False)) if m < n else np.arange(n)
        for n, m in zip(sizes, wanted, strict=True)
    ]
    pieces = total(provider.valued, _drawn, ranks, before, columns if provider.remote else None)
    return _joined(pieces) if provider.remote else pieces[0], wanted / np.maximum(sizes, 1)


def _class_sizes(part: Part) -> list[tuple[int, np.ndarray]]:
    return [(part.offset, np.diff(part.rows.bounds))]


def _drawn(
    part: Part, ranks: list[np.ndarray], before: dict[int, np.ndarray], sent: np.ndarray | None
) -> list[Drawn]:
    """The part's share of the rows. If they must travel, they take only the columns `sent`."""
    assert part.raw is not None
    rows, slots = part.rows, []
    for c, wanted in enumerate(ranks):
        own = wanted - before[part.offset][c] + rows.bounds[c]
        slots.append(own[(own >= rows.bounds[c]) & (own < rows.bounds[c + 1])])
    everyone = rows.order, rows.classes, rows.masses, rows.outcomes, rows.units, rows.times
    drawn = Drawn(part.raw, *everyone).take(np.concatenate(slots))
    if sent is not None:
        drawn.raw = replace(part.raw, blocks=[Block(sent, drawn.lines(sent).T)], sparse=None)
    return [drawn] * bool(len(drawn))


def _joined(pieces: list[Drawn]) -> Drawn:
    first = pieces[0]
    arrays: dict[str, Any] = {
        name: np.concatenate([getattr(piece, name) for piece in pieces]) for name in first.arrays
    }
    values = np.hstack([piece.raw.blocks[0].values.T for piece in pieces]).T
    blocks = [Block(first.raw.blocks[0].positions, values)]
    raw = replace(first.raw, n_rows=len(values), blocks=blocks)
    return Drawn(raw, **arrays | {"rows": np.arange(len(values))})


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
