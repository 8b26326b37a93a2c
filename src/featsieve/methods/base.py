"""The base of every method: shared parameters, `fit`, and the rules for size and no signal."""

import warnings
from abc import ABC, abstractmethod
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from featsieve.algorithms.picks import Picks, Request, ranking
from featsieve.errors import FeatsieveWarning, InputError, OptionError
from featsieve.kernels.mdl import MAX_CUTS
from featsieve.methods.explanation import Explanation
from featsieve.methods.learner import Learner
from featsieve.methods.options import check_choice, check_number
from featsieve.statistics.information import Statistics
from featsieve.statistics.missing import POLICIES
from featsieve.table.columns import find_columns

SHARED_PARAMETERS = """
    Every selector also takes these parameters, and has these attributes.

    Other Parameters
    ----------------
    n_features : int, optional
        How many columns to keep. By default the method decides.
    categorical : "auto", "all" or list of names or positions
        Which columns are nominal, beside text, categories and booleans.
    binning : {"mdl", "quantile"}
        Cut numbers by Fayyad and Irani's rule, or into `n_bins` bins of equal frequency.
    missing : {"category", "ignore", "fill", "entropy"}
        How gaps are counted. No row is dropped, and `transform` fills nothing.
    target : {"auto", "classes", "numeric"}
        A numeric target is binned by quantiles.
    keep : list of names or positions, optional
        Columns that are always kept, and count as already chosen. An integer is a position.
    n_jobs : int, optional
        Threads. By default all cores, but one inside a joblib or Dask worker.
    verbose : bool
        Print progress to standard error.

    Attributes
    ----------
    selected_ : ndarray
        Positions of the kept columns, in the order picked.
    scores_ : ndarray
        Each column's relevance.
    path_ : ndarray
        The criterion at each pick.
    stop_ : str
        Why this many columns were kept.
    target_kind_ : {"classes", "numeric"}
    target_entropy_ : float
        The most that any columns could say about the target, in bits.
    """


@dataclass(eq=False, repr=False)
class Method(Learner, ABC):
    """A subclass adds its own parameters and implements `_select`."""

    n_features: int | None = None
    _: KW_ONLY
    categorical: Any = "auto"
    binning: str = "mdl"
    n_bins: int = 5
    missing: str = "category"
    target: str = "auto"
    keep: Any = None
    n_jobs: int | None = None
    verbose: bool = False

    criterion: ClassVar[str]
    weighs_redundancy: ClassVar[bool] = True

    @abstractmethod
    def _select(self, stats: Statistics, request: Request) -> Picks:
        """Pick columns; too many are cut off, and too few are topped up."""

    def _check(self) -> None:
        """Check the method's own parameters."""

    def _relevance(self, stats: Statistics) -> np.ndarray:
        return stats.relevance

    def _found_signal(self, stats: Statistics, picks: Picks) -> bool:
        return stats.any_signal

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Select columns of X, which may be an array, a sparse matrix or a frame, for target y."""
        check_number("n_features", self.n_features, 1, whole=True, optional=True)
        check_number("n_bins", self.n_bins, 2, MAX_CUTS + 1, whole=True)
        check_choice("binning", self.binning, ("mdl", "quantile"))
        check_choice("missing", self.missing, POLICIES)
        self._check()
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
        if not hasattr(self, "selected_"):
            from sklearn.exceptions import NotFittedError

            raise NotFittedError(f"Call {type(self).__name__}.fit before explain.")
        return self._explanation.frame(self.selected_, self.path_, self.scores_)

    def _fit(self, stats: Statistics) -> None:
        scheme = stats.scheme
        keep = find_columns(self.keep, scheme.header, len(scheme), "keep").tolist()
        # A screened column is kept on request, but nothing can be conditioned on it.
        aside = [column for column in keep if not scheme.usable[column]]
        size = self._size(int(scheme.usable.sum()) + len(aside), len(keep))
        room = None if size is None else size - len(aside)
        request = Request(room, [column for column in keep if column not in aside])
        picks = self._select(stats, request)
        self.scores_ = self._relevance(stats)

        self.stop_ = picks.stop if size is None else f"n_features asks for {self.n_features}."
        if not self._found_signal(stats, picks):
            warnings.warn(
                "No column shows a signal beyond chance, so the selection may be noise.",
                FeatsieveWarning,
                stacklevel=3,
            )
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

    def _size(self, available: int, kept: int) -> int | None:
        if not available:
            raise InputError(
                "Every column is constant, empty or an identifier, so there is nothing to "
                "select. To use such a column anyway, name it in keep."
            )
        if self.n_features is None:
            return None
        if self.n_features < kept:
            raise OptionError(f"n_features is {self.n_features}, but keep names {kept} columns.")
        if self.n_features > available:
            warnings.warn(
                f"n_features is {self.n_features}, but only {available} columns are usable, so "
                "all of those are kept.",
                FeatsieveWarning,
                stacklevel=4,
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
