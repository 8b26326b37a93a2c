"""Fetch the raw values of some rows, from memory or from a cluster.

On a cluster each fetch reads the whole table again. So the largest draw of a fit is kept, and
later ones take their rows from it where they can.

A provider holds the table in parts: one in memory, or one for each partition if it is `remote`. A
part's stored rows are those with a target and a weight above 0, sorted by class.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from featsieve.information.provider import Provider, total
from featsieve.table.columns import Block, Columns
from featsieve.table.row_keys import RawPart


@dataclass
class Excerpt:
    """n rows of the table. Unlike in a `Sample`, repeated rows are not joined, nor shuffled."""

    raw: Columns  # the values of these rows, and perhaps of others
    rows: np.ndarray  # (n,) positions in `raw`
    classes: np.ndarray  # (n,) the target's labels or bins, as the coded table numbers them
    weights: np.ndarray  # (n,)
    outcomes: np.ndarray | None  # (n, k) the target's numbers, unless it is classes
    groups: np.ndarray | None  # (n,) an integer that names each row's group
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

    def detached(self, columns: np.ndarray) -> "Excerpt":
        """The same rows with a copy of the rising `columns`, and no tie to other values."""
        values = self.raw.by_column(columns, self.rows)
        with np.errstate(over="ignore"):
            single_precision = values.astype(np.float32)
        if np.array_equal(single_precision, values, equal_nan=True):  # half as much to send
            values = single_precision
        raw = replace(self.raw, n_rows=len(self), blocks=[Block(columns, values.T)], sparse=None)
        return replace(self, raw=raw, rows=np.arange(len(self)))

    @staticmethod
    def concatenate(pieces: list["Excerpt"]) -> "Excerpt":
        """The rows of several detached excerpts that have the same columns."""
        first = pieces[0]
        arrays: dict[str, Any] = {
            name: np.concatenate([getattr(piece, name) for piece in pieces])
            for name in first._arrays()
        }
        values = np.hstack([piece.raw.blocks[0].values.T for piece in pieces]).T
        arrays["rows"] = np.arange(len(values))
        block = Block(first.raw.blocks[0].positions, values)
        return replace(first, raw=replace(first.raw, n_rows=len(values), blocks=[block]), **arrays)

    def _arrays(self) -> dict[str, Any]:
        return {name: own for name, own in vars(self).items() if isinstance(own, np.ndarray)}


@dataclass(frozen=True)
class Draw:
    """n rows that were chosen at random."""

    indices: np.ndarray  # (n,) rising, among the stored rows of all parts
    chances: np.ndarray  # (n,) each row's chance of being drawn
    is_by_row: bool  # or may whole groups have been drawn?


@dataclass(frozen=True)
class _FetchedDraw:
    """A draw from a cluster, with the values of some columns."""

    draw: Draw
    columns: np.ndarray
    excerpt: Excerpt

    def has_columns(self, columns: np.ndarray) -> bool:
        return bool(np.isin(columns, self.columns).all())


_largest_draws: WeakKeyDictionary[Provider, _FetchedDraw] = WeakKeyDictionary()


def fetch_draw(provider: Provider, draw: Draw, columns: np.ndarray) -> Excerpt:
    """The rows of a draw, with at least the rising `columns`."""
    known = _largest_draws.get(provider)
    if known and known.has_columns(columns) and np.isin(draw.indices, known.draw.indices).all():
        places = np.searchsorted(known.draw.indices, draw.indices)
        return known.excerpt.take(places).detached(columns)

    excerpt = fetch(provider, columns, partial(_drawn_in_part, indices=draw.indices))
    n_known_cells = len(known.excerpt) * len(known.columns) if known else 0
    if provider.remote and len(excerpt) * len(columns) > n_known_cells:
        _largest_draws[provider] = _FetchedDraw(draw, columns, excerpt)
    return excerpt


def fetch_share(provider: Provider, share: float, columns: np.ndarray) -> Excerpt:
    """About this share of the rows, each with the same chance. It holds at least `columns`."""
    share = min(share, 1)
    known = _largest_draws.get(provider)
    if known and known.has_columns(columns) and known.draw.is_by_row:
        chances = known.draw.chances
        if share <= chances.min():  # thin the known draw, so that all rows have that chance
            is_kept = np.random.default_rng(0).random(len(chances)) < share / chances
            return known.excerpt.take(is_kept)
    return fetch(provider, columns, partial(_at_random, share=share))


def fetch(provider: Provider, columns: np.ndarray, choose: Callable[[RawPart], Any]) -> Excerpt:
    """The stored rows whose indices `choose` gives in each part, with at least `columns`.

    In memory, no value is copied.
    """
    sent = np.unique(columns) if provider.remote else None
    pieces: list[Excerpt] = total(provider.valued, _excerpt_of_part, choose, sent)
    return Excerpt.concatenate(pieces) if provider.remote else pieces[0]


def _drawn_in_part(part: RawPart, indices: np.ndarray) -> np.ndarray:
    """Those of the table's rising `indices` that fall in this part, counted from its start."""
    start, stop = np.searchsorted(indices, [part.offset, part.offset + len(part.rows)])
    return np.asarray(indices[start:stop] - part.offset)


def _at_random(part: RawPart, share: float) -> Any:
    if share == 1:
        return slice(None)
    n_rows = len(part.rows)
    generator = np.random.default_rng(part.offset)
    return np.sort(generator.choice(n_rows, int(np.ceil(share * n_rows)), False, shuffle=False))


def _excerpt_of_part(
    part: RawPart, choose: Callable[[RawPart], Any], sent: np.ndarray | None
) -> list[Excerpt]:
    """The chosen rows as a list of one excerpt, or of none, so that the parts' results add up.

    On a cluster, only the columns `sent` are copied out to travel. In memory that is None.
    """
    rows = part.rows
    chosen = choose(part)
    positions = rows.order[chosen]
    if not len(positions):
        return []
    excerpt = Excerpt(
        raw=part.raw,
        rows=positions,
        classes=rows.classes[chosen],
        weights=rows.weights[chosen] if len(rows.weights) else np.ones(len(positions)),
        outcomes=rows.outcomes[chosen] if rows.outcomes.size else None,
        groups=rows.groups[chosen] if len(rows.groups) else None,
        times=rows.times[chosen] if len(rows.times) else None,
    )
    return [excerpt if sent is None else excerpt.detached(sent)]
