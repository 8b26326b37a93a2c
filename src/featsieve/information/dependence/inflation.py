"""By how much groups or order inflate each column's chi-squared statistic with the target.

The statistic is a squared sum of products x y. That sum has a part between blocks of rows and a
part within them, and each is a sum of terms that are independent if x and y are. Between groups
the terms are the groups. Between stretches of time they are cosine waves, which make even a
random walk a few independent numbers. The squares of the terms give the variance of the sum.
"""

from functools import partial

import numpy as np

from featsieve.information.dependence.blocks import Blocks
from featsieve.information.dependence.scores import Scores
from featsieve.information.provider import Provider
from featsieve.table.evidence.tails import log_tail
from featsieve.table.scheme import Scheme

NOISE = 1.0, 2.5  # standard errors of inflation that count as none: in the plain pair, and others
CONFIRMING = 0.005  # the chance that any column is confirmed in error


def measure_inflation(scheme: Scheme, provider: Provider, groups: bool, order: bool) -> np.ndarray:
    """`scheme` must owe nothing to the target."""
    inflation, columns = np.ones(len(scheme)), np.flatnonzero(scheme.live)
    for wanted, blocks in ((groups, Blocks.of_groups), (order, Blocks.of_times)):
        if wanted and len(columns):
            finish = partial(_inflation, scheme, blocks == Blocks.of_times, not (groups and order))
            inflation[columns] += blocks(provider).measure(scheme, columns, finish) - 1
    return inflation


def waves(sums: np.ndarray, masses: np.ndarray) -> np.ndarray:
    """Sums over stretches of time as cosine waves, from the slowest."""
    from scipy.fft import dct

    return np.asarray(dct(sums / np.sqrt(masses), norm="ortho"))


def _inflation(
    scheme: Scheme,
    in_time: bool,
    confirms: bool,
    sums: np.ndarray,
    masses: np.ndarray,
    scores: Scores,
) -> np.ndarray:
    count, evidence = len(masses), scheme.evidence
    x, y = waves(sums[:2], masses) if in_time else sums[:2] / np.sqrt(masses)
    within = sums[2] - sums[0] * sums[1] / masses
    # A relation that holds within blocks is no part of the noise.
    strays = within - within.sum(axis=-1, keepdims=True) * masses / scheme.total
    scatter = (strays**2).sum(axis=-1) * count / max(count - 1, 1)
    plain_variance = scheme.total**2 / evidence.rows
    # A block's two parts vary together, and in time they also do so with the next block's.
    between = sums[2] - within
    shared = 2 * (strays * between).sum(axis=-1)
    if in_time:
        shared += 2 * (strays[..., 1:] * (strays + between)[..., :-1]).sum(axis=-1)
        shared += 2 * (between[..., 1:] * strays[..., :-1]).sum(axis=-1)
    effects = (((x * y) ** 2).sum(axis=-1) + scatter + shared.clip(0)) / plain_variance

    shares = y**2 / scheme.total
    errors = np.sqrt(2 * ((shares**2).sum(axis=-1) + (1 - shares.sum(axis=-1)) ** 2 / count))
    margins = np.where(np.arange(len(effects)) == 0, *NOISE)[:, None] * errors
    inflation = np.where(effects > 1 + margins, effects, 1).max(axis=0)
    if not confirms:  # groups would confirm what time caused, and time what groups did
        return np.asarray(inflation)

    # What moves with the target from step to step, or within groups, is no shared drift.
    if in_time:
        means = waves(sums[:2, 0] / masses, np.ones(count))  # or unequal masses would be shared
        steps = means[0] * means[1] * np.arange(count) ** 2
        fine = steps.sum(axis=-1) ** 2 / (steps**2).sum(axis=-1).clip(1e-9)
        log_p = log_tail(scores.freedom, fine)
    else:
        from scipy.special import fdtrc

        fine = within[0].sum(axis=-1) ** 2 / scatter[0].clip(1e-9 * plain_variance)
        log_p = np.log(fdtrc(scores.freedom, max(count - 1, 1), fine / scores.freedom) + 1e-300)
    confirmed = log_p < np.log(CONFIRMING / scheme.live.sum())
    statistic = sums[2, 0].sum(axis=-1) ** 2 / plain_variance
    return np.asarray(np.where(confirmed, (statistic / fine.clip(1)).clip(1, inflation), inflation))
