"""Least squares on strata and covariates."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from featsieve.kernels.regression import running_squares, subtract_means

MIN_STEP_ROWS = 2  # the sum of squares that the fit must leave of a jump's indicator

Filter = Callable[[np.ndarray], np.ndarray]  # a linear map of the rows of a matrix


class StratifiedRegression:
    """Weighted least squares on a mean for each stratum and on some covariates.

    `strata` (n,) are numbered from 0, `covariates` is (n, d) and `weights` is (n,). The means are
    subtracted rather than fitted, so thousands of strata cost no more than one. If `prefilter` is
    given, it is applied to both sides after that, as in generalised least squares. `leverage` (n,)
    is the diagonal of the hat matrix.
    """

    def __init__(
        self,
        strata: np.ndarray,
        covariates: np.ndarray,
        weights: np.ndarray,
        prefilter: Filter | None = None,
    ) -> None:
        self.strata = strata
        self.covariates = covariates
        self.weights = weights
        self._prefilter = prefilter
        self._shares = weights / np.bincount(strata, weights)[strata]  # of its stratum's weight
        self._n_strata = int(strata.max()) + 1

        # An orthonormal basis of what the strata leave of the covariates, less any redundant ones.
        roots = np.sqrt(weights)[:, None]
        scales = (weights @ covariates**2).clip(1e-300) ** -0.5
        weighted = self._centred(covariates)
        weighted *= roots
        variances, axes = np.linalg.eigh(weighted.T @ weighted * np.outer(scales, scales))
        has_variance = variances > 1e-9
        mixing = scales[:, None] * axes[:, has_variance] / np.sqrt(variances[has_variance])
        basis = (weighted @ mixing).astype(np.float32)
        self.leverage = self._shares + np.einsum("id,id->i", basis, basis)
        # (n, rank) Without the roots, it is orthonormal under the weights: B' W B = I.
        self._basis = np.divide(basis, roots.astype(np.float32), out=basis)

    def extended(
        self, blocks: list[np.ndarray], prefilter: Filter | None = None
    ) -> "StratifiedRegression":
        """The regression with further `blocks` (n, any) of covariates."""
        covariates = np.hstack([self.covariates, *blocks])
        return StratifiedRegression(self.strata, covariates, self.weights, prefilter)

    def residuals(self, matrix: np.ndarray) -> np.ndarray:
        """What the fit leaves of each column of `matrix` (n, m), as a new matrix."""
        residuals = np.asfortranarray(self._centred(matrix))  # the layout that the tests read
        if self._basis.size:
            weighted = np.multiply(residuals.T, self.weights.astype(np.float32), dtype=np.float32)
            residuals -= (weighted @ self._basis @ self._basis.T).T
        return residuals

    def best_step(self, values: np.ndarray, residuals: np.ndarray) -> tuple[float, float]:
        """The threshold in `values` (n,) at which a jump would fit `residuals` (n, k) best.

        Returns it with the jump's z statistic, for the column of the residuals that jumps most.
        The jump is the indicator `values > threshold`, and z has no sign. `residuals` are those of
        this fit or, to find a jump in the slopes of some covariates, their products with those.
        """
        order = np.argsort(values, kind="stable")
        weights = self.weights[order]
        terms = residuals[order] * weights[:, None]
        # Running sums give each indicator of the lowest rows its products with all else.
        below = weights.cumsum()
        fitted = np.empty(len(order))  # the sum of squares that the covariates explain of each
        running_squares(self._basis, order, weights, np.zeros(self._basis.shape[1]), fitted)
        unfitted = below * (1 - below / below[-1]) - fitted  # of the indicator's sum of squares
        is_cut = (np.diff(values[order], append=-np.inf) > 0) & (unfitted > MIN_STEP_ROWS)
        variances = np.square(terms).sum(axis=0) / below[-1] + 1e-30
        squares = (terms.cumsum(axis=0) ** 2 / variances).max(axis=1)
        statistics = is_cut * squares / unfitted.clip(MIN_STEP_ROWS)
        best = np.argmax(statistics)
        return float(values[order[best]]), float(np.sqrt(statistics[best]))

    def _centred(self, matrix: np.ndarray) -> np.ndarray:
        """`matrix` less its strata's means, and then filtered."""
        dtype = np.result_type(matrix, np.float32)
        shares = self._shares.astype(dtype)
        if self._n_strata == 1:
            centred = matrix - shares @ matrix
        else:
            centred = np.array(matrix, dtype, order="F")
            subtract_means(self.strata, shares, np.empty(self._n_strata, dtype), centred.T)
        return np.asarray(centred if self._prefilter is None else self._prefilter(centred))


def summing_matrix(groups: np.ndarray, factors: np.ndarray | float = 1.0) -> sparse.csc_array:
    """S (groups, n), such that S @ matrix sums each group's rows, times their `factors`."""
    n = len(groups)
    entries = np.broadcast_to(factors, n).astype(np.result_type(factors, np.float32))
    return sparse.csc_array((entries, groups, np.arange(n + 1)), (groups.max() + 1, n))
