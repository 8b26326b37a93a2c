"""Test each column of a sample for a relation with the target."""

from dataclasses import dataclass

import numpy as np

from featsieve.inference import pvalues
from featsieve.inference.design import StudyDesign, varies_within_groups
from featsieve.inference.directions import directions
from featsieve.inference.labels import rare_label_log_p
from featsieve.inference.null import ScoreTest
from featsieve.inference.pairs import Pairs, search_pairs
from featsieve.inference.regression import summing_matrix
from featsieve.inference.responses import (
    Aspect,
    effective_weights,
    residual_response,
    target_responses,
)
from featsieve.inference.shapes import Shape, ShapeTests
from featsieve.inference.weighting import join_tests
from featsieve.sample import Features, Sample
from featsieve.table.columns import BOOLEAN

CONSTANT_WITHIN = 0.02  # a column with less of its variance within groups is compared between them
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
}


@dataclass(frozen=True)
class ColumnTests:
    """The results for c columns. Each of the first five arrays has an entry for each."""

    columns: np.ndarray  # their positions in the table, rising
    log_p: np.ndarray
    q_values: np.ndarray
    directions: np.ndarray  # 1 if the target rises with the column, -1 if it falls, else 0
    remarks: np.ndarray  # how the column shows best; empty for a trend, or for labels that differ
    partners: dict[int, int]  # by position, for each column that shows best beside another
    feature_log_p: np.ndarray  # (f,)
    pairs: Pairs

    @property
    def p_values(self) -> np.ndarray:
        return np.asarray(np.exp(self.log_p))


@dataclass
class _Results:
    """Tests of f features. The arrays are as in `ShapeTests`, with a place for every aspect."""

    log_p: np.ndarray
    signs: np.ndarray
    directions: np.ndarray
    pairs: Pairs

    @classmethod
    def untested(cls, count: int) -> "_Results":
        log_p = np.full((len(Aspect), len(Shape), count), np.inf)
        return cls(log_p, np.zeros(log_p.shape, np.int8), np.zeros(count, int), Pairs.none())


def test_columns(
    sample: Sample, features: Features, n_tests: int | None = None, with_pairs: bool = True
) -> ColumnTests:
    """Test the columns of `features` under the sample's weights, groups, order and adjustment.

    The sample must hold the adjusted columns. They may be among the features, and get p = 1. The
    q-values are for `n_tests` columns, by default all that are usable. Only `with_pairs` may a
    column show through its product with another.
    """
    n_tests = int(sample.scheme.usable.sum()) if n_tests is None else n_tests
    results = _test_under_designs(sample, features, with_pairs)
    partners = _add_partners(results)
    aspects = [aspect for aspect in Aspect if (results.log_p[aspect] < np.inf).any()]
    aspects = aspects or [Aspect.MAIN]
    feature_log_p, evidence = join_tests(
        results.log_p[aspects], results.signs[aspects], aspects, n_tests
    )

    # A date has several features. The best speaks for it, with Bonferroni's correction.
    columns, owners, n_encodings = np.unique(
        features.column, return_inverse=True, return_counts=True
    )
    order = np.lexsort((feature_log_p, owners))
    best = order[np.searchsorted(owners[order], np.arange(len(columns)))]
    log_p = np.minimum(feature_log_p[best] + np.log(n_encodings), 0)

    best_aspects, best_shapes = _best_tests(evidence[:, :, best], aspects)
    remarks = _remarks(best_aspects, best_shapes)
    encodings = features.encoding[best]
    has_order = (sample.scheme.kinds[columns] <= BOOLEAN) & (encodings == "")
    has_order &= sample.scheme.target.heights is not None
    paired = best[(best_shapes == Shape.PARTNER) & np.isin(best, list(partners))]
    return ColumnTests(
        columns=columns,
        log_p=log_p,
        q_values=pvalues.q_values(log_p, n_tests),
        directions=results.directions[best] * has_order,
        remarks=np.where(encodings == "", remarks, encodings),
        partners={int(features.column[j]): int(features.column[partners[j]]) for j in paired},
        feature_log_p=feature_log_p,
        pairs=results.pairs,
    )


def find_pairs(
    sample: Sample, features: Features, residuals: np.ndarray, candidates: np.ndarray
) -> Pairs:
    """Pairs of features whose product goes with a model's `residuals` (n, k).

    `candidates` are places in `features`, the likeliest first.
    """
    weights = effective_weights(sample)
    if sample.groups is not None and not varies_within_groups(sample):
        design = StudyDesign.between_groups(sample, weights)
    else:
        design = StudyDesign.within_groups(sample, weights)
    design = design.fitted_to(residuals, sample)
    response = residual_response(residuals, design)
    if not response.residuals.size:
        return Pairs.none()
    return search_pairs(features, candidates, ScoreTest(design, response), sample.keys)


