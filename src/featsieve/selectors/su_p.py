"""SU-P: symmetric uncertainty with partial correlation."""

from typing import Literal

import numpy as np

from featsieve.filters.elimination import su_p
from featsieve.information.statistics import Statistics
from featsieve.picks import Picks, Request
from featsieve.selectors.base import Selector
from featsieve.selectors.options import (
    Binning,
    Categorical,
    ColumnList,
    ColumnSets,
    Missing,
    TargetKind,
    check_choice,
    check_number,
)

Correlation = Literal["su", "pearson"]


class SUP(Selector):
    """SU-P: symmetric uncertainty with partial correlation.

    It drops each column that is still correlated with a more relevant one once the target is
    accounted for. Where many nominal or 0/1 columns show no signal, those are no candidates.

    Parameters
    ----------
    n_features : int or float, optional
        How many columns to keep. By default all that no kept column displaces.
        A float under 1 is a share of the usable columns.
    max_features : int, optional
        Keep no more than this many. A smaller selection is never padded.
    min_relevance : float, default=0.0
        Only columns with a greater symmetric uncertainty are considered.
    threshold : float or "relevance", optional
        The partial correlation above which a column is dropped. By default the mean symmetric
        uncertainty with the target; "relevance" gives each column its own.
    correlation : {"su", "pearson"}, default="su"
        Symmetric uncertainty, or the pooled within-class correlation of the values.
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
        The symmetric uncertainty of each pick.
    threshold_ : float
        The threshold that was used; NaN if each column had its own.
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
    .. [1] Su, Hu and Zhao, Changchun University of Technology: a paper in Chinese on feature
       selection by symmetric uncertainty and partial correlation.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from featsieve import SUP
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> selector = SUP().fit(X, y)
    >>> X.columns[selector.selected_[:3]].tolist()
    ['flavanoids', 'od280/od315_of_diluted_wines', 'color_intensity']
    >>> round(selector.threshold_, 2)
    0.35
    """

    criterion = "symmetric uncertainty"
    nested = True

    def __init__(
        self,
        n_features: int | float | None = None,
        *,
        max_features: int | None = None,
        min_relevance: float = 0.0,
        threshold: float | Literal["relevance"] | None = None,
        correlation: Correlation = "su",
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
        self.min_relevance = min_relevance
        self.threshold = threshold
        self.correlation = correlation

    def _check(self) -> None:
        check_number("min_relevance", self.min_relevance, 0, 1)
        check_choice("correlation", self.correlation, Correlation)
        if isinstance(self.threshold, str):
            check_choice("threshold", self.threshold, Literal["relevance"])
        else:
            check_number("threshold", self.threshold, -1, 1, optional=True)

    def _reads_values(self) -> bool:
        return self.correlation == "pearson"

    def _select(self, stats: Statistics, request: Request) -> Picks:
        picks, self.threshold_ = su_p(
            stats, request, self.min_relevance, self.threshold, self.correlation
        )
        return picks

    def _relevance(self, stats: Statistics) -> np.ndarray:
        return stats.su
