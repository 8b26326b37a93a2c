"""AllRelevant: every column that is related to the target."""

from featsieve.inference.all_relevant import all_relevant
from featsieve.information.statistics import Statistics
from featsieve.picks import Picks, Request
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


class AllRelevant(Selector):
    """Every column that is related to the target, with the false discovery rate held.

    A column may show by a trend, a curve, a tail, a special value, its gaps, a change in the
    target's spread, or a partner. Copies of a related column are kept too, and on a table with no
    signal nothing is.

    Parameters
    ----------
    n_features : int or float, optional
        Keep this many of the surest columns instead, with no guarantee.
        A float under 1 is a share of the usable columns.
    max_features : int, optional
        Keep no more than this many. A smaller selection is never padded.
    fdr : float, default=0.05
        The expected share of the kept columns that may be unrelated to the target.
    random_state : int, Generator or None, default=0
        Seeds the choice of rows in a long table.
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
        Columns to allow for, such as age or batch. They are never returned.
    together : list of lists of columns, optional
        Sets of columns that are kept or dropped as one, such as dummies.
    n_jobs : int, optional
        Threads. By default all cores, but one inside a joblib or Dask worker.
    verbose : bool, default=False
        Print progress to standard error.

    Attributes
    ----------
    selected_ : ndarray of int
        Positions of the kept columns, the surest first.
    scores_ : ndarray of float
        Each column's information about the target, in bits.
    path_ : ndarray of float
        The q-value of each kept column.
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
    .. [1] Y. Benjamini and Y. Hochberg, "Controlling the false discovery rate: a practical and
       powerful approach to multiple testing", Journal of the Royal Statistical Society B 57, 1995.

    Examples
    --------
    >>> import numpy as np
    >>> from featsieve import AllRelevant
    >>> X = np.random.default_rng(0).normal(size=(500, 50))
    >>> y = X[:, 0] + X[:, 1] ** 2 + 2 * X[:, 2] * X[:, 3]
    >>> AllRelevant().fit(X, y).get_support(indices=True).tolist()
    [0, 1, 2, 3]
    """

    criterion = "q-value"
    weighs_redundancy = False
    takes_any_target = True
    may_keep_nothing = True

    def __init__(
        self,
        n_features: int | float | None = None,
        *,
        max_features: int | None = None,
        fdr: float = 0.05,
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
            n_features, categorical=categorical, binning=binning, n_bins=n_bins, missing=missing,
            target=target, keep=keep, adjust=adjust, together=together, n_jobs=n_jobs,
            verbose=verbose, max_features=max_features,
        )  # fmt: skip
        self.fdr = fdr
        self.random_state = random_state

    def _check(self) -> None:
        check_number("fdr", self.fdr, 0, 1)
        generator(self.random_state)

    def _select(self, stats: Statistics, request: Request) -> Picks:
        seed = int(generator(self.random_state).integers(1 << 62))
        return all_relevant(stats, request, self.fdr, seed)
