"""Boosted trees on the views' bins, which take over from a part of the ridge's prediction."""

import numpy as np

from featsieve import threads
from featsieve.inference.sample import Sample
from featsieve.inference.sample.views import bundled, unbundled
from featsieve.kernels import trees
from featsieve.kernels.search import locate
from featsieve.sieve import config
from featsieve.table.coded import running

MOST_VIEWS = 255  # so that all their levels can be numbered in 16 bits


def boosted(
    sample: Sample, views: np.ndarray, start: np.ndarray, guide: np.ndarray | None = None
) -> np.ndarray:
    """What trees leave of the residuals `start`, in each row when its fold is left out."""
    n, masses, views = len(sample), sample.response.masses, views[-MOST_VIEWS:]
    codes, sizes, kinds = (
        getattr(sample.views, name)[views] for name in ("codes", "levels", "kinds")
    )
    if guide is not None and len(views) > 1:
        some = np.sort(guide[:: n // 1_024 + 1])
        edges = some[(config.GUIDE_CUTS * len(some)).astype(int)]
        codes = np.vstack([codes, locate(guide, edges).astype(np.uint8)])
        sizes, kinds = np.append(sizes, len(edges) + 1), np.append(kinds, trees.ORDERED)
    starts = running(sizes)
    levels = np.ascontiguousarray((codes + starts[:-1, None].astype(np.uint16)).T)
    bundles, out = bundled(start * masses[:, None], masses), np.empty(start.shape[::-1])
    inner = 4 << int(np.searchsorted(config.DEEPER_FROM, n))
    bounds = sample.bounds[:: 4 if n > config.TWO_FOLDS_FROM else 2].tolist()

    def fit(fold: int) -> None:
        low, high, residuals = bounds[fold], bounds[fold + 1], bundles.copy()
        trees.boost(
            levels, starts, kinds, residuals, low, high,
            config.TREES, config.RATE, _least_mass(n), config.CHANCE, config.SURE_SPLIT,
            np.zeros((inner, starts[-1], trees.LANES), np.float32),
            np.zeros((inner, starts[-1]), np.uint8), np.zeros((2, 2 * inner), np.uint32),
            np.zeros((2 * inner, trees.LANES), np.float32), np.empty(n, np.uint8),
            np.empty(n + 1, np.uint32), np.zeros(len(kinds)),
        )  # fmt: skip
        out[:, low:high] = unbundled(residuals[:, low:high], len(out)) / masses[low:high]

    threads.run(fit, range(len(bounds) - 1))
    return out.T


def split_gains(
    sample: Sample, places: np.ndarray, residuals: np.ndarray, divisions: list[np.ndarray | None]
) -> np.ndarray:
    """About the bits that each view would add by one split in each cell of its best division."""
    views, response, n = sample.views, sample.response, len(sample)
    scales = np.sqrt(response.bits_per_loss(response.losses(residuals)))
    bundles = bundled(residuals * scales * response.masses[:, None], response.masses)
    losses = [float(np.square(bundle[:, : trees.MASS]).sum() / n) for bundle in bundles]
    starts, kinds = running(views.levels[places]), views.kinds[places]
    sides, gains = np.zeros(starts[-1], np.uint8), np.zeros(len(places))
    saved = np.zeros((len(divisions), len(places)))
    for out, cells in zip(saved, divisions, strict=True):
        for loss, by_cell in zip(losses, views.level_sums(places, bundles, cells), strict=True):
            for sums in by_cell:
                trees.best_splits(sums, starts, kinds, _least_mass(n), 0.7 * loss, sides, gains)
                out += np.maximum(gains - config.CHANCE / 2 * loss, 0)
    return np.asarray(saved.max(axis=0) / n)


def _least_mass(n_rows: int) -> float:
    return float(np.clip(n_rows * config.LEAF_SHARE, *config.LEAF_ROWS))
