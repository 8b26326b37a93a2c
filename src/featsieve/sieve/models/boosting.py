"""Gradient boosting of small trees under squared loss, for any number of outputs.

Each leaf holds a value for every output. Beyond three outputs, a tree's splits are found on three
random projections of the residuals, so many classes cost little more than three. This is Iosipoi
and Vakhrushev's SketchBoost.

There are n rows and f features, whose levels are bins or labels. The kernels work on SIMD vectors
of LANES = 4 floats. A bundle is one such vector for each row: the weighted residuals of three
outputs, and then the row's weight.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri

from featsieve.kernels import boosting as kernels
from featsieve.kernels.boosting import WEIGHT
from featsieve.kernels.simd import LANES
from featsieve.sample import Features
from featsieve.sieve import settings
from featsieve.table.coded import start_offsets

BUNDLE_OUTPUTS = WEIGHT  # the outputs in a bundle: one in each lane before that of the weight


@dataclass(frozen=True)
class BoostedFit:
    residuals: np.ndarray  # (n, outputs) of all rows, those held out too
    gains: np.ndarray  # (f,) the squared loss that each feature's splits saved beyond chance


class Booster:
    """Fits trees on the features with the indices `chosen`.

    Rows have `weights` (n,). `row_ranks` (n,) is a permutation, by which the rows of a long table
    are dealt into batches.
    """

    def __init__(
        self, features: Features, chosen: np.ndarray, weights: np.ndarray, row_ranks: np.ndarray
    ) -> None:
        self.row_ranks = row_ranks
        self.features = features
        self.chosen = chosen
        self.weights = weights
        self.starts = start_offsets(features.n_levels[chosen])
        ordered_kinds = np.where(features.has_gaps, kernels.ORDERED_WITH_GAPS, kernels.ORDERED)
        self.kinds = np.where(features.nominal, kernels.NOMINAL, ordered_kinds)[chosen]

        # As in a CSR matrix, row i is at the levels `cells[offsets[i]:offsets[i + 1]]`. A feature's
        # commonest level, its mode, is left out.
        self.modes = features.commonest_levels[chosen]
        n_at_mode = features.counts[features.starts[chosen] + self.modes]
        self.offsets = np.zeros(len(weights) + 1, np.int64)
        self.cells = np.empty(int((len(weights) - n_at_mode).sum()) + 1, np.int32)
        kernels.store_rows(
            features.codes, chosen, self.starts, self.modes, self.offsets, self.cells
        )

    def fit(self, targets: np.ndarray, is_train: np.ndarray | None = None) -> BoostedFit:
        """Boost towards `targets` (n, outputs) on the rows that `is_train` marks, or on all."""
        n_rows, n_outputs = targets.shape
        is_train = np.ones(n_rows, bool) if is_train is None else is_train
        batches = _batches(is_train, self.row_ranks)
        weighted = _to_bundles(targets * self.weights[:, None], self.weights)
        is_sketched = n_outputs > BUNDLE_OUTPUTS
        n_lanes = min(n_outputs, BUNDLE_OUTPUTS)  # the outputs on which splits are found
        # A split must beat the best that noise would give: the upper 1 / m quantile of chi-squared,
        # for the m splits of all features, since the chosen ones were picked from those.
        n_splits = max((self.features.n_levels - 1).sum(), 2)
        min_chi_squared = chdtri(n_lanes, 1 / n_splits)
        # Each batch brings fresh noise, and its gains are scaled up to all rows.
        min_chi_squared += 4 * np.log(len(batches)) * n_lanes

        _, n_batch_rows = batches[0]
        depth = _depth(n_batch_rows)
        # The kernels allocate nothing, so their working arrays are made here.
        histograms = np.empty((depth, self.starts[-1] + 1, LANES), np.float32)
        stack = np.empty((depth + 1, kernels.NODE_FIELDS), np.int64)
        leaves = np.empty((2**depth, kernels.NODE_FIELDS), np.int64)
        goes_left = np.empty(256, np.uint8)
        spare_rows = np.empty(n_rows, np.uint32)
        leaf_value = np.empty((1, LANES), np.float32)

        gains = np.zeros(len(self.chosen))
        generator = np.random.default_rng(0)
        n_trees = settings.N_TREES * (2 if is_sketched else 1)  # each sees a part of the outputs
        for tree in range(n_trees):
            gradients = _sketch(weighted, generator) if is_sketched else weighted[0]
            row_order, n_train = batches[tree % len(batches)]
            rows = row_order.copy()  # `grow_tree` sorts them by leaf
            n_leaves = kernels.grow_tree(
                self.features.codes, self.chosen, self.starts, self.modes, self.kinds,
                self.offsets, self.cells, gradients, rows, n_train,
                settings.MIN_LEAF_ROWS, min_chi_squared, n_lanes,
                histograms, stack, goes_left, spare_rows, leaves, gains,
            )  # fmt: skip
            if n_leaves == 1 and not is_sketched and len(batches) == 1:
                break  # the next tree would see the same gradients
            # This takes the tree's predictions off the residuals in `weighted`.
            kernels.fit_leaves(
                rows, leaves[:n_leaves], settings.LEARNING_RATE, settings.MIN_LEAF_ROWS,
                weighted, leaf_value,
            )  # fmt: skip

        by_feature = np.zeros(len(self.features))
        by_feature[self.chosen] = gains * len(batches)
        return BoostedFit(_from_bundles(weighted, n_outputs) / self.weights[:, None], by_feature)


def _batches(is_train: np.ndarray, row_ranks: np.ndarray) -> list[tuple[np.ndarray, int]]:
    """Divide the training rows of a long table into batches, on which trees take turns to grow.

    For each batch: the numbers of all rows, with the batch's first, and how many those are.
    """
    count = -(-int(is_train.sum()) // settings.MIN_SAMPLE_ROWS)  # rounded up
    masks = [is_train & (row_ranks % count == batch) for batch in range(count)]
    return [(np.argsort(~mask, kind="stable").astype(np.uint32), int(mask.sum())) for mask in masks]


def _depth(n_rows: int) -> int:
    """From 2 to 6: one level more each time the rows grow by a factor of e."""
    return int(np.clip(np.log(n_rows / settings.MIN_LEAF_ROWS) - 1, 2, 6))


def _to_bundles(matrix: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """From (n, outputs) to (bundles, n, LANES): three outputs and the weights in each bundle."""
    n_rows, n_outputs = matrix.shape
    bundles = np.zeros((-(-n_outputs // BUNDLE_OUTPUTS), n_rows, LANES), np.float32)
    for output in range(n_outputs):
        bundle, lane = divmod(output, BUNDLE_OUTPUTS)
        bundles[bundle, :, lane] = matrix[:, output]
    bundles[..., WEIGHT] = weights
    return bundles


def _from_bundles(bundles: np.ndarray, n_outputs: int) -> np.ndarray:
    """The (n, outputs) matrix that `_to_bundles` was given."""
    places = [divmod(output, BUNDLE_OUTPUTS) for output in range(n_outputs)]
    return np.stack([bundles[bundle, :, lane] for bundle, lane in places]).T


def _sketch(bundles: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    """One bundle of three random projections of the outputs, with the same mean sum of squares."""
    projection = np.zeros((len(bundles), LANES, LANES), np.float32)
    signs = 2 * generator.integers(2, size=(len(bundles), BUNDLE_OUTPUTS, BUNDLE_OUTPUTS)) - 1
    projection[:, :BUNDLE_OUTPUTS, :BUNDLE_OUTPUTS] = signs / np.sqrt(BUNDLE_OUTPUTS)
    projection[0, WEIGHT, WEIGHT] = 1  # the weights pass through, from the first bundle
    return np.asarray((bundles @ projection).sum(axis=0))
