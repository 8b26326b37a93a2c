"""How much each column differs between probe rows and their nearest rows of each class.

A probe is a row whose neighbours are sought. Probes are taken in batches. For each probe and class,
which make a "group":

1. Approximate distances give a shortlist of the rows that could be neighbours.
2. Exact distances replace those that are too near the last neighbour's to tell.
3. The rows within the last neighbour's distance, the "radius", are the neighbours. Rows that tie
   at the radius share what is left of `n_neighbors` equally, so the order of rows cannot matter.

Rows count by their weight. A row that shares the probe's value of the user's option `groups`, or a
copy of the probe, is no neighbour of it.

A `Part` is all the rows in memory, or one partition on a cluster, sorted by class. Functions that
take one run on each part. `provider.each` leaves their results with the parts, to be passed to
later calls, and `total` adds or merges them. A `Space` holds a part's rows as points. Its
approximate distances come multiplied by `space.steps`, and once divided by that are right to within
`space.error`. It computes them for PANEL probes at a time.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from featsieve import progress, threads
from featsieve.filters.relief.points import Metric, Space, space_of
from featsieve.information.provider import total
from featsieve.information.statistics import Statistics
from featsieve.kernels.nearest import radius_of_weight, smallest, within_limits
from featsieve.kernels.quantised import PANEL
from featsieve.table.coded import Part
from featsieve.table.duplicates import row_hashes, target_hashes

TIE = 1e-11  # distances that differ by less than this share are equal
FEW_REPEATS = 0.75  # if this share of the rows is independent, repeats are treated as any rows
MAX_CHANCE_SHARE = 0.5  # equal rows are copies if chance explains less than this of the repeats
LIGHTEST_ROW = 1 / 8  # shortlists are long enough for rows of this share of the mean weight


@dataclass
class Probes:
    """A batch of probes, with an entry for each in every field. Adding two batches joins them."""

    points: Any  # as the space of the table's parts gives them
    rows: np.ndarray  # counted through all parts
    classes: np.ndarray
    weights: np.ndarray
    exclusion_keys: np.ndarray  # equal for rows that may not be neighbours; empty if there are none

    def __add__(self, other: "Probes") -> "Probes":
        fields = zip(vars(self).values(), vars(other).values(), strict=True)
        return Probes(*(np.concatenate(pair) for pair in fields))


@dataclass
class _Shortlist:
    """The rows of one part that may be neighbours, as (probe, row) pairs sorted by group."""

    groups: np.ndarray  # the probe's position in its batch x n_classes + the row's class
    rows: np.ndarray  # positions in the part
    distances: np.ndarray
    weights: np.ndarray  # how many neighbours the row counts as


def weighted_differences(
    stats: Statistics,
    columns: np.ndarray,
    probe_rows: np.ndarray,
    n_neighbors: int,
    group_factors: Callable[[Probes], np.ndarray],
) -> tuple[np.ndarray, float]:
    """For each column, the sum over groups of factor x the mean difference of probe and neighbours.

    `probe_rows` is sorted. `group_factors` gives the (n_probes, n_classes) factors of a batch.
    Returns the sums, and the total weight of the probes.
    """
    n_rows = stats.codebook.n_rows
    numeric_first = np.argsort(stats.codebook.nominal[columns], kind="stable")
    search = _NeighbourSearch(stats, columns[numeric_first], n_neighbors, len(probe_rows) == n_rows)

    # Ties can put every row on a shortlist, so a batch is large only after one with few of them.
    max_pairs = 1 << (26 if stats.provider.remote else 18)
    max_batch_size = max(max_pairs, 1 << 24) // n_rows
    batch_size = max_pairs // n_rows
    sums = np.zeros(len(columns))
    probe_weight = 0.0
    n_done = 0
    while n_done < len(probe_rows):
        progress.report("neighbours", n_done, len(probe_rows))
        batch = probe_rows[n_done : n_done + max(batch_size, PANEL)]
        probes = search.probes(batch)
        batch_sums, pairs_per_probe = search.differences(probes, group_factors(probes).ravel())
        sums[numeric_first] += batch_sums
        probe_weight += probes.weights.sum()
        n_done += len(batch)
        batch_size = min(int(max_pairs / (pairs_per_probe + 1)), max_batch_size)
    return sums, probe_weight


class _NeighbourSearch:
    """The three steps above, for a batch at a time. Spaces and shortlists stay with the parts."""

    def __init__(
        self, stats: Statistics, columns: np.ndarray, n_neighbors: int, are_all_probes: bool
    ) -> None:
        provider = stats.provider
        evidence = stats.evidence
        n_rows = stats.codebook.n_rows
        self._provider = provider
        self._n_neighbors = n_neighbors
        metric = Metric.learn(stats, columns)
        self._space = provider.each(space_of, metric, are_all_probes and not provider.remote)
        self._is_exact = not total(provider, _error, self._space, merge=max)

        # A "unit" is a row together with its mere copies. With many repeats or with fractional
        # weights, `n_neighbors` counts units, and `_unit_weights` has the mean weight of one in
        # each class. Otherwise a weight of 1 is one neighbour, as published.
        has_many_repeats = evidence.n_units < FEW_REPEATS * evidence.total
        counts_independent_rows = has_many_repeats or total(provider, _has_fractional_weights)
        self._unit_weights = (
            evidence.unit_weights if counts_independent_rows else np.ones(stats.n_classes)
        )
        excludes_copies = counts_independent_rows and evidence.chance_share < MAX_CHANCE_SHARE
        self._exclusion_keys = provider.each(_exclusion_keys, columns, excludes_copies)

        # It takes more than `n_neighbors` light rows to fill a neighbourhood, so a shortlist holds
        # `_n_listed` rows.
        lightest = total(provider, _lightest_weight, self._unit_weights, merge=min)
        mean_weight = min(evidence.n_units / n_rows, 1)
        lightest = np.clip(lightest, LIGHTEST_ROW * mean_weight, 1)
        self._n_listed = min(int(np.ceil(n_neighbors / lightest - TIE)), n_rows)

    def probes(self, rows: np.ndarray) -> Probes:
        probes: Probes = total(self._provider, _probes, self._space, self._exclusion_keys, rows)
        return probes

    def differences(self, probes: Probes, factors: np.ndarray) -> tuple[np.ndarray, float]:
        """A batch's sums by column, and how many rows a probe had within its radii on average.

        `factors` has an entry for each group.
        """
        provider = self._provider
        space = self._space
        shortlist = provider.each(
            _shortlist, space, self._exclusion_keys, probes, self._n_listed, self._unit_weights
        )
        radius = self._radius(shortlist, len(factors))
        if not self._is_exact:
            is_only_part = not provider.remote
            shortlist = provider.each(_refine, space, probes, shortlist, radius, is_only_part)
            radius = self._radius(shortlist, len(factors))

        inside, tied = total(provider, _weights_by_group, shortlist, radius)
        # The part of its weight with which each row on the radius counts.
        tied_share = np.clip((self._n_neighbors - inside) / np.where(tied > 0, tied, 1), 0, 1)
        neighbour_weight = inside + tied_share * tied  # under `n_neighbors` in a small class
        factors = factors / np.where(neighbour_weight > 0, neighbour_weight, 1)
        sums = total(provider, _differences, space, probes, shortlist, radius, factors, tied_share)
        return sums, (inside + tied).sum() / len(probes.rows)

    def _radius(self, shortlist: Any, n_groups: int) -> np.ndarray:
        """For each group, the distance of its last neighbour."""
        distances, weights = total(
            self._provider, _nearest, shortlist, n_groups, self._n_listed, merge=_nearest_of_both
        )
        return radius_of_weight(distances, weights, self._n_neighbors - TIE)


def _error(part: Part, space: Space) -> float:
    return space.error


def _has_fractional_weights(part: Part) -> bool:
    return bool((part.rows.weights % 1).any())


def _lightest_weight(part: Part, unit_weights: np.ndarray) -> float:
    return float((part.rows.full_weights / unit_weights[part.rows.classes]).min())


def _exclusion_keys(part: Part, columns: np.ndarray, excludes_copies: bool) -> np.ndarray:
    """Each row's `groups` value, or else a hash of its values and target, or else nothing."""
    rows = part.rows
    if len(rows.groups) or not excludes_copies:
        return rows.groups
    assert part.raw is not None
    return np.asarray(row_hashes(part.raw, columns, rows.order) + target_hashes(rows))


