"""Whether a target of whole numbers is a quantity or a set of labels."""

import numpy as np

from featsieve.information.chance import log_tail
from featsieve.table.coded import running
from featsieve.table.targets.responses import normal_scores

IN_ORDER, OUT_OF_ORDER = 0.7, 0.3  # the shares that make a target a number, or labels


def order_matters(values: np.ndarray, numbers: np.ndarray) -> bool | None:
    """Does what sets a target's values apart follow their order? None if the data cannot say.

    `values` are standardised columns, a line each. Their sizes count too, so that curves do.
    """
    from scipy.special import betaincinv

    _, first, classes, counts = np.unique(numbers, True, True, True)
    n, k = len(numbers), len(counts)
    probes = values.take(np.argsort(classes, kind="stable"), axis=1).clip(-3, 3)
    probes = np.vstack([probes, np.abs(probes)])
    probes -= probes.mean(axis=1, keepdims=True)
    probes /= probes.std(axis=1, keepdims=True) + 1e-6
    sums = np.add.reduceat(probes, running(counts)[:-1], axis=1).astype(float)
    scales = np.stack([counts.cumsum() - counts / 2, normal_scores(numbers, np.ones(n))[first]])
    scales -= (scales @ counts / n)[:, None]
    between, trend = sums**2 @ (1 / counts), ((sums @ scales.T) ** 2 / (scales**2 @ counts)).max(1)
    log_p = np.minimum(log_tail(k - 1, between), log_tail(1, trend))
    by_size = between[len(values) :] > between[: len(values)]  # a trend makes a curve of the sizes
    if not (telling := np.append(~by_size, by_size) & (log_p < np.log(0.01 / len(probes)))).any():
        return None
    # What the trend leaves, beyond what chance would leave of the rest of the variance.
    noise = ((k - 2) * (n - between) / (n - k))[telling].clip(0).sum()
    left = (between - trend)[telling].sum() - noise - np.sqrt(2 * noise)
    share = trend[telling].sum() / (trend[telling].sum() + max(left, 0))
    by_accident = betaincinv(0.5, k / 2 - 1, 0.99)  # few labels may happen to be in order
    return True if share > max(IN_ORDER, by_accident) else False if share < OUT_OF_ORDER else None
