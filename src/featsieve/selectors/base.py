"""The base of every selector: shared parameters, `fit`, and the rules for size and no signal."""

import warnings
from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import narwhals as nw
import numpy as np
import pandas as pd
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from featsieve.algorithms.picks import Picks, Request, ranking
from featsieve.errors import FeatsieveWarning, InputError, Message, Option, OptionError
from featsieve.kernels.mdl import MAX_CUTS
from featsieve.selectors.estimator import TableEstimator
from featsieve.selectors.explanation import Explanation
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
from featsieve.statistics.information import Statistics
from featsieve.table.columns import column_positions
from featsieve.table.reading import as_frame, is_dask, is_sparse


class Selector(SelectorMixin, TableEstimator, ABC):
    """The base class of every selector. A subclass adds its parameters and implements `_select`."""

    criterion: ClassVar[str]
    weighs_redundancy: ClassVar[bool] = True
    nested = False  # are the picks at a smaller `n_features` the first ones at a larger?

    def __init__(
        self,
        n_features: int | None = None,
        *,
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
        self.n_features = n_features
        self.categorical = categorical
        self.binning = binning
        self.n_bins = n_bins
        self.missing = missing
        self.target = target
        self.keep = keep
        self.adjust = adjust
        self.together = together
        self.n_jobs = n_jobs
        self.verbose = verbose

    @abstractmethod
    def _select(self, stats: Statistics, request: Request) -> Picks:
        """Pick columns; too many are cut off, and too few are topped up."""

    def _check(self) -> None:
        """Check the method's own parameters."""

    def _relevance(self, stats: Statistics) -> np.ndarray:
        return stats.relevance

    def _found_signal(self, stats: Statistics, picks: Picks) -> bool:
        return stats.any_signal if picks.found_signal is None else picks.found_signal

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Select columns of X, which may be an array, a sparse matrix or a frame, for target y."""
        check_number("n_features", self.n_features, 1, whole=True, optional=True)
        check_number("n_bins", self.n_bins, 2, MAX_CUTS + 1, whole=True)
        check_choice("binning", self.binning, Binning)
        check_choice("missing", self.missing, Missing)
        self._check()
        self.warnings_: list[Message] = []
        self.leaks_ = np.zeros(0, int)
        for name in ("adjust", "together"):
            if getattr(self, name) is not None:
                raise OptionError(f"{type(self).__name__} cannot honour ", Option(name), ".")
        n_bins = int(self.n_bins) if self.binning == "quantile" else 0
        with self._coded(X, y, sample_weight, n_bins, self.verbose) as table:
            stats = Statistics(table.scheme, table.provider, self.missing)
            if table.fine:
                stats.fine = Statistics(table.fine.scheme, table.fine.provider, self.missing)
            self._fit(stats)
            stats.fine = None  # the explanation holds on to `stats`
        return self

    def explain(self) -> pd.DataFrame:
        """One row for each column of the table: whether it was kept, and why."""
        check_is_fitted(self, "selected_")
        return self._explanation.frame(self.selected_, self.path_, self.scores_)

    def transform(self, X: Any) -> Any:
        """The kept columns in the table's order, with their type and values untouched."""
        X, kept = self._like_fitted(X), np.sort(self.selected_)
        if hasattr(X, "iloc"):
            return X.iloc[:, kept]
        if (frame := None if is_dask(X) else as_frame(X)) is not None:
            return frame.select(nw.nth(kept.tolist())).to_native()
        return (X.tocsr() if is_sparse(X) and X.format != "csc" else X)[:, kept]

    def inverse_transform(self, X: Any) -> Any:
        """Put zeros in place of the dropped columns."""
        if isinstance(X, pd.DataFrame) and getattr(self, "_header", None) is not None:
            if not X.columns.equals(self._header[self._get_support_mask()]):
                raise InputError("X needs the columns that transform returns, in the same order.")
            return X.reindex(columns=self._header, fill_value=0)
        return super().inverse_transform(X)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self, "selected_")
        mask = np.zeros(self.n_features_in_, bool)
        mask[self.selected_] = True
        return mask

    def _fit(self, stats: Statistics) -> None:
        scheme = stats.scheme
        keep = column_positions(self.keep, scheme.header, len(scheme), "keep").tolist()
        # A screened column is kept on request, but nothing can be conditioned on it.
        aside = [column for column in keep if not scheme.usable[column]]
        size = self._size(int(scheme.usable.sum()) + len(aside), len(keep))
        room = None if size is None else size - len(aside)
        request = Request(room, [column for column in keep if column not in aside])
        picks = self._select(stats, request)
        self.scores_ = self._relevance(stats)

        self.stop_: str = picks.stop if size is None else f"n_features asks for {self.n_features}."
        if not self._found_signal(stats, picks):
            self._warn("No column shows a signal beyond chance, so the selection may be noise.")
            if size is None:
                size, self.stop_ = max(len(keep), 1), "No column shows a signal beyond chance."
        columns, scores = [*aside, *picks.columns][:size], [*[0.0] * len(aside), *picks.scores]
        added = self._next_best(stats, columns, (size or 1) - len(columns))
        self.selected_ = np.array([*columns, *added], int)
        self.path_ = np.array([*scores[: len(columns)], *[np.nan] * len(added)])
        self.target_entropy_ = stats.class_entropy
        self._explanation = Explanation(
            stats, self.selected_, keep, added, picks, self.weighs_redundancy
        )

    def _warn(self, *parts: str | Option) -> None:
        self.warnings_.append(Message(*parts))
        warnings.warn(FeatsieveWarning(*parts), stacklevel=4)

    def _size(self, available: int, kept: int) -> int | None:
        if not available:
            raise InputError(
                "Every column is constant, empty or an identifier, so there is nothing to "
                "select. To use such a column anyway, name it in ",
                Option("keep"),
                ".",
            )
        if self.n_features is None:
            return None
        if self.n_features < kept:
            raise OptionError(
                Option("n_features"),
                f" is {self.n_features}, but ",
                Option("keep"),
                f" names {kept} columns.",
            )
        if self.n_features > available:
            self._warn(
                Option("n_features"),
                f" is {self.n_features}, but only {available} columns are usable, so all of "
                "those are kept.",
            )
        return min(int(self.n_features), available)

    def _next_best(self, stats: Statistics, chosen: list[int], count: int) -> list[int]:
        """More columns: by relevance, then by the gain of the best cut that MDL turned down."""
        if count <= 0:
            return []
        others = stats.scheme.usable.copy()
        others[chosen] = False
        merit = np.where(stats.relevance > 0, stats.relevance + 64, stats.scheme.split_gain)
        return list(ranking(merit, np.flatnonzero(others), count).tolist())
