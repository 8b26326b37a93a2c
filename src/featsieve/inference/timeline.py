"""Rows in time order: the removal of drift, and blocks of time that are nearly independent."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from featsieve.inference.regression import indicators
from featsieve.kernels.smoothing import subtract_forecasts

FEW_TIMES = 12  # up to this many, each time gets a mean of its own
MAX_BLOCKS = 64
SMOOTHING_RATES = 0.0, 0.003, 0.01, 0.03, 0.1, 0.2, 0.4, 0.7, 1.0


class Timeline:
    """The `times` (n,) of rows that belong to one or more `series` (n,), numbered from 0.

    A step is the rows of one series at one time.
    """

    def __init__(self, times: np.ndarray, series: np.ndarray) -> None:
        self.periods = np.unique(times, return_inverse=True)[1]  # the rank of each row's time
        self.n_periods = int(self.periods.max()) + 1
        self._rows = np.lexsort((self.periods, series))
        series = series[self._rows]
        starts_series = np.diff(series, prepend=-1) != 0
        starts_step = starts_series | (np.diff(self.periods[self._rows], prepend=-1) != 0)
        self._bounds = np.append(np.flatnonzero(starts_step), len(times))
        self._is_first = starts_series[starts_step]
        steps = np.arange(len(self._is_first))
        self._n_earlier = steps - np.maximum.accumulate(steps * self._is_first)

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

    def drift_filter(self, target: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """`forecast_errors`, at the rate that best forecasts `target` (n, k)."""
        losses = [np.square(self.forecast_errors(target, rate)).sum() for rate in SMOOTHING_RATES]
        rate = SMOOTHING_RATES[int(np.argmin(losses))]
        return lambda matrix: self.forecast_errors(matrix, rate) * self._scales(rate)

    def forecast_errors(self, matrix: np.ndarray, rate: float) -> np.ndarray:
        """`matrix` (n, m), less its forecasts by simple exponential smoothing within each series.

        At a rate of 1 these are differences, which suits a random walk. At 0 the forecast is the
        mean of all earlier steps, which loses nothing where there is no drift.
        """
        errors = np.array(matrix, np.float32, order="C")
        scratch = np.zeros((2, errors.shape[1]))
        gains = np.maximum(rate, 1 / (self._n_earlier + 1))
        subtract_forecasts(self._rows, self._bounds, gains, self._is_first, scratch, errors)
        return errors

    def _scales(self, rate: float) -> np.ndarray:
        """(n, 1) Factors that even out the errors, which are larger early in a series."""
        sizes = np.diff(self._bounds)
        last_gains = np.maximum(rate, 1 / np.maximum(self._n_earlier, 1))
        scales = np.empty((len(self._rows), 1), np.float32)
        scales[self._rows, 0] = ((1 + last_gains / sizes) ** -0.5).repeat(sizes)
        return scales
