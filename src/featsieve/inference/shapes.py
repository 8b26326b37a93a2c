"""The shapes that a relation may have, and the test of each shape for every feature.

Each shape is a score for each level of a feature, so one pass that sums the residuals by level
serves them all. That is exact for independent rows. Under any other design it is only a screen:
a score that passes is built row by row, reduced to its residuals, and tested in full.
"""

from collections.abc import Callable
from enum import IntEnum

import numpy as np
from scipy import sparse

from featsieve import threads
from featsieve.inference.responses import MANY_VALUES, whitening
from featsieve.inference.score_test import Scores, ScoreTest
from featsieve.inference.shuffles import ShuffleTest
from featsieve.sample import Features

TAIL_SHARE = 0.05
MANY_BINS = 8  # for a score to count as continuous
SCREEN_LOG_P = np.log(0.01)  # the shapes that are screened weigh too little to pass above this
CERTAIN_LOG_P = np.log(1e-12)
SEASON_VALUES = 53  # a number with no more values may be an hour, a month or a week
MAX_BINS_IN_FULL = 16  # numeric features whose bins get the full test, which is slow
BATCH_CELLS = 1 << 18  # of scores that are tested at once, so that they stay in the cache
MIN_BATCH = 32  # scores; fewer make products of matrices slow
LEAST_UNEXPLAINED = 1e-8  # of a score's variance; what the design leaves below that is rounding


class Shape(IntEnum):
    """A way in which the target may follow a feature. The last three are tested elsewhere."""

    VALUE = 0  # a trend in the value
    RANK = 1  # a trend in the rank
    CURVE = 2  # the distance from the middle
    WAVE_3 = 3  # cosines in the rank, of three to six half periods
    WAVE_4 = 4
    WAVE_5 = 5
    WAVE_6 = 6
    LOW_TAIL = 7
    HIGH_TAIL = 8
    GAPS = 9
    ALL_BINS = 10  # any differences between the bins of a number
    ONE_BIN = 11  # one bin against the rest, as for a special value
    ALL_LABELS = 12  # the same two for the levels of a nominal feature
    ONE_LABEL = 13
    RARE_LABELS = 14  # labels that are too many for a level each
    CODES = 15  # the same for whole numbers, such as postcodes
    PARTNER = 16  # the product with another feature


