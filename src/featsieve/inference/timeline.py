"""Rows in time order: the removal of drift, and blocks of time that are nearly independent.

A period is one distinct time, which several rows may share. Only the order of the periods counts.
A filter is a linear map from an (n, m) matrix to another, which treats each column alike.
`summing_matrix(groups) @ matrix` sums the rows of each group.
"""

from functools import cached_property, partial

import numpy as np

from featsieve.inference.pvalues import chi2_log_p
from featsieve.inference.regression import Filter, summing_matrix
from featsieve.inference.terms import indicators
from featsieve.kernels.smoothing import subtract_forecasts

FEW_TIMES = 12  # up to this many, each time gets a mean of its own
MAX_BLOCKS = 64
AUTOCORRELATION_LOG_P = np.log(0.1)  # under this, residuals count as autocorrelated
LAGS = 1, 2, 3, 4, 7, 12, 14, 24, 28, 52  # those of which forecasters make columns
MIN_AUTOCORRELATION = 0.15  # for a lag to predict the target
SMOOTHING_RATES = 0.0, 0.001, 0.003, 0.01, 0.03, 0.1, 0.2, 0.4, 0.7, 1.0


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
        time = 2 * self.periods / self.n_periods - 1  # from -1 to 1
        return np.vander(time, 4)[:, :3]  # without the constant

    def is_autocorrelated(self, residuals: np.ndarray) -> bool:
        """Box and Pierce's test of the periods' sums of `residuals` (n, k).

        The statistic is n_periods x the sum of the squared autocorrelations, over the k columns and
        over as many lags as a block has periods.
        """
        if self.blocks is None:
            return False
        sizes = np.bincount(self.periods)[:, None]
        sums = summing_matrix(self.periods) @ residuals / np.sqrt(sizes)
        # All autocovariances at once. The padding keeps the series from wrapping around.
        spectrum = np.abs(np.fft.rfft(sums, 2 * self.n_periods, axis=0)) ** 2
        covariances = np.fft.irfft(spectrum, axis=0)
        n_lags = max(self.n_periods // (self.blocks.max() + 1), 2)
        correlations = covariances[1 : n_lags + 1] / covariances[0].clip(1e-30)
        # A short memory is lost among many lags, so the first few are also tested by themselves.
        statistics = self.n_periods * np.square(correlations).sum(axis=1).cumsum()
        lags = np.array([2, n_lags])
        log_p = chi2_log_p(statistics[lags - 1], lags * residuals.shape[1])
        return bool(log_p.min() < AUTOCORRELATION_LOG_P)

    def drift_filter(self, target: np.ndarray, series: np.ndarray | None) -> Filter:
        """A filter for (n, m) matrices that would leave `target` (n, k) nearly independent.

        It takes out the drift that all rows share, and then most of any shock to a single period.
        In a panel, where each row belongs to one of several `series`, each one's own drift follows.
        """
        filters: list[Filter] = []  # each is fitted to what the earlier ones leave of the target

        def apply(matrix: np.ndarray) -> np.ndarray:
            for step in filters:
                matrix = step(matrix)
            return matrix

        if series is not None:
            blocks = self.periods if self.blocks is None else self.blocks
            filters.append(partial(_less_series_means, series=series, blocks=blocks))
        filters.append(Smoother(self.periods, None).best_filter(apply(target)))
        if self.n_periods < len(target):  # some rows share a period
            filters.append(self._shock_filter(apply(target)))
        if series is not None:
            filters.append(Smoother(self.periods, series).best_filter(apply(target)))
        return apply

    def sum_of_lags(self, target: np.ndarray, series: np.ndarray | None) -> np.ndarray:
        """(n,) The sum of those earlier values of `target` (n,) in a series that predict it.

        A lag takes part if half of the rows have it, and its autocorrelation is high enough.
        """
        steps = Smoother(self.periods, series)
        centred = target - target.mean()
        total = np.zeros(len(target))
        for lag in LAGS:
            earlier, exists = steps.lagged(centred, lag)
            products = (earlier * centred)[exists]
            if exists.mean() >= 0.5 and products.mean() > MIN_AUTOCORRELATION * centred.var():
                total += earlier
        return total

    def _shock_filter(self, target: np.ndarray) -> Filter:
        """Subtract the share of each period's mean that a model of random effects would.

        For a period of m rows it is 1 - sqrt(own / (own + m x shared)). `shared` is the variance of
        the periods' shocks in `target` (n, k), and `own` is the rest of a row's variance.
        """
        shared = shared_variance(target, self.periods).sum()
        own = max(np.square(target).sum() / len(target) - shared, 1e-4 * shared, 1e-30)
        sizes = np.bincount(self.periods)[self.periods]
        shares = (1 - np.sqrt(own / (own + sizes * shared))).astype(np.float32)[:, None]
        return lambda matrix: matrix - shares * _group_means(matrix, self.periods)


def shared_variance(residuals: np.ndarray, periods: np.ndarray) -> np.ndarray:
    """(k,) The covariance of two `residuals` (n, k) of one period, or 0 if it is negative."""
    sizes = np.bincount(periods)
    squared_sums = np.square(summing_matrix(periods) @ residuals).sum(axis=0)
    products = squared_sums - np.square(residuals).sum(axis=0)  # of the m (m - 1) pairs of m rows
    return np.asarray(products.clip(0) / (sizes @ (sizes - 1)))


def _less_series_means(matrix: np.ndarray, series: np.ndarray, blocks: np.ndarray) -> np.ndarray:
    """`matrix` less the mean of each of the `series` (n,).

    Series may be seen at different times, so their means are measured within `blocks` (n,) of time.
    """
    within_blocks = matrix - _group_means(matrix, blocks)
    return np.asarray(matrix - _group_means(within_blocks, series))


def _group_means(matrix: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For each row of `matrix`, the mean of the rows in its group."""
    shares = (1 / np.bincount(groups)[groups]).astype(np.float32)
    return np.asarray((summing_matrix(groups, shares) @ matrix).take(groups, axis=0))


class Smoother:
    """Simple exponential smoothing of rows that have `periods` (n,) in some `series` (n,).

    Without `series`, all rows are of one. A step is the rows of one series in one period.
    """

    def __init__(self, periods: np.ndarray, series: np.ndarray | None) -> None:
        series = np.zeros(len(periods), int) if series is None else series
        self._rows = np.lexsort((periods, series))
        starts_series = np.diff(series[self._rows], prepend=-1) != 0
        starts_step = starts_series | (np.diff(periods[self._rows], prepend=-1) != 0)
        # Step s has the rows `_rows[_bounds[s]:_bounds[s + 1]]`.
        self._bounds = np.append(np.flatnonzero(starts_step), len(periods))
        # For each step: does it begin a series, and how many steps of its series precede it?
        self._is_first = starts_series[starts_step]
        steps = np.arange(len(self._is_first))
        self._n_earlier = steps - np.maximum.accumulate(steps * self._is_first)

    def best_filter(self, target: np.ndarray) -> Filter:
        """A filter whose results are forecast errors, at the best rate for `target` (n, k)."""
        losses = [np.square(self.forecast_errors(target, rate)).sum() for rate in SMOOTHING_RATES]
        rate = SMOOTHING_RATES[int(np.argmin(losses))]
        # Errors are larger early in a series, where the forecast rests on few rows. Their variance
        # is taken as 1 + gain / size times that of a row, and they are scaled to even that out.
        sizes = np.diff(self._bounds)
        last_gains = np.maximum(rate, 1 / np.maximum(self._n_earlier, 1))
        scales = np.empty((len(self._rows), 1), np.float32)
        scales[self._rows, 0] = ((1 + last_gains / sizes) ** -0.5).repeat(sizes)
        return lambda matrix: self.forecast_errors(matrix, rate) * scales

    def lagged(self, values: np.ndarray, lag: int) -> tuple[np.ndarray, np.ndarray]:
        """For each row, the mean of `values` (n,) so many steps earlier, and whether there was one.

        Where there was none, it is the mean at the series' first step.
        """
        sizes = np.diff(self._bounds)
        means = np.add.reduceat(values[self._rows], self._bounds[:-1]) / sizes
        step_of_row = np.empty(len(values), int)
        step_of_row[self._rows] = np.arange(len(sizes)).repeat(sizes)
        n_earlier = self._n_earlier[step_of_row]
        return means[step_of_row - np.minimum(lag, n_earlier)], n_earlier >= lag

    def forecast_errors(self, matrix: np.ndarray, rate: float) -> np.ndarray:
        """`matrix` (n, m), less its forecasts from the earlier steps of each series.

        At a rate of 1 these are differences, which suits a random walk. At 0 the forecast is the
        mean of all earlier steps, which loses nothing where there is no drift. A series' first step
        is forecast by its own mean, so a row that is alone in that step has an error of 0.
        """
        errors = np.array(matrix, np.float32, order="C")
        scratch = np.zeros((2, errors.shape[1]))
        # After each step, the forecast moves this share of the way to the step's mean.
        gains = np.maximum(rate, 1 / (self._n_earlier + 1))
        subtract_forecasts(self._rows, self._bounds, gains, self._is_first, scratch, errors)
        return errors
