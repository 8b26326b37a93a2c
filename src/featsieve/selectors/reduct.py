"""The rough-set reduct."""

from typing import Literal

import numpy as np

from featsieve.filters.reduct import dependency, has_few_combinations, reduct
from featsieve.information.statistics import Statistics
from featsieve.picks import TOLERANCE, Picks, Request, ranking
from featsieve.selectors.base import Selector
from featsieve.selectors.options import (
    Binning,
    Categorical,
    ColumnList,
    ColumnSets,
    Missing,
    TargetKind,
    check_choice,
    check_flag,
    check_number,
)

Search = Literal["significance", "greedy"]


class RoughSetReduct(Selector):
    """Find few columns that tell the classes apart as well as all columns do.

    Where many nominal or 0/1 columns show no signal, those are no candidates.

    Parameters
    ----------
    n_features : int or float, optional
        How many columns to keep. By default enough to reach the dependency of all columns.
        A float under 1 is a share of the usable columns.
    max_features : int, optional
        Keep no more than this many. A smaller selection is never padded.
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
    .. [1] Z. Pawlak, "Rough Sets: Theoretical Aspects of Reasoning about Data", Kluwer, 1991.
    .. [2] Shang, Li and Wu, patent CN105938561A.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from featsieve import RoughSetReduct
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> selector = RoughSetReduct(prune=True).fit(X, y)
    >>> X.columns[selector.selected_[:3]].tolist()
    ['flavanoids', 'od280/od315_of_diluted_wines', 'color_intensity']
    >>> len(selector.selected_), selector.dependency_
    (5, 1.0)
    """

    criterion = "dependency"

    def __init__(
        self,
        n_features: int | float | None = None,
        *,
        max_features: int | None = None,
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
        self.search = search
        self.tolerance = tolerance
        self.prune = prune

    def _check(self) -> None:
        check_choice("search", self.search, Search)
        check_number("tolerance", self.tolerance, 0, 1)
        check_flag("prune", self.prune)

    def _select(self, stats: Statistics, request: Request) -> Picks:
        return self._reduce(stats, request, ranking(stats.su, stats.scorable))

    def _reduce(self, stats: Statistics, request: Request, columns: np.ndarray) -> Picks:
        """The reduct of `columns`, whose order breaks ties."""
        found = reduct(stats, request, columns, self.search, self.tolerance, self.prune)
        self.significance_ = found.significance
        self.core_ = np.flatnonzero(found.significance > TOLERANCE)
        return found.picks

    def _found_signal(self, stats: Statistics, picks: Picks) -> bool:
        """Has a column a signal by itself, or do the picks matter together?

        They do if they decide the class of most rows, with too few combinations of levels for
        that to be chance. The last score is their dependency.
        """
        if stats.any_signal:
            return True
        return has_few_combinations(stats, picks.columns) and picks.scores[-1] > 0.5

    def _fit(self, stats: Statistics) -> None:
        super()._fit(stats)
        # The last score is the dependency, unless columns were added that the search did not pick.
        if self.together is None and not np.isnan(self.path_[-1]):
            self.dependency_ = float(self.path_[-1])
        else:
            self.dependency_ = dependency(stats, self.selected_)
