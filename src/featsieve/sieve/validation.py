"""Sieve's models as judges of any selection: predictions for rows that they did not learn from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from featsieve.picks import ranking
from featsieve.sample import Sample, encode
from featsieve.sieve import settings
from featsieve.sieve.encodings import with_label_features, with_pair_features
from featsieve.sieve.held_out import NestedModels, RowSplit
from featsieve.sieve.problem import Problem
from featsieve.table.targets.responses import MAX_OUTPUTS, Indicators


@dataclass(frozen=True)
class Prediction:
    """For m test rows."""

    values: np.ndarray  # (m, k) the chance of each class, a risk, or estimates of `targets`
    bits: np.ndarray  # (m,) log2 p(y | row) / p(y), whose weighted mean is the information


class HeldOutModels:
    """A ridge regression and boosted trees, for any subset of the rising `columns` of a sample.

    Every model also has the adjusted columns (the user's confounders) that are among `columns`.
    Target encodings and interactions are found once, on the whole sample, and serve every model.

    With `detrend`, rows in time order are predicted given a trend that is fitted to all of them.
    That is no forecast, but a column then gains nothing by drifting as the target does.
    Up to `max_outputs` classes are told apart, at a cost in proportion to their number.
    """

    def __init__(
        self,
        sample: Sample,
        columns: np.ndarray,
        detrend: bool = False,
        max_outputs: int = MAX_OUTPUTS,
    ) -> None:
        self.sample = sample
        problem = Problem.of(sample, encode(sample, columns))
        if isinstance(problem.response, Indicators):
            response = Indicators(problem.response.classes, sample.weights, max_outputs)
            problem = replace(problem, response=response)
        if detrend and sample.times is not None:
            problem = problem.without_confounding()
        problem = with_label_features(problem)
        all_features = np.arange(len(problem.features))
        trees = problem.booster(all_features).fit(problem.targets)
        likeliest = ranking(trees.gains, all_features)
        self._problem, _ = with_pair_features(problem, trees.residuals, likeliest)
        # A numeric target is fitted as several outputs, of which the last is its value.
        self._shown = slice(-1, None) if sample.codebook.target.kind == "numeric" else slice(None)

    @property
    def targets(self) -> np.ndarray:
        """(n, k) A numeric target, or several targets, standardised as the predictions are."""
        return self._problem.response.columns[:, self._shown]

    def explained(self, bits: float) -> float:
        """The share of the target that so many bits explain."""
        return self._problem.response.explained(bits)

    def predict(self, columns: Sequence[int], train: np.ndarray, test: np.ndarray) -> Prediction:
        """Fit both models of `columns` to the rows `train`, and predict `test` by their mean.

        `train` and `test` are indices into the sample's rows.
        """
        problem = self._problem
        sample = self.sample
        split = RowSplit(*np.zeros((2, len(sample)), bool))
        split.is_train[train] = True
        split.is_test[test] = True
        used = self._most_correlated(columns, split.is_train)
        models = NestedModels(problem, used, [len(used)])
        (linear,) = models.linear_residuals([split])
        # Trees see features with their drift, so to copy a detrended fit they would need a clock,
        # and any drifting column would gain as one.
        is_detrended = problem.nuisance is not None
        boosted = models.boosted_residuals(len(used), linear, [split], only_residuals=is_detrended)
        residuals = (linear + boosted) / 2

        values = problem.response.predictions(residuals, test)[:, self._shown]
        if sample.codebook.target.kind == "classes":
            # The problem numbers the classes as they first appear in the order of `row_ranks`.
            sample_classes = pd.unique(sample.classes[problem.row_ranks.argsort()])
            chances = np.zeros((len(test), sample.codebook.target.n_classes))
            chances[:, sample_classes] = values
            values = chances
        return Prediction(values, problem.response.row_bits(residuals, test))

    def _most_correlated(self, columns: Sequence[int], is_train: np.ndarray) -> np.ndarray:
        """As many of the columns as a quick Gram matrix can take.

        Those come first whose features correlate most with the target in the rows `is_train`.
        """
        problem = self._problem
        is_wanted = np.isin(problem.owners[0], columns)  # marks their features
        weights = problem.weights * is_train
        centred = problem.targets - np.average(problem.targets, axis=0, weights=weights)
        values = problem.features.values if is_wanted.all() else problem.features.values[is_wanted]
        gains = np.zeros(len(is_wanted))
        gains[is_wanted] = np.square(values @ np.float32(centred * weights[:, None])).sum(axis=1)
        candidates = np.unique(np.array(columns, int))
        return problem.affordable(ranking(problem.by_column(gains), candidates, 2 * settings.POOL))
