"""The target as the responses that a column is tested against, each reduced to its residuals.

A response is one aspect of the target, as k columns of numbers. The study's design forms u units of
the sample's n rows: the rows themselves, or the means of their groups. It also regresses out what
the groups, the time and the adjusted columns (the user's confounders) explain.
"""

from dataclasses import dataclass
from enum import IntEnum
from typing import cast

import numpy as np
import pandas as pd

from featsieve.inference.design import StudyDesign
from featsieve.inference.terms import normal_scores, products
from featsieve.sample import Sample
from featsieve.table.targets.risk_sets import RiskSets
from featsieve.table.targets.several import Several

MAX_WIDTH = 32  # columns of one response
MANY_VALUES = 20  # for a variable to count as continuous
OUTLIER_SHARE = 0.001  # of a numeric target's values at each end, which may be clipped
HAZARD_STEPS = 3  # of fitting the relative risk


class Aspect(IntEnum):
    """What of the target a response holds."""

    MAIN = 0  # classes, the ranks of a number, events less those expected, or several targets
    VALUE = 1  # a number as it is, so that a long tail counts
    LABELS = 2  # whole numbers as classes
    SPREAD = 3  # the size of a number's residual
    INTERACTION = 4  # the residual times each adjusted column
    PAST = 5  # earlier values that predict the target, which a lag or a rolling mean follows


@dataclass(frozen=True, eq=False)
class ResponseResiduals:
    """One aspect of the target, for the u units of a design."""

    aspect: Aspect
    residuals: np.ndarray  # (u, k) times the weights, and whitened
    is_continuous: bool  # has it many values?
    exposures: np.ndarray | None = None  # (u,) what the variance of a residual is proportional to


def effective_weights(sample: Sample) -> np.ndarray:
    """(n,) The weights, less what depends on the target alone, which makes no column related to it.

    Each is divided by the mean weight of its class. The classes of a quantity are only bins, so its
    weights are left as they are unless that makes them all equal.
    """
    classes = sample.classes
    class_means = np.bincount(classes, sample.weights) / np.bincount(classes).clip(1)
    relative = sample.weights / class_means[classes]
    if not sample.outcomes.size or np.ptp(relative) < 1e-6:
        return np.asarray(relative)
    return sample.weights