def _probes(part: Part, space: Space, exclusion_keys: np.ndarray, rows: np.ndarray) -> Probes:
    """Those of `rows` that this part holds. Its own are numbered from `part.offset` on."""
    rows = rows[(rows >= part.offset) & (rows < part.offset + len(part.rows))]
    local = rows - part.offset
    keys = exclusion_keys[local] if len(exclusion_keys) else exclusion_keys
    classes = part.rows.classes[local]
    return Probes(space.points(local), rows, classes, part.rows.full_weights[local], keys)


def _margin(space: Space, distances: np.ndarray) -> np.ndarray:
    """How far apart two approximate distances may be, and yet the exact ones tie or swap."""
    return 2 * space.error + 4 * TIE * (1 + distances)


def _shortlist(
    part: Part,
    space: Space,
    exclusion_keys: np.ndarray,
    probes: Probes,
    n_listed: int,
    unit_weights: np.ndarray,
) -> _Shortlist:
    """For each group, the `n_listed` nearest rows besides the probe, and any that are as near."""
    n_classes = part.rows.n_classes
    n_rows = len(part.rows)
    n_probes = len(probes.rows)

    def near_pairs(span: slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The group, row and approximate distance of each listed pair, for a span of the probes."""
        distances = space.approximate_distances(probes.points[span])
        if len(exclusion_keys):
            is_excluded = probes.exclusion_keys[span, None] == exclusion_keys
            distances[:, :n_rows][is_excluded] = np.iinfo(np.int32).max
        limits = _shortlist_limits(space, distances, part.rows.bounds, n_listed)
        groups, rows, found = within_limits(distances, part.rows.bounds, limits)
        return groups + span.start * n_classes, rows, found / space.steps

    # A pair is taken to cost a step for each column, and 200 besides.
    probes_worth_a_thread = (1 << 26) // (n_rows * (space.n_columns + 200))
    probes_per_job = max(probes_worth_a_thread, min(2 * PANEL, n_probes // threads.count()), 1)
    probes_per_job += -probes_per_job % PANEL  # up to a multiple of PANEL
    spans = threads.spans(n_probes, probes_per_job)
    found = threads.run(near_pairs, spans)
    groups, rows, distances = (np.concatenate(pieces) for pieces in zip(*found, strict=True))
    if len(exclusion_keys):  # a class with too few other rows lists the excluded ones too
        is_allowed = probes.exclusion_keys[groups // n_classes] != exclusion_keys[rows]
        groups = groups[is_allowed]
        rows = rows[is_allowed]
        distances = distances[is_allowed]

    # A probe is not its own neighbour, but a weight above 1 stands for copies that are.
    is_itself = probes.rows[groups // n_classes] == rows + part.offset
    row_weights = part.rows.full_weights / unit_weights[part.rows.classes]
    return _Shortlist(groups, rows, distances, np.maximum(row_weights[rows] - is_itself, 0))


def _shortlist_limits(
    space: Space, distances: np.ndarray, bounds: np.ndarray, n_listed: int
) -> np.ndarray:
    """For each probe and class, the approximate distance up to which a row may be a neighbour.

    `distances` has a row for each probe, and class c has its columns `bounds[c]:bounds[c + 1]`.
    """
    last = np.zeros((len(distances), len(bounds) - 1))
    for c, (low, high) in enumerate(pairwise(bounds)):
        if high > low:
            rank = min(n_listed, high - low - 1)  # counted from 0, which may be the probe itself
            last[:, c] = np.partition(distances[:, low:high], rank)[:, rank]
    limits = last + _margin(space, last / space.steps) * space.steps
    # In the distances' own type, which is quicker to compare.
    return np.asarray(np.minimum(limits, np.iinfo(np.int32).max), distances.dtype)


def _refine(
    part: Part,
    space: Space,
    probes: Probes,
    shortlist: _Shortlist,
    radius: np.ndarray,
    is_only_part: bool,
) -> _Shortlist:
    """The shortlist with exact distances for the pairs that are close to their group's radius."""
    groups = shortlist.groups
    distances = shortlist.distances.copy()
    close = np.flatnonzero(np.abs(distances - radius[groups]) <= _margin(space, radius)[groups])
    if is_only_part:  # a row that is alone near the radius has no other to swap with
        close = close[np.bincount(groups[close])[groups[close]] > 1]
    of_probes = groups[close] // part.rows.n_classes
    distances[close] = space.distances(probes.points, of_probes, shortlist.rows[close])
    return replace(shortlist, distances=distances)


def _nearest(part: Part, shortlist: _Shortlist, n_groups: int, n_listed: int) -> np.ndarray:
    """(2, n_groups, n_listed + 1) Each group's least distances, rising, and their rows' weights.

    The extra one is for the probe itself.
    """
    bounds = np.searchsorted(shortlist.groups, np.arange(n_groups + 1))
    return smallest(shortlist.distances, shortlist.weights, bounds, n_listed + 1)


def _nearest_of_both(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Merge two parts' results of `_nearest`."""
    both = np.concatenate([left, right], axis=-1)
    by_distance = np.argsort(both[:1])[..., : left.shape[-1]]
    return np.take_along_axis(both, by_distance, axis=-1)


def _inside_and_tied(shortlist: _Shortlist, radius: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pair's weight if it is inside its group's radius, and its weight if it is on it."""
    beyond = shortlist.distances - radius[shortlist.groups]
    tolerance = (TIE * (1 + radius))[shortlist.groups]
    inside = (beyond < -tolerance) * shortlist.weights
    tied = (np.abs(beyond) <= tolerance) * shortlist.weights
    return inside, tied


def _weights_by_group(part: Part, shortlist: _Shortlist, radius: np.ndarray) -> np.ndarray:
    """The weight inside each group's radius, and that on it: (2, n_groups)."""
    sides = _inside_and_tied(shortlist, radius)
    return np.stack([np.bincount(shortlist.groups, side, len(radius)) for side in sides])


def _differences(
    part: Part,
    space: Space,
    probes: Probes,
    shortlist: _Shortlist,
    radius: np.ndarray,
    group_factors: np.ndarray,
    tied_share: np.ndarray,
) -> np.ndarray:
    """For each column, the neighbours' differences times their weight and their group's factor."""
    groups = shortlist.groups
    inside, tied = _inside_and_tied(shortlist, radius)
    factors = (inside + tied * tied_share[groups]) * group_factors[groups]
    used = np.flatnonzero(factors)
    pairs = (groups[used] // part.rows.n_classes, shortlist.rows[used], factors[used])
    return space.differences(probes.points, pairs)
