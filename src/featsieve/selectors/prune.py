"""Prune: the first clean-up of a table, which needs no target."""

import warnings
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from featsieve import threads
from featsieve.errors import FeatsieveWarning, Message, Option
from featsieve.selectors.columns import ColumnSelector
from featsieve.selectors.options import Categorical, ColumnList, check_n_jobs, check_number
from featsieve.table import Dataset, read_columns
from featsieve.table.columns import Columns, column_names, column_positions
from featsieve.table.pruning import prune
from featsieve.table.quick_profile import Profile
from featsieve.table.reading import is_dask

MOST_NAMES = 5  # in a warning


class Prune(ColumnSelector):
    """Drop constant, empty and identifier columns, copies and near copies. It needs no target.

    Of columns that are more alike than `max_correlation`, the one with the fewest gaps is kept.
    Likeness is the absolute rank correlation between numbers or dates, Cramer's V between columns
    of labels, and the correlation ratio between one of each, on the rows that both columns fill.

    Parameters
    ----------
    max_correlation : float, default=0.95
        No two kept columns are more alike than this. At 1, only copies are dropped.
    max_missing : float, default=0.95
        A column with a larger share of gaps is dropped.
    categorical : "auto", "all" or list of columns, default="auto"
        Columns whose numbers are labels. Text, categories and booleans always are.
    keep : list of columns, optional
        Columns that are never dropped. They stand in for their copies.
    n_jobs : int, optional
        The number of threads; all cores by default.

    Attributes
    ----------
    selected_ : ndarray of int
        The positions of the kept columns, in the table's order.
    warnings_ : list of str
        The warnings that `fit` gave.
    n_features_in_ : int
        The number of columns that `fit` saw.
    feature_names_in_ : ndarray of str
        Their names, if the table had names that are all text.

    References
    ----------
    H. Cramer, Mathematical Methods of Statistics, Princeton University Press, 1946.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from featsieve import Prune
    >>> X = load_wine(as_frame=True).data
    >>> X = X.assign(year=1991, proof=2 * X["alcohol"])
    >>> Prune().fit(X).explain().query("not kept")[["column", "reason", "related_to"]]
       column    reason related_to
    13   year  constant       None
    14  proof      copy    alcohol
    """

    def __init__(
        self,
        max_correlation: float = 0.95,
        max_missing: float = 0.95,
        *,
        categorical: Categorical = "auto",
        keep: ColumnList | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.max_correlation = max_correlation
        self.max_missing = max_missing
        self.categorical = categorical
        self.keep = keep
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the columns of X to drop.

        Parameters
        ----------
        X : array, sparse matrix, frame, Dask collection or Dataset
            The table as it is, with its text, dates and gaps. It is never changed.
        y : ignored
            It is accepted so that Prune can be a step of a Pipeline.

        Returns
        -------
        Prune
            The same selector, fitted.
        """
        check_number("max_correlation", self.max_correlation, 0, 1)
        check_number("max_missing", self.max_missing, 0, 1)
        check_n_jobs(self.n_jobs)
        with threads.limit(self.n_jobs):
            profile, raw = self._read(X if isinstance(X, Dataset) else Dataset(X, None))
            self._named = column_positions(self.keep, raw.header, len(raw), "keep")
            self._pruning = prune(raw, profile, self.max_correlation, self.max_missing, self._named)
        self._record_columns(raw.header, len(raw))
        self._missing_share = profile.missing_share
        self.selected_ = np.flatnonzero(self._pruning.reasons == "")  # no reason to drop them
        self.warnings_ = self._doubts(raw)
        for message in self.warnings_:
            warnings.warn(FeatsieveWarning(message), stacklevel=2)
        return self

    def explain(self) -> pd.DataFrame:
        """Say why each column was kept or dropped.

        Returns
        -------
        DataFrame
            One row for each column of the table, with `column`, `kept`, `missing_share` and
            `reason`. For a copy or near copy, `related_to` names the kept column that stands in
            for it, and `likeness` says how alike the two are.
        """
        check_is_fitted(self, "selected_")
        pruning = self._pruning
        names = pd.Series(column_names(self._header, self.n_features_in_), dtype=object).to_numpy()
        is_kept = self._get_support_mask()
        reasons = np.where(is_kept, "no copy of another", pruning.reasons)
        reasons[self._named] = "named in keep"
        stand_ins = np.where(pruning.stand_ins >= 0, names[pruning.stand_ins], None)
        return pd.DataFrame(
            {
                "column": names,
                "kept": is_kept,
                "missing_share": self._missing_share,
                "reason": reasons,
                "related_to": pd.Series(stand_ins, dtype=object),
                "likeness": pruning.likeness,
            }
        )

    def _read(self, data: Dataset) -> tuple[Profile, Columns]:
        """Each column's share of gaps and the like, and the rows on which to measure likeness.

        The first is from all rows. The second is a sample of a Dask table, and else all of it.
        """
        if is_dask(data.X):
            from featsieve.distributed.pruning import profile_and_sample

            return profile_and_sample(data.X, self.categorical, data.names)
        raw = read_columns(data.X, self.categorical, names=data.names)
        return Profile.of(raw), raw

    def _doubts(self, raw: Columns) -> list[Message]:
        """Warn of an empty result, and of dropped numbers that may measure something."""
        messages = []
        if not len(self.selected_):
            text = "Every column is constant, empty or an identifier, so none is kept."
            messages.append(Message(text))
        numbers = np.flatnonzero((self._pruning.reasons == "identifier") & ~raw.nominal)
        doubtful = [column for column in numbers if not _counts_rows(raw.floats([column]))]
        if doubtful:
            names = ", ".join(repr(raw.names[column]) for column in doubtful[:MOST_NAMES])
            more = " and others" if len(doubtful) > MOST_NAMES else ""
            text = (
                f"Dropped as identifiers, since their whole numbers never repeat: {names}{more}. "
                "If one measures something, such as a year, name it in "
            )
            messages.append(Message(text, Option("keep"), "."))
        return messages


def _counts_rows(values: np.ndarray) -> bool:
    """Do distinct whole numbers run from 0 or 1 to the number of rows?"""
    return bool(values.min() in (0, 1) and np.ptp(values) == len(values) - 1)
