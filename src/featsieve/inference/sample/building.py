"""From a coded table to a `Sample`: draw rows, fold them, and read each column in its ways."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from featsieve.inference.sample import folding
from featsieve.inference.sample.drawing import Drawn, draw
from featsieve.inference.sample.order import order_matters
from featsieve.inference.sample.readings import Reader
from featsieve.inference.sample.views import Views, bundled
from featsieve.information.statistics import Statistics
from featsieve.kernels.trees import MASS
from featsieve.table.coded import running
from featsieve.table.targets.responses import Indicators, Quantities, Response

FOLDS = 8
ORDER_PROBES = 64  # columns that judge whether a target's order matters


@dataclass
class Sample:
    """Rows grouped by fold. Fold f has the rows `bounds[f]:bounds[f + 1]`."""

    views: Views
    response: Response
    bounds: np.ndarray
    keys: np.ndarray  # random for each row, but fixed by its contents
    inflation: np.ndarray  # of each view's chi-squared statistics, where rows depend on each other
    independent: bool  # may a single row be held out?
    whole: bool  # are there no more rows to draw?
    given: tuple[int, ...]  # the views of the columns to allow for
    classes: np.ndarray  # as the coded table has them

    def __len__(self) -> int:
        return len(self.keys)

    @cached_property
    def first_columns(self) -> np.ndarray:
        """The columns, rising. Each one as it is has the view at its place here."""
        return np.asarray(self.views.columns[self.views.readings == ""])

    def views_of(self, columns: list[int]) -> tuple[int, ...]:
        return tuple(np.searchsorted(self.first_columns, columns).tolist())

    @cached_property
    def owners(self) -> np.ndarray:
        """The view of each level, in the list of all views' levels."""
        return np.arange(len(self.views)).repeat(self.views.levels)

    @cached_property
    def counts(self) -> np.ndarray:
        """The rows at each level."""
        ones = bundled(np.zeros((len(self), 1)), np.ones(len(self)))
        return self.views.level_sums(np.arange(len(self.views)), ones)[0, 0, :, MASS].astype(float)

    @cached_property
    def ordered(self) -> np.ndarray:
        """Marks the levels that have a place in an order."""
        views, ordered = self.views, ~self.views.nominal[self.owners]
        ordered[views.starts[1:][views.has_gaps] - 1] = False
        return ordered

    @cached_property
    def ranks(self) -> np.ndarray:
        """The share of a view's values below the middle of each level; a half if unordered."""
        mass = self.counts * self.ordered
        below = mass.cumsum() - mass
        below -= below[self.views.starts[:-1]][self.owners]
        present = self.by_view(mass)[self.owners]
        return np.where(mass > 0, (below + mass / 2) / np.maximum(present, 1), 0.5)

    @cached_property
    def scores(self) -> np.ndarray:
        """Each level's standardised normal score; 0 if it is unordered."""
        from scipy.special import ndtri

        scores, mass = ndtri(self.ranks), self.counts * self.ordered
        present = np.maximum(self.by_view(mass), 1)
        scores -= (self.by_view(scores * mass) / present)[self.owners]
        scores /= np.sqrt(self.by_view(scores**2 * mass) / present + 1e-12)[self.owners]
        return np.asarray(scores * self.ordered)

    def by_view(self, values: np.ndarray) -> np.ndarray:
        """Sum values over the levels of each view, along their last axis."""
        return np.asarray(np.add.reduceat(values, self.views.starts[:-1], axis=-1))

    def levels_of(self, view: int) -> slice:
        return slice(self.views.starts[view], self.views.starts[view + 1])

    def normal_lines(self, places: np.ndarray) -> np.ndarray:
        """Each row's normal score in some views, or its value in a nominal one."""
        views = self.views
        lines = self.scores.take(views.starts[places, None] + views.codes[places])
        lines[views.nominal[places]] = views.values[places[views.nominal[places]]]
        return np.asarray(lines)


def sample_of(
    stats: Statistics,
    columns: np.ndarray,
    leaders: np.ndarray,
    given: list[int],
    size: int,
    seed: int,
) -> Sample:
    """At most about `size` rows of the rising `columns`, of which `leaders` are the likeliest."""
    scheme, evidence = stats.scheme, stats.evidence
    drawn, shares = draw(stats.provider, columns, size, seed)
    keys = folding.content_keys(drawn, leaders[: folding.KEY_COLUMNS], scheme.nominal)
    same = folding.identities(drawn, columns, keys)
    drawn, keys = folding.independent(drawn, keys, same, evidence, 2 * size)
    whole = shares.min() == 1 and len(drawn) < 1.5 * size
    drawn.weights = drawn.weights / shares[drawn.classes]
    keys = folding.hashed(keys + np.uint64(seed))
    strata = drawn.classes
    if not stats.target.ordered:
        strata = folding.numbered_by_content(strata, keys)
    folds = folding.fold_numbers(drawn, strata, keys, FOLDS)
    order = np.lexsort((keys, folds))
    drawn, keys, folds = drawn.take(order), keys[order], folds[order]

    response = _response(stats, drawn, keys, np.sort(leaders[:ORDER_PROBES]))
    views = Reader(scheme, drawn, response.effects(response.columns), folds, given).views(columns)
    if stats.shares is not None:
        views.fill_gaps()
    # A level's mean comes from the other folds, so each pair of rows counts twice.
    is_mean = ~views.nominal & (views.readings != "")
    inflation = evidence.inflation[views.columns] * (1 + is_mean)
    bounds = running(np.bincount(folds, minlength=FOLDS))
    independent = not (len(drawn.units) or len(drawn.times))
    allowed = tuple(np.flatnonzero(np.isin(views.columns, given)).tolist())
    return Sample(
        views, response, bounds, keys, inflation, independent, bool(whole), allowed, drawn.classes
    )


def _response(stats: Statistics, drawn: Drawn, keys: np.ndarray, probes: np.ndarray) -> Response:
    """The target's own response, unless it is whole numbers and the data say otherwise."""
    masses = drawn.weights / drawn.weights.mean()
    numbers = stats.target.whole_numbers(drawn.classes, drawn.outcomes)
    if numbers is not None and 3 < len(np.unique(numbers)) <= len(numbers) / 3:
        values = Reader(stats.scheme, drawn).views(probes).values
        if ordered := order_matters(values, numbers):
            return Quantities.of_number(numbers, masses)
        if ordered is not None:
            return Indicators(folding.numbered_by_content(numbers, keys), masses)
    classes = folding.numbered_by_content(drawn.classes, keys)
    return stats.target.response(classes, drawn.outcomes, masses)
