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
from featsieve.kernels.nearest import farthest_needed, smallest, within
from featsieve.statistics.information import Statistics
from featsieve.statistics.provider import total
from featsieve.statistics.relief import points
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
    space = provider.each(points.space_of, points.Metric.learn(stats, columns[order]))

    def radius(shortlist: Any, n_groups: int) -> np.ndarray:
        distances, masses = total(
            provider, _nearest, shortlist, n_groups, count, merge=_nearest_of_both
        )
        return farthest_needed(distances, masses, count - TIE)

    def batch(span: slice) -> tuple[np.ndarray, float, float]:
        """The sums, the weight of the probes, and how many rows were near to each."""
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
        return sums, probes.masses.sum(), (inside + on_edge).sum() / len(probes.numbers)

    # Ties can put every row on a shortlist, so a batch is large only after one with few of them.
    room, n_rows = 1 << (26 if provider.remote else 18), stats.scheme.n_rows
    weights, mass, done, size = np.zeros(len(columns)), 0.0, 0, room // n_rows
    while done < len(numbers):
        progress.report("neighbours", done, len(numbers))
        span = slice(done, done + max(size, 2 * PROBES))
        sums, added, listed = batch(span)
        weights[order] += sums
        mass, done = mass + added, span.stop
        size = min(int(room / (listed + 1)), max(room, 1 << 22) // n_rows)
    return weights, mass


def _probes(part: Part, space: points.Space, numbers: np.ndarray) -> Probes:
    numbers = numbers[(numbers >= part.offset) & (numbers < part.offset + len(part.rows))]
    slots: Any = numbers - part.offset
    if len(slots) and slots[-1] - slots[0] == len(slots) - 1:
        slots = slice(slots[0], slots[-1] + 1)  # spares a copy
    return Probes(space.points[slots], numbers, part.rows.classes[slots], part.rows.masses[slots])


def _doubt(space: points.Space, distances: np.ndarray) -> np.ndarray:
    """How far apart two rough distances may be, and yet the exact ones tie or change places."""
    return 2 * space.error + 4 * TIE * (1 + distances)


def _shortlist(part: Part, space: points.Space, probes: Probes, count: int) -> _Shortlist:
    rows, n_probes = part.rows, len(probes.numbers)

    def near(span: slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        rough = space.rough(probes.points[span])
        last = np.empty((len(rough), rows.n_classes))
        for c, (low, high) in enumerate(pairwise(rows.bounds)):
            place = min(count, high - low - 1)
            last[:, c] = np.partition(rough[:, low:high], place)[:, place] if high > low else 0
        limits = last + _doubt(space, last / space.unit) * space.unit
        groups, slots, distances = within(rough, rows.bounds, limits)
        return groups + span.start * rows.n_classes, slots, distances / space.unit

    worth_a_thread = (1 << 26) // (len(rows) * (space.points.shape[1] + 200))
    size = max(worth_a_thread, min(60, n_probes // threads.count()), 1)
    found = threads.run(near, threads.spans(n_probes, -(-size // PROBES) * PROBES))
    groups, slots, distances = map(np.concatenate, zip(*found, strict=True))
    # A probe is not its own neighbour, but a weight above 1 stands for copies that are.
    itself = probes.numbers[groups // rows.n_classes] == slots + part.offset
    return _Shortlist(groups, slots, distances, np.maximum(rows.masses[slots] - itself, 0))


def _sharpen(
    part: Part, space: points.Space, probes: Probes, shortlist: _Shortlist, radius: np.ndarray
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
    return smallest(shortlist.distances, shortlist.masses, bounds, count + 1)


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
    space: points.Space,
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
