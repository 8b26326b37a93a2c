"""Fetch the raw values of some rows for a check, from memory or from a cluster."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from featsieve.information.provider import total
from featsieve.information.statistics import Statistics
from featsieve.table.coded import Part
from featsieve.table.columns import Block, Columns

RUN_LENGTH = 32  # consecutive rows


@dataclass
class Excerpt:
    """n rows of the table. Unlike a `Sample`, it keeps copies, and can keep the rows' order."""

    raw: Columns
    rows: np.ndarray  # (n,) positions in `raw`
    classes: np.ndarray  # (n,) as the coded table numbers them
    weights: np.ndarray  # (n,)
    outcomes: np.ndarray | None  # (n, outcomes), unless the target is classes
    groups: np.ndarray | None  # (n,) keys
    times: np.ndarray | None  # (n,)

    def __len__(self) -> int:
        return len(self.rows)

    def values(self, columns: Any) -> np.ndarray:
        """(n, len(columns)) floats, with a number for each label and NaN for a gap."""
        return self.raw.floats(columns, self.rows)

    def take(self, places: Any) -> "Excerpt":
        """The rows at these places."""
        arrays = {name: array[places] for name, array in self._arrays().items()}
        return replace(self, **arrays)

    def _arrays(self) -> dict[str, Any]:
        return {name: own for name, own in vars(self).items() if isinstance(own, np.ndarray)}


def random_rows(stats: Statistics, columns: np.ndarray, n_rows: float) -> Excerpt:
    """About `n_rows` rows at random, or all if there are no more. It holds at least `columns`."""
    return _fetch(stats, columns, partial(_at_random, share=n_rows / stats.codebook.n_rows))


def consecutive_rows(stats: Statistics, columns: np.ndarray, n_rows: int) -> Excerpt:
    """About `n_rows` rows in the table's order: all, or evenly spaced runs of neighbours."""
    period = RUN_LENGTH * stats.codebook.n_rows // n_rows
    return _fetch(stats, columns, partial(_in_runs, period=max(period, RUN_LENGTH)))


def _at_random(part: Part, share: float) -> Any:
    n_rows = len(part.rows)
    if share >= 1:
        return slice(None)
    generator = np.random.default_rng(part.offset)
    return np.sort(generator.choice(n_rows, int(np.ceil(share * n_rows)), False, shuffle=False))


def _in_runs(part: Part, period: int) -> np.ndarray:
    in_table_order = np.argsort(part.rows.order, kind="stable")
    positions = part.offset + np.arange(len(in_table_order))
    return np.asarray(in_table_order[positions % period < RUN_LENGTH])


def _fetch(stats: Statistics, columns: np.ndarray, choose: Callable[[Part], Any]) -> Excerpt:
    """Join the rows that `choose` picks in each part. In memory, no value is copied."""
    sent = np.unique(columns) if stats.provider.remote else None
    pieces: list[Excerpt] = total(stats.provider.valued, _excerpt_of_part, choose, sent)
    first = pieces[0]
    if sent is None:
        return first
    arrays: dict[str, Any] = {
        name: np.concatenate([getattr(piece, name) for piece in pieces]) for name in first._arrays()
    }
    values = np.concatenate([piece.raw.blocks[0].values for piece in pieces])
    arrays["rows"] = np.arange(len(values))
    raw = replace(first.raw, n_rows=len(values), blocks=[Block(sent, values)])
    return replace(first, raw=raw, **arrays)


def _excerpt_of_part(
    part: Part, choose: Callable[[Part], Any], sent: np.ndarray | None
) -> list[Excerpt]:
    """The chosen rows as a list of one, or of none. Rows that travel take only `sent`."""
    rows = part.rows
    if not len(rows):
        return []
    assert part.raw is not None
    chosen = choose(part)
    positions = rows.order[chosen]
    excerpt = Excerpt(
        raw=part.raw,
        rows=positions,
        classes=rows.classes[chosen],
        weights=rows.weights[chosen] if len(rows.weights) else np.ones(len(positions)),
        outcomes=rows.outcomes[chosen] if rows.outcomes.size else None,
        groups=rows.groups[chosen] if len(rows.groups) else None,
        times=rows.times[chosen] if len(rows.times) else None,
    )
    if sent is not None:
        excerpt.raw = replace(part.raw, blocks=[Block(sent, excerpt.values(sent))], sparse=None)
    return [excerpt]
