"""The shapes that a relation may have, and the test of each shape for every feature.

Each shape is a score for each level of a feature, so one pass that sums the residuals by level
serves them all. That is exact for independent rows. Under any other design it is only a screen:
a score that passes is built row by row, reduced to its residuals, and tested in full.

There are f features, each one encoding of a column, and their levels are bins or labels. A response
is the residuals of one aspect of the target. The design is the study's weights, groups, order and
confounders, and it is "plain" if it has none of those.
"""

from collections.abc import Callable
from enum import IntEnum
from functools import partial

import numpy as np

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
        self._batch_size = max(
            BATCH_CELLS // self._n_rows, 1 if self.design.is_plain else MIN_BATCH
        )
        self._needs_full_tests = not all(test.is_exchangeable for test in tests)

        residuals = [self.design.to_rows(test.residuals) for test in tests]
        self._level_tests: list[ShuffleTest] = list(tests)  # those that read the sums by level
        if self.design.groups is not None:  # the screen takes the rows for independent units
            residuals = [own - own.mean(axis=0) for own in residuals]
            ones = np.ones(self._n_rows)
            self._level_tests = [ShuffleTest(own, ones, len(ones), False) for own in residuals]
        ends = np.cumsum([own.shape[1] for own in residuals])
        sums = features.level_sums(np.hstack(residuals))
        self.level_sums = np.hsplit(sums, ends[:-1])

        numbers = np.flatnonzero(~features.nominal & (features.n_distinct > 1))
        self._test_in_full(Shape.VALUE, numbers, lambda batch: features.values[batch].T)
        self._test_level_scores(sums, ends[:-1])
        self._test_indicators()

    def _test_level_scores(self, level_sums: np.ndarray, splits: np.ndarray) -> None:
        """Test the shapes that are one centred score, which has a value at each level.

        `level_sums` (levels, any) holds the sums of all responses, which `splits` tell apart.
        """
        features = self.features
        # Features with the same counts by level have the same scores, so one example serves them.
        examples, profiles = features.profiles()
        by_shape = _level_scores(examples)
        if not by_shape:
            return
        starts = examples.starts[profiles]  # of each feature's scores
        all_scores = np.array(list(by_shape.values()), np.float32)
        all_sums = features.score_sums(all_scores, starts, level_sums)
        for place, (shape, scores) in enumerate(by_shape.items()):
            # `powers` (3, f) are the sums of the score's powers 2, 3 and 4 over the rows.
            counted = scores * scores * examples.counts
            terms = np.column_stack([counted, counted * scores, counted * scores * scores])
            powers = examples.sum_over_levels(terms).T.take(profiles, axis=1)
            applies = np.flatnonzero(powers[0] > 1e-6)
            powers = powers.take(applies, axis=1)
            by_response = np.hsplit(all_sums[place].take(applies, axis=0), splits)
            for response, test in enumerate(self._level_tests):
                sums = by_response[response]
                self._record(response, shape, applies, test, test.screened(sums, powers), sums)
            if self._needs_full_tests:  # ranks and gaps get the full test without a screen
                wanted = applies if shape in (Shape.RANK, Shape.GAPS) else self._screen([shape])
                self._test_in_full(
                    shape, wanted, partial(features.by_row, all_scores[place], starts)
                )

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
            wanted = np.append(np.flatnonzero(nominal), numbers)
            # A batch is one array, so its features must have equally many levels.
            sizes = features.n_levels[wanted]
            batches = []
            for size in np.unique(sizes):
                alike = wanted[sizes == size]
                spans = threads.spans(len(alike), -(-self._batch_size // size))
                batches += [alike[span] for span in spans]
            threads.run(self._test_indicators_in_full, batches)

    def _screen(self, shapes: list[Shape]) -> np.ndarray:
        """The indices of the features that may show one of the shapes, the likeliest first.

        Their p-value must pass the screen, and beat those of all earlier shapes. The screen's
        p-values are not valid under the design, so they are all reset to 1.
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

        threads.run(test_batch, threads.spans(len(wanted), self._batch_size))

    def _test_indicators_in_full(self, batch: np.ndarray) -> None:
        """Test the indicators of some features' levels, as residuals that are made uncorrelated.

        The m features of the `batch` each have the same number of levels, l.
        """
        features = self.features
        levels = np.arange(features.n_levels[batch[0]], dtype=np.uint8)
        counts = features.counts[features.starts[batch, None] + levels]  # (m, l)
        indicators = (features.codes[batch, None] == levels[:, None]).astype(np.float32)
        residuals = self.design.residuals(indicators.reshape(counts.size, -1).T)
        residuals = residuals.T.reshape(*counts.shape, -1)  # (m, l, units)
        scales = counts.clip(1)[:, None] ** -0.5
        # Each indicator is scaled by the root of its count, and a feature's are then whitened.
        grams = scales.swapaxes(1, 2) * (residuals @ residuals.swapaxes(1, 2)) * scales
        mixing = (whitening(grams, LEAST_UNEXPLAINED) * scales).astype(np.float32)
        scores = Scores((mixing @ residuals).reshape(counts.size, -1).T)

        shares = scores.powers[0].reshape(counts.shape)  # each indicator's, of a degree of freedom
        df = np.rint(shares.sum(axis=1))
        log_n_tries = np.log(np.count_nonzero(counts, axis=1))
        all_levels = np.where(features.nominal[batch], Shape.ALL_LABELS, Shape.ALL_BINS)
        one_level = np.where(features.nominal[batch], Shape.ONE_LABEL, Shape.ONE_BIN)
        for log_p, test in zip(self.log_p, self._tests, strict=True):
            statistics = test.test(scores)[0].reshape(counts.shape) * (shares > 1e-3)
            together = test.log_p(np.sum(statistics * shares, axis=1), df, exact=True)
            alone = test.log_p(statistics.max(axis=1), exact=True) + log_n_tries
            log_p[all_levels, batch] = np.where(df > 0, together, np.inf)
            log_p[one_level, batch] = np.where(df > 0, alone.clip(max=0), np.inf)

    def _record(
        self,
        response: int,
        shape: Shape,
        batch: np.ndarray,
        test: ShuffleTest,
        statistics: np.ndarray,
        sums: np.ndarray,
    ) -> None:
        """Enter one shape's results for the m features in `batch`, against one response.

        `statistics` (m,) are chi-squared, and `sums` (m, k) are those of score times residual.
        """
        features = self.features
        if shape == Shape.VALUE:
            continuous = features.n_distinct[batch] >= min(MANY_VALUES, self._n_rows)
        else:
            continuous = (features.n_levels[batch] >= MANY_BINS) & (shape < Shape.LOW_TAIL)
        # The value's test is exact, so that noise too has a p-value worth reporting.
        log_p = test.log_p(statistics, 1, continuous, exact=shape == Shape.VALUE)
        self.log_p[response, shape][batch] = log_p
        if sums.shape[1] == 1:
            self.signs[response, shape][batch] = np.sign(sums[:, 0])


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
