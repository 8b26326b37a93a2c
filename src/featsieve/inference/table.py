"""The tests of all columns of a coded table, which are run when they are first asked for.

There are two kinds. One reads the counts of a column's bins or labels by class, which cover all
rows. The other reads the raw values of a sample, tries more shapes, and allows for the study's
design. A column "has a signal" if its q-value is at most 5%. Its relevance is its mutual
information with the target, and it is usable unless it is constant, empty, an ID or has a role.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from featsieve import threads
from featsieve.errors import Message
from featsieve.inference import pvalues
from featsieve.inference.columns import ColumnTests, test_columns
from featsieve.inference.counts import CountTest, bound_log_p
from featsieve.information.statistics import Statistics
from featsieve.picks import ranking
from featsieve.sample import draw_sample, encode
from featsieve.table.codebook import Codebook
from featsieve.table.columns import BOOLEAN

SAMPLE_CELLS = 1 << 25  # at five bytes each
MAX_BATCHES = 8  # samples of that size, each of other columns; one takes about a second
MIN_SAMPLE_ROWS = 16_384
MAX_SAMPLE_ROWS = 524_288
MAX_ADJUSTED_ROWS = 65_536  # the covariates of an adjustment can be hundreds of columns
SPARE_LEADERS = 6  # the most relevant columns are tested first: twice those needed, and these
COUNTS_WEIGHT = 0.2  # of the test on all rows' counts, beside that on a sample


@dataclass(frozen=True)
class TableResults:
    """Arrays with an entry for each column of the table. One that is not usable has p = 1."""

    log_p: np.ndarray
    q_values: np.ndarray
    directions: np.ndarray  # 1 if the target rises with a column that has a signal, -1 if it falls
    sampled: ColumnTests | None  # the details, for the columns that were tested on a sample


def has_design(codebook: Codebook) -> bool:
    """Has the table groups, an order or adjusted columns?"""
    study = codebook.summary.context
    return bool(study.has_groups or study.has_order or codebook.adjusted)


class TableTests:
    """The tests behind `Statistics.q_values`. `stats` must not be conditional on any column.

    `log_p`, `q_values`, `directions` and `has_signal` have an entry for each column of the table.
    """

    def __init__(self, stats: Statistics) -> None:
        self._stats = stats
        self._codebook = stats.codebook
        self._usable = np.flatnonzero(stats.codebook.usable)

    @property
    def log_p(self) -> np.ndarray:
        return self._results.log_p

    @property
    def q_values(self) -> np.ndarray:
        return self._results.q_values

    @property
    def directions(self) -> np.ndarray:
        return self._results.directions

    @cached_property
    def has_signal(self) -> np.ndarray:
        return np.asarray(self.q_values <= pvalues.FALSE_DISCOVERY_RATE)

    @cached_property
    def any_signal(self) -> bool:
        """Has any column a signal? A quick bound for the most relevant one usually settles it."""
        if self._can_count and len(self._usable):
            best = int(np.argmax(self._stats.relevance))
            log_p = bound_log_p(self._codebook, best, float(self._stats.relevance[best]))
            if log_p <= math.log(pvalues.FALSE_DISCOVERY_RATE / len(self._usable)):
                return True
        return self.count_signals(1) > 0

    @property
    def warnings(self) -> list[Message]:
        """Says if some columns can be tested neither on a sample nor on their counts."""
        n_tested = MAX_BATCHES * self._batch_size(MIN_SAMPLE_ROWS)
        if len(self._usable) <= n_tested or self._can_count:
            return []
        return [
            Message(
                f"Only the {n_tested:,} most relevant of the {len(self._usable):,} usable columns "
                "are tested against chance. The others get a p-value of 1, and so count as having "
                "no signal. To test them all, drop the rarest columns first."
            )
        ]

    def count_signals(self, at_most: int) -> int:
        """How many columns have a signal, up to `at_most`.

        If enough of the most relevant columns pass even with p = 1 for the rest, those are not
        tested.
        """
        if "_results" not in vars(self) and len(self._usable):  # the full tests are yet to run
            n_leaders = 2 * at_most + SPARE_LEADERS
            if self._counts is not None:
                log_p = self._counts.log_p(self._most_relevant(self._usable, n_leaders))
                if np.count_nonzero(self._pass(log_p)) >= at_most:
                    return at_most
            if np.count_nonzero(self.leading_signals(n_leaders)) >= at_most:
                return at_most
        return min(int(np.count_nonzero(self.has_signal)), at_most)

    def leading_signals(self, count: int) -> np.ndarray:
        """(columns,) The log p of each column that is found to have a signal, and else 0.

        Only the `count` most relevant are tested, unless the study has a design or testing all
        costs little more.
        """
        if has_design(self._codebook) or len(self._unseen) <= 4 * count:
            return np.asarray(self.log_p * self.has_signal)
        tests, _ = self._test_sample(self._most_relevant(self._usable, count), MIN_SAMPLE_ROWS)
        log_p = np.zeros(len(self._codebook))
        log_p[tests.columns] = tests.log_p * self._pass(tests.log_p)
        return log_p

    def run(self, seed: int, thorough: bool) -> TableResults:
        """Test every usable column.

        Columns are tested on a sample of the rows, the most relevant first, while they fit in it.
        The others are left to their counts or, where those allow no test, to further batches.
        Unless `thorough`, no pairs are searched, and a column whose counts hold all its values
        needs no sample.
        """
        columns = self._usable
        n_cells = SAMPLE_CELLS
        if self._counts is not None and not thorough:
            n_cells //= 4  # the counts cover all rows, and the sample only adds weaker shapes
            columns = self._unseen
        if not len(columns):
            return self.extend(None, True)
        n_rows = int(np.clip(n_cells // len(columns), MIN_SAMPLE_ROWS, MAX_SAMPLE_ROWS))
        if self._codebook.adjusted:
            n_rows = min(n_rows, MAX_ADJUSTED_ROWS)

        batch_size = self._batch_size(n_rows)
        if len(columns) > batch_size:
            n_batches = 1 if self._can_count else MAX_BATCHES
            columns = ranking(self._merit, columns, n_batches * batch_size)
        batches = []
        for span in threads.spans(len(columns), batch_size):
            batch = np.sort(columns[span])
            with_pairs = thorough and span.start == 0
            tests, has_all_rows = self._test_sample(batch, n_rows, seed, with_pairs)
            batches.append(tests)
        return self.extend(ColumnTests.concatenate(batches), has_all_rows)

    def extend(self, sampled: ColumnTests | None, has_all_rows: bool) -> TableResults:
        """Results for the whole table, from those of some columns on a sample of its rows.

        The other columns are tested on their counts, where that is valid. Unless the sample
        `has_all_rows`, so are its own columns, and their two p-values are joined.
        """
        codebook = self._codebook
        log_p = np.zeros(len(codebook))
        directions = np.zeros(len(codebook), int)
        is_counted = codebook.scorable & (self._counts is not None)
        if sampled is not None and has_all_rows:
            is_counted[sampled.columns] = False
        if self._counts is not None and is_counted.any():
            counted = np.flatnonzero(is_counted)
            log_p[counted] = self._counts.log_p(counted)
            has_order = counted[codebook.kinds[counted] <= BOOLEAN]  # all but categories and text
            directions[has_order] = self._counts.directions(has_order)

        if sampled is not None:
            counts_weight = COUNTS_WEIGHT * is_counted[sampled.columns]
            log_p[sampled.columns] = pvalues.combine(
                np.array([sampled.log_p, log_p[sampled.columns]]),
                np.array([1 - counts_weight, counts_weight]),
            )
            directions[sampled.columns] = sampled.directions
        log_p[~codebook.usable] = 0
        q_values = np.ones(len(codebook))
        q_values[self._usable] = pvalues.q_values(log_p[self._usable], len(self._usable))
        directions[q_values > pvalues.FALSE_DISCOVERY_RATE] = 0
        return TableResults(log_p, q_values, directions, sampled)

    @cached_property
    def _results(self) -> TableResults:
        return self.run(seed=0, thorough=False)

    @cached_property
    def _can_count(self) -> bool:
        """Are the rows independent and alike, and the counts complete, as their test needs?"""
        codebook = self._codebook
        # Whole weights that chance explains are those of a frequency table, and lower no evidence.
        is_unweighted = codebook.evidence.effective_rows >= codebook.total * (1 - 1e-9)
        # The classes must stand for the whole target, and gaps must have a level of their own.
        are_complete = codebook.target.classes_suffice and self._stats.shares is None
        return bool(is_unweighted and are_complete and not has_design(codebook))

    @cached_property
    def _counts(self) -> CountTest | None:
        return CountTest(self._codebook) if self._can_count else None

    @cached_property
    def _unseen(self) -> np.ndarray:
        """The usable columns whose values could show more than their counts do."""
        if self._counts is None:
            return self._usable
        return np.asarray(self._usable[~self._counts.sees_all_values()[self._usable]])

    def _pass(self, log_p: np.ndarray) -> np.ndarray:
        """Which of some columns have a signal, whatever the p-values of the other usable ones."""
        return pvalues.q_values(log_p, len(self._usable)) <= pvalues.FALSE_DISCOVERY_RATE

    def _batch_size(self, n_rows: int) -> int:
        """How many columns fit in a sample of at most `n_rows` rows."""
        return max(SAMPLE_CELLS // min(self._codebook.n_rows, n_rows), 1)

    @property
    def _merit(self) -> np.ndarray:
        """(columns,) The relevance, plus the gain of the best cut, which MDL may have refused."""
        return np.asarray(self._stats.relevance + self._codebook.split_gain)

    def _most_relevant(self, columns: np.ndarray, count: int) -> np.ndarray:
        if len(columns) <= count:
            return columns
        return np.sort(ranking(self._merit, columns, count))

    def _test_sample(
        self, columns: np.ndarray, n_rows: int, seed: int = 0, with_pairs: bool = False
    ) -> tuple[ColumnTests, bool]:
        """The tests of `columns` on at most about `n_rows` rows, and whether those are all."""
        needed = np.union1d(columns, self._codebook.adjusted).astype(int)
        sample = draw_sample(self._stats, needed, n_rows, seed)
        features = encode(sample, columns)
        if self._stats.shares is not None:
            features = features.without_gaps()
        return test_columns(sample, features, with_pairs), sample.is_complete
