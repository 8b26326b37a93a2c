"""What Sieve's models learn from: the features of a sample, and its target as numbers to fit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from featsieve.inference import StudyDesign, pvalues
from featsieve.inference.regression import StratifiedRegression
from featsieve.inference.timeline import Timeline
from featsieve.sample import Features, Sample
from featsieve.sieve import chance, settings
from featsieve.sieve.models.boosting import Booster
from featsieve.sieve.models.least_squares import count_terms, noise_to_signal
from featsieve.table.targets.responses import Response


@dataclass(frozen=True, eq=False)
class Problem:
    """f features of n rows, and a target of q outputs.

    A feature is one encoding of a column of the table: the column itself, its numbers read as
    labels, its out-of-fold target mean, or its interaction with a second column. So a column may
    have several. `features.values` is (f, n), with mean 0 and variance 1 for each feature.

    A set of `together` is ranked and kept as one, so its first column stands for it here.
    The adjusted columns are the user's confounders, which are in every model and are never ranked.
    A linear model expands the features into T terms. Loss is the weighted sum of squared residuals.
    """

    sample: Sample
    response: Response
    features: Features
    partner: np.ndarray  # (f,) the second column of a pair's feature; else the feature's own
    stand_in: np.ndarray  # for each column of the table, the first of its set, or itself
    row_ranks: np.ndarray  # (n,) an order of the rows that, unlike their own, no seed changes
    nuisance: StratifiedRegression | None  # what is taken out of the target and of each linear term

    @classmethod
    def of(cls, sample: Sample, features: Features, together: Sequence[list[int]] = ()) -> Self:
        """The plain problem, in which nothing but the mean is taken out."""
        # Wherever the ranking takes only some rows, it goes by their squared norms. So the seed,
        # which orders the rows, changes only the folds.
        sizes = np.einsum("fi,fi->i", features.values, features.values)
        by_size = np.argsort(sizes, kind="stable")
        row_ranks = by_size.argsort()
        # Numbered as they first appear in that order, classes owe nothing to their names.
        classes = pd.factorize(sample.classes[by_size])[0][row_ranks]
        response = sample.codebook.target.response(classes, sample.outcomes, sample.weights)
        stand_in = np.arange(len(sample.codebook))
        for members in together:
            stand_in[members] = members[0]
        return cls(sample, response, features, features.column, stand_in, row_ranks, None)

    def without_confounding(self) -> Self:
        """The same given the adjusted columns and, for rows in time order, a trend in time.

        A regression on those becomes the `nuisance`, and the linear models work on its residuals.
        """
        sample = self.sample
        if not sample.codebook.adjusted and sample.times is None:
            return self
        # With the groups hidden, every row is a unit and no group gets a mean of its own.
        design = StudyDesign.within_groups(replace(sample, groups=None), self.weights)
        nuisance = design.adjustment.refine(
            design.regression, self.response.columns, design.to_units
        )
        if sample.times is not None:
            nuisance = nuisance.extended([Timeline(sample.times).trend_terms()])
        return replace(self, nuisance=nuisance)

    @property
    def weights(self) -> np.ndarray:
        return self.response.weights

    @cached_property
    def targets(self) -> np.ndarray:
        """(n, q) What the models fit."""
        outputs = self.response.columns
        return outputs if self.nuisance is None else self.nuisance.residuals(outputs)

    @cached_property
    def scaled_targets(self) -> np.ndarray:
        """(n, q) The targets times the root of the weights, to go with `scaled`."""
        return np.asarray(self.targets * np.sqrt(self.weights)[:, None], np.float32)

    def scaled(self, terms: np.ndarray) -> np.ndarray:
        """Float32 terms (T, n), centred and times the root of the weights. They are overwritten."""
        if self.nuisance is None:
            terms -= (terms @ self.weights.astype(np.float32))[:, None] / terms.shape[1]
        else:
            terms[:] = self.nuisance.residuals(terms.T).T
        if np.ptp(self.weights):
            terms *= np.sqrt(self.weights, dtype=np.float32)
        return terms

    @cached_property
    def owners(self) -> np.ndarray:
        """(2, f) The columns that a model needs for each feature. Mostly both are the same."""
        return np.asarray(self.stand_in[np.stack([self.features.column, self.partner])])

    @cached_property
    def candidates(self) -> np.ndarray:
        """The rising columns that can be ranked."""
        return np.setdiff1d(self.owners, self.sample.codebook.adjusted)

    def booster(self, chosen: np.ndarray) -> Booster:
        """Boosted trees, yet to be fitted, on the features with the indices `chosen`."""
        return Booster(self.features, chosen, self.weights, self.row_ranks)

    def features_of(self, columns: Sequence[int] | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The indices of the features in a model of `columns`, and the rank at which each enters.

        That is how many of the first columns it needs, so a pair enters with its later column. The
        features are sorted by that number, which is 0 for those of the adjusted columns.
        """
        absent = len(columns) + 1
        places = np.full(len(self.stand_in), absent)
        places[np.asarray(columns, int)] = np.arange(1, absent)
        places[self.sample.codebook.adjusted] = 0
        needs = places[self.owners].max(axis=0)
        chosen = np.argsort(needs, kind="stable")[: np.count_nonzero(needs < absent)]
        return chosen, needs[chosen]

    @cached_property
    def marginal_gains(self) -> np.ndarray:
        """(f,) The loss that each feature's value would save by itself."""
        sums = self.features.values @ (self.targets * self.weights[:, None]).astype(np.float32)
        return np.asarray(np.square(sums).sum(axis=1) / len(self.weights), float)

    @cached_property
    def cluster_effects(self) -> np.ndarray:
        """(f,) By what factor rows that depend on each other raise a feature's gain by chance."""
        return np.asarray(self._cluster_ratios.clip(1) * self.encoding_effects)

    @cached_property
    def _cluster_ratios(self) -> np.ndarray:
        """(f,) `chance.cluster_effects` of the features' values, which may be below 1."""
        weighted = self.targets * self.weights[:, None]
        return chance.cluster_effects(self.sample, self.features.values, weighted)

    @property
    def encoding_effects(self) -> np.ndarray:
        """(f,) 2 for a mean from other folds, in which each pair of rows counts twice; else 1."""
        return np.asarray(1 + (~self.features.nominal & (self.features.encoding != "")))

    def marginal_log_p(self, columns: np.ndarray, strengths: np.ndarray) -> np.ndarray:
        """The log p-value of each column's own trend, if its statistic is scaled by `strengths`.

        A column's statistic is the largest robust score statistic of its features. `strengths` has
        a factor from 0 to 1 for each of `columns`, which discounts a trend that other columns
        share. The result has the same shape. Under groups or order the variance is cluster-robust,
        so paired rows get a paired test. With few clusters, it needs a second test beside it.

        Outputs that differ, as classes do, are tested together. Those of one number nearly repeat
        each other, so their mean counts.
        """
        weighted = self.targets * self.weights[:, None]
        variances = chance.robust_variances(self.features.values, weighted)
        variances *= self._cluster_ratios * self.encoding_effects
        n_rows, n_outputs = weighted.shape
        by_feature = self.marginal_gains * n_rows / n_outputs / variances.clip(1e-12)
        mean_chi_squared = np.zeros(len(self.stand_in))
        np.maximum.at(mean_chi_squared, self.owners[0], by_feature)
        df = 1 if self.sample.codebook.target.kind == "numeric" else self.response.df
        return pvalues.chi2_log_p(mean_chi_squared[columns] * strengths * df, df)

    def cost_per_term(self, loss_saved: np.ndarray | float) -> np.ndarray:
        """What a term must save to be worth fitting, in a model that has saved so much loss.

        As in Akaike's criterion, that is twice what a term of noise would save.
        """
        losses = np.square(self.scaled_targets).sum(axis=1, dtype=float)
        # Noise saves more under unequal weights, by their mean over the rows that bear the loss.
        mean_weight = losses @ self.weights / max(losses.sum(), 1e-300)
        return np.asarray(2 * (losses.sum() - loss_saved) * mean_weight / len(losses))

    def affordable(self, columns: np.ndarray) -> np.ndarray:
        """The first of `columns`: at least one, and as many as have MAX_TERMS linear terms."""
        n_terms = self.by_column(count_terms(self.features))[columns].cumsum()
        return columns[: max(np.count_nonzero(n_terms <= settings.MAX_TERMS), 1)]

    def by_column(self, by_feature: np.ndarray) -> np.ndarray:
        """From (f,) to a sum for each column of the table. Both columns of a pair get its value."""
        first, second = self.owners
        sums = np.bincount(first, by_feature, len(self.stand_in))
        return np.asarray(sums + np.bincount(second, by_feature * (second != first), len(sums)))

    @cached_property
    def penalty_per_column(self) -> float:
        """The ridge penalty for a model of one column. That of k columns is k times as large.

        It is the ratio of noise to signal variance that maximises ridge's marginal likelihood.
        It is estimated from the features before any is chosen, so that no lucky choice lowers it.
        Where both the rows and the features are many, it matters little, and a few rows serve.
        """
        values = self.features.values[:: len(self.features) // (2 * settings.MAX_TERMS) + 1]
        few = settings.MAX_TERMS // 4
        step = len(self.sample) // few + 1 if len(values) > few else 1
        rows = self.row_ranks % step == step // 2
        weights = self.weights[rows]

        def centred_and_scaled(lines: np.ndarray) -> np.ndarray:
            means = lines @ weights / weights.sum()
            return np.asarray((lines - means[:, None]) * np.sqrt(weights))

        terms = centred_and_scaled(values[:, rows])
        return noise_to_signal(terms, centred_and_scaled(self.targets[rows].T).T)
