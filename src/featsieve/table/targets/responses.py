"""A target as columns that a model can fit by least squares, and what a fit is worth in bits."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

import numpy as np

WILD_SHARE = 0.001  # this share of a number's values, at each end, may be slips of the pen
FEW_OTHERS = 0.25  # with more, the ranks of all rows show their differences well enough
LONG_TAIL = 0.05  # the share of a number's variance that its normal scores must miss
MOST_EFFECT = 3  # standard deviations; beyond that one row could pass a test by itself
SOFTNESS = 0.5  # a predicted share levels off towards 0 below about this much of its prior
LEAST_LOSS = 1e-7  # of the variance; what is left of a perfect fit is rounding
MOST_COLUMNS = 32


class Response(ABC):
    """`columns` is rows x columns and centred. Rows have `masses`, whose mean is 1."""

    kind: str  # a label for users
    load: float  # the bits of the whole, as a multiple of the summed bits of the columns
    entropy: float  # the most that could be learned
    n_tested: int  # tests of chance read this many of the first columns, which have no long tails
    classes: np.ndarray | None = None  # if the target is labels
    has_one_direction = True  # do all its columns say much the same?
    exposures: np.ndarray | None = None  # each row's variance by chance, if rows differ in it

    def __init__(self, columns: np.ndarray, masses: np.ndarray) -> None:
        self.masses = masses
        self.means = masses @ columns / len(masses)
        self.columns = columns - self.means
        self.variances = self.losses(self.columns)

    @cached_property
    def evidence(self) -> float:
        """How many rows of equal mass would measure a mean as well as these do."""
        squares = np.square(self.columns[:, : self.n_tested]).sum(axis=1) * self.masses
        return float(len(squares) * squares.sum() / (squares @ self.masses))

    def effects(self, residuals: np.ndarray) -> np.ndarray:
        """What each row adds to a test: its tested residuals times its mass, whitened."""
        effects = residuals[:, : self.n_tested] * self.masses[:, None]
        effects -= effects.mean(axis=0)
        spreads, axes = np.linalg.eigh(effects.T @ effects / max(len(effects) - 1, 1))
        real = spreads > max(1e-9 * spreads[-1], LEAST_LOSS * self.variances.min())
        return np.asarray(effects @ (axes[:, real] / np.sqrt(spreads[real]) @ axes[:, real].T))

    def tail_effects(self, residuals: np.ndarray) -> np.ndarray | None:
        """The same for what a long tail adds to the tested columns, if there is one."""
        return None

    def losses(self, residuals: np.ndarray) -> np.ndarray:
        """Each column's mean squared residual."""
        return np.asarray(self.masses @ np.square(residuals) / len(residuals))

    def bits_per_loss(self, losses: np.ndarray) -> np.ndarray:
        """About how many bits a small fall in each column's loss is worth."""
        return np.asarray(self.load / np.log(4) / (losses + LEAST_LOSS * self.variances))

    @abstractmethod
    def information(self, residuals: np.ndarray) -> float:
        """The mean of log2 p(y | row) / p(y) for a model that leaves these residuals."""

    @abstractmethod
    def explained(self, bits: float) -> float:
        """The share of the target that so many bits explain."""


class Quantities(Response):
    """Numbers with normal errors."""

    kind, entropy = "numeric", np.inf

    def __init__(self, columns: np.ndarray, masses: np.ndarray, n_tested: int) -> None:
        super().__init__(columns, masses)
        self.columns /= np.sqrt(self.variances.clip(1e-300))
        self.variances, self.load = np.ones(columns.shape[1]), 1 / columns.shape[1]
        self.n_tested = n_tested

    @classmethod
    def of_number(cls, values: np.ndarray, masses: np.ndarray) -> "Quantities":
        """Ranks show what moves most rows, and values what moves the sum.

        Where most rows hold one value, such as no claim, the others are also ranked by themselves.
        """
        tested = [normal_scores(values, masses)]
        others = values != np.median(values)
        if 0 < masses @ others < len(values) * FEW_OTHERS and np.ptp(values[others]):
            tested.append(np.zeros(len(values)))
            tested[1][others] = normal_scores(values[others], masses[others])
        return cls(np.column_stack([*tested, tamed(values)]), masses, len(tested))

    @classmethod
    def of_many(cls, columns: np.ndarray, masses: np.ndarray) -> "Quantities":
        """Beyond MOST_COLUMNS, their first principal components stand for them."""
        columns = cls(columns[:, np.ptp(columns, axis=0) > 0], masses, 0).columns
        if columns.shape[1] > MOST_COLUMNS:
            spreads, axes = np.linalg.eigh(columns.T @ columns)
            columns = columns @ axes[:, spreads > 1e-9 * spreads[-1]][:, -MOST_COLUMNS:]
        response = cls(columns, masses, columns.shape[1])
        response.has_one_direction = False
        return response

    def tail_effects(self, residuals: np.ndarray) -> np.ndarray | None:
        ranks, values = self.columns[:, : self.n_tested], self.columns[:, -1]
        slopes = np.linalg.lstsq(ranks, values, rcond=None)[0]
        if np.var(values - ranks @ slopes) < LONG_TAIL:
            return None
        effects = (residuals[:, -1] - residuals[:, : self.n_tested] @ slopes) * self.masses
        effects = effects.clip(*np.array([-1, 1]) * MOST_EFFECT * effects.std())
        return np.asarray((effects - effects.mean()) / (effects.std(ddof=1) + 1e-12))[:, None]

    def information(self, residuals: np.ndarray) -> float:
        return float(-np.log2(self.losses(residuals).clip(LEAST_LOSS)).mean() / 2)

    def explained(self, bits: float) -> float:
        return float(1 - 4.0**-bits)


