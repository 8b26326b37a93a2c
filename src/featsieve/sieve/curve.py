"""The held-out information of the first columns of a ranking, and the size that it suggests.

Information is the mean of log2 p(y | row) / p(y), in bits a row, under a model that was fitted to
other rows. The columns were ranked on all rows, which inflates it, so a penalty is taken off.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import isotonic_regression

from featsieve import progress
from featsieve.sample import Sample
from featsieve.sieve import chance, settings
from featsieve.sieve.held_out import NestedModels, RowSplit, fold_splits
from featsieve.sieve.problem import Problem

CLEAR_NATS = 1.92  # the log-likelihood that bounds a 95% interval: half of chi-squared's 3.84


@dataclass(frozen=True)
class Curve:
    """Entry k of each array is for the first k columns, from k = 0. All are in bits a row."""

    information: np.ndarray  # on held-out rows, beyond that of no column
    penalty: np.ndarray  # how much of that may be owed to choosing these columns among all
    bound: np.ndarray  # what as many columns of noise would hardly ever reach
    resolution: float = 0.0  # a smaller difference in score is no evidence for the larger size
    unselected: float = 0.0  # the information of columns that were taken without regard to y

    @classmethod
    def from_steps(
        cls, information: np.ndarray, penalties: np.ndarray, units: np.ndarray, n_candidates: int
    ) -> "Curve":
        """The curve of k columns that were chosen among `n_candidates`.

        The arrays are (k,): the information after each column, and that column's own penalty and
        unit. A unit is the bits a row that a log-likelihood ratio of 1 stands for.
        """
        # The best of m columns of noise passes log(m / p) nats with a chance of about p. The bound
        # is twice that.
        bounds = 2 * np.log(n_candidates / settings.SURE) * units
        return cls(
            information=np.append(0, information),
            penalty=np.append(0, penalties.cumsum()),
            bound=np.append(0, bounds.cumsum()),
            resolution=float(np.median(units)),
        )

    @property
    def score(self) -> np.ndarray:
        """The information less the penalty.

        The penalty assumes that doubtful columns are noise. If that would leave every size clearly
        below the unselected columns, many of them must matter. It is then scaled down until the
        best size is no longer clearly below.
        """
        scale = 1.0
        least = self.unselected - CLEAR_NATS * self.resolution
        if least > 0:
            scales = (self.information - least) / self.penalty.clip(1e-12)
            scale = float(np.clip(scales.max(), 0, 1))
        return np.asarray(self.information - scale * self.penalty)

    @property
    def is_beyond_chance(self) -> bool:
        unselected_bound = 2 * np.log(1 / settings.SURE) * self.resolution  # with no search
        return bool((self.information > self.bound).any() or self.unselected > unselected_bound)

    def information_at(self, size: int) -> float:
        """The information of so many columns. The models use none beyond the curve's end."""
        return float(self.information[min(size, len(self.information) - 1)])

    def size(self, least: int, tolerance: float, min_gain: float | None) -> int:
        """The smallest size, from `least` on, whose score is near the best.

        It may fall short by the share `tolerance` of the best, or by `resolution` if that is more.
        With `min_gain`, it is the size that scores best if each column costs so many bits.
        """
        score = self.score[min(least, len(self.score) - 1) :]
        if min_gain is not None:
            return least + int(np.argmax(score - min_gain * np.arange(len(score))))
        slack = max(tolerance * abs(score.max()), self.resolution)
        return least + int(np.argmax(score >= score.max() - slack))


