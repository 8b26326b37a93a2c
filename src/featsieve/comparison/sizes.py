"""How many columns are enough: the one-standard-error rule."""

import numpy as np

from featsieve.comparison.sheet import ScoreSheet, check_known
from featsieve.comparison.significance import (
    DECIMALS,
    corrected_error,
)
from featsieve.errors import InputError, Option, OptionError


class SizeChoice(ScoreSheet):
    """What follows from the scores at several sizes."""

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
            check_known(method, sized["method"].unique(), "compared at several sizes")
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
