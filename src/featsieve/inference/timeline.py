"""Rows in time order: the removal of drift, and blocks of time that are nearly independent."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from featsieve.inference.regression import indicators, summing_matrix
from featsieve.kernels.smoothing import subtract_forecasts

FEW_TIMES = 12  # up to this many, each time gets a mean of its own
MAX_BLOCKS = 64
SMOOTHING_RATES = 0.0, 0.003, 0.01, 0.03, 0.1, 0.2, 0.4, 0.7, 1.0


Filter = Callable[[np.ndarray], np.ndarray]


class Timeline:
    """The `times` (n,) of some rows."""

    def __init__(self, times: np.ndarray) -> None:
        self.periods = np.unique(times, return_inverse=True)[1]  # the rank of each row's time
        self.n_periods = int(self.periods.max()) + 1

    @cached_property
    def blocks(self) -> np.ndarray | None:
        """(n,) The block of consecutive times that each row is in; None if times are too few."""
        if self.n_periods <= FEW_TIMES:
            return None
        count = int(np.clip(1.5 * np.sqrt(self.n_periods), FEW_TIMES, MAX_BLOCKS))
        return np.asarray(self.periods * count // self.n_periods)

    def trend_terms(self) -> np.ndarray:
        """(n, terms) A cubic in time, or an indicator for each of few times."""
        if self.n_periods <= FEW_TIMES:
            return indicators(self.periods, FEW_TIMES)
        return np.vander(2 * self.periods / self.n_periods - 1, 4)[:, :3]

    def drift_filter(self, target: np.ndarray, series: np.ndarray | None) -> Filter:
        """A filter for (n, m) matrices that removes the kind of drift that `target` (n, k) has.

        In a panel, where each row belongs to one of several `series`, the drift that all share is
        removed first, and then each one's own.
        """
        everyone = Smoother(self.periods, np.zeros(len(target), int))
        if series is None:
            return everyone.best_filter(target)

        def centred(matrix: np.ndarray) -> np.ndarray:
            """Series are seen at different times, so their means are taken within blocks."""
            blocks = self.periods if self.blocks is None else self.blocks
            return np.asarray(matrix - _group_means(matrix - _group_means(matrix, blocks), series))

        shared = everyone.best_filter(centred(target))
        own = Smoother(self.periods, series).best_filter(shared(centred(target)))
        return lambda matrix: own(shared(centred(matrix)))


def _group_means(matrix: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For each row of `matrix`, the mean of the rows in its group."""
    shares = (1 / np.bincount(groups)[groups]).astype(np.float32)
    return np.asarray((summing_matrix(groups, shares) @ matrix).take(groups, axis=0))


class Smoother:
    """Simple exponential smoothing of rows that have `periods` (n,) in some `series` (n,).

    A step is the rows of one series in one period.
    """

    def __init__(self, periods: np.ndarray, series: np.ndarray) -> None:
        self._rows = np.lexsort((periods, series))
        starts_series = np.diff(series[self._rows], prepend=-1) != 0
        starts_step = starts_series | (np.diff(periods[self._rows], prepend=-1) != 0)
        self._bounds = np.append(np.flatnonzero(starts_step), len(periods))
        self._is_first = starts_series[starts_step]
        steps = np.arange(len(self._is_first))
        self._n_earlier = steps - np.maximum.accumulate(steps * self._is_first)

    def best_filter(self, target: np.ndarray) -> Filter:
        """The forecast errors, evened out, at the rate that best forecasts `target` (n, k)."""
        losses = [np.square(self.forecast_errors(target, rate)).sum() for rate in SMOOTHING_RATES]
        rate = SMOOTHING_RATES[int(np.argmin(losses))]
        # Errors are larger early in a series, where the forecast rests on few rows.
        sizes = np.diff(self._bounds)
        last_gains = np.maximum(rate, 1 / np.maximum(self._n_earlier, 1))
        scales = np.empty((len(self._rows), 1), np.float32)
        scales[self._rows, 0] = ((1 + last_gains / sizes) ** -0.5).repeat(sizes)
        return lambda matrix: self.forecast_errors(matrix, rate) * scales

    def forecast_errors(self, matrix: np.ndarray, rate: float) -> np.ndarray:
        """`matrix` (n, m), less its forecasts from the earlier steps of each series.

        At a rate of 1 these are differences, which suits a random walk. At 0 the forecast is the
        mean of all earlier steps, which loses nothing where there is no drift.
        """
        errors = np.array(matrix, np.float32, order="C")
        scratch = np.zeros((2, errors.shape[1]))
        gains = np.maximum(rate, 1 / (self._n_earlier + 1))
        subtract_forecasts(self._rows, self._bounds, gains, self._is_first, scratch, errors)
        return errors
