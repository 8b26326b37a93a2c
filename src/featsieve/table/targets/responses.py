"""A target as columns of numbers that least squares can fit, and what a fit is worth in bits."""

from abc import ABC, abstractmethod

import numpy as np
from scipy.special import ndtri

from featsieve.table.targets.risk_sets import RiskSets

MAX_OUTPUTS = 96  # columns of a response
OUTLIER_SHARE = 0.001  # of a number's values at each end, which may be typing errors
RARE_SHARE = 0.25  # if fewer rows differ from the median, they are also ranked by themselves
SOFTNESS = 0.5  # a predicted chance levels off towards 0 below about this share of its prior
FEW_ROWS = 50  # added to each class where it is scaled, so that a tiny one does not dominate
CALIBRATION_ROWS = 2_000  # are enough to fit one number
MIN_LOSS = 1e-7  # of the variance; what is left of a perfect fit is rounding

Rows = slice | np.ndarray
ALL = slice(None)


class Response(ABC):
    """The target of n rows as `columns` (n, q) with a weighted mean of 0. `weights` have mean 1.

    A model's fit is given by its residuals (n, q): `columns` less its predictions.
    """

    df: float  # about how many independent columns there are
    assumes_normal_errors = False  # or does its model of chances give each row's variance?
    bits_per_nat = 1 / np.log(2)  # from a log-likelihood ratio of all columns to `row_bits`

    def __init__(self, columns: np.ndarray, weights: np.ndarray) -> None:
        self.weights = weights
        self.columns = np.asfortranarray(columns - weights @ columns / len(weights))

    def variances(self, residuals: np.ndarray, rows: Rows = ALL) -> np.ndarray:
        """(q,) The variance of a row of weight 1 around the model's prediction."""
        weights = self.weights[rows]
        return np.asarray(weights @ np.square(residuals[rows]) / weights.sum())

    @abstractmethod
    def row_bits(self, residuals: np.ndarray, rows: Rows = ALL) -> np.ndarray:
        """For each of `rows`, log2 of p(y | row) under the model over p(y) without one."""

    def information(self, residuals: np.ndarray) -> float:
        """The weighted mean of `row_bits`."""
        return float(self.weights @ self.row_bits(residuals) / len(residuals))

    def predictions(self, residuals: np.ndarray, rows: Rows) -> np.ndarray:
        """(rows, k) What the model predicts, in the form that the kind of target is scored in."""
        return np.asarray(self.columns[rows] - residuals[rows])

    def explained(self, bits: float) -> float:
        """The share of the target that so many bits explain: R^2, if bits = -log2(1 - R^2) / 2."""
        return float(1 - 4.0**-bits)


class Quantities(Response):
    """Numbers of variance 1 with normal errors. A fit is worth the mean of -log2(1 - R^2) / 2."""

    assumes_normal_errors = True

    def __init__(self, columns: np.ndarray, weights: np.ndarray, df: float) -> None:
        super().__init__(columns, weights)
        self.columns /= np.sqrt(self.variances(self.columns).clip(1e-300))
        self.df = df
        self.bits_per_nat = 1 / np.log(2) / max(df, 1)  # the bits are a mean, not a sum

    @classmethod
    def of_number(cls, values: np.ndarray, weights: np.ndarray) -> "Quantities":
        """One number, `values` (n,), as two or three columns.

        First come its normal scores, which show what moves most rows. Last come its values, with
        outliers clipped, which show what moves the sum. Where most rows hold one value, such as no
        claim, the normal scores among the other rows come between. `df` leaves out the last column.
        """
        columns = [normal_scores(values, weights)]
        differs = values != np.median(values)
        if 0 < weights @ differs < len(values) * RARE_SHARE and np.ptp(values[differs]):
            columns.append(np.zeros(len(values)))
            columns[-1][differs] = normal_scores(values[differs], weights[differs])
        (low,), (high,) = fences(np.sort(values)[None], np.array([len(values)]), OUTLIER_SHARE)
        # Halved first, so that the widest range does not overflow.
        scaled = (values.clip(low, high) / 2 - low / 2) / (high / 2 - low / 2 + 1e-300)
        return cls(np.column_stack([*columns, scaled]), weights, df=len(columns))

    @classmethod
    def of_many(cls, columns: np.ndarray, weights: np.ndarray) -> "Quantities":
        """Several numbers. Beyond MAX_OUTPUTS, their first principal components stand for them."""
        varies = np.ptp(columns, axis=0) > 0
        columns = cls(columns[:, varies], weights, df=0).columns  # standardised
        if columns.shape[1] > MAX_OUTPUTS:
            variances, axes = np.linalg.eigh(columns.T @ columns)
            columns = columns @ axes[:, variances > 1e-9 * variances[-1]][:, -MAX_OUTPUTS:]
        return cls(columns, weights, columns.shape[1])

    def row_bits(self, residuals: np.ndarray, rows: Rows = ALL) -> np.ndarray:
        """The log ratio of two normal densities, as a mean over the columns.

        For a value y with residual r, it is (y^2 / v0 - r^2 / v1 + ln(v0 / v1)) / 2 nats. v0 and v1
        are the variances before and after the fit.
        """
        before = self.variances(self.columns, rows).clip(MIN_LOSS)
        after = self.variances(residuals, rows).clip(MIN_LOSS)
        squares_before = np.square(self.columns[rows]) @ (1 / before)
        squares_after = np.square(residuals[rows]) @ (1 / after)
        twice_nats = squares_before - squares_after + np.log(before / after).sum()
        return np.asarray(twice_nats / len(after) / np.log(4))

    def information(self, residuals: np.ndarray) -> float:
        return float(-np.log2(self.variances(residuals).clip(MIN_LOSS)).mean() / 2)