def held_out_curve(
    problem: Problem,
    columns: np.ndarray,
    importance: np.ndarray,
    n_kept: int,
    design_log_p: np.ndarray | None,
) -> Curve:
    """Cross-validate the first 1, 2, ... of `columns`, of which the user named the first `n_kept`.

    A set scores the mean of two informations: that of a ridge regression, and that of the better
    of the ridge and boosted trees. Users follow with either kind of model, and trees that lose to
    the ridge only add noise.

    Only a geometric series of sizes is measured. Each rise between two is shared among its columns:
    the ridge's by their gains in the ridge, and the trees' by their `importance` in the ranking.
    If the rows have groups or an order, `design_log_p` is each column's log p-value from a test
    that allows for those. Both of those arrays span all columns of the table.
    """
    columns = problem.affordable(columns)
    folds = problem.sample.folds
    splits = fold_splits(folds)
    if len(splits) < 2:
        return Curve(*np.zeros((3, 1)))
    tree_splits = _tree_splits(problem.sample)
    sizes = _measured_sizes(len(columns))
    models = NestedModels(problem, columns, sizes)

    by_ridge = np.zeros(len(sizes))  # the information at each size
    by_trees = []  # the same, for the smaller sizes only
    term_effects = np.ones(len(models.terms))  # the design effect of each of the ridge's terms
    for step, residuals in enumerate(models.linear_residuals(splits)):
        progress.report("scoring sizes", step, len(sizes))
        by_ridge[step] = problem.response.information(residuals)
        if sizes[step] <= settings.POOL // 2:  # so few small trees cannot use more columns
            boosted = models.boosted_residuals(sizes[step], residuals, tree_splits)
            by_trees.append(problem.response.information(boosted))
        new_terms = slice(models.lengths[max(step - 1, 0)], models.lengths[step])
        term_effects[new_terms] = chance.design_effects(
            problem.sample, problem.response, models.terms[new_terms], residuals
        )

    linear_gains = -np.diff(np.log(models.training_losses()))
    information = _interpolate(by_ridge, sizes, linear_gains)
    # The mean of the ridge and the better model is the ridge plus half of the trees' excess.
    information += _interpolate(_excess(by_trees, by_ridge), sizes, importance[columns]) / 2
    information -= information[0]

    # A column's design effect is the mean of its terms'. It scales whatever chance may add.
    term_effects *= problem.encoding_effects[models.feature_of_term]
    rank_of_term = models.term_needs  # from 1; the adjusted columns have 0, and are cut off
    n_terms = np.bincount(rank_of_term, minlength=len(information))[1:].clip(1)
    design_effects = np.bincount(rank_of_term, term_effects, len(information))[1:] / n_terms
    units = design_effects * problem.response.bits_per_nat / len(folds)  # bits a row, for one nat
    # One term is not counted, as a number's value and its rank nearly repeat each other.
    df = np.maximum(n_terms - 1, 1) * problem.response.df

    # A column that is significant by itself pays less for having been chosen. Its statistic counts
    # only as far as the earlier columns do not explain the column.
    log_p = problem.marginal_log_p(columns, models.unique_shares() ** 2)
    if design_log_p is not None:
        log_p = np.maximum(log_p, design_log_p[columns])
    penalties = chance.best_of_noise(log_p, len(problem.candidates), df) * units
    penalties[:n_kept] = 0
    curve = Curve.from_steps(information[1:], penalties, units, len(problem.candidates))

    # As in the corrected AIC, k columns leave n - k rows to fit, and luck gains more on fewer.
    rows_left = (len(folds) - np.arange(len(information))).clip(1)
    penalty = curve.penalty * len(folds) / rows_left
    return replace(curve, penalty=penalty, unselected=_unselected_information(problem, splits))


def _unselected_information(problem: Problem, splits: list[RowSplit]) -> float:
    """The ridge's held-out information with all columns, or with POOL evenly spaced ones.

    The target had no say in that choice, so it needs no penalty.
    """
    step = math.ceil(len(problem.candidates) / settings.POOL)
    columns = problem.affordable(problem.candidates[::step])
    models = NestedModels(problem, columns, [0, len(columns)], are_ranked=False)
    without, with_columns = map(problem.response.information, models.linear_residuals(splits))
    return with_columns - without


def _tree_splits(sample: Sample) -> list[RowSplit]:
    """The training and test rows of each boosting run. In time order, the past trains."""
    folds = sample.folds
    if sample.times is not None:
        # Trees could use any drifting column as a clock, and fill in a block from both its sides.
        return [RowSplit(folds < fold, folds == fold) for fold in np.unique(folds)[1:]]
    if len(folds) > settings.SHORT_ROWS and (folds % 2).any():
        return fold_splits(folds % 2)  # half of the rows is enough, at a quarter of the cost
    return fold_splits(folds)


def _excess(by_trees: list[float], by_ridge: np.ndarray) -> np.ndarray:
    """By how much the trees beat the ridge at each size. Beyond their last size, it stays level.

    Trees change by accident from one size to the next, so their curve is first made monotone.
    """
    smooth = isotonic_regression(by_trees).x
    excess = (smooth - by_ridge[: len(smooth)]).clip(0)
    return np.pad(excess, (0, len(by_ridge) - len(excess)), "edge")


def _interpolate(measured: np.ndarray, sizes: list[int], shares: np.ndarray) -> np.ndarray:
    """From the values `measured` at `sizes` to a value at each size from 0 to the largest, k.

    The change between two measured sizes is split in proportion to the columns' `shares` (k,).
    """
    positions = np.append(0, shares.clip(0) + 1e-9).cumsum()
    return np.interp(positions, positions[sizes], measured)


def _measured_sizes(largest: int) -> list[int]:
    """0, 1, 2, 3 and so on in a geometric series, ending at `largest`."""
    sizes = [0]
    while sizes[-1] < largest:
        following = max(round(sizes[-1] * settings.SIZE_RATIO), sizes[-1] + 1)
        sizes.append(min(following, largest))
    return sizes
