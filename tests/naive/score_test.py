"""The score test from its definition: dense least squares, and shuffles that are really drawn."""

import numpy as np
from scipy import optimize


def residuals(values, covariates, weights=None):
    """What weighted least squares on a constant and the covariates leaves of the values."""
    design = np.column_stack([np.ones(len(values)), *covariates])
    roots = np.sqrt(np.ones(len(values)) if weights is None else weights)
    coefficients = np.linalg.lstsq(design * roots[:, None], (values.T * roots).T, rcond=None)[0]
    return values - design @ coefficients


def shuffled_sums(x, r, count, rng):
    """The sum of the products of centred x and r, in `count` shuffles of r."""
    return rng.permuted(np.tile(r - r.mean(), (count, 1)), axis=1) @ (x - x.mean())


def deviance(z, skewness, kurtosis):
    """Twice the Legendre transform of the cumulant generating function of two Poisson counts."""
    step = np.sqrt(kurtosis)
    up = (1 + skewness / step) / (2 * step**2)
    down = (1 - skewness / step) / (2 * step**2)

    def cumulants(t):
        return up * (np.expm1(step * t) - step * t) + down * (np.expm1(-step * t) + step * t)

    return -2 * optimize.minimize_scalar(lambda t: cumulants(t) - t * z).fun


def forecast_errors(values, times, series, rate):
    """Each value less the exponentially smoothed mean of its series at the earlier times."""
    errors = np.zeros(len(values))
    for own in np.unique(series):
        level = None
        for count, time in enumerate(np.unique(times[series == own]), 1):
            rows = (series == own) & (times == time)
            level = values[rows].mean() if level is None else level
            errors[rows] = values[rows] - level
            level += max(rate, 1 / count) * (values[rows].mean() - level)
    return errors
