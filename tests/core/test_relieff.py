"""ReliefF against the naive version."""

import numpy as np
import pytest
from core.samples import levels, numbers, whole_weights
from naive.relieff import difference, relieff
from scipy import sparse
from scipy.spatial.distance import cdist

from featsieve import ReliefF
from featsieve.filters.relief.quantised import QuantisedPoints, Quantiser

pytestmark = pytest.mark.filterwarnings("ignore:No column shows")


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("gaps", [0, 0.3])
@pytest.mark.parametrize("count", [1, 10, 100])
def test_mixed_columns(count, gaps, store):
    X, y = numbers(count, 57, 7, gaps=gaps)
    X[:, :3] = np.floor(X[:, :3])
    X[abs(X) < 0.7] = 0
    found = ReliefF(n_neighbors=count, categorical=[0, 1, 2]).fit(store(X), y)
    assert found.scores_ == pytest.approx(relieff(X, y, count, [0, 1, 2]), abs=1e-12)


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("seed", range(3))
def test_rows_tied_for_last_neighbour_share_its_place(seed, store):
    X, y = levels(seed, 70, 4)
    found = ReliefF(categorical=[0, 1]).fit(store(X), y)
    assert found.scores_ == pytest.approx(relieff(X, y, 10, [0, 1]), abs=1e-12)


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
def test_levels_differ_by_one_whatever_numbers_name_them(store):
    X, y = levels(0, 60, 4, gaps=0.1)
    found = ReliefF(categorical="all").fit(store(np.where(X == 2, np.inf, X * 0.3)), y)
    assert found.scores_ == pytest.approx(relieff(X, y, 10, range(4)), abs=1e-12)


@pytest.mark.parametrize("gaps", [0, 0.1])
@pytest.mark.parametrize(("rows", "columns"), [(70, 3), (12, 1_030)])
def test_levels_alone(rows, columns, gaps):
    X, y = levels(0, rows, columns, gaps=gaps)
    found = ReliefF(categorical="all").fit(X, y)
    assert found.scores_ == pytest.approx(relieff(X, y, 10, range(columns)), abs=1e-12)


def test_distances_too_close_for_the_quantised_ones():
    X, y = levels(0, 60, 4)
    X += np.random.default_rng(0).random(X.shape) * 1e-6
    assert ReliefF().fit(X, y).scores_ == pytest.approx(relieff(X, y), abs=1e-12)


@pytest.mark.parametrize(("rows", "columns"), [(9, 1), (13, 257), (17, 1030), (131, 3)])
def test_shapes_around_the_tiles(rows, columns):
    X, y = numbers(rows, rows, columns, 2, gaps=0.1)
    assert ReliefF(n_neighbors=3).fit(X, y).scores_ == pytest.approx(relieff(X, y, 3), abs=1e-12)


def test_a_class_of_one_row_has_no_hits():
    X, y = numbers(1, 40, 5)
    y[0] = 3
    assert ReliefF(target="classes").fit(X, y).scores_ == pytest.approx(relieff(X, y), abs=1e-12)


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("gaps", [0, 0.2])
@pytest.mark.parametrize(("rows", "count"), [(40, 5), (9, 12)])
def test_whole_weights_count_as_rows(rows, count, gaps, store):
    X, y = numbers(2, rows, 5, gaps=gaps)
    weights = whole_weights(2, rows) * 3 - 2
    repeated = store(X.repeat(weights, axis=0)), y.repeat(weights)
    expected = ReliefF(n_neighbors=count).fit(*repeated).scores_
    found = ReliefF(n_neighbors=count).fit(store(X), y, weights)
    assert found.scores_ == pytest.approx(expected, abs=1e-12)


def test_it_finds_columns_that_matter_only_together():
    X = np.random.default_rng(0).normal(size=(400, 8))
    assert sorted(ReliefF().fit(X, X[:, 2] * X[:, 5] > 0).selected_) == [2, 5]


def test_sampled_probes_follow_the_seed_and_estimate_the_weights():
    X, y = numbers(3, 600, 6)
    first, again, other = (
        ReliefF(n_probes=200, random_state=seed).fit(X, y).scores_ for seed in (0, 0, 1)
    )
    assert first.tolist() == again.tolist() != other.tolist()
    assert first == pytest.approx(ReliefF().fit(X, y).scores_, abs=0.015)


