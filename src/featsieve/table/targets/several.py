"""Several targets at once: labels, numbers or both."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from featsieve.table.targets.base import Target
from featsieve.table.targets.labels import AllLabels, Labels
from featsieve.table.targets.responses import Indicators, Quantities, Response, normal_scores
from featsieve.table.targets.single import Classes, Number

MOST_CELLS = 1 << 16  # combinations of labels that are worth counting
MOST_COMBINATIONS = 64
ROWS_PER_CLASS = 10
MOST_AXES = 3
LEADING_LABELS = 4  # the first labels of a target take part in the axes

Parts = list[Classes | Number]


@dataclass(eq=False)
class Several(Target):
    """It has an outcome for each part: the number, or the class number of a label.

    Where all parts are labels with few combinations, those are the classes, and are faithful.
    Otherwise a row's class is its side of each of the parts' first principal axes.
    """

    parts: Parts
    axes: np.ndarray | None  # the last line holds the offsets
    cells: np.ndarray  # the combination of labels or of sides that each class stands for

    kind, description = "several", "several targets"
    is_compound = True

    def __post_init__(self) -> None:
        self.n_classes, self.faithful = len(self.cells), self.axes is None

    @property
    def are_labels(self) -> list[bool]:
        return [not part.ordered for part in self.parts]

    def outcomes(self, labels: Labels) -> np.ndarray:
        own = (p.outcomes(labels) if p.ordered else p.classes(labels) for p in self.parts)
        return np.column_stack(list(own)).astype(float)

    def response(self, classes: np.ndarray, outcomes: np.ndarray, masses: np.ndarray) -> Response:
        """Each number's normal scores and each label's indicators, or their first axes."""
        blocks = [
            normal_scores(line, masses)[:, None]
            if part.ordered
            else Indicators(np.unique(line, return_inverse=True)[1], masses).columns
            for part, line in zip(self.parts, outcomes.T, strict=True)
        ]
        response = Quantities.of_many(np.hstack(blocks), masses)
        response.kind = self.kind
        return response

    def classes(self, labels: Labels, offset: int = 0) -> np.ndarray:
        return np.searchsorted(self.cells, _cells(labels, self.parts, self.axes))


def learn_several(everyone: AllLabels, parts: Parts, rows: float) -> Several:
    size = np.prod([float(part.n_classes) for part in parts])
    if size <= MOST_CELLS and not any(part.ordered for part in parts):
        cells = everyone.total(_occupied, parts, None, merge=np.union1d)
        if len(cells) <= np.clip(rows / ROWS_PER_CLASS, 4, MOST_COMBINATIONS):
            return Several(parts, None, cells)
    moments = everyone.total(_moments, parts)
    moments = moments / moments[-1, -1]
    means = moments[-1, :-1]
    covariances = moments[:-1, :-1] - np.outer(means, means)
    scales = np.sqrt(np.diag(covariances)).clip(1e-9)
    spreads, axes = np.linalg.eigh(covariances / np.outer(scales, scales))
    count = int(np.clip(np.log2(rows / ROWS_PER_CLASS), 1, min(MOST_AXES, (spreads > 1e-9).sum())))
    axes = axes[:, ::-1][:, :count] / scales[:, None]
    axes = np.vstack([axes, -means @ axes])
    return Several(parts, axes, everyone.total(_occupied, parts, axes, merge=np.union1d))


def _design(labels: Labels, parts: Parts) -> np.ndarray:
    """Each number's class, flags for each label, and a column of ones."""
    lines: list[Any] = []
    for part in parts:
        classes = part.classes(labels)
        flags = range(min(part.n_classes - 1, LEADING_LABELS))
        lines += [classes] if part.ordered else [classes == label for label in flags]
    return np.column_stack([*lines, np.ones(len(labels))])


def _moments(labels: Labels, parts: Parts) -> np.ndarray:
    design = _design(labels, parts)
    return np.asarray((design.T * labels.masses) @ design)


def _cells(labels: Labels, parts: Parts, axes: np.ndarray | None) -> np.ndarray:
    if axes is not None:
        return np.asarray((_design(labels, parts) @ axes > 1e-9) @ 2 ** np.arange(axes.shape[1]))
    classes, shape = [part.classes(labels) for part in parts], [part.n_classes for part in parts]
    return np.asarray(np.ravel_multi_index(classes, shape, mode="clip"))


def _occupied(labels: Labels, parts: Parts, axes: np.ndarray | None) -> np.ndarray:
    return np.unique(_cells(labels, parts, axes)[labels.counted])
