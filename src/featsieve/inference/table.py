"""The tests of all columns of a coded table, which are run when they are first asked for."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from featsieve.inference import pvalues
from featsieve.inference.columns import ColumnTests, test_columns
from featsieve.inference.counts import CountTest
from featsieve.information.statistics import Statistics
from featsieve.picks import ranking
from featsieve.sample import draw_sample, encode
from featsieve.table.columns import BOOLEAN
from featsieve.table.scheme import Scheme

SAMPLE_CELLS = 1 << 25  # at five bytes each
MIN_SAMPLE_ROWS = 16_384
MAX_SAMPLE_ROWS = 524_288
N_LEADERS = 8  # the most relevant columns, which usually settle whether any has a signal
COUNTS_WEIGHT = 0.2  # of the test on all rows' counts, beside that on a sample


@dataclass(frozen=True)
class TableResults:
    """Arrays with an entry for each column of the table. One that is not usable has p = 1."""

    log_p: np.ndarray
    q_values: np.ndarray
    directions: np.ndarray  # 1 if the target rises with a column that has a signal, -1 if it falls
    sampled: ColumnTests | None  # the details, for the columns that were tested on a sample


def has_design(scheme: Scheme) -> bool:
    """Has the table groups, an order or adjusted columns?"""
    study = scheme.found.study
    return bool(study.has_groups or study.has_order or scheme.adjusted)


class TableTests:
    """The tests that stand behind `Statistics.q_values`. `stats` must be unconditional."""

    def __init__(self, stats: Statistics) -> None:
        self._stats = stats
        self._scheme = stats.scheme
        self._usable = np.flatnonzero(stats.scheme.usable)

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
        """One column that passes Bonferroni's bound settles it, and spares testing the others."""
        if "_results" not in vars(self) and len(self._usable) > 0:
            leaders = self._most_relevant(self._usable, N_LEADERS)
            bound = np.log(pvalues.FALSE_DISCOVERY_RATE / len(self._usable))
            if self._counts is not None and self._counts.log_p(leaders).min() <= bound:
                return True
            is_worthwhile = len(self._usable) > 4 * N_LEADERS
            if (
                is_worthwhile
                and self._test_sample(leaders, MIN_SAMPLE_ROWS)[0].log_p.min() <= bound
            ):
                return True
        return bool(self.has_signal.any())

    def run(self, seed: int, thorough: bool) -> TableResults:
        """Test every usable column.

        Columns are tested on a sample of the rows, the most relevant first, while they fit in it.
        The others are left to their counts. Unless `thorough`, no pairs are searched, and a column
        whose counts hold all its values needs no sample.
        """
        columns = self._usable
        if self._counts is not None and not thorough:
            columns = columns[~self._counts.sees_all_values()[columns]]
        if not len(columns):
            return self.extend(None, True)
        n_rows = int(np.clip(SAMPLE_CELLS // len(columns), MIN_SAMPLE_ROWS, MAX_SAMPLE_ROWS))
        room = SAMPLE_CELLS // min(self._scheme.n_rows, n_rows)
        columns = self._most_relevant(columns, room)
        return self.extend(*self._test_sample(columns, n_rows, seed, thorough))

    def extend(self, sampled: ColumnTests | None, has_all_rows: bool) -> TableResults:
        """Results for the whole table, from those of some columns on a sample of its rows."""
        scheme = self._scheme
        log_p = np.zeros(len(scheme))
        directions = np.zeros(len(scheme), int)
        is_counted = scheme.live & (self._counts is not None)
        if sampled is not None and has_all_rows:
            is_counted[sampled.columns] = False
        if self._counts is not None and is_counted.any():
            counted = np.flatnonzero(is_counted)
            log_p[counted] = self._counts.log_p(counted)
            directions[counted] = self._counts.directions(counted)
            directions[scheme.kinds > BOOLEAN] = 0

        if sampled is not None:
            counts_weight = COUNTS_WEIGHT * is_counted[sampled.columns]
            log_p[sampled.columns] = pvalues.combine(
                np.array([sampled.log_p, log_p[sampled.columns]]),
                np.array([1 - counts_weight, counts_weight]),
            )
            directions[sampled.columns] = sampled.directions
        log_p[~scheme.usable] = 0
        q_values = np.ones(len(scheme))
        q_values[self._usable] = pvalues.q_values(log_p[self._usable], len(self._usable))
        directions[q_values > pvalues.FALSE_DISCOVERY_RATE] = 0
        return TableResults(log_p, q_values, directions, sampled)

    @cached_property
    def _results(self) -> TableResults:
        return self.run(seed=0, thorough=False)

    @cached_property
    def _counts(self) -> CountTest | None:
        """The test on the counts, if the rows are independent and alike, as it needs."""
        scheme = self._scheme
        is_plain = not has_design(scheme)
        # Whole weights that chance explains are those of a frequency table.
        is_unweighted = scheme.evidence.rows >= scheme.total * (1 - 1e-9)
        has_gap_policy = self._stats.shares is not None
        if is_plain and is_unweighted and scheme.target.faithful and not has_gap_policy:
            return CountTest(scheme)
        return None

    def _most_relevant(self, columns: np.ndarray, count: int) -> np.ndarray:
        if len(columns) <= count:
            return columns
        return np.sort(ranking(self._stats.relevance + self._scheme.split_gain, columns, count))

    def _test_sample(
        self, columns: np.ndarray, n_rows: int, seed: int = 0, with_pairs: bool = False
    ) -> tuple[ColumnTests, bool]:
        """The tests of `columns` on at most about `n_rows` rows, and whether those are all."""
        needed = np.union1d(columns, self._scheme.adjusted).astype(int)
        sample = draw_sample(self._stats, needed, n_rows, seed)
        features = encode(sample, columns)
        if self._stats.shares is not None:
            features = features.without_gaps()
        return test_columns(sample, features, with_pairs=with_pairs), sample.is_complete
