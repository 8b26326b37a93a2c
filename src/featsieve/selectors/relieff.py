"""ReliefF."""

from functools import partial

import numpy as np

from featsieve.filters.relief.weights import relieff, weighed_columns
from featsieve.information.statistics import Statistics
from featsieve.picks import TOLERANCE, Picks, Request, ranking, top
from featsieve.selectors.base import Selector
from featsieve.selectors.options import (
    Binning,
    Categorical,
    ColumnList,
    ColumnSets,
    Missing,
    Seed,
    TargetKind,
    check_number,
    generator,
)
from featsieve.selectors.ranker import MAX_DEFAULT_SIZE, default_request, default_stop

MAX_ROWS_ALL_PROBES = 10_000  # by default every row of a table up to this length is a probe
N_SAMPLED_PROBES = 2_000  # and this many rows of a longer one
MIN_COLUMNS_FOR_MEDIAN = 10  # of this many columns, the median one is taken to be noise


class ReliefF(Selector):
    """Favour columns that differ between near rows of different classes.

    It works on raw values, with Weka's differences for gaps, so `binning` and `missing` do not
    change its weights.

    Parameters
    ----------
    n_features : int or float, optional
        How many columns to keep. By default those that stand out, up to 20.
        A float under 1 is a share of the usable columns.
    max_features : int, optional
        Keep no more than this many. A smaller selection is never padded.
    n_neighbors : int, default=10
        How many nearest rows of each class to compare a probe row with.
    n_probes : int, optional
        How many probe rows to draw. By default all rows up to 10,000, and 2,000 beyond that.
    random_state : int, Generator or None, default=0
        Seeds the draw.
    categorical : "auto", "all" or list of columns, default="auto"
        Which columns are nominal, besides text, categories and booleans.
    binning : {"mdl", "quantile"}, default="mdl"
        Cut numbers by Fayyad and Irani's rule, or into bins of equal frequency.
    n_bins : int, default=5
        How many quantile bins.
    missing : {"category", "ignore", "fill", "entropy"}, default="category"
        How gaps are counted. No row is dropped, and `transform` fills nothing.
    target : {"auto", "classes", "numeric", "survival"}, default="auto"
        How to read `y`.
    keep : list of columns, optional
        Columns that are always kept, and count as already chosen. An integer is a position.
    adjust : list of columns, optional
        Columns to adjust for, such as age or batch. They are never returned.
    together : list of lists of columns, optional
        Sets of columns that are kept or dropped as one, such as dummies.
    n_jobs : int, optional
        Threads. By default all cores, but one inside a joblib or Dask worker.
    verbose : bool, default=False
        Print progress to standard error.

    Attributes
    ----------
    selected_ : ndarray of int
        Positions of the kept columns, in the order picked.
    scores_ : ndarray of float
        Each column's weight.
    path_ : ndarray of float
        The weight of each pick.
    stop_ : str
        Why this many columns were kept.
    validation_ : Validation
        How the kept columns score on rows that did not choose them. Computed when first read.
    explained_ : float
        The share of the target that the kept columns explain on those rows.
    design_ : Design
        The target, groups, order, adjusted columns, weights and rows of the fit.
    warnings_ : list of str
        What `fit` warned of, probable leaks first.
    leaks_ : ndarray of int
        Positions of the columns that are probable leaks.
    target_kind_ : str
        How `y` was read.
    target_entropy_ : float
        The most that any columns could say about the target, in bits.
    n_features_in_ : int
        How many columns `fit` saw.
    feature_names_in_ : ndarray of str
        Their names, if all are text.

    References
    ----------
    .. [1] I. Kononenko, "Estimating attributes: analysis and extensions of RELIEF", ECML, 1994.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from featsieve import ReliefF
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> selector = ReliefF(n_features=3).fit(X, y)
    >>> X.columns[selector.selected_].tolist()
    ['od280/od315_of_diluted_wines', 'flavanoids', 'proline']
    >>> selector.path_.round(2).tolist()
    [0.18, 0.17, 0.16]
    """

    criterion = "ReliefF weight"
    weighs_redundancy = False
    nested = True

    def __init__(
        self,
        n_features: int | float | None = None,
        *,
        max_features: int | None = None,
        n_neighbors: int = 10,
        n_probes: int | None = None,
        random_state: Seed = 0,
        categorical: Categorical = "auto",
        binning: Binning = "mdl",
        n_bins: int = 5,
        missing: Missing = "category",
        target: TargetKind = "auto",
        keep: ColumnList | None = None,
        adjust: ColumnList | None = None,
        together: ColumnSets | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        super().__init__(
            n_features,
            categorical=categorical,
            binning=binning,
            n_bins=n_bins,
            missing=missing,
            target=target,
            keep=keep,
            adjust=adjust,
            together=together,
            n_jobs=n_jobs,
            verbose=verbose,
            max_features=max_features,
        )
        self.n_neighbors = n_neighbors
        self.n_probes = n_probes
        self.random_state = random_state

    def _check(self) -> None:
        check_number("n_neighbors", self.n_neighbors, 1, whole=True)
        check_number("n_probes", self.n_probes, 1, whole=True, optional=True)
        generator(self.random_state)

    def _reads_values(self) -> bool:
        return True

    def _select(self, stats: Statistics, request: Request) -> Picks:
        n_rows = stats.codebook.n_rows
        most_neighbors = max(n_rows, round(stats.codebook.total))  # by number or by total weight
        n_neighbors = min(int(self.n_neighbors), most_neighbors)
        self.scores_ = relieff(stats, n_neighbors, self._probe_rows(n_rows))
        columns = ranking(stats.relevance, weighed_columns(stats))  # relevance breaks ties
        if request.size is None:
            has_signal = _stands_out(self.scores_, stats)
            if np.count_nonzero(has_signal) < MAX_DEFAULT_SIZE:  # else the tests change nothing
                has_signal = _has_signal(self.scores_, stats)
            picks = top(self.scores_, columns, default_request(request, has_signal))
            picks.stop = default_stop(int(has_signal.sum()))
        else:  # spares the significance tests
            picks = top(self.scores_, columns, request)
        picks.deferred_remarks = partial(_remarks, self.scores_)
        return picks

    def _probe_rows(self, n_rows: int) -> np.ndarray:
        """The rising numbers of the rows whose neighbours are sought."""
        by_default = n_rows if n_rows <= MAX_ROWS_ALL_PROBES else N_SAMPLED_PROBES
        n_probes = self.n_probes or by_default
        if n_probes >= n_rows:
            return np.arange(n_rows)
        return np.sort(generator(self.random_state).choice(n_rows, n_probes, replace=False))

    def _relevance(self, stats: Statistics) -> np.ndarray:
        return self.scores_

    def _found_signal(self, stats: Statistics, picks: Picks) -> bool:
        return stats.any_signal or bool(_has_signal(self.scores_, stats).any())


def _has_signal(weights: np.ndarray, stats: Statistics) -> np.ndarray:
    """Marks the columns that stand out, or that have a positive weight and a significant test."""
    return np.asarray(((weights > TOLERANCE) & stats.has_signal) | _stands_out(weights, stats))


def _stands_out(weights: np.ndarray, stats: Statistics) -> np.ndarray:
    """Marks the columns whose ReliefF weight is beyond what noise gets."""
    if not stats.codebook.usable.any():
        return np.zeros(len(weights), bool)
    return np.asarray(weights > _noise_ceiling(stats, weights))


def _remarks(weights: np.ndarray, stats: Statistics) -> dict[int, str]:
    """A remark for each column that stands out by its weight, but not in its own test."""
    only_by_weight = np.flatnonzero(_has_signal(weights, stats) & ~stats.has_signal)
    return dict.fromkeys(only_by_weight.tolist(), "stands out only beside other columns")


def _noise_ceiling(stats: Statistics, all_weights: np.ndarray) -> np.ndarray:
    """For each column, a ReliefF weight that noise is unlikely to reach.

    It is a rule of thumb and no test: the centre of the noise, plus the larger of two margins.
    """
    codebook = stats.codebook
    weights = all_weights[codebook.usable]
    # Noise weighs about 0, or a little more where classes are unequal. Most of many columns are
    # noise, and the weights below their median show how far it spreads.
    centre = max(np.median(weights), 0) if len(weights) >= MIN_COLUMNS_FOR_MEDIAN else 0
    below = weights[weights < centre - TOLERANCE] - centre
    deviation = np.sqrt(np.mean(below**2)) if len(below) else 0

    # Levels differ by 0 or 1, so their weights vary more than those of numbers, and are skewed.
    is_discrete = codebook.nominal | (codebook.distinct == 2)
    highest_of_normals = np.sqrt(2 * np.log(len(weights)))  # about the most of so many N(0, 1)
    by_spread = deviation * (highest_of_normals + np.where(is_discrete, 4, 3))

    # A few columns show little of the spread, so also allow for the sampling error of the rows.
    rarest_share = codebook.class_weights.min() / codebook.total
    # The independent rows that there would be if every class were as small as the rarest.
    balanced_rows = stats.evidence.effective_rows * stats.n_classes * rarest_share
    by_rows = np.where(is_discrete, 1.5, 0.5) / np.sqrt(balanced_rows)
    return np.asarray(centre + np.maximum(by_spread, by_rows))
