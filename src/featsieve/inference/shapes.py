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
from featsieve.inference.null import Scores, ScoreTest, ShuffleTest
from featsieve.inference.responses import MANY_VALUES, whitening
from featsieve.sample import Features

TAIL_SHARE = 0.05
MANY_BINS = 8
SCREEN_LOG_P = np.log(0.01)  # the shapes that are screened weigh too little to pass above this
MAX_BINS_IN_FULL = 16  # numeric features whose bins get the full test, which is slow
BATCH_CELLS = 1 << 18  # of scores that are tested at once, so that they stay in the cache
MIN_BATCH = 32  # scores; fewer make products of matrices slow
LEAST_UNEXPLAINED = 1e-8  # of a score's sum of squares; what is left below that is rounding


class Shape(IntEnum):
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
    """Tests of f features against some responses, which share a design.

    `log_p` is (responses, shapes, f), and infinite where a shape does not apply. `signs` has the
    same shape, and is that of the sum T where there is only one, or else 0.
    """

    def __init__(self, features: Features, tests: list[ScoreTest]) -> None:
        self.features = features
        self.tests = tests
        self.design = tests[0].design
        self.log_p = np.full((len(tests), len(Shape), len(features)), np.inf)
        self.signs = np.zeros(self.log_p.shape, np.int8)
        self.is_screen = not all(test.is_exchangeable for test in tests)

        residuals = [self.design.to_rows(test.residuals) for test in tests]
        self._by_rows: list[ShuffleTest] = list(tests)
        if self.design.groups is not None:  # the screen takes the rows for independent units
            n_rows = len(self.design.groups)
            residuals = [own - own.mean(axis=0) for own in residuals]
            self._by_rows = [ShuffleTest(own, np.ones(n_rows), n_rows, False) for own in residuals]
        sums = features.level_sums(np.hstack(residuals))
        widths = np.cumsum([len(test.shares) for test in tests])
        self.level_sums = np.hsplit(sums.astype(float), widths[:-1])

        self._test_values()
        for shape, scores in self._contrasts().items():
            self._test_contrast(shape, scores)
        self._test_levels()

    def _is_continuous(self, shape: Shape) -> np.ndarray:
        """(f,) Has the shape's score many values?"""
        features = self.features
        if shape == Shape.VALUE:
            return np.asarray(features.n_distinct >= min(MANY_VALUES, features.codes.shape[1]))
        return np.asarray((features.n_levels >= MANY_BINS) & (shape < Shape.LOW_TAIL))

    def _contrasts(self) -> dict[Shape, np.ndarray]:
        """For each shape that is one score, its centred value at each level (levels,)."""
        features = self.features
        owners = features.feature_of_level
        ranks = features.ranks
        has_shapes = features.is_ordered & (features.n_distinct > 2)[owners]
        counts = features.counts * has_shapes
        n_present = features.sum_over_levels(counts).clip(1)

        def centred(scores: np.ndarray) -> np.ndarray:
            means = features.sum_over_levels(scores * counts) / n_present
            return np.asarray((scores - means[owners]) * has_shapes)

        contrasts = {}
        if has_shapes.any():
            contrasts[Shape.RANK] = centred(features.normal_scores)
            contrasts[Shape.CURVE] = centred(np.abs(features.normal_scores) ** 1.5)
            for k in range(3, 7):
                contrasts[Shape[f"WAVE_{k}"]] = centred(np.cos(k * np.pi * ranks))
            contrasts[Shape.LOW_TAIL] = centred(ranks < TAIL_SHARE)
            contrasts[Shape.HIGH_TAIL] = centred(ranks > 1 - TAIL_SHARE)
        if features.has_gaps.any():
            last_levels = features.starts[1:] - 1
            gaps = np.zeros(len(ranks))
            gaps[last_levels] = features.has_gaps
            shares = features.counts[last_levels] * features.has_gaps / features.codes.shape[1]
            contrasts[Shape.GAPS] = gaps - shares[owners]
        return contrasts

    def _test_values(self) -> None:
        features = self.features
        numbers = np.flatnonzero(~features.nominal & (features.n_distinct > 1))
        if self.is_screen:
            self._test_in_full(Shape.VALUE, numbers, lambda batch: features.values[batch].T)
            return

        def test(span: slice) -> None:
            self._record(Shape.VALUE, numbers[span], features.values[numbers[span]].T)

        threads.run(test, threads.spans(len(numbers), BATCH_CELLS // len(self.design)))

    def _test_contrast(self, shape: Shape, scores: np.ndarray) -> None:
        features = self.features
        # Row j of this matrix holds feature j's scores, so a product sums over its levels.
        by_feature = sparse.csr_array((scores, np.arange(len(scores)), features.starts))
        counted = scores * features.counts
        powers = np.array([by_feature @ (counted * factor) for factor in (1, scores, scores**2)])
        applies = powers[0] > 1e-6
        continuous = self._is_continuous(shape)
        for r, test in enumerate(self._by_rows):
            sums = by_feature @ self.level_sums[r]
            statistics = test.shuffled(sums, powers)
            self.log_p[r, shape, applies] = test.log_p(statistics, 1, continuous)[applies]
            if sums.shape[1] == 1:
                self.signs[r, shape] = np.sign(sums[:, 0])
        if not self.is_screen:
            return
        wanted = (
            np.flatnonzero(applies) if shape in (Shape.RANK, Shape.GAPS) else self._screen([shape])
        )
        by_level = scores.astype(np.float32)
        self._test_in_full(
            shape,
            wanted,
            lambda batch: by_level.take(features.starts[batch, None] + features.codes[batch]).T,
        )

    def _test_levels(self) -> None:
        """Test the indicator of each level, and all of a feature's indicators together."""
        features = self.features
        is_binned = ~features.nominal & (features.n_distinct > 2)
        for r, test in enumerate(self._by_rows):
            together, alone = test.levels_log_p(
                self.level_sums[r], features.counts, features.starts[:-1], features.nominal
            )
            for shape, applies in (Shape.ALL_BINS, is_binned), (Shape.ALL_LABELS, features.nominal):
                self.log_p[r, shape, applies] = together[applies]
                self.log_p[r, shape + 1, applies] = alone[applies]
        if self.is_screen:
            numbers = self._screen([Shape.ALL_BINS, Shape.ONE_BIN])[:MAX_BINS_IN_FULL]
            threads.run(self._test_levels_in_full, [*np.flatnonzero(features.nominal), *numbers])

    def _screen(self, shapes: list[Shape]) -> np.ndarray:
        """The features that may show one of the shapes, likeliest first. For now all get p = 1."""
        log_p = self.log_p[:, shapes]
        self.log_p[:, shapes] = np.where(log_p < np.inf, 0, np.inf)
        least = log_p.min(axis=(0, 1))
        known = self.log_p[:, : shapes[0]].min(axis=(0, 1))  # a weaker shape would add nothing
        passed = np.flatnonzero(least < np.minimum(known, SCREEN_LOG_P))
        return np.asarray(passed[np.argsort(least[passed], kind="stable")])

    def _test_in_full(
        self, shape: Shape, wanted: np.ndarray, scores_of: Callable[[np.ndarray], np.ndarray]
    ) -> None:
        """Test the `wanted` features, for any m of which `scores_of` gives (n, m) scores."""

        def test(span: slice) -> None:
            batch = wanted[span]
            scores = self.design.residuals(scores_of(batch))
            is_left = np.einsum("um,um->m", scores, scores) > LEAST_UNEXPLAINED * len(scores)
            self.log_p[:, shape, batch] = np.inf
            self._record(shape, batch[is_left], scores if is_left.all() else scores[:, is_left])

        step = max(BATCH_CELLS // self.features.codes.shape[1], MIN_BATCH)
        threads.run(test, threads.spans(len(wanted), step))

    def _record(self, shape: Shape, batch: np.ndarray, scores: np.ndarray) -> None:
        continuous = self._is_continuous(shape)[batch]
        prepared = Scores(scores)
        for r, test in enumerate(self.tests):
            statistics, sums = test.test(prepared)
            self.log_p[r, shape, batch] = test.log_p(
                statistics, 1, continuous, exact=shape <= Shape.RANK
            )
            if sums.shape[1] == 1:
                self.signs[r, shape, batch] = np.sign(sums[:, 0])

    def _test_levels_in_full(self, j: int) -> None:
        features = self.features
        shape = Shape.ALL_LABELS if features.nominal[j] else Shape.ALL_BINS
        counts = features.counts[features.starts[j] : features.starts[j + 1]]
        standardised = np.diag(counts.clip(1) ** -0.5).astype(np.float32)[:, counts > 0]
        indicators = self.design.residuals(standardised.take(features.codes[j], axis=0))
        gram = (indicators.T @ indicators).astype(float)
        scores = Scores(indicators @ whitening(gram, LEAST_UNEXPLAINED).astype(np.float32))
        shares = scores.powers[0]  # of a degree of freedom
        if shares.sum() < 0.5:
            self.log_p[:, shape : shape + 2, j] = np.inf
            return
        for r, test in enumerate(self.tests):
            statistics = test.test(scores)[0] * (shares > 1e-3)
            both = np.array([statistics @ shares, statistics.max()])
            log_p = test.log_p(both, np.array([np.rint(shares.sum()), 1]), exact=True)
            self.log_p[r, shape : shape + 2, j] = log_p[0], min(log_p[1] + np.log(len(shares)), 0)
