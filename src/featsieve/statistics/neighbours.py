"""How much each column differs between probe rows and their nearest rows of each class.

Rough distances find the few rows that could be neighbours, and exact ones decide among those
that are too close to call. Rows that tie for last neighbour share its place equally.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from featsieve import threads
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
    provider = stats.provider
    space = provider.each(spaces.space_of, spaces.Metric.learn(stats, columns))

    def radius(shortlist: Any, n_groups: int) -> np.ndarray:
        distances, masses = total(provider, _nearest, shortlist, n_groups, count, merge=_beside)
        order = np.argsort(distances, axis=1)[:, : count + 1]
        distances, masses = (np.take_along_axis(a, order, 1) for a in (distances, masses))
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

    most = (1 << (26 if provider.remote else 21)) // stats.scheme.n_rows // 4 * 4
    size = max(4, most if provider.remote else min(most, 52))
    sums, masses = zip(
        *threads.run(batch, threads.spans(len(numbers), size), "neighbours"), strict=True
    )
    return np.sum(sums, axis=0), float(sum(masses))


def _probes(part: Part, space: spaces.Space, numbers: np.ndarray) -> Probes:
    numbers = numbers[(numbers >= part.offset) & (numbers < part.offset + len(part.rows))]
    slots = numbers - part.offset
    return Probes(space.points[slots], numbers, part.rows.classes[slots], part.rows.masses[slots])


def _shortlist(part: Part, space: spaces.Space, probes: Probes, count: int) -> _Shortlist:
    rows, rough = part.rows, np.ascontiguousarray(space.rough(probes.points))
    starts = (np.arange(len(rough))[:, None] * len(rows) + rows.bounds[:-1]).ravel()
    last = smallest(rough.ravel(), np.append(starts, rough.size), count + 1)[0][:, -1]
    limits = (last + 4 * spaces.error(last, space.points.shape[1])).astype(rough.dtype)
    limits = limits.reshape(len(rough), -1).repeat(np.diff(rows.bounds), axis=1)
    probe_of, slots = np.divmod(np.flatnonzero(rough <= limits), max(len(rows), 1))
    # A probe is not its own neighbour, but a weight above 1 stands for copies that are.
    masses = np.maximum(rows.masses[slots] - (probes.numbers[probe_of] == slots + part.offset), 0)
    groups = probe_of * rows.n_classes + rows.classes[slots]
    return _Shortlist(groups, slots, rough[probe_of, slots].astype(float), masses)


def _sharpen(
    part: Part, space: spaces.Space, probes: Probes, shortlist: _Shortlist, radius: np.ndarray
) -> _Shortlist:
    margin = 4 * spaces.error(radius, space.points.shape[1])
    groups, distances = shortlist.groups, shortlist.distances.copy()
    close = np.flatnonzero(np.abs(distances - radius[groups]) <= margin[groups])
    pairs = groups[close] // part.rows.n_classes, shortlist.slots[close], np.zeros(len(close))
    distances[close] = space.compare(probes.points, pairs)[0]
    return replace(shortlist, distances=distances)


def _nearest(part: Part, shortlist: _Shortlist, n_groups: int, count: int) -> np.ndarray:
    bounds = np.searchsorted(shortlist.groups, np.arange(n_groups + 1))
    distances, places = smallest(shortlist.distances, bounds, count + 1)
    return np.stack([distances, np.append(shortlist.masses, 0)[places] * np.isfinite(distances)])


def _beside(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.concatenate([left, right], axis=-1)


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
