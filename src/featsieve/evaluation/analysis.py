"""The scores of every fold, and the statistics that follow from them."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from featsieve.errors import InputError, Option, OptionError, suggestion
from featsieve.evaluation.plan import BASELINE
from featsieve.evaluation.significance import (
    ALPHA,
    DECIMALS,
    Friedman,
    any_gain,
    corrected_error,
    corrected_t_test,
    friedman,
    holm,
)
from featsieve.evaluation.stability import stability
from featsieve.report.text import listing

OUTCOMES = ["wins", "ties", "losses"]


@dataclass(repr=False, eq=False)
class Analysis:
    """The numbers of a `Comparison`.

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

    @property
    def can_rank(self) -> bool:
        """Whether two or more tables have scores, as `friedman` needs."""
        return len(self._means) > 1

    def summary(self) -> pd.DataFrame:
        """Return a row for each table and method, and for each `n_features` of a list.

        `score` is the mean over folds and classifiers, and NaN if the method failed on a fold.
        `size` is the mean number of columns kept and `seconds` the median time to select.
        `wins`, `ties` and `losses` count classifiers, against all columns.
        """
        return self._tidy(self._summary)

    def by_entry(self, table: str) -> pd.DataFrame:
        """Return the summary of one table, with the names of the entries as its index."""
        own = self._summary[self._summary["table"] == table]
        return self._tidy(own).set_axis(own["method"].to_numpy())

    def recommended_size(
        self, method: str | None = None, classifier: str | None = None, table: str | None = None
    ) -> int:
        """Return the fewest columns whose score is within one standard error of the best.

        Parameters
        ----------
        method : str, optional
            By default any method may be the best, and any may reach its score with fewer.
        classifier : str, optional
            By default the score is the mean over the classifiers.
        table : str, optional
            Needed if several tables were compared.
        """
        table = self.table(table)
        entry = self.recommendation(table, method, classifier)[0]
        if entry is None:
            raise InputError("No size can be recommended, as none was scored on every fold.")
        kept = self._selections.query("table == @table and method == @entry")["size"]
        return int(min(self._entries.at[entry, "n_features"], kept.max()))

    def recommendation(
        self, table: str, method: str | None = None, classifier: str | None = None
    ) -> tuple[str | None, str | None]:
        """Return the entry of the recommended size, and the one with the best score."""
        if not self.has_sizes:
            raise OptionError(
                "A size can be recommended only from several. Give ",
                Option("n_features", [2, 4, 8]),
                " or the like.",
            )
        sized = self._entries.dropna(subset="n_features")
        if method is not None:
            _check_known(method, sized["method"].unique(), "compared at several sizes")
            sized = sized[sized["method"] == method]
        scores = self.fold_scores(table, classifier)[sized.index]
        means = scores.mean(skipna=False).dropna().round(DECIMALS)
        if means.empty:
            return None, None
        sizes = sized.loc[means.index, "n_features"]
        best = sizes[means == means.max()].idxmin()
        error = np.nan_to_num(corrected_error(scores[best].to_numpy(), self.test_to_train(table)))
        least = sizes[means >= means[best] - error].min()
        return means[sizes == least].idxmax(), best

    def table(self, name: str | None = None) -> str:
        """Return the name of a table, which may be left out if there is only one."""
        names = list(self.tables["table"])
        if name is None and len(names) == 1:
            return names[0]
        if name is None or name not in names:
            raise OptionError(f"Say which table is meant: {listing(names, 'or')}.")
        return name

    def by_classifier(self) -> pd.DataFrame:
        """Return the mean score for each table, method and classifier."""
        rows = [
            (table, method, classifier, score)
            for table, grid in self._grids.items()
            for classifier, folds in grid.groupby("classifier", sort=False)
            for method, score in folds.mean(skipna=False).items()
        ]
        return self._tidy(pd.DataFrame(rows, columns=["table", "method", "classifier", "score"]))

    def wins(self, against: str = BASELINE, alpha: float | None = ALPHA) -> pd.DataFrame:
        """Count each method's wins, ties and losses over all tables and classifiers.

        A difference is a tie unless the corrected t-test gives p < `alpha`.
        With `alpha=None` any difference in the mean counts, as in most papers.
        """
        _check_known(against, self.entries, "compared")
        rows = [
            (
                method,
                *np.sum([self._record(t, method, against, alpha) for t in self._grids], axis=0),
            )
            for method in self.entries
            if method != against
        ]
        return pd.DataFrame(rows, columns=["method", *OUTCOMES])

    def tests(self) -> pd.DataFrame:
        """Return the corrected resampled t-test for each pair of methods on each table.

        `p_holm` allows for the number of pairs on the table.
        """
        rows = []
        for table in self._grids:
            scores = self.fold_scores(table)
            for against, method in combinations(self.entries, 2):
                gain = scores[method] - scores[against]
                test = corrected_t_test(gain, self.test_to_train(table))
                rows.append((table, method, against, gain.mean(skipna=False), *test))
        tests = pd.DataFrame(rows, columns=["table", "method", "against", "gain", "t", "p_value"])
        return tests.assign(p_holm=tests.groupby("table")["p_value"].transform(holm))

    def friedman(self) -> Friedman:
        """Rank the methods on every table, and test the ranks. A method that failed ranks last."""
        if not self.can_rank:
            raise InputError("Ranks need scores on two or more tables: compare({name: (X, y)}).")
        return friedman(self._means.fillna(-np.inf).to_numpy(), self.entries)

    def frequency(self) -> pd.DataFrame:
        """Return the share of folds in which a method kept a column, for those it ever kept."""
        rows = []
        chosen = self._selections[self._selections["method"] != BASELINE].dropna(subset="kept")
        for (table, method), kept in chosen.groupby(["table", "method"], sort=False)["kept"]:
            positions, counts = np.unique(np.concatenate(list(kept)), return_counts=True)
            names = self.column_names[table]
            rows += [
                (table, method, names[positions[i]], counts[i] / len(kept))
                for i in np.argsort(-counts, kind="stable")
            ]
        return self._tidy(pd.DataFrame(rows, columns=["table", "method", "column", "share"]))

    def failures(self) -> pd.DataFrame:
        """Return what went wrong, and where. `classifier` is empty if the selector failed."""
        steps = pd.concat([self.selections.assign(classifier=""), self.scores])
        columns = ["table", *self._entries.columns, "classifier", "fold", "error"]
        return steps.loc[steps["error"] != "", columns].reset_index(drop=True)

    def fold_scores(self, table: str, classifier: str | None = None) -> pd.DataFrame:
        """Return folds by entries: the scores of one classifier, or the mean over all."""
        grid = self._grids[table]
        if classifier is not None:
            _check_known(classifier, grid.index.unique("classifier"), "a classifier with scores")
            return grid.loc[classifier]
        return grid.groupby("fold").mean().mask(grid.isna().groupby("fold").any())

    def guesses(self, table: str) -> pd.Series:
        """Return, for each fold, the score of a model that is given no columns."""
        return self.folds[self.folds["table"] == table].set_index("fold")["guess"]

    def no_better_than_guessing(self, table: str) -> bool:
        """Return whether no selection clearly beats guessing, even under its best classifier."""
        cells = self._grids[table].drop(columns=BASELINE).unstack("classifier")
        gains = cells.sub(self.guesses(table), axis=0).dropna(how="all").dropna(axis=1)
        return gains.size > 0 and not any_gain(gains.to_numpy(), self.test_to_train(table))

    def test_to_train(self, table: str) -> float:
        """Return the ratio of held-out to training rows, which the corrected test needs."""
        folds = self.folds[self.folds["table"] == table]
        return folds["test_rows"].sum() / folds["train_rows"].sum()

    @cached_property
    def _summary(self) -> pd.DataFrame:
        rows = []
        for (table, method), folds in self._selections.groupby(["table", "method"], sort=False):
            scores = self.fold_scores(table)[method].to_numpy()
            kept = list(folds["kept"].dropna())
            rows.append(
                {
                    "table": table,
                    "method": method,
                    "score": scores.mean() if len(scores) else np.nan,
                    "std_error": corrected_error(scores, self.test_to_train(table)),
                    "size": folds["size"].mean(),
                    "stability": np.nan
                    if method == BASELINE
                    else stability(kept, len(self.column_names[table])),
                    "seconds": folds["seconds"].dropna().median(),
                    **dict(
                        zip(OUTCOMES, self._record(table, method, BASELINE, ALPHA), strict=True)
                    ),
                    "failed_folds": int(np.isnan(scores).sum()) if len(scores) else len(folds),
                }
            )
        return pd.DataFrame(rows)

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

    @cached_property
    def _means(self) -> pd.DataFrame:
        means = [self.fold_scores(table).mean(skipna=False) for table in self._grids]
        return pd.DataFrame(means).dropna(how="all")

    def _record(self, table: str, method: str, against: str, alpha: float | None) -> np.ndarray:
        record = np.zeros(len(OUTCOMES), int)
        grid, ratio = self._grids[table], self.test_to_train(table)
        for _, gains in (grid[method] - grid[against]).groupby("classifier"):
            gain = np.round(gains.to_numpy().mean(), DECIMALS)
            if method != against and not np.isnan(gain):
                counts = alpha is None or corrected_t_test(gains, ratio)[1] < alpha
                record[1 - int(np.sign(gain)) * counts] += 1
        return record


def _by_entry(frame: pd.DataFrame) -> pd.DataFrame:
    """Return the frame with the names of the entries in place of the methods."""
    if "n_features" not in frame:
        return frame
    runs = zip(frame["method"], frame["n_features"], strict=True)
    return frame.assign(method=[name if pd.isna(n) else f"{name} at {n:.0f}" for name, n in runs])


def _check_known(name: str, known: Any, what: str) -> None:
    if name not in known:
        raise OptionError(f"{name!r} was not {what}.{suggestion(name, known)}")
