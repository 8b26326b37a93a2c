"""Correlation-based feature selection."""

import numpy as np

from featsieve.filters.cfs import cfs
from featsieve.filters.reduct import dependency, has_few_combinations
from featsieve.information.statistics import Statistics
from featsieve.picks import TOLERANCE, Picks, Request
from featsieve.selectors.base import Selector
from featsieve.selectors.options import (
    Binning,
    Categorical,
    ColumnList,
    ColumnSets,
    Missing,
    TargetKind,
    check_flag,
)


class CFS(Selector):
    """Find the subset with the best ratio of relevance to redundancy, by best-first search.

    Parameters
    ----------
    n_features : int or float, optional
        How many columns to keep. By default the size at which the merit stops rising.
        A float under 1 is a share of the usable columns.
    max_features : int, optional
        Keep no more than this many. A smaller selection is never padded.
    locally_predictive : bool, default=False
        Afterwards add each column that says more of the target than of any kept column.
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
        Each column's symmetric uncertainty with the target.
    path_ : ndarray of float
        The merit after each pick.
    merit_ : float
        The merit of the subset that the search found.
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
    .. [1] M. Hall, "Correlation-based feature selection for machine learning", PhD thesis,
       University of Waikato, 1999.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from featsieve import CFS
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> selector = CFS().fit(X, y)
    >>> X.columns[selector.selected_[:3]].tolist()
    ['flavanoids', 'color_intensity', 'proline']
    >>> len(selector.selected_), round(selector.merit_, 2)
    (8, 0.81)
    """

    criterion = "merit"

    def __init__(
        self,
        n_features: int | float | None = None,
        *,
        max_features: int | None = None,
        locally_predictive: bool = False,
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
        self.locally_predictive = locally_predictive

    def _check(self) -> None:
        check_flag("locally_predictive", self.locally_predictive)

    def _select(self, stats: Statistics, request: Request) -> Picks:
        picks, self.merit_ = cfs(stats, request, self.locally_predictive)
        return picks

    def _found_signal(self, stats: Statistics, picks: Picks) -> bool:
        """In very few rows no column is significant alone, yet the subset may decide the class."""
        if stats.any_signal:
            return True
        is_small = has_few_combinations(stats, picks.columns)  # two rows or more for each
        # The dependency is the share of the rows whose class these columns decide.
        return is_small and dependency(stats, picks.columns) >= 1 - TOLERANCE

    def _relevance(self, stats: Statistics) -> np.ndarray:
        return stats.su
