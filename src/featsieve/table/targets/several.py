"""Several targets at once: labels, numbers or both."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from featsieve.table.targets.base import Target
from featsieve.table.targets.labels import AllLabels, Labels
from featsieve.table.targets.responses import Indicators, Quantities, Response, normal_scores
from featsieve.table.targets.single import Classes, Number

MAX_POSSIBLE_COMBINATIONS = 1 << 16  # with more, those that occur are not even looked for
MAX_COMBINATIONS = 64  # of labels, for each to be a class
ROWS_PER_CLASS = 10  # on average; a short table gets fewer classes
MAX_COMPONENTS = 3  # whose signs give up to 8 classes
MAX_FLAGS = 4  # only so many of a part's classes get an indicator in the principal components


@dataclass(eq=False)
class Several(Target):
    """A target with a part for each column of y. A part is `ordered` if it is a number.

    It has an outcome for each part: the number, or the class number of a label. Where all parts are
    labels that occur in few combinations, each combination is a class. Otherwise a row's class is
    given by the signs of its first principal components.
    """

    parts: list[Classes | Number]
    loadings: np.ndarray | None  # (columns of `_design_matrix`, components), if those are used
    combinations: np.ndarray  # for each class, its combination of labels or signs, as one number

    kind = "several"
    description = "several targets"
    is_compound = True

    def __post_init__(self) -> None:
        self.n_classes = len(self.combinations)
        self.classes_suffice = self.loadings is None

    @property
    def are_labels(self) -> list[bool]:
        return [not part.ordered for part in self.parts]

    def outcomes(self, labels: Labels) -> np.ndarray:
        columns = [
            part.outcomes(labels) if part.ordered else part.classes(labels) for part in self.parts
        ]
        return np.column_stack(columns).astype(float)

    def response(self, classes: np.ndarray, outcomes: np.ndarray, weights: np.ndarray) -> Response:
        """Each number's normal scores and each label's indicators, or their principal axes."""
        blocks = [
            normal_scores(values, weights)[:, None]
            if part.ordered
            else Indicators(np.unique(values, return_inverse=True)[1], weights).columns
            for part, values in zip(self.parts, outcomes.T, strict=True)
        ]
        return Quantities.of_many(np.hstack(blocks), weights)

    def classes(self, labels: Labels) -> np.ndarray:
        return np.searchsorted(self.combinations, _combinations(labels, self.parts, self.loadings))


def learn_several(labels: AllLabels, parts: list[Classes | Number], n_rows: float) -> Several:
    """Find classes that stand for all the parts together, on `n_rows` independent rows.

    `labels.total` merges a function's results over all partitions of y.
    """
    n_possible = np.prod([float(part.n_classes) for part in parts])
    if n_possible <= MAX_POSSIBLE_COMBINATIONS and not any(part.ordered for part in parts):
        occurring = labels.total(_occurring_combinations, parts, None, merge=np.union1d)
        if len(occurring) <= np.clip(n_rows / ROWS_PER_CLASS, 4, MAX_COMBINATIONS):
            return Several(parts, None, occurring)
    loadings = _principal_components(labels.total(_cross_products, parts), n_rows)
    occurring = labels.total(_occurring_combinations, parts, loadings, merge=np.union1d)
    return Several(parts, loadings, occurring)


def _principal_components(cross_products: np.ndarray, n_rows: float) -> np.ndarray:
    """Loadings that turn the design matrix D into the first components of its correlations.

    `cross_products` is D'WD for the weights W. D ends in a column of ones, so its last row holds
    the sums. The result is (columns of D, components).
    """
    moments = cross_products / cross_products[-1, -1]
    means = moments[-1, :-1]
    covariances = moments[:-1, :-1] - np.outer(means, means)
    deviations = np.sqrt(np.diag(covariances)).clip(1e-9)
    variances, axes = np.linalg.eigh(covariances / np.outer(deviations, deviations))
    most = min(MAX_COMPONENTS, int(np.count_nonzero(variances > 1e-9)))
    n_components = int(np.clip(np.log2(n_rows / ROWS_PER_CLASS), 1, most))  # k give 2^k classes
    loadings = axes[:, ::-1][:, :n_components] / deviations[:, None]
    return np.vstack([loadings, -means @ loadings])  # the column of ones centres them


def _design_matrix(labels: Labels, parts: list[Classes | Number]) -> np.ndarray:
    """A column for each number's bin, a flag for each label, and last a column of ones."""
    columns: list[Any] = []
    for part in parts:
        classes = part.classes(labels)
        if part.ordered:
            columns.append(classes)
        else:
            columns += [classes == label for label in range(min(part.n_classes - 1, MAX_FLAGS))]
    return np.column_stack([*columns, np.ones(len(labels))])


def _cross_products(labels: Labels, parts: list[Classes | Number]) -> np.ndarray:
    design = _design_matrix(labels, parts)
    return np.asarray((design.T * labels.full_weights) @ design)


def _combinations(
    labels: Labels, parts: list[Classes | Number], loadings: np.ndarray | None
) -> np.ndarray:
    """Each row's combination of labels, or of the signs of its components, as one number."""
    if loadings is not None:
        is_positive = _design_matrix(labels, parts) @ loadings > 1e-9
        return np.asarray(is_positive @ 2 ** np.arange(loadings.shape[1]))
    classes = [part.classes(labels) for part in parts]
    shape = [part.n_classes for part in parts]
    # A row that does not count may have a class out of range.
    return np.asarray(np.ravel_multi_index(classes, shape, mode="clip"))


def _occurring_combinations(
    labels: Labels, parts: list[Classes | Number], loadings: np.ndarray | None
) -> np.ndarray:
    return np.unique(_combinations(labels, parts, loadings)[labels.counted])