def target_responses(
    sample: Sample, design: StudyDesign
) -> tuple[StudyDesign, list[ResponseResiduals]]:
    """The design as fitted to the target, and the responses, the most telling first.

    A response of which the design leaves nothing is left out.
    """
    target = sample.codebook.target
    is_number = target.kind == "numeric"
    exposures = None
    if target.kind == "survival":
        main, exposures = _martingale_residuals(sample, design)
    elif target.kind == "several":
        main = _several_targets(sample)
    elif is_number:
        main = normal_scores(sample.outcomes[:, 0])[:, None]
    elif target.heights is not None:  # the ranks of classes that have an order, or are only two
        main = normal_scores(target.heights[sample.classes])[:, None]
    else:
        main = _class_indicators(sample.classes)
    design = design.fitted_to(main, sample)

    by_aspect = {Aspect.MAIN: design.to_units(main)}
    if is_number:
        by_aspect[Aspect.VALUE] = design.to_units(_clipped(sample.outcomes[:, 0])[:, None])
        by_aspect[Aspect.SPREAD] = np.abs(design.residuals(main)) ** 1.5
    elif target.kind == "classes" and target.heights is not None and target.n_classes > 2:
        by_aspect[Aspect.LABELS] = design.to_units(_class_indicators(sample.classes))
    modifiers = design.adjustment.modifiers[:, : MAX_WIDTH // main.shape[1]]
    if modifiers.size:
        modifiers = design.to_units(modifiers - modifiers.mean(axis=0))
        by_aspect[Aspect.INTERACTION] = products(design.residuals(main), modifiers)

    if design.timeline is not None:
        by_aspect[Aspect.PAST] = design.timeline.sum_of_lags(main[:, 0], sample.groups)[:, None]

    has_many_values = len(pd.unique(main[:, 0])) >= min(MANY_VALUES, len(sample))
    responses = []
    for aspect, values in by_aspect.items():
        whitened = _whitened_residuals(values, design)
        if not whitened.size:
            continue
        # Weights such as exposures change the ranks and the spread of a rate, but not its mean.
        if is_number and aspect != Aspect.VALUE and _follows_weights(whitened, design):
            continue
        is_continuous = has_many_values and aspect != Aspect.LABELS
        responses.append(ResponseResiduals(aspect, whitened, is_continuous, exposures))
    return design, responses


def residual_response(residuals: np.ndarray, design: StudyDesign) -> ResponseResiduals:
    """A response from what a model leaves of the target, (n, k)."""
    whitened = _whitened_residuals(design.to_units(residuals), design)
    return ResponseResiduals(Aspect.MAIN, whitened, is_continuous=False)


def whitening(gram: np.ndarray, least: float) -> np.ndarray:
    """The inverse square root of `gram` (k, k), or of each of a stack of such matrices.

    This is ZCA whitening. Of all ways to make columns uncorrelated it changes each the least, so
    the column of a rare class or level remains one, and its skewness can be allowed for. An axis is
    left out if its eigenvalue is no more than `least`, or than 1e-4 of the largest.
    """
    variances, axes = np.linalg.eigh(gram)
    has_variance = variances > np.maximum(least, 1e-4 * variances[..., -1:])
    scales = np.where(has_variance, variances, np.inf) ** -0.5
    return np.asarray(axes * scales[..., None, :] @ axes.swapaxes(-1, -2))


def _whitened_residuals(values: np.ndarray, design: StudyDesign) -> np.ndarray:
    """(u, at most k) The weighted residuals of `values` (u, k), made uncorrelated."""
    values = values - values.mean(axis=0)
    sizes = np.sqrt(np.einsum("uk,uk->k", values, values) / len(values))
    sizes[sizes < 1e-5] = np.inf  # a column that is constant but for rounding
    residuals = design.regression.residuals((values / sizes).astype(np.float32))
    residuals *= design.weights[:, None]
    gram = (residuals.T @ residuals).astype(float) / len(design)
    matrix = whitening(gram, 1e-10)
    is_left = np.diag(matrix @ gram @ matrix) > 1e-6  # the columns that still have a variance
    return np.asarray(residuals @ matrix[:, is_left].astype(np.float32))


def _follows_weights(residuals: np.ndarray, design: StudyDesign) -> bool:
    """Does any column of `residuals` rise or fall with the weights, by two standard errors?"""
    if not design.has_weights:
        return False
    terms = residuals * design.regression.residuals(normal_scores(design.weights)[:, None])
    return bool((terms.sum(axis=0) ** 2 > 4 * np.sum(terms**2, axis=0)).any())


def _class_indicators(classes: np.ndarray) -> np.ndarray:
    """(n, k) An indicator for each class. Beyond MAX_WIDTH, classes share them."""
    classes = pd.factorize(classes)[0]
    return np.eye(min(classes.max() + 1, MAX_WIDTH), dtype=np.float32)[classes % MAX_WIDTH]


def _clipped(numbers: np.ndarray) -> np.ndarray:
    """The numbers, standardised, with those far beyond all but the outermost few drawn in."""
    numbers = numbers / (np.abs(numbers).max() + 1e-300)
    low, high = np.quantile(numbers, [OUTLIER_SHARE, 1 - OUTLIER_SHARE], method="nearest")
    if high > low:
        numbers = numbers.clip(low - 2 * (high - low), high + 2 * (high - low))
    return np.asarray((numbers - numbers.mean()) / (numbers.std() + 1e-300))


def _several_targets(sample: Sample) -> np.ndarray:
    """(n, k) Each number's normal scores and each label's indicators, or their main components."""
    are_labels = cast(Several, sample.codebook.target).are_labels
    blocks = [
        _class_indicators(values)[:, 1:] if is_label else normal_scores(values)[:, None]
        for is_label, values in zip(are_labels, sample.outcomes.T, strict=True)
    ]
    columns = np.hstack(blocks)
    columns = (columns - columns.mean(axis=0)) / (columns.std(axis=0) + 1e-12)
    width = int(np.clip(len(sample) // 4, 1, MAX_WIDTH))
    if columns.shape[1] > width:
        columns = columns @ np.linalg.eigh(columns.T @ columns)[1][:, ::-1][:, :width]
    return np.asarray(columns)


def _martingale_residuals(sample: Sample, design: StudyDesign) -> tuple[np.ndarray, np.ndarray]:
    """Each row's expected less observed events (n, 1), and each unit's expected events (u,).

    The expectation is Breslow's, under a relative risk that the adjusted columns predict. Without
    that risk, a column that only shortens the follow-up would seem related.
    """
    time, event = sample.outcomes.T
    risk_sets = RiskSets(time, event, sample.weights)
    risk = np.ones(len(sample))
    if sample.codebook.adjusted or sample.groups is not None:
        for _ in range(HAZARD_STEPS):
            # Each step multiplies the risk by the fitted ratio of observed to expected events.
            counts = design.to_units(np.column_stack([event, risk_sets.expected(risk)]))
            fitted = (counts - design.regression.residuals(counts)).clip(0.1 * event.mean() + 1e-9)
            ratios = fitted[:, 0] / fitted[:, 1]
            risk *= ratios if design.groups is None else ratios[design.groups]
    expected = risk_sets.expected(risk)[:, None]
    return expected - event[:, None], design.to_units(expected)[:, 0] + 1e-9
