"""A confidence interval that holds for weighted rows, and for rows that depend on each other."""

import numpy as np
from scipy import sparse
from scipy.special import stdtrit

from featsieve.inference.likelihoods import Fit

MAX_LEVERAGE = 0.9


def sandwich_margin(fit: Fit, weights: np.ndarray, clusters: np.ndarray, quantile: float) -> float:
    """Half the width of the interval for the first coefficient, from independent clusters.

    `weights` and `clusters` have an entry for each row; clusters are numbered from 0. `quantile`
    is 0.975 for a 95% interval.

    The variance is the sum of the clusters' squared influences on the coefficient (Liang and
    Zeger, Biometrika, 1986). With few or unequal clusters that is too small. So each influence is
    divided by one less the cluster's leverage, which approximates a jackknife, and Student's t
    has Satterthwaite's degrees of freedom (Bell and McCaffrey, Survey Methodology, 2002).
    """
    n_rows = len(clusters)
    membership = sparse.csr_array((np.ones(n_rows), (clusters, np.arange(n_rows))))
    if membership.shape[0] < 2:
        return np.inf
    scores = fit.derivatives.scores  # (rows, terms) each row's share of the gradient
    design = fit.derivatives.centred  # (rows, terms) less what the intercepts absorb
    curvature = fit.derivatives.curvature  # (rows,) the weight times the model's variance
    influence = membership @ (scores @ fit.inverse_information[0])  # (clusters,)

    # The part of the first column that the other terms do not predict, up to a factor.
    inverse = np.linalg.pinv((design.T * curvature) @ design, hermitian=True)
    residual = design @ inverse[0]
    # A cluster's leverage is the share of its part of that vector that the fit reproduces.
    row_information = curvature * residual**2
    products = membership @ (design * (curvature * residual)[:, None])
    reproduced = np.sum(products @ inverse * products, axis=1)
    leverage = reproduced / (membership @ row_information).clip(1e-300)
    variance = np.sum((influence / (1 - leverage.clip(max=MAX_LEVERAGE))) ** 2)

    # The variance that each cluster would add if the model held, up to a factor.
    shares = membership @ (weights * row_information)
    degrees_of_freedom = max(shares.sum() ** 2 / (shares @ shares) - 1, 1)
    return float(stdtrit(degrees_of_freedom, quantile) * np.sqrt(variance))
