"""Run every test of each feature, within groups, between them, or both.

A feature is one encoding of a column. A test pairs a shape of it, such as a trend or a curve, with
an aspect of the target, such as its ranks or its spread. A design says which units are compared,
rows or the means of groups, and what is first regressed out of both sides.
"""

import math
from dataclasses import dataclass

import numpy as np

from featsieve import threads
from featsieve.inference.clusters import depend_within_groups
from featsieve.inference.design import StudyDesign, varies_within_groups
from featsieve.inference.directions import directions
from featsieve.inference.labels import rare_label_log_p
from featsieve.inference.pairs import Pairs, search_pairs
from featsieve.inference.regression import summing_matrix
from featsieve.inference.responses import (
    Aspect,
    ResponseResiduals,
    effective_weights,
    residual_response,
    target_responses,
)
from featsieve.inference.score_test import ScoreTest
from featsieve.inference.shapes import BATCH_CELLS, Shape, ShapeTests
from featsieve.sample import Features, Sample

DEPENDENCE_CELLS = 1 << 19  # of evenly spaced features, which show if a group's rows are dependent
CONSTANT_WITHIN = 0.02  # a column with less of its variance within groups is compared between them


@dataclass
class FeatureTests:
    """The results of all tests of f features."""

    log_p: np.ndarray  # (aspects, shapes, f), and infinite where a test does not apply
    signs: np.ndarray  # (aspects, shapes, f) 1 if the target rises with the shape, -1 if it falls
    directions: np.ndarray  # (f,) the same for the feature as a whole, or else 0
    partners: np.ndarray  # (f,) the other feature of its best pair, or -1

    @classmethod
    def untested(cls, count: int) -> "FeatureTests":
        log_p = np.full((len(Aspect), len(Shape), count), np.inf)
        signs = np.zeros(log_p.shape, np.int8)
        return cls(log_p, signs, np.zeros(count, int), np.full(count, -1))

    def add_pairs(self, pairs: Pairs) -> None:
        """Enter each feature's best pair as a test, corrected for the partners that were tried."""
        if not pairs.n_searched:
            return
        log_p = self.log_p[Aspect.MAIN, Shape.PARTNER]
        log_p[:] = 0
        corrected = np.minimum(pairs.log_p + np.log(pairs.n_searched - 1), 0)
        for pair, pair_log_p in zip(pairs.features[::-1], corrected[::-1], strict=True):
            self.partners[pair] = pair[::-1]  # the strongest pairs come last, and so remain
            log_p[pair] = pair_log_p

    def add_second_design(self, places: np.ndarray, other: "FeatureTests") -> None:
        """Join the `other` tests of the features at `places`, by Bonferroni's correction."""
        own_log_p = self.log_p[:, :, places]
        least = np.minimum(own_log_p, other.log_p)
        both_apply = np.maximum(own_log_p, other.log_p) < np.inf
        self.log_p[:, :, places] = np.where(both_apply, np.minimum(least + np.log(2), 0), least)
        is_clearer = other.log_p.min(axis=(0, 1)) < own_log_p.min(axis=(0, 1))
        self.signs[:, :, places[is_clearer]] = other.signs[:, :, is_clearer]
        self.directions[places[is_clearer]] = other.directions[is_clearer]


def run_tests(sample: Sample, features: Features, with_pairs: bool) -> FeatureTests:
    """Test within groups where the target varies within them, and between them where it does not.

    A column that is constant within groups can only show between them, so it gets both tests. So
    does every column if the target varies in fewer than half of the groups.
    """
    design = _main_design(sample)
    results = _test(sample, features, design, with_pairs)
    is_between_groups = design.groups is not None
    if sample.groups is None or is_between_groups or not _has_replicates(sample):
        return results
    places = np.arange(len(features))
    if varies_within_groups(sample) >= 0.5:
        places = np.flatnonzero(_variance_within(features, sample.groups) < CONSTANT_WITHIN)
    if len(places):
        between = StudyDesign.between_groups(sample, effective_weights(sample))
        results.add_second_design(places, _test(sample, features[places], between, False))
    return results


