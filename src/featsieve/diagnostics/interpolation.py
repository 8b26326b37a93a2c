"""Notice rows that were made up between other rows, as SMOTE and its relatives make them.

Such a row lies on a straight line with its two parents and its siblings. Among measurements in
three or more columns, three rows are otherwise next to never on one line.
"""

import numpy as np

from featsieve.diagnostics.rows import Excerpt
from featsieve.errors import Message
from featsieve.table.codebook import Codebook

FEWEST_COLUMNS = 3
MOST_COLUMNS = 12
FEWEST_CLASS_ROWS = 20
MOST_CLASSES = 3  # the largest, since oversampling makes a class large
QUICK_PROBES = 6  # rows of a class; only if one of them is on a line are more tried
PROBES = 128
ON_THE_LINE = 0.003  # the sine of an angle, which leaves room for rounded values
NEAR_THE_LINE = 0.03  # a wider sine; the rows between the two show what chance gives
SUSPECT_SHARE = 0.15  # of a class


def interpolation_warnings(
    codebook: Codebook, excerpt: Excerpt, numbers: np.ndarray
) -> list[Message]:
    """A warning if many rows of a class lie on a line with two others.

    `numbers` are the numeric columns of the excerpt, those with most distinct values first.
    """
    columns = numbers[:MOST_COLUMNS]
    # Values that repeat much lie on a grid, where rows are often on a line anyway.
    columns = columns[4 * codebook.distinct[columns] >= codebook.n_rows]
    if codebook.target.ordered or len(columns) < FEWEST_COLUMNS:
        return []
    for number in np.argsort(-codebook.class_weights, kind="stable")[:MOST_CLASSES]:
        points = excerpt.raw.floats(columns, excerpt.rows[excerpt.classes == number])
        points = _scaled(points)
        if len(points) < FEWEST_CLASS_ROWS or not _are_on_a_line(points, QUICK_PROBES).any():
            continue
        share = _are_on_a_line(points, PROBES).mean()
        if share >= SUSPECT_SHARE:
            text = (
                f"Of the rows tried in one class, {share:.0%} lie on a straight line with two "
                "others, as rows made up by SMOTE do. They count as new evidence, which makes "
                "noise look related. Select on the original rows, and oversample afterwards."
            )
            return [Message(text)]
    return []


def _scaled(points: np.ndarray) -> np.ndarray:
    """The rows of (n_rows, n_columns) that are all finite, with the columns on one scale."""
    if not np.isfinite(points).all():
        points = points[np.isfinite(points).all(axis=1)]
    if not len(points):
        return points
    points = points / 2 - points[0] / 2  # halved, so that no difference overflows
    spread = np.abs(points[:: len(points) // 64 + 1]).max(axis=0)
    points /= np.where(spread > 0, spread, np.inf)
    return np.asarray(points.clip(-1e6, 1e6, out=points))


def _are_on_a_line(points: np.ndarray, n_probes: int) -> np.ndarray:
    """For each probe: is a third row on the line through it and its nearest neighbour?

    The probes are up to `n_probes` evenly spaced rows of `points` (n_rows, n_columns). Over twice
    as many rows must be on the line as merely near it, as many are where the rows fill a plane.
    """
    n_rows, n_columns = points.shape
    n_probes = min(n_probes, n_rows)
    probes = points[(2 * np.arange(n_probes) + 1) * n_rows // (2 * n_probes)]
    squares = np.einsum("rc,rc->r", points, points)
    distances = -2 * probes @ points.T  # (n_probes, n_rows), squared
    distances += squares
    distances += np.einsum("pc,pc->p", probes, probes)[:, None]
    distances[distances < 1e-10] = np.inf  # the probe itself, and its copies
    nearest = distances.argmin(axis=1)
    steps = points[nearest] - probes

    # The squared cosine of the angle, at the probe, between its neighbour and each row.
    lengths = distances[np.arange(n_probes), nearest]  # squared, of the steps
    directions = steps / np.sqrt(lengths)[:, None]
    cosines = directions @ points.T
    cosines -= np.einsum("pc,pc->p", directions, probes)[:, None]
    cosines *= cosines
    cosines /= distances
    # Each pair of a probe and a row that is on its line or near it.
    probe, row = np.divmod(np.flatnonzero(cosines > 1 - NEAR_THE_LINE**2), n_rows)
    is_third = distances[probe, row] > lengths[probe] * (1 + 1e-6)  # no copy of the neighbour
    if not is_third.any():
        return np.zeros(n_probes, bool)
    is_on = cosines[probe, row] > 1 - ON_THE_LINE**2
    n_on = np.bincount(probe, is_third & is_on, n_probes)
    n_near = np.bincount(probe, ~is_on, n_probes)

    # Rows that differ in few columns are on a line by default, as are all rows of equal columns.
    differs_widely = np.count_nonzero(steps, axis=1) >= max(FEWEST_COLUMNS, n_columns / 2)
    return np.asarray((n_on > 2 * n_near) & (n_on < n_rows / 2) & differs_widely)
