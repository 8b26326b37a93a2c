"""Symmetric uncertainty."""

import numpy as np

from featsieve.information.statistics import Statistics
from featsieve.selectors.ig import InfoGain


class SymmetricUncertainty(InfoGain):
    """Rank columns by 2 I(x; y) / (H(x) + H(y)), which does not favour many levels.

    Each column is judged alone, so the copies of a good column are kept too.

    Parameters
    ----------
    n_features : int or float, optional
        How many columns to keep. By default as many as show a signal, up to 20.
        A float under 1 is a share of the usable columns.
    max_features : int, optional
        Keep no more than this many. A smaller selection is never padded.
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
    .. [1] L. Yu and H. Liu, "Feature selection for high-dimensional data: a fast correlation-based
       filter solution", ICML, 2003.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from featsieve import SymmetricUncertainty
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> selector = SymmetricUncertainty(n_features=3).fit(X, y)
    >>> X.columns[selector.selected_].tolist()
    ['flavanoids', 'od280/od315_of_diluted_wines', 'color_intensity']
    >>> selector.path_.round(2).tolist()
    [0.59, 0.51, 0.5]
    """

    criterion = "symmetric uncertainty"

    def _relevance(self, stats: Statistics) -> np.ndarray:
        return stats.su
