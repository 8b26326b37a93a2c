"""Sieve, the default method."""

from featsieve import threads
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
from featsieve.sieve import Options, sieve


class Sieve(Selector):
    """The default: few columns that predict well, and a size of its own choosing.

    It ranks all columns once, by least squares and boosted trees, and keeps the fewest that score
    nearly as well on held-out rows as any number does. On a short table of classes, naive Bayes
    and a vote of neighbours choose the first columns. `binning` changes only `scores_`.

    Parameters
    ----------
    n_features : int or float, optional
        How many columns to keep. By default as many as `tolerance` asks for.
        A float under 1 is a share of the usable columns.
    max_features : int, optional
        Keep no more than this many. A smaller selection is never padded.
    tolerance : float, default=0.01
        The share of the best held-out score that a smaller set may give up.
    min_gain : float, optional
        In place of `tolerance`: the bits that a column must add beyond chance.
    max_correlation : float, optional
        No two kept columns are more alike than this, by rank correlation, Cramer's V or the
        correlation ratio. It does not hold among `keep`, or within a set of `together`.
    random_state : int, Generator or None, default=0
        Seeds the folds, and the choice of rows in a long table.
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
        Positions of the kept columns, best first.
    ranked_ : ndarray of int
        Positions of all usable columns, best first. It begins with `selected_`.
    scores_ : ndarray of float
        Each column's information about the target, in bits.
    path_ : ndarray of float
        The held-out information after each pick, in bits.
    stop_ : str
        Why this many columns were kept, and what stopping there costs.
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
    .. [1] I. Guyon, J. Weston, S. Barnhill and V. Vapnik, "Gene selection for cancer
       classification using support vector machines", Machine Learning 46, 2002.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from featsieve import Sieve
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> selector = Sieve(n_features=3).fit(X, y)
    >>> X.columns[selector.selected_].tolist()
    ['flavanoids', 'color_intensity', 'proline']
    """

    criterion = "held-out information (bits)"
    takes_any_target = True
    nested = True

    def __init__(
        self,
        n_features: int | float | None = None,
        *,
        max_features: int | None = None,
        tolerance: float = 0.01,
        min_gain: float | None = None,
        max_correlation: float | None = None,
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
        self.tolerance = tolerance
        self.min_gain = min_gain
        self.max_correlation = max_correlation
        self.random_state = random_state

    def _check(self) -> None:
        check_number("tolerance", self.tolerance, 0, 1)
        check_number("min_gain", self.min_gain, 0, optional=True)
        check_number("max_correlation", self.max_correlation, 0, 1, optional=True)
        generator(self.random_state)

    @threads.serial_blas
    def _select(self, stats: Statistics, request: Request) -> Picks:
        seed = int(generator(self.random_state).integers(1 << 62))
        options = Options(self.tolerance, self.min_gain, self.max_correlation, seed)
        return sieve(stats, request, options)
