"""The rough-set reduct after canonical correlation analysis."""

import numpy as np

from featsieve.filters import cca
from featsieve.information.statistics import Statistics
from featsieve.picks import Picks, Request, ranking
from featsieve.selectors.cca_options import check_cca_options, find_views
from featsieve.selectors.options import (
    Binning,
    Categorical,
    ColumnList,
    ColumnSets,
    Missing,
    TargetKind,
    check_number,
)
from featsieve.selectors.reduct import RoughSetReduct, Search


class CCAReduct(RoughSetReduct):
    """Take the reduct of what is left once canonical correlation has found repeated columns.

    Parameters
    ----------
    n_features : int or float, optional
        How many columns to keep. By default enough to reach the dependency of all columns.
        A float under 1 is a share of the usable columns.
    max_features : int, optional
        Keep no more than this many. A smaller selection is never padded.
    granularity : int, optional
        How many of the most correlated canonical pairs lose a column. By default half of them; 0
        gives the plain reduct.
    views : two lists of columns, optional
        By default the first and second half of the usable columns.
    min_correlation : float, default=0.5
        A pair loses a column only if its two columns are at least this correlated.
    ridge : float, optional
        Added to the variances. By default columns / rows where that exceeds a half, else none.
    search : {"significance", "greedy"}, default="significance"
        Add columns by falling significance, or the best one at each step.
    tolerance : float, default=0.0
        Stop this far short of the dependency of all columns.
    prune : bool, default=False
        Afterwards drop columns until none can go.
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
        Each column's information about the target, in bits.
    path_ : ndarray of float
        The dependency after each pick.
    correlations_ : ndarray of float
        The canonical correlations, falling.
    dependency_ : float
        The share of the rows whose class the kept columns decide.
    significance_ : ndarray of float
        What is lost from the dependency of all columns when each one is left out.
    core_ : ndarray of int
        Positions of the columns with any significance.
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
    .. [1] Shang, Li and Wu, patent CN105938561A.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from featsieve import CCAReduct
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> selector = CCAReduct().fit(X, y)
    >>> X.columns[selector.selected_[:3]].tolist()
    ['flavanoids', 'color_intensity', 'proline']
    >>> selector.correlations_[:3].round(2).tolist()
    [0.9, 0.73, 0.52]
    """

    def __init__(
        self,
        n_features: int | float | None = None,
        *,
        max_features: int | None = None,
        granularity: int | None = None,
        views: ColumnSets | None = None,
        min_correlation: float = 0.5,
        ridge: float | None = None,
        search: Search = "significance",
        tolerance: float = 0.0,
        prune: bool = False,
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
            max_features=max_features,
            search=search,
            tolerance=tolerance,
            prune=prune,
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
        )
        self.granularity = granularity
        self.views = views
        self.min_correlation = min_correlation
        self.ridge = ridge

    def _check(self) -> None:
        super()._check()
        check_cca_options(self.granularity, self.ridge)
        check_number("min_correlation", self.min_correlation, 0, 1)

    def _reads_values(self) -> bool:
        """Have the raw values kept beside the bins, since CCA correlates the values."""
        return True

    def _select(self, stats: Statistics, request: Request) -> Picks:
        """Drop the columns that CCA finds redundant, and return the reduct of the others.

        Each leading canonical pair is matched to the column that loads most on it in each view. If
        those two reach `min_correlation`, the one with less symmetric uncertainty (SU) with the
        target is dropped, but never one of `keep`.

        The order of `columns` breaks the reduct's ties. It is greedy by SU x (1 - r²), with r the
        highest correlation with an earlier column, or by SU alone if no pair is examined.
        """
        first, second = find_views(stats, self.views)
        self.correlations_ = np.zeros(0)
        # The usable columns of several levels, by falling SU.
        columns = ranking(stats.su, stats.scorable)
        dropped: dict[int, int] = {}  # each redundant column, and the one that stands for it
        if len(first) and len(second):
            pairs = cca.canonical_pairs(stats, first, second, self.ridge)
            self.correlations_ = pairs.correlations
            n_pairs = cca.n_pairs_to_merge(pairs, self.granularity)
            if n_pairs:
                keep = request.keep
                dropped = cca.redundant_columns(stats, pairs, n_pairs, self.min_correlation, keep)
                remaining = np.setdiff1d(stats.scorable, list(dropped))
                columns = cca.diverse_order(stats, pairs, remaining, keep)
        picks = self._reduce(stats, request, columns)
        picks.stands_for = dropped
        return picks
