"""The score of every method, size, model and fold."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from featsieve.errors import OptionError, suggestion
from featsieve.report.text import listing


@dataclass(repr=False, eq=False)
class ScoreSheet:
    """What a `Comparison` recorded, and ways to look it up.

    An *entry* is a method at one size. It has the method's name, or one such as "mrmr at 4" where
    several sizes were asked for.
    """

    scores: pd.DataFrame
    selections: pd.DataFrame
    folds: pd.DataFrame
    tables: pd.DataFrame
    column_names: dict[str, Any]
    scoring: str
    notes: list[str]
    warnings: list[str] = field(default_factory=list)
    leaks: dict[str, list[Any]] = field(default_factory=dict)
    guess_name: str = "guessing"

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
        grid = self._grids[table]
        if classifier is not None:
            check_known(classifier, grid.index.unique("classifier"), "a classifier with scores")
            return grid.loc[classifier]
        return grid.groupby("fold").mean().mask(grid.isna().groupby("fold").any())

    def guesses(self, table: str) -> pd.Series:
        """Return, for each fold, the score of a model that is given no columns."""
        return self.folds[self.folds["table"] == table].set_index("fold")["guess"]

    def test_to_train(self, table: str) -> float:
        """Return the ratio of held-out to training rows, which the corrected test needs."""
        folds = self.folds[self.folds["table"] == table]
        return folds["test_rows"].sum() / folds["train_rows"].sum()

    @cached_property
    def _selections(self) -> pd.DataFrame:
        return _by_entry(self.selections)

    @cached_property
    def _entries(self) -> pd.DataFrame:
        """The method of each entry, and its size if there are several."""
        parts = self.selections[["method", "n_features"] if self.has_sizes else ["method"]]
        return parts.set_axis(self._selections["method"].to_numpy()).drop_duplicates()

    def _tidy(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Return a frame that names entries with their methods and sizes apart again."""
        parts = self._entries.loc[frame["method"]].set_axis(frame.index)
        return pd.concat([frame["table"], parts, frame.drop(columns=["table", "method"])], axis=1)

    @cached_property
    def _grids(self) -> dict[str, pd.DataFrame]:
        """For each table, (classifier, fold) by method.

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
    if name not in known:
        raise OptionError(f"{name!r} was not {what}.{suggestion(name, known)}")
