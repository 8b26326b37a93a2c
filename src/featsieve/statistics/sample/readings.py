"""Other ways to read a column or a target, and whether the data speak for them."""

from collections.abc import Iterator

import numpy as np

from featsieve.statistics.chance import log_tail
from featsieve.statistics.sample.views import Views
from featsieve.table.calendar import calendar_parts
from featsieve.table.coded import running
from featsieve.table.responses import normal_scores

AS_LABELS = "read as labels"
AS_MEANS = "through the target's mean in its levels"
MANY_LEVELS = 32
SURE_LOG_P = np.log(1e-4)
IN_ORDER, OUT_OF_ORDER = 0.7, 0.3  # the shares that make a target a number, or labels


def calendar_views(column: int, seconds: np.ndarray) -> Iterator[Views]:
    """A date's hour, weekday and month, where they vary."""
    for name, line in calendar_parts(seconds).items():
        view = Views.blank(np.array([column]), len(line), f"through its {name}")
        view.set_labels(0, line)
        if view.distinct[0] > 1:
            yield view


def mean_views(
    column: int, levels: np.ndarray, effects: np.ndarray, folds: np.ndarray, reading: str
) -> Iterator[Views]:
    """A column of many levels as one number: its level's mean effect in the other folds.

    Means are shrunk by how much levels seem to differ. If they do not, there is no such view.
    """
    levels = levels + 1
    counts = np.bincount(levels)
    if np.count_nonzero(counts) <= MANY_LEVELS or counts.max() < 2:
        return
    sums = np.stack([np.bincount(levels, effect) for effect in effects.T])
    between = sums @ sums.T - effects.T @ effects
    spread, axes = np.linalg.eigh(between / (counts @ (counts - 1.0)))
    effect = effects @ axes[:, -1]
    effect *= np.sign(effect[np.argmax(np.abs(effect))])
    if (share := spread[-1] / np.mean(effect**2)) <= 0:
        return
    cells = np.unique(levels * (folds.max() + 1) + folds, return_inverse=True)[1]
    others = counts[levels] - np.bincount(cells)[cells]
    means = np.bincount(levels, effect)[levels] - np.bincount(cells, effect)[cells]
    view = Views.blank(np.array([column]), len(levels), reading)
    means *= (others > 0) / (others + max(1 / share - 1, 0.1))
    view.set_numbers(np.array([0]), means.round(9)[None])
    yield view


def behave_as_labels(
    rising: np.ndarray, order: np.ndarray, distinct: np.ndarray, effects: np.ndarray
) -> np.ndarray:
    """Which sorted lines are whole numbers whose neighbouring values differ as others do.

    `effects` are the rows' whitened targets. With a quantity, neighbours have like means.
    """
    n = rising.shape[1]
    lines = np.flatnonzero((distinct >= 4) & (2 * distinct <= n))
    probes = rising[lines][:, :: max(n // 64, 1)]
    lines = lines[~(np.abs(probes - np.rint(np.nan_to_num(probes, posinf=0, neginf=0))) > 0).any(1)]
    if not len(lines):
        return lines
    values = rising[lines]
    begins = np.ones(values.shape, bool)
    np.not_equal(values[:, 1:], values[:, :-1], out=begins[:, 1:])
    begins[:, 1:] &= ~np.isnan(values[:, :-1])
    firsts = np.flatnonzero(begins)
    owner, counts = firsts // n, np.diff(firsts, append=values.size)
    means = np.stack([np.add.reduceat(e.take(order[lines]).ravel(), firsts) for e in effects.T])
    means /= counts
    present = ~np.isnan(values.ravel()[firsts])
    pairs = present[1:] & (owner[1:] == owner[:-1])
    steps = (np.diff(means) ** 2).sum(axis=0) / (1 / counts[1:] + 1 / counts[:-1])
    freedom = (distinct[lines] - 1) * np.mean(effects**2) * effects.shape[1]
    rough = np.bincount(owner[1:], steps * pairs, len(lines))
    spread = np.bincount(owner, (means**2).sum(axis=0) * counts * present)
    beyond_chance = log_tail(freedom / 1.5, rough / 1.5) < SURE_LOG_P  # steps share their ends
    return np.asarray(lines[beyond_chance & (rough - freedom > (spread - freedom) / 2)])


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
