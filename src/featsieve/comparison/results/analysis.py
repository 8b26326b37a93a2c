"""The statistics that follow from the scores of every fold.

An entry is a method at one size, such as "mrmr at 4", or just the method if there is one size.
`_fold_grids[table]` is a frame of scores, with a row for each (classifier, fold) and a column for
each entry. `fold_scores(table)` is its mean over the classifiers. A failure scores NaN.

`_entries` has the `method` and any `n_features` of each entry. `_entry_selections` has a row for
each table, entry and fold, with the entry's name as its `method`. BASELINE is the entry of all
columns. The corrected t-test and error are Nadeau and Bengio's, for folds that share training rows.
"""

from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from featsieve.comparison.results.scores import BASELINE, ScoreTable, check_known
from featsieve.comparison.significance import (
    ALPHA,
    DECIMALS,
    Friedman,
    any_gain,
    corrected_error,
    corrected_t_test,
    friedman,
    holm,
    stability,
)
from featsieve.errors import InputError, Option, OptionError

OUTCOMES = ["wins", "ties", "losses"]


class ScoreAnalysis(ScoreTable):
    """Means, tests and recommended sizes: the numeric half of a `Comparison`."""

    @property
    def can_rank(self) -> bool:
        """Whether two or more tables have scores, as `friedman` needs."""
        return len(self._table_means) > 1

    def summary(self) -> pd.DataFrame:
        """Return a row for each table and method, and for each `n_features` of a list.

        `score` is the mean over folds and classifiers, and NaN if the method failed on a fold.
        `size` is the mean number of columns kept and `seconds` the median time to select.
        `wins`, `ties` and `losses` count classifiers, against all columns.
        """
        return self._with_method_and_size(self._summary)

    def by_entry(self, table: str) -> pd.DataFrame:
        """Return the summary of one table, indexed by the entries' names, such as "mrmr at 4"."""
        rows = self._summary[self._summary["table"] == table]
        return self._with_method_and_size(rows).set_axis(rows["method"].to_numpy())

    def by_classifier(self) -> pd.DataFrame:
        """Return the mean score for each table, method and classifier."""
        rows = [
            (table, method, classifier, score)
            for table, grid in self._fold_grids.items()
            for classifier, folds in grid.groupby("classifier", sort=False)
            for method, score in folds.mean(skipna=False).items()
        ]
        return self._with_method_and_size(
            pd.DataFrame(rows, columns=["table", "method", "classifier", "score"])
        )

    def wins(self, against: str = BASELINE, alpha: float | None = ALPHA) -> pd.DataFrame:
        """Count each method's wins, ties and losses over all tables and classifiers.

        A difference is a tie unless the corrected t-test gives p < `alpha`.
        With `alpha=None` any difference in the mean counts, as in most papers.
        """
        check_known(against, self.entries, "compared")
        rows = []
        for method in self.entries:
            if method != against:
                by_table = [
                    self._count_wins(table, method, against, alpha) for table in self._fold_grids
                ]
                rows.append((method, *np.sum(by_table, axis=0)))
        return pd.DataFrame(rows, columns=["method", *OUTCOMES])

    def tests(self) -> pd.DataFrame:
        """Return the corrected resampled t-test for each pair of methods on each table.

        `p_holm` allows for the number of pairs on the table.
        """
        rows = []
        for table in self._fold_grids:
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
        return friedman(self._table_means.fillna(-np.inf).to_numpy(), self.entries)

    def frequency(self) -> pd.DataFrame:
        """Return the share of folds in which a method kept a column, for those it ever kept."""
        rows = []
        selections = self._entry_selections
        chosen = selections[selections["method"] != BASELINE].dropna(subset="kept")
        for (table, method), kept in chosen.groupby(["table", "method"], sort=False)["kept"]:
            positions, counts = np.unique(np.concatenate(list(kept)), return_counts=True)
            names = self.column_names[table]
            rows += [
                (table, method, names[positions[i]], counts[i] / len(kept))
                for i in np.argsort(-counts, kind="stable")
            ]
        return self._with_method_and_size(
            pd.DataFrame(rows, columns=["table", "method", "column", "share"])
        )

    def failures(self) -> pd.DataFrame:
        """Return what went wrong, and where. `classifier` is empty if the selector failed."""
        steps = pd.concat([self.selections.assign(classifier=""), self.scores])
        columns = ["table", *self._entries.columns, "classifier", "fold", "error"]
        return steps.loc[steps["error"] != "", columns].reset_index(drop=True)

    def no_better_than_guessing(self, table: str) -> bool:
        """Return whether no selection clearly beats guessing, even under its best classifier.

        Guessing is a model that is given no columns. The test of the best gain over it is corrected
        for the number of pairs of an entry and a classifier (Bonferroni).
        """
        # A row for each fold, and a column for each (entry, classifier).
        scores = self._fold_grids[table].drop(columns=BASELINE).unstack("classifier")
        gains = scores.sub(self.guesses(table), axis=0)
        # Leave out the folds on which all failed, and then whatever failed on another fold.
        gains = gains.dropna(how="all").dropna(axis=1)
        return gains.size > 0 and not any_gain(gains.to_numpy(), self.test_to_train(table))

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
        kept = self._entry_selections.query("table == @table and method == @entry")["size"]
        # A method may have kept fewer columns than it was asked for, on every fold.
        return int(min(self._entries.at[entry, "n_features"], kept.max()))

    def recommendation(
        self, table: str, method: str | None = None, classifier: str | None = None
    ) -> tuple[str | None, str | None]:
        """Return the entry of the recommended size, and the one with the best mean score.

        This is the one-standard-error rule. The recommended size is the smallest that comes within
        one error of the best mean, and its entry the best of that size. Of entries that tie for the
        best mean, the smallest counts. Both are None if no entry was scored on every fold.
        """
        if not self.has_sizes:
            raise OptionError(
                "A size can be recommended only from several. Give ",
                Option("n_features", [2, 4, 8]),
                " or the like.",
            )
        sized = self._entries.dropna(subset="n_features")
        if method is not None:
            check_known(method, sized["method"].unique(), "compared at several sizes")
            sized = sized[sized["method"] == method]
        scores = self.fold_scores(table, classifier)[sized.index]
        means = scores.mean(skipna=False).dropna().round(DECIMALS)
        if means.empty:
            return None, None
        sizes = sized.loc[means.index, "n_features"]
        best = sizes[means == means.max()].idxmin()
        error = np.nan_to_num(corrected_error(scores[best].to_numpy(), self.test_to_train(table)))
        smallest = sizes[means >= means[best] - error].min()
        return means[sizes == smallest].idxmax(), best

    @cached_property
    def _summary(self) -> pd.DataFrame:
        """`summary()`, with the name of the entry in its `method` column."""
        rows = []
        by_table_and_entry = self._entry_selections.groupby(["table", "method"], sort=False)
        for (table, entry), folds in by_table_and_entry:
            scores = self.fold_scores(table)[entry].to_numpy()
            kept = [] if entry == BASELINE else list(folds["kept"].dropna())
            wins, ties, losses = self._count_wins(table, entry, BASELINE, ALPHA)
            rows.append(
                {
                    "table": table,
                    "method": entry,
                    "score": scores.mean() if len(scores) else np.nan,
                    "std_error": corrected_error(scores, self.test_to_train(table)),
                    "size": folds["size"].mean(),
                    "stability": stability(kept, len(self.column_names[table])),
                    "seconds": folds["seconds"].dropna().median(),
                    "wins": wins,
                    "ties": ties,
                    "losses": losses,
                    "failed_folds": int(np.isnan(scores).sum()) if len(scores) else len(folds),
                }
            )
        return pd.DataFrame(rows)

    @cached_property
    def _table_means(self) -> pd.DataFrame:
        """The mean score of each entry (columns) on each table that has scores (rows)."""
        means = [self.fold_scores(table).mean(skipna=False) for table in self._fold_grids]
        return pd.DataFrame(means).dropna(how="all")

    def _count_wins(self, table: str, entry: str, against: str, alpha: float | None) -> list[int]:
        """Return under how many classifiers one entry wins, ties and loses against another."""
        if entry == against:
            return [0, 0, 0]
        grid = self._fold_grids[table]
        test_to_train = self.test_to_train(table)
        signs = []
        for _, gains in (grid[entry] - grid[against]).groupby("classifier"):
            gain = np.round(gains.to_numpy().mean(), DECIMALS)
            if not np.isnan(gain):
                is_clear = alpha is None or corrected_t_test(gains, test_to_train)[1] < alpha
                signs.append(np.sign(gain) if is_clear else 0)
        return [signs.count(1), signs.count(0), signs.count(-1)]