def find_pairs(
    sample: Sample, features: Features, residuals: np.ndarray, candidates: np.ndarray
) -> Pairs:
    """Pairs of features whose product goes with a model's `residuals` (n, k).

    `candidates` are places in `features`, the likeliest first.
    """
    design = _main_design(sample).fitted_to(residuals, sample)
    response = residual_response(residuals, design)
    if not response.residuals.size:
        return Pairs.none()
    test = ScoreTest(design, response, _dependent_groups(sample, features, design, response))
    return search_pairs(features, candidates, test, sample.keys)


def _dependent_groups(
    sample: Sample, features: Features, design: StudyDesign, response: ResponseResiduals
) -> np.ndarray | None:
    """The rows' groups, if rows are compared within them and depend on each other there."""
    if sample.groups is None or design.groups is not None:
        return None
    n_tried = max(DEPENDENCE_CELLS // len(sample), 8)
    scores = design.residuals(features.values[:: math.ceil(len(features) / n_tried)].T)
    depend = depend_within_groups(scores, response.residuals[:, 0], design.weights, sample.groups)
    return sample.groups if depend else None


def _has_replicates(sample: Sample) -> bool:
    """Has any group more than one row?"""
    return sample.groups is not None and sample.groups.max() + 1 < len(sample)


def _main_design(sample: Sample) -> StudyDesign:
    """Between groups if the target is constant in each of them, and otherwise among the rows."""
    weights = effective_weights(sample)
    if _has_replicates(sample) and not varies_within_groups(sample):
        return StudyDesign.between_groups(sample, weights)
    return StudyDesign.within_groups(sample, weights)


def _variance_within(features: Features, groups: np.ndarray) -> np.ndarray:
    """(f,) The variance of each feature's standardised values within the groups, gaps aside."""
    summing = summing_matrix(groups)
    gap_codes = np.where(features.has_gaps, features.n_levels - 1, -1)
    variances = np.empty(len(features))
    # The products transpose the values, which is several times quicker within the cache.
    for span in threads.spans(len(features), max(BATCH_CELLS // len(groups), 8)):
        is_present = (features.codes[span] != gap_codes[span, None]).T
        values = features.values[span].T * is_present
        sizes = summing @ is_present  # (groups, features)
        between = np.sum(np.square(summing @ values) / sizes.clip(1), axis=0)
        df = np.sum((sizes - 1).clip(0), axis=0)
        variances[span] = (np.square(values).sum(axis=0) - between) / df.clip(1)
    return variances


def _test(
    sample: Sample, features: Features, design: StudyDesign, with_pairs: bool
) -> FeatureTests:
    """Test every shape against every aspect of the target, under one design."""
    results = FeatureTests.untested(len(features))
    design, responses = target_responses(sample, design)
    if not responses or design.df < 2:
        return results
    clusters = _dependent_groups(sample, features, design, responses[0])
    tests = [ScoreTest(design, response, clusters) for response in responses]
    aspects = [response.aspect for response in responses]

    shapes = ShapeTests(features, tests)
    results.log_p[aspects] = shapes.log_p
    results.log_p[Aspect.PAST, Shape.RANK :] = np.inf  # a lag follows the past in a straight line
    results.signs[aspects] = shapes.signs
    results.directions = directions(shapes)

    # Labels and codes that are too many for a level each are tested against the first aspect only.
    by_labels = rare_label_log_p(sample, features, tests[0], shapes.log_p[0, Shape.ALL_BINS])
    label_shapes = np.where(features.nominal, Shape.RARE_LABELS, Shape.CODES)
    results.log_p[aspects[0], label_shapes, np.arange(len(features))] = by_labels
    results.log_p[:, :, np.isin(features.column, sample.codebook.adjusted)] = np.inf

    if with_pairs:
        least = results.log_p.min(axis=(0, 1))
        candidates = np.argsort(least, kind="stable")[: np.count_nonzero(least < np.inf)]
        results.add_pairs(search_pairs(features, candidates, tests[0], sample.keys))
    return results