def quantised_distances(quantiser, probes, rows):
    sides = [QuantisedPoints(quantiser, len(points)) for points in (probes, rows)]
    sides[0].fill(0, probes)
    sides[1].fill(0, rows)
    return sides[1].distances_from(sides[0])[: len(probes), : len(rows)] / quantiser.steps


@pytest.mark.parametrize("gaps", [0, 0.3])
@pytest.mark.parametrize(("n_numbers", "n_levels"), [(1, 0), (0, 3), (530, 517), (40_000, 1)])
def test_quantised_distances_keep_within_their_error(n_numbers, n_levels, gaps):
    rng, kinds = np.random.default_rng(n_numbers), [0] * n_numbers + [4] * n_levels
    points = np.c_[rng.random((7, n_numbers)), rng.integers(4, size=(7, n_levels))]
    points[:2, :n_numbers] = [[0], [1]]  # the longest distance there can be
    points[rng.random(points.shape) < gaps] = np.nan
    nominal = np.array(kinds) > 0
    quantiser = Quantiser(nominal, 3.0 * nominal, 0.75 * nominal if gaps else None)
    exact = [
        [sum(map(difference, a, b, kinds)) for b in points.tolist()] for a in points[:3].tolist()
    ]
    found = quantised_distances(quantiser, points[:3], points)
    assert found == pytest.approx(np.array(exact), abs=quantiser.error)
    assert quantiser.error < 1e-4 * len(kinds)


@pytest.mark.parametrize("highest", [254, 255, 256, 40_000])
def test_level_numbers_around_one_byte_and_a_gap_stay_apart(highest):
    points = np.array([[0], [highest], [np.nan]])
    quantiser = Quantiser(np.array([True]), points[1], np.array([0.75]))
    found = quantised_distances(quantiser, points[:2], points)
    assert found == pytest.approx(np.array([[0, 1, 0.75], [1, 0, 0.75]]), abs=1e-4)


def test_level_numbers_beyond_16_bits_widen_the_error():
    points = np.array([[1.0], [65_537.0]])
    quantiser = Quantiser(np.array([True]), points[1], None)
    found = quantised_distances(quantiser, points, points)
    assert found[0, 1] == pytest.approx(1, abs=quantiser.error)


def test_a_wide_table_of_mixed_columns_with_gaps():
    X, y = numbers(3, 53, 21, gaps=0.2)
    X[:, :5] = np.floor(X[:, :5])
    found = ReliefF(categorical=range(5)).fit(X, y)
    assert found.scores_ == pytest.approx(relieff(X, y, 10, range(5)), abs=1e-12)


@pytest.mark.parametrize("rows", [900, 2_100])  # few enough to keep all distances, or not
def test_batches_and_threads_add_up(rows):
    X, y = numbers(5, rows, 260, 2)
    dense, single = (ReliefF(n_jobs=n_jobs).fit(X, y).scores_ for n_jobs in (3, 1))
    assert dense.tolist() == single.tolist()
    scaled = (X - X.min(axis=0)) / np.ptp(X, axis=0)
    expected, far = np.zeros(260), cdist(scaled, scaled, "cityblock") + np.diag([np.inf] * len(y))
    for hit in (True, False):
        nearest = np.argsort(np.where((y[:, None] == y) == hit, far, np.inf))[:, :10]
        expected += np.abs(scaled[nearest] - scaled[:, None]).mean(axis=(0, 1)) * (-1) ** hit
    assert dense == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
def test_copies_of_a_row_are_not_its_neighbours(store):
    X, y = numbers(2, 40, 5, gaps=0.1)
    thrice = ReliefF().fit(store(np.tile(X, (3, 1))), np.tile(y, 3))
    assert thrice.scores_ == pytest.approx(relieff(X, y), abs=1e-12)


def test_counts_that_chance_explains_are_rows():
    X, y = np.indices((2, 2, 2)).reshape(3, -1).T[:, :2], np.arange(8) % 2
    counts = np.array([19, 4, 11, 6, 7, 13, 3, 17])
    expected = relieff(X.repeat(counts, axis=0) * 1.0, y.repeat(counts))
    assert ReliefF().fit(X, y, counts).scores_ == pytest.approx(expected, abs=1e-12)