def _test_under_designs(sample: Sample, features: Features, with_pairs: bool) -> _Results:
    """Test within groups where the target varies within them, and between them where it does not.

    A column that is constant within groups can only show between them. So can any column, if the
    target varies in few of them. Where both tests apply, each gets half of the error rate.
    """
    weights = effective_weights(sample)
    if sample.groups is None or np.bincount(sample.groups).max() == 1:
        return _test(sample, features, StudyDesign.within_groups(sample, weights), with_pairs)
    varying_share = varies_within_groups(sample)
    if not varying_share:
        return _test(sample, features, StudyDesign.between_groups(sample, weights), with_pairs)

    results = _test(sample, features, StudyDesign.within_groups(sample, weights), with_pairs)
    wanted = np.arange(len(features))
    if varying_share >= 0.5:
        wanted = np.flatnonzero(_variance_within(features, sample.groups) < CONSTANT_WITHIN)
    if not len(wanted):
        return results
    between = _test(sample, features[wanted], StudyDesign.between_groups(sample, weights), False)
    within_log_p = results.log_p[:, :, wanted]
    both_apply = (within_log_p < np.inf) & (between.log_p < np.inf)
    joined = np.minimum(within_log_p, between.log_p)
    results.log_p[:, :, wanted] = np.where(both_apply, np.minimum(joined + np.log(2), 0), joined)
    is_clearer = between.log_p.min(axis=(0, 1)) < within_log_p.min(axis=(0, 1))
    results.signs[:, :, wanted[is_clearer]] = between.signs[:, :, is_clearer]
    results.directions[wanted[is_clearer]] = between.directions[is_clearer]
    return results


def _variance_within(features: Features, groups: np.ndarray) -> np.ndarray:
    """(f,) The variance of each feature's standardised values within the groups."""
    sizes = np.bincount(groups)
    sums = summing_matrix(groups) @ features.values.T
    total = np.einsum("fn,fn->f", features.values, features.values)
    return np.asarray((total - (1 / sizes) @ sums**2) / (len(groups) - len(sizes)))


def _test(sample: Sample, features: Features, design: StudyDesign, with_pairs: bool) -> _Results:
    """Test every shape against every response, under one design."""
    results = _Results.untested(len(features))
    design, responses = target_responses(sample, design)
    if not responses or design.df < 2:
        return results
    tests = [ScoreTest(design, response) for response in responses]
    aspects = [response.aspect for response in responses]
    shapes = ShapeTests(features, tests)
    results.log_p[aspects] = shapes.log_p
    results.signs[aspects] = shapes.signs
    by_labels = rare_label_log_p(sample, features, tests[0], shapes.log_p[0, Shape.ALL_BINS])
    label_shapes = np.where(features.nominal, Shape.RARE_LABELS, Shape.CODES)
    results.log_p[aspects[0], label_shapes, np.arange(len(features))] = by_labels
    results.directions = directions(shapes)
    is_adjusted = np.isin(features.column, sample.scheme.adjusted)
    results.log_p[:, :, is_adjusted] = np.inf
    if with_pairs:
        least = results.log_p.min(axis=(0, 1))
        candidates = np.argsort(least, kind="stable")[: np.count_nonzero(least < np.inf)]
        results.pairs = search_pairs(features, candidates, tests[0], sample.keys)
    return results


def _add_partners(results: _Results) -> dict[int, int]:
    """Enter each feature's best pair among its tests. Returns its partner in that pair."""
    pairs = results.pairs
    partners: dict[int, int] = {}
    if not pairs.n_searched:
        return partners
    log_p = results.log_p[Aspect.MAIN, Shape.PARTNER]
    log_p[:] = 0
    for (a, b), pair_log_p in zip(pairs.features.tolist(), pairs.log_p, strict=True):
        for feature, partner in (a, b), (b, a):
            if feature not in partners:
                partners[feature] = partner
                log_p[feature] = min(pair_log_p + np.log(pairs.n_searched - 1), 0)
    return partners


def _best_tests(evidence: np.ndarray, aspects: list[Aspect]) -> tuple[np.ndarray, np.ndarray]:
    """The aspect and the shape (c,) that best describe each column, given `evidence` as log p.

    The first aspect, and then a trend or a difference of labels, wins if it is nearly as sure.
    """
    everyone = np.arange(evidence.shape[2])
    by_aspect = evidence.min(axis=1)
    is_first = by_aspect[0] < PLAIN_SHARE * by_aspect.min(axis=0)
    places = np.where(is_first, 0, by_aspect.argmin(axis=0))
    by_shape = evidence[places, :, everyone]
    plain = by_shape[:, [Shape.VALUE, Shape.RANK, Shape.ALL_LABELS]].min(axis=1)
    is_plain = plain < PLAIN_SHARE * by_shape.min(axis=1)
    best_aspects = np.where(places == 0, Aspect.MAIN, np.array(aspects)[places])
    return best_aspects, np.where(is_plain, Shape.VALUE, by_shape.argmin(axis=1))


def _remarks(aspects: np.ndarray, shapes: np.ndarray) -> np.ndarray:
    by_aspect = np.array([ASPECT_REMARKS.get(aspect, "") for aspect in Aspect], object)[aspects]
    by_shape = np.array([SHAPE_REMARKS.get(shape, "") for shape in Shape], object)[shapes]
    return np.where(by_aspect == "", by_shape, by_aspect)
