"""Canonical variates as a transformer."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from featsieve import threads
from featsieve.errors import InputError
from featsieve.filters import cca
from featsieve.filters.features import BLOCK_CELLS, ValueFeatures
from featsieve.information.provider import total
from featsieve.information.statistics import Statistics
from featsieve.selectors.estimator import TableEstimator, as_dataset, issue
from featsieve.selectors.options import Categorical, ColumnSets, TargetKind
from featsieve.selectors.transformers.discretizer import require_numbers
from featsieve.selectors.views import check_canonical, find_views
from featsieve.table.coded import Part
from featsieve.table.columns import Columns, column_names
from featsieve.table.reading import is_dask, read_columns
from featsieve.table.screening import SCREEN_NAMES


class CCAFusion(ClassNamePrefixFeaturesOutMixin, TransformerMixin, TableEstimator):
    """Replace two views by their W pairs of canonical variates, and halve the closest pairs.

    The output has the first view's W variates, then the second's without the `granularity` most
    correlated. The target is used only to place the levels of nominal columns.

    Parameters
    ----------
    granularity : int, optional
        How many of the most correlated pairs lose a variate. By default half of them.
    views : two lists of columns, optional
        By default the first and second half of the usable columns.
    ridge : float, optional
        Added to the variances. By default columns / rows where that exceeds a half, else none.
    categorical : "auto", "all" or list of columns, default="auto"
        Which columns are nominal, besides text, categories and booleans.
    target : {"auto", "classes", "numeric"}, default="auto"
        How to read `y`.
    n_jobs : int, optional
        Threads. By default all cores, but one inside a joblib or Dask worker.

    Attributes
    ----------
    correlations_ : ndarray
        The canonical correlations, falling.
    selected_ : ndarray
        Positions of the columns that go into the variates.
    scores_ : ndarray
        Each column's largest absolute loading on a variate of its view.
    target_kind_ : str
        How `y` was read.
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
    >>> from featsieve import CCAFusion
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> fusion = CCAFusion(granularity=2).fit(X)
    >>> fusion.transform(X).shape
    (178, 10)
    >>> fusion.correlations_[:3].round(2).tolist()
    [0.9, 0.73, 0.52]
    """

    def __init__(
        self,
        granularity: int | None = None,
        *,
        views: ColumnSets | None = None,
        ridge: float | None = None,
        categorical: Categorical = "auto",
        target: TargetKind = "auto",
        n_jobs: int | None = None,
    ) -> None:
        self.granularity = granularity
        self.views = views
        self.ridge = ridge
        self.categorical = categorical
        self.target = target
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        return tags

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Find the canonical variates of the two views of X."""
        check_canonical(self.granularity, self.ridge)
        if is_dask(X):
            raise InputError("CCAFusion needs a table in memory. Fit it on a sample of X.")
        if unsupervised := y is None:
            y = np.arange(read_columns(X).n_rows) % 2  # any classes will do for numbers
        with self._coded(as_dataset(X, y, sample_weight), n_bins=1) as table:
            scheme, stats = table.scheme, Statistics(table.scheme, table.provider, "category")
            first, second = find_views(stats, self.views)
            if not (len(first) and len(second)):
                raise InputError(
                    f"Each view needs a usable column, but the table has {len(scheme)} feature(s), "
                    f"of which {scheme.usable.sum()} are usable."
                )
            if unsupervised and (scheme.nominal & (scheme.distinct > 2))[[*first, *second]].any():
                raise InputError("CCAFusion needs y to place the levels of nominal columns.")
            found = cca.canonical(stats, first, second, self.ridge)
            self._levels = total(stats.provider, _level_values, found.features, merge=_joined)
        pairs, merged = len(found.correlations), cca.pairs_to_merge(found, self.granularity)
        self._features, self._split = found.features, len(first)
        self._weights = found.views[0].weights(), found.views[1].weights()[:, merged:]
        self._origins, self._n_features_out = scheme.origins, 2 * pairs - merged
        self.correlations_, self.selected_ = found.correlations, found.features.columns
        self.scores_ = np.zeros(len(scheme))
        loadings = np.vstack([view.loadings(pairs) for view in found.views])
        self.scores_[self.selected_] = np.abs(loadings).max(axis=1)
        reasons = np.where(scheme.usable, "in neither view", SCREEN_NAMES[scheme.screened])
        reasons[first], reasons[second] = "first view", "second view"
        self._notes = scheme.header, scheme.missing_share, reasons
        issue([] if unsupervised else table.warnings)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """The variates. A gap, or a level that `fit` did not see, counts as the column's mean."""
        X, features = self._like_fitted(X), self._features
        columns = read_columns(X, features.columns[features.nominal].tolist(), self._origins)
        require_numbers(columns, features.columns[~features.nominal])
        out = np.empty((columns.n_rows, self._n_features_out))
        for rows in threads.spans(columns.n_rows, BLOCK_CELLS // len(features.columns)):
            raw = columns.floats(features.columns, np.arange(rows.start, rows.stop))
            values = features.rescale(raw.copy())
            for place, known in self._levels.items():
                labels = _labels(columns, features.columns[place], raw[:, place])
                values[:, place] = [known.get(label, 0.0) for label in labels]
            views = np.hsplit(np.nan_to_num(values), [self._split])
            out[rows] = np.hstack([v @ w for v, w in zip(views, self._weights, strict=True)])
        return out

    def explain(self) -> pd.DataFrame:
        """One row for each column of the table: its view, or why it is in none."""
        check_is_fitted(self)
        header, missing_share, reasons = self._notes
        kept = np.isin(np.arange(len(reasons)), self.selected_)
        return pd.DataFrame(
            {
                "column": column_names(header, len(reasons)),
                "kept": kept,
                "rank": pd.array([None] * len(kept), "Int64"),
                "score": np.where(kept, self.scores_, np.nan),
                "relevance": self.scores_,
                "missing_share": missing_share,
                "reason": reasons,
                "related_to": None,
                "gain": np.nan,
                "q_value": np.nan,
                "direction": "",
                "remark": "",
            }
        )


def _labels(columns: Columns, position: int, levels: np.ndarray) -> list[Any]:
    """The values that these level numbers stand for, with None for a gap."""
    gaps = np.isnan(levels)
    if (labels := columns.labels(position)) is not None:
        labels = np.array([*labels, None], object)
        return list(labels[np.where(gaps, -1, levels).astype(int)])
    return [None if gap else level for gap, level in zip(gaps, levels, strict=True)]


def _level_values(part: Part, features: ValueFeatures) -> dict[int, dict[Any, float]]:
    """For each nominal feature, the number that stands for each of its values."""
    if features.levels is None or part.raw is None:
        return {}
    values, known = features.levels(part, slice(None)), {}
    for line, place in zip(values.T, np.flatnonzero(features.nominal), strict=True):
        column = features.columns[place]
        levels, first = np.unique(part.floats(np.array([column]))[:, 0], return_index=True)
        known[int(place)] = dict(zip(_labels(part.raw, column, levels), line[first], strict=True))
    return known


def _joined(left: dict[int, Any], right: dict[int, Any]) -> dict[int, Any]:
    return {place: left[place] | right[place] for place in left}
