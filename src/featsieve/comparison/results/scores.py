"""The score of every method, size, model and fold, and ways to look them up."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from featsieve.errors import OptionError, suggestion
from featsieve.report.text import listing

BASELINE = "all columns"  # the entry that every method is compared with


@dataclass(repr=False, eq=False)
class ScoreTable:
    """The frames that a `Comparison` records.

    An *entry* is a method at one size. It has the method's name, or one such as "mrmr at 4" where
    several sizes were asked for.
    """

    # If several sizes were asked for, the first two also have `n_features`, after `method`.
    scores: pd.DataFrame  # table, method, classifier, fold, score, error
    selections: pd.DataFrame  # table, method, fold, size, seconds, error, kept
    folds: pd.DataFrame  # table, fold, train_rows, test_rows, guess
    tables: pd.DataFrame  # table, rows, columns
    column_names: dict[str, Any]  # by table
    scoring: str  # the name of the scorer
    notes: list[str]  # the warnings, and whatever else bears on how far to trust the scores
    warnings: list[str] = field(default_factory=list)
    leaks: dict[str, list[Any]] = field(default_factory=dict)  # by table, the probable ones
    guess_name: str = "guessing"  # what to call the score without any chosen column

    @property
    def methods(self) -> list[str]:
        """The methods compared, "all columns" first."""
        return list(self.selections["method"].unique())

    @property
    def has_sizes(self) -> bool:
        """Whether `n_features` was a list."""
        return "n_features" in self.selections

    @property
    def entries(self) -> list[str]:
        """Each method at each size, by the name that `wins`, `tests` and `friedman` give it."""
        return list(self._entries.index)

    def table(self, name: str | None = None) -> str:
        """Return the name of a table, which may be left out if there is only one."""
        names = list(self.tables["table"])
        if name is None and len(names) == 1:
            return names[0]
        if name is None or name not in names:
            raise OptionError(f"Say which table is meant: {listing(names, 'or')}.")
        return name

    def fold_scores(self, table: str, classifier: str | None = None) -> pd.DataFrame:
        """Return folds by entries: the scores of one classifier, or the mean over all."""
        grid = self._fold_grids[table]
        if classifier is not None:
            check_known(classifier, grid.index.unique("classifier"), "a classifier with scores")
            return grid.loc[classifier]
        any_failed = grid.isna().groupby("fold").any()
        return grid.groupby("fold").mean().mask(any_failed)

    def guesses(self, table: str) -> pd.Series:
        """Return, for each fold, the score of a model that is given no columns."""
        return self.folds[self.folds["table"] == table].set_index("fold")["guess"]

    def test_to_train(self, table: str) -> float:
        """Return the ratio of held-out to training rows, which the corrected test needs."""
        folds = self.folds[self.folds["table"] == table]
        return folds["test_rows"].sum() / folds["train_rows"].sum()

    @cached_property
    def _entry_selections(self) -> pd.DataFrame:
        """`selections`, with the name of the entry in its `method` column."""
        return _by_entry(self.selections)

    @cached_property
    def _entries(self) -> pd.DataFrame:
        """Indexed by the entries' names: the `method`, and `n_features` if there are several."""
        parts = self.selections[["method", "n_features"] if self.has_sizes else ["method"]]
        return parts.set_axis(self._entry_selections["method"].to_numpy()).drop_duplicates()

    def _with_method_and_size(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Return the frame with each entry in its `method` column split into method and size."""
        parts = self._entries.loc[frame["method"]].set_axis(frame.index)
        return pd.concat([frame["table"], parts, frame.drop(columns=["table", "method"])], axis=1)

    @cached_property
    def _fold_grids(self) -> dict[str, pd.DataFrame]:
        """For each table, a frame of scores: a row for each classifier and fold, a column an entry.

        What failed for every method is left out, since that favours none of them.
        """
        grids = {}
        for table, scores in _by_entry(self.scores).groupby("table", sort=False):
            grid = scores.pivot(index=["classifier", "fold"], columns="method", values="score")
            grid = grid.loc[scores["classifier"].unique(), self.entries]
            grids[table] = grid.dropna(how="all")
        return grids


def _by_entry(frame: pd.DataFrame) -> pd.DataFrame:
    """Return the frame with the names of the entries in place of the methods."""
    if "n_features" not in frame:
        return frame
    runs = zip(frame["method"], frame["n_features"], strict=True)
    return frame.assign(method=[name if pd.isna(n) else f"{name} at {n:.0f}" for name, n in runs])


def check_known(name: str, known: Any, what: str) -> None:
    """Raise OptionError, saying that `name` "was not `what`", unless it is among `known`."""
    if name not in known:
        raise OptionError(f"{name!r} was not {what}.{suggestion(name, known)}")
