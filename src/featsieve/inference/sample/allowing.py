"""Take the columns that must be allowed for out of the target, and out of each view's trend."""

import numpy as np

from featsieve import threads
from featsieve.inference.sample.building import Sample
from featsieve.inference.sample.shapes import coarse_bins
from featsieve.table.targets.responses import Response

BENT_COLUMNS, MOST_KNOTS = 3, 30
LEAST_UNEXPLAINED = 0.05  # less may be the grain of the bins


def allowed_for(sample: Sample) -> tuple[np.ndarray, np.ndarray]:
    """What the given views leave of the response, and of the variance of each view's trend."""
    views, response, n = sample.views, sample.response, len(sample)
    if not sample.given:
        return response.columns, np.ones(len(views))
    lines = [np.ones((1, n))]
    for view in sample.given:
        levels = sample.levels_of(view)
        bins = coarse_bins(sample)[levels]
        bins = np.where(bins < 0, -1 - np.arange(len(bins)), bins)[views.codes[view]]
        lines += [bins == np.unique(bins)[:, None], views.values[view][None]]
    design = np.vstack(lines).T
    residuals = _residuals(design, response)
    if len(sample.given) > 1:  # their joint effect may bend, as the share of a class does
        for fitted in (response.columns - residuals).T[:BENT_COLUMNS]:
            knots = np.quantile(
                fitted, np.linspace(0, 1, min(int(n ** (1 / 3)), MOST_KNOTS) + 2)[1:-1]
            )
            design = np.hstack([design, np.maximum(fitted[:, None] - knots, 0)])
        residuals = _residuals(design, response)
    plain = _basis(design).astype(np.float32)
    left = np.ones(len(views))
    for span in threads.spans(len(views), (1 << 20) // n):
        scores = sample.normal_lines(np.arange(span.start, span.stop))
        left[span] -= ((scores @ plain) ** 2).sum(axis=1) / ((scores**2).sum(axis=1) + 1e-9)
    # The residuals have lost as many degrees of freedom as the views have.
    return residuals, np.maximum(left * n / max(n - plain.shape[1], 1), LEAST_UNEXPLAINED)


def _residuals(design: np.ndarray, response: Response) -> np.ndarray:
    roots = np.sqrt(response.masses)[:, None]
    basis = _basis(design * roots)
    return np.asarray(response.columns - basis @ (basis.T @ (response.columns * roots)) / roots)


def _basis(design: np.ndarray) -> np.ndarray:
    spreads, axes = np.linalg.eigh(design.T @ design)
    real = spreads > 1e-10 * spreads[-1]
    return np.asarray(design @ (axes[:, real] / np.sqrt(spreads[real])))
