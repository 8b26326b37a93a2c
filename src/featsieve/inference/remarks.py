"""Say in words how a column shows its relation with the target.

Each test pairs a shape of the column, such as a trend or a curve, with an aspect of the target,
such as its ranks or its spread.
"""

import numpy as np

from featsieve.inference.responses import Aspect
from featsieve.inference.shapes import Shape

PLAIN_SHARE = 0.6  # a trend with this share of the best test's log p is the plainer account
SHAPE_REMARKS = {
    **dict.fromkeys(range(Shape.CURVE, Shape.WAVE_6 + 1), "by a curve"),
    Shape.LOW_TAIL: "in its lowest values",
    Shape.HIGH_TAIL: "in its highest values",
    Shape.GAPS: "through its gaps",
    Shape.ALL_BINS: "by a curve",
    Shape.ONE_BIN: "by a few of its values",
    Shape.ONE_LABEL: "by a few of its values",
    Shape.CODES: "read as labels",
}
ASPECT_REMARKS = {
    Aspect.VALUE: "in the target's extremes",
    Aspect.SPREAD: "in the target's spread",
    Aspect.INTERACTION: "together with an adjusted column",
    Aspect.PAST: "through the target's past",
}


def best_tests(log_p: np.ndarray, aspects: list[Aspect]) -> tuple[np.ndarray, np.ndarray]:
    """The aspect and the shape, (c,) each, that best describe each of c columns.

    `log_p` (aspects, shapes, c) is the log of each p-value over its test's prior weight. The first
    aspect counts as the main one. It wins if it is nearly as sure as the best. So does a trend or a
    difference of labels, and either is then given as `Shape.VALUE`.
    """
    everyone = np.arange(log_p.shape[2])
    by_aspect = log_p.min(axis=1)
    is_first = by_aspect[0] < PLAIN_SHARE * by_aspect.min(axis=0)
    places = np.where(is_first, 0, by_aspect.argmin(axis=0))
    by_shape = log_p[places, :, everyone]  # (c, shapes)
    plain = by_shape[:, [Shape.VALUE, Shape.RANK, Shape.ALL_LABELS]].min(axis=1)
    is_plain = plain < PLAIN_SHARE * by_shape.min(axis=1)
    best_aspects = np.where(places == 0, Aspect.MAIN, np.array(aspects)[places])
    return best_aspects, np.where(is_plain, Shape.VALUE, by_shape.argmin(axis=1))


def describe(aspects: np.ndarray, shapes: np.ndarray) -> np.ndarray:
    """A remark for each aspect and shape. It is empty for a trend or a difference of labels."""
    by_aspect = np.array([ASPECT_REMARKS.get(aspect, "") for aspect in Aspect], object)[aspects]
    by_shape = np.array([SHAPE_REMARKS.get(shape, "") for shape in Shape], object)[shapes]
    return np.where(by_aspect == "", by_shape, by_aspect)
