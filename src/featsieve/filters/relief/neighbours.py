"""How much each column differs between probe rows and their nearest rows of each class.

Rough distances find the few rows that could be neighbours, and exact ones decide among those
that are too close to call. Rows that tie for last neighbour share its place equally.
Rows of a probe's own group, and its copies beyond chance, are no neighbours of it.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from featsieve import progress, threads
from featsieve.filters.relief import points
from featsieve.information.provider import total
from featsieve.information.statistics import Statistics
from featsieve.kernels.coarse import PROBES
from featsieve.kernels.nearest import farthest_needed, smallest, within
from featsieve.table.coded import Part
from featsieve.table.evidence.hashes import row_keys, target_keys

TIE = 1e-11  # of the distance
COPIES = 0.5  # equal rows are copies if chance explains less than this share of the repeats
FEW_REPEATS = 0.75  # independent rows, as a share of the weight
LIGHT = 8  # the search goes far enough for rows this many times lighter than the mean


@dataclass
class Probes:
    points: Any
    numbers: np.ndarray  # among the slots of all parts
    classes: np.ndarray
    masses: np.ndarray
    kin: np.ndarray  # keys, equal for rows that may not be neighbours; or empty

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
    are_all_probes = len(numbers) == stats.scheme.n_rows and not provider.remote
    space = provider.each(
        points.space_of, points.Metric.learn(stats, columns[order]), are_all_probes
    )
    evidence = stats.evidence
    # A few repeats leave the method as it was published.
    is_lumpy = evidence.independent < FEW_REPEATS * evidence.total or total(
        provider, _has_fractions
    )
    copies = evidence.copies if is_lumpy else np.ones(stats.n_classes)
    kin = provider.each(_kin, columns, is_lumpy and evidence.chance_share < COPIES)
    # `count` is in independent rows, and light rows or copies take more of the table's to fill it.
    lightest = total(provider, _lightest, copies, merge=min)
    lightest = np.clip(lightest, min(evidence.independent / stats.scheme.n_rows, 1) / LIGHT, 1)
    needed = min(int(np.ceil(count / lightest - TIE)), stats.scheme.n_rows)

    def radius(shortlist: Any, n_groups: int) -> np.ndarray:
        distances, masses = total(
            provider, _nearest, shortlist, n_groups, needed, merge=_nearest_of_both
        )
        return farthest_needed(distances, masses, count - TIE)

    def batch(span: slice) -> tuple[np.ndarray, float, float]:
        """The sums, the weight of the probes, and how many rows were near to each."""
        probes = total(provider, _probes, space, kin, numbers[span])
        n_groups = len(probes.numbers) * stats.n_classes
        shortlist = provider.each(_shortlist, space, kin, probes, needed, copies)
        reach = radius(shortlist, n_groups)
        shortlist = provider.each(_sharpen, space, probes, shortlist, reach, not provider.remote)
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
        size = min(int(room / (listed + 1)), max(room, 1 << 24) // n_rows)
    return weights, mass


def _kin(part: Part, columns: np.ndarray, has_copies: bool) -> np.ndarray:
    rows = part.rows
    if len(rows.units) or not has_copies:
        return rows.units
    assert part.raw is not None
    return np.asarray(row_keys(part.raw, columns, rows.order) + target_keys(rows))


def _has_fractions(part: Part) -> bool:
    return bool((part.rows.weights % 1).any())


def _lightest(part: Part, copies: np.ndarray) -> float:
    return float((part.rows.masses / copies[part.rows.classes]).min())


def _probes(part: Part, space: points.Space, kin: np.ndarray, numbers: np.ndarray) -> Probes:
    numbers = numbers[(numbers >= part.offset) & (numbers < part.offset + len(part.rows))]
    slots = numbers - part.offset
    own = part.rows.classes[slots], part.rows.masses[slots], kin[slots] if len(kin) else kin
    return Probes(space.points(slots), numbers, *own)


def _doubt(space: points.Space, distances: np.ndarray) -> np.ndarray:
    """How far apart two rough distances may be, and yet the exact ones tie or change places."""
    return 2 * space.error + 4 * TIE * (1 + distances)


def _shortlist(
    part: Part, space: points.Space, kin: np.ndarray, probes: Probes, count: int, copies: np.ndarray
) -> _Shortlist:
    rows, n_probes = part.rows, len(probes.numbers)

    def near(span: slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        rough = space.rough(probes.points[span])
        if len(kin):
            rough[:, : len(kin)][probes.kin[span, None] == kin] = np.iinfo(np.int32).max
        last = np.empty((len(rough), rows.n_classes))
        for c, (low, high) in enumerate(pairwise(rows.bounds)):
            place = min(count, high - low - 1)
            last[:, c] = np.partition(rough[:, low:high], place)[:, place] if high > low else 0
        limits = last + _doubt(space, last / space.unit) * space.unit
        groups, slots, distances = within(rough, rows.bounds, limits)
        return groups + span.start * rows.n_classes, slots, distances / space.unit

    worth_a_thread = (1 << 26) // (len(rows) * (space.width + 200))
    size = max(worth_a_thread, min(60, n_probes // threads.count()), 1)
    found = threads.run(near, threads.spans(n_probes, -(-size // PROBES) * PROBES))
    groups, slots, distances = map(np.concatenate, zip(*found, strict=True))
    if len(kin):
        strangers = probes.kin[groups // rows.n_classes] != kin[slots]
        groups, slots, distances = groups[strangers], slots[strangers], distances[strangers]
    # A probe is not its own neighbour, but a weight above 1 stands for copies that are.
    itself = probes.numbers[groups // rows.n_classes] == slots + part.offset
    masses = rows.masses / copies[rows.classes]
    return _Shortlist(groups, slots, distances, np.maximum(masses[slots] - itself, 0))


def _sharpen(
    part: Part,
    space: points.Space,
    probes: Probes,
    shortlist: _Shortlist,
    radius: np.ndarray,
    is_whole: bool,
) -> _Shortlist:
    if not space.error:
        return shortlist
    groups, distances = shortlist.groups, shortlist.distances.copy()
    close = np.flatnonzero(np.abs(distances - radius[groups]) <= _doubt(space, radius)[groups])
    if is_whole:  # a row that is alone near the edge has no other to change places with
        close = close[np.bincount(groups[close])[groups[close]] > 1]
    pairs = groups[close] // part.rows.n_classes, shortlist.slots[close]
    distances[close] = space.distances(probes.points, *pairs)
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
    return space.differences(probes.points, pairs)
