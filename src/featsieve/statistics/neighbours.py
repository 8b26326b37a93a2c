"""How much each column differs between probe rows and their nearest rows of each class.

Rough distances find the few rows that could be neighbours, and exact ones decide among those
that are too close to call. Rows that tie for last neighbour share its place equally.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from featsieve import progress, threads
from featsieve.kernels.coarse import PROBES
from featsieve.kernels.distances import smallest
from featsieve.statistics import spaces
from featsieve.statistics.information import Statistics
from featsieve.statistics.provider import total
from featsieve.table.coded import Part

TIE = 1e-11  # of the distance


@dataclass
class Probes:
    points: Any
    numbers: np.ndarray  # among the slots of all parts
    classes: np.ndarray
    masses: np.ndarray

    def __add__(self, other: "Probes") -> "Probes":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Probes(*map(np.concatenate, pairs))


@dataclass
class _Shortlist:
    """(Probe, row) pairs, ordered by group: probe x classes + the row's class."""

    groups: np.ndarray
    slots: np.ndarray
    distances: np.ndarray
    masses: np.ndarray


def weighted_differences(
    stats: Statistics,
    columns: np.ndarray,
    numbers: np.ndarray,
    count: int,
    factors: Callable[[Probes], np.ndarray],
) -> tuple[np.ndarray, float]:
    """Sum, over probes and classes, the mean difference to the `count` nearest rows.

    `factors` weighs each probe and class. Also returns the total weight of the probes.
    """
    provider, order = stats.provider, np.argsort(stats.scheme.nominal[columns], kind="stable")
    space = provider.each(spaces.space_of, spaces.Metric.learn(stats, columns[order]))

    def radius(shortlist: Any, n_groups: int) -> np.ndarray:
        distances, masses = total(
            provider, _nearest, shortlist, n_groups, count, merge=_nearest_of_both
        )
        needed = np.isfinite(distances) & (masses.cumsum(axis=1) - masses < count - TIE)
        return np.asarray(distances.max(axis=1, where=needed, initial=0))

    def batch(span: slice) -> tuple[np.ndarray, float]:
        probes = total(provider, _probes, space, numbers[span])
        n_groups = len(probes.numbers) * stats.n_classes
        shortlist = provider.each(_shortlist, space, probes, count)
        shortlist = provider.each(_sharpen, space, probes, shortlist, radius(shortlist, n_groups))
        reach = radius(shortlist, n_groups)
        inside, on_edge = total(provider, _masses, shortlist, reach)
        edge_share = np.clip((count - inside) / np.where(on_edge > 0, on_edge, 1), 0, 1)
        mass = inside + edge_share * on_edge
        factor = factors(probes).ravel() / np.where(mass > 0, mass, 1)
        sums = total(provider, _differences, space, probes, shortlist, reach, factor, edge_share)
        return sums, probes.masses.sum()

    # Ties can put every row on a shortlist, so that is what bounds a batch.
    size = max((1 << (26 if provider.remote else 22)) // stats.scheme.n_rows, 2 * PROBES)
    weights, mass = np.zeros(len(columns)), 0.0
    for span in threads.spans(len(numbers), size):
        progress.report("neighbours", span.start, len(numbers))
        sums, added = batch(span)
        weights[order] += sums
        mass += added
    return weights, mass


def _probes(part: Part, space: spaces.Space, numbers: np.ndarray) -> Probes:
    numbers = numbers[(numbers >= part.offset) & (numbers < part.offset + len(part.rows))]
    slots: Any = numbers - part.offset
    if len(slots) and slots[-1] - slots[0] == len(slots) - 1:
        slots = slice(slots[0], slots[-1] + 1)  # spares a copy
    return Probes(space.points[slots], numbers, part.rows.classes[slots], part.rows.masses[slots])


def _doubt(space: spaces.Space, distances: np.ndarray) -> np.ndarray:
    """How far apart two rough distances may be, and yet the exact ones tie or change places."""
    return 2 * space.error + 4 * TIE * (1 + distances)


def _shortlist(part: Part, space: spaces.Space, probes: Probes, count: int) -> _Shortlist:
    rows, n_probes = part.rows, len(probes.numbers)

    def near(span: slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        rough = space.rough(probes.points[span])
        close = np.ones(rough.shape, bool)
        for low, high in pairwise(rows.bounds):
            if high - low > count + 1:
                last = np.partition(rough[:, low:high], count)[:, count, None] / space.unit
                limit = ((last + _doubt(space, last)) * space.unit).astype(rough.dtype)
                np.less_equal(rough[:, low:high], limit, out=close[:, low:high])
        probe_of, slots = np.divmod(np.flatnonzero(close), len(rows))
        return probe_of + span.start, slots, rough[probe_of, slots] / space.unit

    cells = len(rows) * (space.points.shape[1] + 100)
    size = min(max(60, (1 << 25) // cells), -(-n_probes // threads.count()))
    found = threads.run(near, threads.spans(n_probes, -(-size // PROBES) * PROBES))
    probe_of, slots, distances = map(np.concatenate, zip(*found, strict=True))
    # A probe is not its own neighbour, but a weight above 1 stands for copies that are.
    masses = np.maximum(rows.masses[slots] - (probes.numbers[probe_of] == slots + part.offset), 0)
    return _Shortlist(probe_of * rows.n_classes + rows.classes[slots], slots, distances, masses)


def _sharpen(
    part: Part, space: spaces.Space, probes: Probes, shortlist: _Shortlist, radius: np.ndarray
) -> _Shortlist:
    if not space.error:
        return shortlist
    groups, distances = shortlist.groups, shortlist.distances.copy()
    close = np.flatnonzero(np.abs(distances - radius[groups]) <= _doubt(space, radius)[groups])
    pairs = groups[close] // part.rows.n_classes, shortlist.slots[close], np.zeros(len(close))
    distances[close] = space.compare(probes.points, pairs)[0]
    return replace(shortlist, distances=distances)


def _nearest(part: Part, shortlist: _Shortlist, n_groups: int, count: int) -> np.ndarray:
    bounds = np.searchsorted(shortlist.groups, np.arange(n_groups + 1))
    distances, places = smallest(shortlist.distances, bounds, count + 1)
    return np.stack([distances, np.append(shortlist.masses, 0)[places] * np.isfinite(distances)])


def _nearest_of_both(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    both = np.concatenate([left, right], axis=-1)
    return np.take_along_axis(both, np.argsort(both[:1])[..., : left.shape[-1]], -1)


def _sides(shortlist: _Shortlist, radius: np.ndarray) -> np.ndarray:
    """Each pair's mass if it is inside the radius, and if it is on it."""
    radius = radius[shortlist.groups]
    beyond, tie = shortlist.distances - radius, TIE * (1 + radius)
    return np.asarray(np.stack([beyond < -tie, np.abs(beyond) <= tie]) * shortlist.masses)


def _masses(part: Part, shortlist: _Shortlist, radius: np.ndarray) -> np.ndarray:
    sides = _sides(shortlist, radius)
    return np.stack([np.bincount(shortlist.groups, side, len(radius)) for side in sides])


def _differences(
    part: Part,
    space: spaces.Space,
    probes: Probes,
    shortlist: _Shortlist,
    radius: np.ndarray,
    factor: np.ndarray,
    edge_share: np.ndarray,
) -> np.ndarray:
    groups, (inside, on_edge) = shortlist.groups, _sides(shortlist, radius)
    factors = (inside + on_edge * edge_share[groups]) * factor[groups]
    used = np.flatnonzero(factors)
    pairs = groups[used] // part.rows.n_classes, shortlist.slots[used], factors[used]
    return space.compare(probes.points, pairs)[1]