class ShapeTests:
    """Tests of f features against some responses. `tests` has one for each, all of one design.

    Attributes
    ----------
    log_p : (responses, shapes, f) Infinite where a shape does not apply.
    signs : (responses, shapes, f) 1 if the response rises with the score, and -1 if it falls. It is
        0 for several scores, or a response of several columns.
    level_sums : For each response of k columns, the (levels, k) sums of its residuals.
    """

    def __init__(self, features: Features, tests: list[ScoreTest]) -> None:
        self.features = features
        self.design = tests[0].design
        self.log_p = np.full((len(tests), len(Shape), len(features)), np.inf)
        self.signs = np.zeros(self.log_p.shape, np.int8)
        self._tests = tests
        self._n_rows = features.codes.shape[1]
        self._needs_full_tests = not all(test.is_exchangeable for test in tests)

        residuals = [self.design.to_rows(test.residuals) for test in tests]
        self._level_tests: list[ShuffleTest] = list(tests)
        if self.design.groups is not None:  # the screen takes the rows for independent units
            residuals = [own - own.mean(axis=0) for own in residuals]
            ones = np.ones(self._n_rows)
            self._level_tests = [ShuffleTest(own, ones, len(ones), False) for own in residuals]
        ends = np.cumsum([own.shape[1] for own in residuals])
        sums = features.level_sums(np.hstack(residuals))
        self.level_sums = [own.astype(float, order="C") for own in np.hsplit(sums, ends[:-1])]

        numbers = np.flatnonzero(~features.nominal & (features.n_distinct > 1))
        self._test_in_full(Shape.VALUE, numbers, lambda batch: features.values[batch].T)
        for shape, scores in _level_scores(features).items():
            self._test_level_scores(shape, scores)
        self._test_indicators()

    def _test_level_scores(self, shape: Shape, scores: np.ndarray) -> None:
        """Test a shape that is one centred score, which has a value at each level (levels,)."""
        features = self.features
        # Row j of this matrix holds feature j's scores, so a product sums over its levels.
        by_feature = sparse.csr_array((scores, np.arange(len(scores)), features.starts))
        counted = scores * features.counts
        powers = np.array([by_feature @ (counted * factor) for factor in (1, scores, scores**2)])
        applies = np.flatnonzero(powers[0] > 1e-6)
        for response, test in enumerate(self._level_tests):
            sums = (by_feature @ self.level_sums[response])[applies]
            statistics = test.screened(sums, powers[:, applies])
            self._record(response, shape, applies, test, statistics, sums)
        if not self._needs_full_tests:
            return

        def by_row(batch: np.ndarray) -> np.ndarray:
            levels = features.starts[batch, None] + features.codes[batch]
            return np.asarray(single_precision.take(levels).T)

        single_precision = scores.astype(np.float32)
        is_main_shape = shape in (Shape.RANK, Shape.GAPS)
        self._test_in_full(shape, applies if is_main_shape else self._screen([shape]), by_row)

    def _test_indicators(self) -> None:
        """Test all indicators of a feature's levels together, and the best one alone."""
        features = self.features
        nominal = features.nominal
        is_binned = ~nominal & (features.n_distinct > 2)
        for log_p, test, sums in zip(self.log_p, self._level_tests, self.level_sums, strict=True):
            together, alone = test.levels_log_p(
                sums, features.counts, features.starts[:-1], nominal
            )
            log_p[Shape.ALL_BINS, is_binned] = together[is_binned]
            log_p[Shape.ONE_BIN, is_binned] = alone[is_binned]
            log_p[Shape.ALL_LABELS, nominal] = together[nominal]
            log_p[Shape.ONE_LABEL, nominal] = alone[nominal]
        if self._needs_full_tests:
            numbers = self._screen([Shape.ALL_BINS, Shape.ONE_BIN])
            is_open = self.log_p[:, :, numbers].min(axis=(0, 1)) > CERTAIN_LOG_P
            numbers = numbers[is_open][:MAX_BINS_IN_FULL]
            threads.run(self._test_indicators_in_full, [*np.flatnonzero(nominal), *numbers])

    def _screen(self, shapes: list[Shape]) -> np.ndarray:
        """The features that may show one of the shapes, the likeliest first.

        The screen's p-values are not valid under the design, so they are all reset to 1.
        """
        log_p = self.log_p[:, shapes]
        self.log_p[:, shapes] = np.where(log_p < np.inf, 0, np.inf)
        least = log_p.min(axis=(0, 1))
        known = self.log_p[:, : shapes[0]].min(axis=(0, 1))  # a weaker shape would add nothing
        if self.design.timeline is not None:
            # The screen does not remove drift from the scores, and so may miss a season.
            least[(least < np.inf) & (self.features.n_distinct <= SEASON_VALUES)] = -np.inf
        passed = np.flatnonzero(least < np.minimum(known, SCREEN_LOG_P))
        return np.asarray(passed[np.argsort(least[passed], kind="stable")])

    def _test_in_full(
        self, shape: Shape, wanted: np.ndarray, scores_of: Callable[[np.ndarray], np.ndarray]
    ) -> None:
        """Test the `wanted` features, for m of which `scores_of` gives centred scores (n, m)."""

        def test_batch(span: slice) -> None:
            batch = wanted[span]
            values = scores_of(batch)
            scores = Scores(values if self.design.is_plain else self.design.residuals(values))
            for response, test in enumerate(self._tests):
                self._record(response, shape, batch, test, *test.test(scores))
            is_explained = scores.powers[0] < LEAST_UNEXPLAINED * len(self.design)
            self.log_p[:, shape, batch[is_explained]] = np.inf

        batch_size = max(BATCH_CELLS // self._n_rows, 1 if self.design.is_plain else MIN_BATCH)
        threads.run(test_batch, threads.spans(len(wanted), batch_size))

    def _test_indicators_in_full(self, j: int) -> None:
        """Test the indicators of feature j's levels, as residuals that are made uncorrelated."""
        features = self.features
        shapes = [Shape.ALL_BINS, Shape.ONE_BIN]
        if features.nominal[j]:
            shapes = [Shape.ALL_LABELS, Shape.ONE_LABEL]
        counts = features.counts[features.starts[j] : features.starts[j + 1]]
        by_level = np.diag(counts.clip(1) ** -0.5).astype(np.float32)[:, counts > 0]
        indicators = self.design.residuals(by_level.take(features.codes[j], axis=0))
        gram = (indicators.T @ indicators).astype(float)
        scores = Scores(indicators @ whitening(gram, LEAST_UNEXPLAINED).astype(np.float32))
        shares = scores.powers[0]  # each indicator's, of a degree of freedom
        df = round(shares.sum())
        if not df:
            self.log_p[:, shapes, j] = np.inf
            return
        for log_p, test in zip(self.log_p, self._tests, strict=True):
            statistics = test.test(scores)[0] * (shares > 1e-3)
            both = np.array([statistics @ shares, statistics.max()])
            together, alone = test.log_p(both, np.array([df, 1]), exact=True)
            log_p[shapes, j] = together, min(alone + np.log(len(shares)), 0)

    def _record(
        self,
        response: int,
        shape: Shape,
        batch: np.ndarray,
        test: ShuffleTest,
        statistics: np.ndarray,
        sums: np.ndarray,
    ) -> None:
        """Enter the results of one score for the features in `batch`."""
        features = self.features
        if shape == Shape.VALUE:
            continuous = features.n_distinct[batch] >= min(MANY_VALUES, self._n_rows)
        else:
            continuous = (features.n_levels[batch] >= MANY_BINS) & (shape < Shape.LOW_TAIL)
        # The value's test is exact, so that noise too has a p-value worth reporting.
        log_p = test.log_p(statistics, 1, continuous, exact=shape == Shape.VALUE)
        self.log_p[response, shape, batch] = log_p
        if sums.shape[1] == 1:
            self.signs[response, shape, batch] = np.sign(sums[:, 0])


def _level_scores(features: Features) -> dict[Shape, np.ndarray]:
    """For each shape that is one score, its value at each level, centred within each feature.

    The score is 0 throughout a feature to which the shape does not apply.
    """
    owners = features.feature_of_level
    ranks = features.ranks
    is_bin = features.is_ordered & (features.n_distinct > 2)[owners]
    counts = features.counts * is_bin
    n_present = features.sum_over_levels(counts).clip(1)

    def centred(scores: np.ndarray) -> np.ndarray:
        means = features.sum_over_levels(scores * counts) / n_present
        return np.asarray((scores - means[owners]) * is_bin)

    by_shape = {}
    if is_bin.any():
        by_shape[Shape.RANK] = centred(features.normal_scores)
        by_shape[Shape.CURVE] = centred(np.abs(features.normal_scores) ** 1.5)
        for half_periods in range(3, 7):
            by_shape[Shape[f"WAVE_{half_periods}"]] = centred(np.cos(half_periods * np.pi * ranks))
        by_shape[Shape.LOW_TAIL] = centred(ranks < TAIL_SHARE)
        by_shape[Shape.HIGH_TAIL] = centred(ranks > 1 - TAIL_SHARE)
    if features.has_gaps.any():
        is_gap = np.zeros(len(ranks))
        is_gap[features.starts[1:] - 1] = features.has_gaps
        gap_shares = features.sum_over_levels(is_gap * features.counts) / features.codes.shape[1]
        by_shape[Shape.GAPS] = is_gap - gap_shares[owners]
    return by_shape