class Indicators(Response):
    """An indicator for each class, or one for two classes."""

    kind = "classes"
    classes: np.ndarray

    def __init__(self, classes: np.ndarray, masses: np.ndarray) -> None:
        """Beyond MOST_COLUMNS, classes share indicators, and a fit cannot tell those apart."""
        self.classes, priors = classes, np.bincount(classes, masses) / len(masses)
        self.entropy, k = float(-priors @ np.log2(priors)), min(len(priors), MOST_COLUMNS)
        self.priors = np.bincount(classes % k, masses) / len(masses)
        self._own_cells = (classes % k).astype(np.intp) * len(classes) + np.arange(len(classes))
        super().__init__(np.eye(k)[classes % k, int(k == 2) :], masses)
        self.has_one_direction = k == 2
        self.load, self.n_tested = 1.0 if k == 2 else 1 - 1 / k, self.columns.shape[1]

    def information(self, residuals: np.ndarray) -> float:
        """Least squares can predict a share below 0, so a smooth floor keeps it above."""
        lifts = np.ascontiguousarray((self.columns - residuals).T, np.float32)
        lifts = np.vstack([-lifts, lifts]) if len(lifts) == 1 else lifts
        left = (self.losses(residuals) / self.variances).clip(1e-4, 1)
        priors = self.priors[:, None].astype(np.float32)
        floors = (SOFTNESS**2 * left[:, None] * priors**2).astype(np.float32)
        shares = _floored(lifts, priors, floors)
        own = shares.take(self._own_cells) / shares.sum(axis=0)
        return float(self.masses @ np.log2(own) / len(own) - self.priors @ np.log2(self.priors))

    def explained(self, bits: float) -> float:
        return bits / self.entropy


class Hazards(Response):
    """Each row's events over those expected by its time, with the expected as its mass.

    That ratio does not depend on how long rows are followed, so neither does a fit.
    """

    kind, entropy, load, n_tested = "survival", np.inf, 1.0, 1

    def __init__(
        self, time: np.ndarray, event: np.ndarray, expected: np.ndarray, masses: np.ndarray
    ) -> None:
        expected = np.maximum(expected, 1e-3 * expected.mean())
        self.rate = masses @ event / len(event)
        self.exposures = expected / (masses @ expected / len(event))
        super().__init__((event / self.rate / self.exposures)[:, None], masses * self.exposures)
        self.order = np.argsort(-time, kind="stable")
        self.row_masses, self.events = masses[self.order], (masses * event)[self.order]
        self.last_ties = np.searchsorted(-time[self.order], -time[self.order], side="right") - 1
        self.at_risk = self.row_masses.cumsum()[self.last_ties]
        self.evidence = len(time) * self.events.sum() / (self.events @ self.row_masses)

    def losses(self, residuals: np.ndarray) -> np.ndarray:
        """Events are counts, so their variance is known."""
        return np.array([1 / self.rate])

    def information(self, residuals: np.ndarray) -> float:
        """By Cox's partial likelihood."""
        lifts = (self.columns - residuals)[self.order, 0]
        hazards = _floored(lifts, 1.0, 4 * SOFTNESS**2)
        mean = (self.row_masses * hazards).cumsum()[self.last_ties] / self.at_risk
        return float(self.events @ np.log2(hazards / mean) / len(lifts))

    def explained(self, bits: float) -> float:
        """O'Quigley's measure, which goes by the bits for each event."""
        return float(1 - 4.0 ** (-bits / self.rate))


def _floored(lifts: np.ndarray, priors: Any, floors: Any) -> np.ndarray:
    """About twice `priors + lifts`, but bent so as to stay above 0."""
    lifts = lifts + (priors - floors / priors / 4)  # so that no lift gives back the prior
    roots = np.sqrt(lifts**2 + floors)
    return np.where(lifts > 0, lifts + roots, floors / (roots + np.abs(lifts)))


def normal_scores(values: np.ndarray, masses: np.ndarray) -> np.ndarray:
    """Each value's place in a normal distribution, by its rank."""
    from scipy.special import ndtri

    places = np.unique(values, return_inverse=True)[1]
    shares = np.bincount(places, masses) / masses.sum()
    return np.asarray(ndtri((shares.cumsum() - shares / 2).clip(1e-6, 1 - 1e-6))[places])


def fences(rising: np.ndarray, present: np.ndarray, share: float) -> tuple[np.ndarray, np.ndarray]:
    """For sorted lines, finite bounds that hold all but values far beyond the outer `share`."""
    lines, last = np.arange(len(rising)), np.maximum(present - 1, 0)
    skipped = np.minimum(np.maximum(share * present, 1).astype(int), last // 2)
    least, low, high, most = (rising[lines, at] for at in (0, skipped, last - skipped, last))
    for j in np.flatnonzero(np.isinf(least) | np.isinf(most)):
        finite = np.append(rising[j, np.isfinite(rising[j])], [0.0] * (not np.isfinite(low[j])))
        least[j], low[j], high[j], most[j] = np.clip(
            [least[j], low[j], high[j], most[j]], finite.min() - 1, finite.max() + 1
        )
    with np.errstate(over="ignore"):
        reach = np.where(high > low, 2 * (high - low), np.inf)
        return np.maximum(least, low - reach), np.minimum(most, high + reach)


def tamed(values: np.ndarray) -> np.ndarray:
    """The values from 0 to 1, with wild ones drawn in."""
    (low,), (high,) = fences(np.sort(values)[None], np.array([len(values)]), WILD_SHARE)
    return np.asarray((values.clip(low, high) / 2 - low / 2) / (high / 2 - low / 2 + 1e-300))
