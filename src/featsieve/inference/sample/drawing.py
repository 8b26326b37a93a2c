"""Draw rows of raw values from a table in memory or on a cluster."""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from featsieve.information.provider import Provider, total
from featsieve.table.coded import Part, running
from featsieve.table.columns import Block, Columns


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
