"""The statistics that follow from the scores of every fold."""

from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from featsieve.comparison.plan import BASELINE
from featsieve.comparison.sheet import check_known
from featsieve.comparison.significance import (
    ALPHA,
    DECIMALS,
    Friedman,
    any_gain,
    corrected_error,
    corrected_t_test,
    friedman,
    holm,
)
from featsieve.comparison.sizes import SizeChoice
from featsieve.comparison.stability import stability
from featsieve.errors import InputError

OUTCOMES = ["wins", "ties", "losses"]


class Analysis(SizeChoice):
    """The numbers of a `Comparison`."""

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
        check_known(against, self.entries, "compared")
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

    def no_better_than_guessing(self, table: str) -> bool:
        """Return whether no selection clearly beats guessing, even under its best classifier."""
        cells = self._grids[table].drop(columns=BASELINE).unstack("classifier")
        gains = cells.sub(self.guesses(table), axis=0).dropna(how="all").dropna(axis=1)
        return gains.size > 0 and not any_gain(gains.to_numpy(), self.test_to_train(table))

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
