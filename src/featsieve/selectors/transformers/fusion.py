"""Canonical variates as a transformer."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from featsieve import threads
from featsieve.errors import InputError
from featsieve.filters import cca
from featsieve.filters.standardised import BLOCK_CELLS, StandardisedValues
from featsieve.information.provider import total
from featsieve.information.statistics import Statistics
from featsieve.selectors.cca_options import check_cca_options, find_views
from featsieve.selectors.estimator import TableEstimator, as_dataset, issue
from featsieve.selectors.options import Categorical, ColumnSets, TargetKind
from featsieve.selectors.transformers.discretizer import require_numbers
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
        check_cca_options(self.granularity, self.ridge)
        if is_dask(X):
            raise InputError("CCAFusion needs a table in memory. Fit it on a sample of X.")
        has_target = y is not None
        if not has_target:
            y = np.arange(read_columns(X).n_rows) % 2  # any classes will do for numeric columns
        # One bin is enough, since numbers enter by their raw values.
        with self._coded(as_dataset(X, y, sample_weight), n_bins=1) as table:
            codebook = table.codebook
            stats = Statistics(codebook, table.provider, "category")
            first, second = find_views(stats, self.views)
            if not (len(first) and len(second)):
                raise InputError(
                    f"Each view needs a usable column, but the table has {len(codebook)} "
                    f"feature(s), of which {codebook.usable.sum()} are usable."
                )
            has_many_levels = codebook.nominal & (codebook.distinct > 2)
            if not has_target and has_many_levels[[*first, *second]].any():
                raise InputError("CCAFusion needs y to place the levels of nominal columns.")
            pairs = cca.canonical_pairs(stats, first, second, self.ridge)
            self._level_scores = total(stats.provider, _scores_by_label, pairs.values)

        n_merged = cca.n_pairs_to_merge(pairs, self.granularity)
        first_view, second_view = pairs.views
        self._values = pairs.values
        self._weights = (first_view.weights, second_view.weights[:, n_merged:])
        # So that `transform` reads a table as `fit` did: the offsets taken off integers too large
        # for floats, and the parsers of text that holds numbers or dates.
        self._origins = codebook.origins
        self._parsers = codebook.parsers
        self._n_features_out = 2 * len(pairs.correlations) - n_merged
        self.correlations_ = pairs.correlations
        self.selected_ = pairs.values.columns
        self.scores_ = np.zeros(len(codebook))
        loadings = np.vstack([first_view.loadings, second_view.loadings])
        self.scores_[self.selected_] = np.abs(loadings).max(axis=1)

        self._missing_share = codebook.missing_share
        # `screened` says why a column is not usable: it is constant, an identifier and so on.
        self._reasons = np.where(
            codebook.usable, "in neither view", SCREEN_NAMES[codebook.screened]
        )
        self._reasons[first] = "first view"
        self._reasons[second] = "second view"
        if has_target:
            issue(table.warnings)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """The variates. A gap, or a level that `fit` did not see, counts as the column's mean."""
        X = self._like_fitted(X)
        used = self._values.columns
        is_nominal = self._values.nominal
        columns = read_columns(X, used[is_nominal].tolist(), self._origins, parsers=self._parsers)
        require_numbers(columns, used[~is_nominal])
        first_weights, second_weights = self._weights
        variates = np.empty((columns.n_rows, self._n_features_out))
        for rows in threads.spans(columns.n_rows, BLOCK_CELLS // len(used)):
            raw = columns.floats(used, np.arange(rows.start, rows.stop))
            values = self._values.rescale(raw.copy())
            for position, scores in self._level_scores.items():
                labels = _labels(columns, used[position], raw[:, position])
                values[:, position] = [scores.get(label, 0.0) for label in labels]
            first, second = np.hsplit(np.nan_to_num(values), [len(first_weights)])
            variates[rows] = np.hstack([first @ first_weights, second @ second_weights])
        return variates

    def explain(self) -> pd.DataFrame:
        """One row for each column of the table: its view, or why it is in none."""
        check_is_fitted(self)
        reasons = self._reasons
        kept = np.isin(np.arange(len(reasons)), self.selected_)
        return pd.DataFrame(
            {
                "column": column_names(self._header, len(reasons)),
                "kept": kept,
                "rank": pd.array([None] * len(kept), "Int64"),
                "score": np.where(kept, self.scores_, np.nan),
                "relevance": self.scores_,
                "missing_share": self._missing_share,
                "reason": reasons,
                "related_to": None,
                "gain": np.nan,
                "q_value": np.nan,
                "direction": "",
                "remark": "",
            }
        )


def _labels(columns: Columns, column: int, levels: np.ndarray) -> list[Any]:
    """The values that these level numbers of a column stand for, with None for a gap."""
    is_gap = np.isnan(levels)
    labels = columns.labels(column)
    if labels is None:  # the column holds numbers, which are their own labels
        return [None if gap else level for gap, level in zip(is_gap, levels, strict=True)]
    labels_and_gap = np.array([*labels, None], object)
    return list(labels_and_gap[np.where(is_gap, -1, levels).astype(int)])


def _scores_by_label(part: Part, values: StandardisedValues) -> dict[int, dict[Any, float]]:
    """For each nominal column, by its position in `values`, the number for each of its labels.

    `part` is the whole table. Numbers go by label, as a later table may order its levels otherwise.
    """
    if values.levels is None or part.raw is None:
        return {}
    scores = values.levels(part, slice(None))  # (n_rows, n_nominal_columns)
    by_position = {}
    for row_scores, position in zip(scores.T, np.flatnonzero(values.nominal), strict=True):
        column = values.columns[position]
        levels, first_rows = np.unique(part.floats(np.array([column]))[:, 0], return_index=True)
        labels = _labels(part.raw, column, levels)
        by_position[int(position)] = dict(zip(labels, row_scores[first_rows], strict=True))
    return by_position