class Indicators(Response):
    """An indicator for each class, or one for two classes. `classes` (n,) are numbered from 0.

    Beyond `max_outputs`, classes share an indicator, and a fit cannot tell those apart.
    """

    def __init__(
        self, classes: np.ndarray, weights: np.ndarray, max_outputs: int = MAX_OUTPUTS
    ) -> None:
        self.classes = classes
        self.class_priors = np.bincount(classes, weights) / len(weights)
        self.entropy = float(-self.class_priors @ np.log2(self.class_priors))
        count = min(len(self.class_priors), max_outputs)
        self._outputs = classes % count  # (n,) the indicator of each row's class
        self._priors = (np.bincount(self._outputs, weights) / len(weights)).astype(np.float32)
        fitted = slice(1, None) if count == 2 else ALL  # of two, the first is 1 less the second
        # Over the root of its prior, an indicator's squared loss is close to its log loss.
        self._scales = np.sqrt(self._priors + FEW_ROWS / len(classes))[fitted]
        super().__init__(np.eye(count)[self._outputs, fitted] / self._scales, weights)
        self.df = max(count - 1, 1)

    def _chances(self, residuals: np.ndarray, rows: Rows) -> np.ndarray:
        """(outputs, rows) The predicted chances, which sum to 1 in each row of the table.

        Least squares can predict a chance below 0, so it is bent upwards. The bend is the softer,
        the more of an indicator's variance the fit leaves.
        """
        priors = self._priors[:, None]
        excess = np.subtract(self.columns[rows], residuals[rows], dtype=np.float32).T
        excess *= self._scales[:, None]  # now the predicted chance less the prior
        if len(excess) < len(priors):  # two classes, of which only the second was fitted
            excess = np.vstack([-excess, excess])
        residual_variances = self.variances(residuals, rows) * self._scales**2
        share_left = residual_variances[:, None] / (priors * (1 - priors) + 1e-12)
        softness = (SOFTNESS * priors * np.sqrt(share_left.clip(1e-4, 1))).astype(np.float32)
        chances = _above_zero(excess, priors, softness)
        return np.asarray(chances / chances.sum(axis=0))

    def row_bits(self, residuals: np.ndarray, rows: Rows = ALL) -> np.ndarray:
        outputs = self._outputs[rows]
        chances = self._chances(residuals, rows)[outputs, np.arange(len(outputs))]
        return np.asarray(np.log2(chances / self._priors[outputs]), float)

    def information(self, residuals: np.ndarray) -> float:
        """The bits of the chances once they are calibrated by temperature scaling.

        Least squares is too unsure of rows that it classifies well, the more so among many classes.
        The bits of its own chances would not follow its accuracy.
        """
        log_ratios = np.log(self._chances(residuals, ALL) / self._priors[:, None])
        log_ratios -= log_ratios.max(axis=0)
        own = log_ratios[self._outputs, np.arange(len(residuals))]
        few = slice(None, None, len(own) // CALIBRATION_ROWS + 1)
        sharpness = _sharpness(log_ratios[:, few], own[few], self._priors, self.weights[few])
        nats = sharpness * own - np.log(self._priors @ np.exp(sharpness * log_ratios))
        return float(self.weights @ nats / len(own) / np.log(2))

    def predictions(self, residuals: np.ndarray, rows: Rows) -> np.ndarray:
        """(rows, classes) The chance of each class."""
        outputs = np.arange(len(self.class_priors)) % len(self._priors)
        ratios = self._chances(residuals, rows).T / self._priors
        return np.asarray(ratios[:, outputs] * self.class_priors)

    def explained(self, bits: float) -> float:
        """The bits as a share of the classes' entropy."""
        return bits / self.entropy if self.entropy else 0.0


class Hazards(Response):
    """Each row's events over the number `expected` by its time, with that number as its weight.

    `time`, `event` (1 if seen, 0 if censored) and `expected` are (n,). The last is the cumulative
    hazard of all rows at the row's time, and is scaled here so that the ratio has a mean of 1. The
    ratio does not depend on how long rows are followed, so neither does a fit. A prediction plus 1
    is a relative hazard.
    """

    df = 1

    def __init__(
        self, time: np.ndarray, event: np.ndarray, expected: np.ndarray, weights: np.ndarray
    ) -> None:
        self._time = time
        self._event = event
        self._row_weights = weights
        self._rate = weights @ event / len(event)  # events for each row
        expected = np.maximum(expected, 1e-3 * expected.mean())
        exposures = expected / (weights @ expected / len(event))
        super().__init__((event / self._rate / exposures)[:, None], weights * exposures)
        self._risk_sets = RiskSets(time, event, weights)

    def variances(self, residuals: np.ndarray, rows: Rows = ALL) -> np.ndarray:
        """Events are Poisson counts, so their variance is known."""
        return np.array([1 / self._rate])

    def row_bits(self, residuals: np.ndarray, rows: Rows = ALL) -> np.ndarray:
        """By Cox's partial likelihood among `rows`. A censored row has 0.

        An event has log2 of its relative hazard over the mean of those still at risk at its time.
        """
        risk_sets = self._risk_sets
        if rows is not ALL:
            risk_sets = RiskSets(self._time[rows], self._event[rows], self._row_weights[rows])
        risks = _above_zero(self.predictions(residuals, rows)[:, 0], 1.0, 2 * SOFTNESS)
        mean_risks = risk_sets.at_risk(risks) / risk_sets.at_risk()
        return np.asarray(self._event[rows] * np.log2(risks / mean_risks[risk_sets.time_index]))

    def information(self, residuals: np.ndarray) -> float:
        return float(self._row_weights @ self.row_bits(residuals) / len(residuals))

    def explained(self, bits: float) -> float:
        """O'Quigley's measure: 1 - 4^-b, where b is the bits for each event."""
        return super().explained(bits / self._rate)


def _sharpness(
    log_ratios: np.ndarray, own: np.ndarray, priors: np.ndarray, weights: np.ndarray
) -> float:
    """The likeliest s >= 1 if a class's chance is proportional to prior x exp(s x log ratio).

    `log_ratios` is (classes, n), and `own` (n,) holds those of the rows' true classes. The
    log-likelihood is concave in s, so a few of Newton's steps find it.
    """
    sharpness = 1.0
    for _ in range(4):
        chances = priors[:, None] * np.exp(sharpness * log_ratios)
        chances /= chances.sum(axis=0)
        means = (chances * log_ratios).sum(axis=0)
        variances = (chances * np.square(log_ratios - means)).sum(axis=0)
        step = weights @ (own - means) / (weights @ variances + 1e-9)
        sharpness = max(float(sharpness + step), 1.0)
    return sharpness


def _above_zero(
    excess: np.ndarray, prior: np.ndarray | float, softness: np.ndarray | float
) -> np.ndarray:
    """About `prior + excess`, but bent to stay above 0: (x + sqrt(x^2 + softness^2)) / 2.

    x is shifted so that an excess of 0 gives exactly the prior.
    """
    x = excess + (prior - softness**2 / prior / 4)
    # Written in this way, nothing cancels where x is far below 0.
    return np.asarray(
        np.maximum(x, 0) + softness**2 / 2 / (np.sqrt(x**2 + softness**2) + np.abs(x))
    )


def normal_scores(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The normal quantile of each value's weighted rank. Equal values get equal scores."""
    places = np.unique(values, return_inverse=True)[1]
    shares = np.bincount(places, weights) / weights.sum()
    return np.asarray(ndtri((shares.cumsum() - shares / 2).clip(1e-6, 1 - 1e-6))[places])


def fences(
    sorted_values: np.ndarray, n_present: np.ndarray, share: float
) -> tuple[np.ndarray, np.ndarray]:
    """Finite bounds (columns,) beyond which a value counts as an outlier, as in Tukey's fences.

    `sorted_values` is (columns, rows), with each column's `n_present` values first. With `share`
    of them left out at each end, the rest span some range. The bounds lie two such ranges further
    out, but no further than the values go.
    """
    columns = np.arange(len(sorted_values))
    last = np.maximum(n_present - 1, 0)
    n_outer = np.minimum(np.maximum(share * n_present, 1).astype(int), last // 2)
    ends = sorted_values[columns, np.stack([0 * last, n_outer, last - n_outer, last])]
    for j in np.flatnonzero(np.isinf(ends).any(axis=0)):
        finite = sorted_values[j, np.isfinite(sorted_values[j])]
        finite = finite if len(finite) else np.zeros(1)
        ends[:, j] = ends[:, j].clip(finite[0] - 1, finite[-1] + 1)
    least, low, high, most = ends
    with np.errstate(over="ignore"):
        reach = np.where(high > low, 2 * (high - low), np.inf)
        return np.maximum(least, low - reach), np.minimum(most, high + reach)
