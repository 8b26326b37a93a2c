"""The columns of a sample as features: a small code and a standardised value for each row.

Nothing here looks at the target, so a test may shuffle it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import ndtri

from featsieve import threads
from featsieve.kernels import features as kernels
from featsieve.kernels.simd import LANES
from featsieve.sample.drawing import Sample
from featsieve.table.binning import quantile_cuts
from featsieve.table.calendar import calendar_parts
from featsieve.table.coded import start_offsets
from featsieve.table.columns import DATE
from featsieve.table.hashing import mix
from featsieve.table.targets.responses import fences

MAX_LEVELS = 64  # of a feature, gaps aside; rarer labels are pooled
N_QUANTILES = 24
MIN_BIN_ROWS = 8  # the fewest rows that a bin is made for
OUTLIER_SHARE = 0.01  # of the values at each end, which may be clipped
BATCH_CELLS = 1 << 17  # values that are encoded at once, so that they stay in the cache


@dataclass(frozen=True, eq=False)
class Features:
    """f features of n rows. A column has one feature, and may have more in other encodings.

    The levels of all features form one list, in which feature j has the places `starts[j]` to
    `starts[j + 1]`. A level is a quantile bin or a label, and labels are numbered by falling count.
    A gap (a missing value) is a feature's last level.
    """

    column: np.ndarray  # (f,) the position of the feature's column in the table
    encoding: np.ndarray  # (f,) "" for the column as it is, or else a remark for the user
    nominal: np.ndarray  # (f,) are the levels more than two labels?
    n_levels: np.ndarray  # (f,)
    n_distinct: np.ndarray  # (f,) the values before any were binned or pooled
    has_gaps: np.ndarray  # (f,)
    codes: np.ndarray  # (f, n) uint8: each row's level
    # (f, n) float32 of mean 0 and variance 1: the number with its outliers clipped and 0 for a gap,
    # or if nominal the indicator of the commonest label.
    values: np.ndarray

    def __len__(self) -> int:
        return len(self.column)

    def __getitem__(self, wanted: np.ndarray | slice) -> "Features":
        return Features(*(getattr(self, field.name)[wanted] for field in fields(self)))

    @classmethod
    def concatenate(cls, parts: Sequence["Features"]) -> "Features":
        if len(parts) == 1:
            return parts[0]
        names = [field.name for field in fields(cls)]
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))

    @cached_property
    def starts(self) -> np.ndarray:
        return start_offsets(self.n_levels)

    @cached_property
    def feature_of_level(self) -> np.ndarray:
        return np.arange(len(self)).repeat(self.n_levels)

    @cached_property
    def is_ordered(self) -> np.ndarray:
        """(levels,) Is the level a bin of numbers, rather than a label or a gap?"""
        is_ordered = ~self.nominal[self.feature_of_level]
        is_ordered[self.starts[1:][self.has_gaps] - 1] = False
        return is_ordered

    @cached_property
    def _majority_levels(self) -> np.ndarray:
        """(f,) The level that holds over 3/4 of up to 32 evenly spaced rows; -1 if none does."""
        some_rows = self.codes[:, :: self.codes.shape[1] // 32 + 1].astype(np.int32)
        some_rows.sort(axis=1)  # which is vectorised, but not for bytes
        median = some_rows[:, some_rows.shape[1] // 2].astype(np.int64)
        return np.where((some_rows == median[:, None]).mean(axis=1) > 0.75, median, -1)

    @cached_property
    def counts(self) -> np.ndarray:
        """(levels,) The number of rows at each level."""
        return self.level_sums(np.ones((self.codes.shape[1], 1)))[:, 0].astype(float)

    @cached_property
    def commonest_levels(self) -> np.ndarray:
        """(f,) Each feature's level with the most rows; the first, if several have as many."""
        most = np.maximum.reduceat(self.counts, self.starts[:-1])
        candidates = np.flatnonzero(self.counts == most[self.feature_of_level])
        firsts = candidates[np.searchsorted(candidates, self.starts[:-1])]
        return np.asarray(firsts - self.starts[:-1])

    @cached_property
    def ranks(self) -> np.ndarray:
        """(levels,) The share of its feature's values below a bin's middle; 0.5 if it is no bin."""
        counts = self.counts * self.is_ordered
        below = counts.cumsum() - counts
        below -= below[self.starts[:-1]][self.feature_of_level]
        n_present = self.sum_over_levels(counts)[self.feature_of_level]
        return np.where(counts > 0, (below + counts / 2) / np.maximum(n_present, 1), 0.5)

    @cached_property
    def normal_scores(self) -> np.ndarray:
        """(levels,) The normal quantile of each rank, standardised; 0 for a label or a gap."""
        counts = self.counts * self.is_ordered
        n_present = np.maximum(self.sum_over_levels(counts), 1)
        scores = ndtri(self.ranks)
        scores -= (self.sum_over_levels(scores * counts) / n_present)[self.feature_of_level]
        variances = self.sum_over_levels(scores**2 * counts) / n_present
        return np.asarray(
            scores / np.sqrt(variances + 1e-12)[self.feature_of_level] * self.is_ordered
        )

    def sum_over_levels(self, by_level: np.ndarray) -> np.ndarray:
        """From (levels, ...) to (f, ...), by summing over the levels of each feature."""
        return np.asarray(np.add.reduceat(by_level, self.starts[:-1], axis=0))

    def level_sums(self, matrix: np.ndarray) -> np.ndarray:
        """From (n, q) to float32 (levels, q), by summing over the rows at each level.

        The rows at a feature's majority level are not visited: their sum is what the others leave.
        """
        padded = _padded(matrix)
        # (bundles, n, LANES) The kernel adds LANES columns at once, as one SIMD vector.
        bundles = np.ascontiguousarray(padded.reshape(len(padded), -1, LANES).swapaxes(0, 1))
        sums = np.zeros((self.starts[-1], padded.shape[1]), np.float32)
        codes = np.ascontiguousarray(self.codes)
        starts = self.starts
        modes = self._majority_levels
        out = sums.reshape(-1, LANES)
        threads.run(
            lambda span: kernels.sum_by_level(codes[span], starts[span], modes[span], bundles, out),
            threads.spans(len(self), (1 << 22) // padded.size),
        )
        if (skipped := modes >= 0).any():
            left = padded.sum(axis=0, dtype=float) - self.sum_over_levels(sums)
            sums[(starts[:-1] + modes)[skipped]] = left[skipped]
        return sums[:, : matrix.shape[1]]

    def score_sums(self, scores: np.ndarray, starts: np.ndarray, sums: np.ndarray) -> np.ndarray:
        """(s, f, q) The level `sums` (levels, q), times each of s scores, summed by feature.

        A score gives a number to each level, such as its rank. `scores` is float32 (s, any), and
        has those of feature j from `starts[j]` on, so that like features can share theirs.
        """
        padded = _padded(sums)
        out = np.zeros((len(scores), len(self), padded.shape[1]), np.float32)
        by_bundle = out.reshape(len(scores), -1, LANES)
        kernels.sum_scores(scores, starts, padded.reshape(-1, LANES), self.starts, by_bundle)
        return out[:, :, : sums.shape[1]]

    def by_row(self, scores: np.ndarray, starts: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        """(n, len(wanted)) `scores[starts[j] + level]` for each row's level in each feature j."""
        out = np.empty((len(wanted), self.codes.shape[1]), np.float32)
        kernels.look_up(scores, starts, np.ascontiguousarray(self.codes), wanted, out)
        return out.T

    def profiles(self) -> tuple["Features", np.ndarray]:
        """Return one example of each profile, and the index (f,) of each feature's example.

        Features share a profile if they are of one kind and have the same count at each level, as
        all numbers without ties or gaps do. They then have the same ranks and scores.
        """
        # A feature's key is a hash of the count and place of each level, and of its kind.
        places = np.arange(len(self.counts)) - self.starts[:-1].repeat(self.n_levels)
        keys = self.sum_over_levels(mix((self.counts.astype(np.int64) << 8) + places))
        keys += mix(-1 - self.nominal - 2 * self.has_gaps - 4 * (self.n_distinct > 2))
        _, firsts, examples = np.unique(keys, return_index=True, return_inverse=True)
        if 2 * len(firsts) > len(self):  # not worth the copy
            return self, np.arange(len(self))
        return self[firsts], examples

    def without_gaps(self) -> "Features":
        """The same with each gap moved to its feature's commonest level, where it says nothing."""
        codes = self.codes.copy()
        filled = self.has_gaps & (self.n_distinct > 0)
        for j in np.flatnonzero(filled):
            gap = self.n_levels[j] - 1
            codes[j, codes[j] == gap] = self.counts[self.starts[j] :][:gap].argmax()
        n_levels = self.n_levels - filled
        return Features(
            self.column, self.encoding, self.nominal, n_levels, self.n_distinct,
            self.has_gaps & ~filled, codes, self.values,
        )  # fmt: skip


def encode(sample: Sample, columns: np.ndarray) -> Features:
    """A feature for each of `columns`, in their order, and then the parts of any dates."""
    n_columns = len(columns)
    nominal = sample.codebook.nominal[columns]
    out = _allocate(columns, len(sample), "")

    def encode_batch(span: slice) -> None:
        values = sample.values(columns[span])
        _fill(out[span], values, nominal[span])

    batches = threads.spans(n_columns, max(BATCH_CELLS // len(sample), 8))
    threads.run(encode_batch, batches, "encoding columns")
    parts = [out]
    for column in columns[sample.codebook.kinds[columns] == DATE]:
        (seconds,) = sample.values(np.array([column]))
        zone = sample.raw.time_zones.get(column)
        for name, values in calendar_parts(seconds, zone).items():
            part = from_labels(column, values, f"through its {name}")
            if part.n_distinct[0] > 1:
                parts.append(part)
    return Features.concatenate(parts)


def from_numbers(column: int, values: np.ndarray, encoding: str) -> Features:
    """One feature from (n,) floats."""
    out = _allocate(np.array([column]), len(values), encoding)
    _fill_numbers(out, values[None].astype(float))
    return out


def from_labels(column: int, labels: np.ndarray, encoding: str) -> Features:
    """One nominal feature from (n,) floats that stand for labels."""
    out = _allocate(np.array([column]), len(labels), encoding)
    _fill(out, labels[None].astype(float), np.ones(1, bool))
    return out


def label_codes(sample: Sample, column: int) -> np.ndarray:
    """(n,) A number from 0 for each distinct value of a column, however many; -1 for a gap."""
    (values,) = sample.values(np.array([column]))
    return np.asarray(pd.factorize(values)[0])


def _padded(matrix: np.ndarray) -> np.ndarray:
    """The matrix as float32, with columns of zeros up to a multiple of LANES."""
    padded = np.zeros((len(matrix), -(-matrix.shape[1] // LANES) * LANES), np.float32)
    padded[:, : matrix.shape[1]] = matrix
    return padded


def _allocate(columns: np.ndarray, n_rows: int, encoding: str) -> Features:
    count = len(columns)
    return Features(
        column=columns,
        encoding=np.full(count, encoding, object),
        nominal=np.zeros(count, bool),
        n_levels=np.zeros(count, np.int64),
        n_distinct=np.zeros(count, np.int64),
        has_gaps=np.zeros(count, bool),
        codes=np.empty((count, n_rows), np.uint8),
        values=np.empty((count, n_rows), np.float32),
    )


def _fill(out: Features, values: np.ndarray, are_labels: np.ndarray) -> None:
    """Write the features of `values` (f, n) into `out`. The mask `are_labels` is (f,)."""
    if are_labels.any():
        labels = _allocate(out.column[are_labels], values.shape[1], "")
        _fill_labels(labels, values if are_labels.all() else values[are_labels])
        # Two labels are in order either way, and so are treated as 0 and 1 are.
        out.nominal[are_labels] = labels.n_distinct > 2
    if not out.nominal.all():
        _fill_numbers(out, values)  # all of them; the nominal ones are overwritten next
    if out.nominal.any():
        for name in "n_levels", "n_distinct", "has_gaps", "codes", "values":
            getattr(out, name)[out.nominal] = getattr(labels, name)[labels.n_distinct > 2]


def _fill_numbers(out: Features, values: np.ndarray) -> None:
    """Each value gets a quantile bin, and is standardised."""
    n_rows = values.shape[1]
    shares = _quantile_shares(n_rows)
    # A value that is far commoner than those beside it gets its own bin, at the cost of two cuts.
    special_rows = max(MIN_BIN_ROWS, n_rows // N_QUANTILES**2)
    max_special = (MAX_LEVELS - 1 - len(shares)) // 2
    cuts = quantile_cuts(values, shares, special_rows=special_rows, max_special=max_special)
    out.codes[:] = cuts.codes(values)
    low, high = np.nan_to_num(fences(cuts.sorted_values, cuts.n_present, OUTLIER_SHARE))
    kernels.standardise(values, low, high, out.values)
    out.has_gaps[:] = cuts.n_present < n_rows
    out.n_levels[:] = cuts.counts + 1 + out.has_gaps
    out.n_distinct[:] = cuts.n_distinct


def _quantile_shares(n_rows: int) -> np.ndarray:
    """The share of the rows below each cut: even steps, and tails that halve to MIN_BIN_ROWS."""
    n_bins = int(np.clip(np.sqrt(n_rows), 2, N_QUANTILES))
    tails = 0.5 ** np.arange(1, 7) / n_bins
    tails = tails[tails * n_rows >= MIN_BIN_ROWS]
    return np.concatenate([tails[::-1], np.arange(1, n_bins) / n_bins, 1 - tails])


def _fill_labels(out: Features, labels: np.ndarray) -> None:
    """Each label gets a level, by falling count.

    Ties go by the first row, which the sample's keys decide, so the labels' names do not matter.
    """
    n_rows = labels.shape[1]
    slots = np.empty(2 << n_rows.bit_length(), np.int32)  # the kernel's hash table
    scratch = np.empty((3, n_rows + 1), np.int32)
    kernels.code_labels(labels, MAX_LEVELS, slots, scratch, out.codes, out.n_distinct)
    out.n_levels[:] = out.codes.max(axis=1) + 1
    out.has_gaps[:] = out.n_levels > np.minimum(out.n_distinct, MAX_LEVELS)
    out.values[:] = out.codes == 0
    shares = out.values.mean(axis=1, keepdims=True)
    out.values[:] -= shares
    out.values[:] /= np.sqrt(shares * (1 - shares) + 1e-12)
