"""The filters that rest on pairs of columns, against the naive versions."""

from functools import partial
from itertools import product

import numpy as np
import pytest
from core.samples import POLICIES, levels, numbers, whole_weights
from naive import binning, filters
from naive.information import Table
from naive.ties import falling
from scipy import sparse

from featsieve import CFS, CMIM, FCBF, JMI, MRMR, SUP, InfoGain, SymmetricUncertainty
from featsieve.filters import elimination, greedy

GREEDY = {
    "mrmr": (MRMR, filters.mrmr),
    "quotient": (partial(MRMR, form="quotient"), filters.mrmr_quotient),
    "cmim": (CMIM, filters.cmim),
    "jmi": (JMI, filters.jmi),
}
CASES = [
    *product(["levels"], POLICIES),
    *product(["numbers", "weighted", "sparse"], ["category", "entropy"]),
]


@pytest.fixture(scope="module", params=CASES, ids="-".join)
def case(request):
    """A function that fits a selector on a table, and the same table for the naive versions."""
    (kind, missing), seed = request.param, CASES.index(request.param)
    X, y = (numbers if kind == "numbers" else levels)(seed, 120, 12, 2 + seed % 3, gaps=0.2)
    weights = whole_weights(seed, len(y)) if kind == "weighted" else None
    options = {"missing": missing, "categorical": "auto" if kind == "numbers" else "all"}

    def fit(selector):
        stored = sparse.csr_array(X) if kind == "sparse" else X
        return selector.set_params(**options).fit(stored, y, weights)

    return fit, Table(binning.discretize(X, y) if kind == "numbers" else X, y, weights, missing)


@pytest.mark.parametrize(("kind", "name"), [(InfoGain, "mutual"), (SymmetricUncertainty, "su")])
def test_rankers(case, kind, name):
    fit, table = case
    found, score = fit(kind(5)), getattr(table, name)
    assert found.scores_ == pytest.approx([score(j) for j in range(12)], abs=1e-12)
    assert found.selected_.tolist() == falling(range(12), score)[:5]


@pytest.mark.parametrize("keep", [[], [7, 2]])
@pytest.mark.parametrize("name", GREEDY)
def test_greedy_criteria(case, name, keep):
    (fit, table), (kind, criterion) = case, GREEDY[name]
    found = fit(kind(8, keep=keep))
    order, path = filters.forward(table, criterion, 8, keep)
    assert found.selected_.tolist() == order
    assert found.path_ == pytest.approx(path)


@pytest.mark.parametrize(("weighted", "keep"), [(False, []), (True, [50, 3])])
@pytest.mark.parametrize("missing", ["category", "entropy"])  # the compiled step, and the other
@pytest.mark.parametrize("name", GREEDY)
def test_lazy_updates_change_nothing(name, missing, weighted, keep, monkeypatch):
    monkeypatch.setattr(greedy, "MIN_LAZY_CELLS", 0)
    X, y = levels(20, 60, 70, gaps=0.1)
    X[:, 40:] = X[:, :30]  # exact ties
    kind, criterion = GREEDY[name]
    weights = whole_weights(0, len(y)) if weighted else None
    found = kind(10, categorical="all", missing=missing, keep=keep).fit(X, y, weights)
    order, path = filters.forward(Table(X, y, weights, missing), criterion, 10, keep)
    assert found.selected_.tolist() == order
    assert found.path_ == pytest.approx(path)


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize("copies", [0, 300])
@pytest.mark.parametrize("name", GREEDY)
def test_a_table_large_enough_to_be_lazy_gives_the_eager_answer(
    name, copies, compiled, monkeypatch
):
    if not compiled:
        monkeypatch.setattr(greedy, "MAX_COMPILED_ROWS_IN_BITS", 0)
    X, y = levels(21, 2000, 600)
    X[:, 600 - copies :] = np.where(X[:, :1] > 0, y[:, None], 0)  # ties, far down the ranking
    assert X.size > greedy.MIN_LAZY_CELLS
    selector = GREEDY[name][0](25, categorical="all")
    order, path = selector.fit(X, y).selected_.tolist(), selector.path_
    monkeypatch.setattr(greedy, "MIN_LAZY_CELLS", X.size * 2)
    assert selector.fit(X, y).selected_.tolist() == order
    assert selector.path_ == pytest.approx(path)


@pytest.mark.parametrize("least", [0, 0.1])
def test_fcbf(case, least):
    fit, table = case
    assert fit(FCBF(min_relevance=least)).selected_.tolist() == filters.fcbf(table, least)


def test_cfs(case):
    fit, table = case
    found, subset = fit(CFS()), filters.cfs(table)
    assert sorted(found.selected_) == subset
    assert found.merit_ == pytest.approx(filters.merit(table, subset))
    extended = fit(CFS(locally_predictive=True))
    assert sorted(extended.selected_) == filters.locally_predictive(table, subset)


@pytest.mark.parametrize("seed", range(20))
def test_cfs_backtracks_as_best_first_search_does(seed):
    X, y = levels(seed, 50, 14, classes=2)
    assert sorted(CFS(categorical="all").fit(X, y).selected_) == filters.cfs(Table(X, y))


@pytest.mark.parametrize("threshold", [None, "relevance", 0.05, 0.4])
def test_su_p(case, threshold):
    fit, table = case
    assert fit(SUP(threshold=threshold)).selected_.tolist() == filters.su_p(table, threshold)


def test_the_threshold_of_su_p_is_the_mean_of_the_relevant_columns(case):
    fit, table = case
    found = fit(SUP(min_relevance=0.1))
    assert found.threshold_ == pytest.approx(
        np.mean([*map(table.su, filters.relevant(table, 0.1))])
    )
    assert found.selected_.tolist() == filters.su_p(table, least=0.1)


@pytest.mark.parametrize("threshold", [None, "relevance", 0.5, 0.8])
@pytest.mark.parametrize(("classes", "gaps"), [(2, 0), (3, 0), (3, 0.2)])
def test_su_p_with_pearson(classes, gaps, threshold):
    X, y = numbers(classes, 80, 12, classes, gaps)
    table, pooled = Table(binning.discretize(X, y), y), filters.pooled_correlations(X, y)
    found = SUP(correlation="pearson", threshold=threshold).fit(X, y)
    assert found.selected_.tolist() == filters.su_p(table, threshold, correlations=pooled)


def test_su_p_with_pearson_and_more_survivors_than_one_pass_fetches(monkeypatch):
    monkeypatch.setattr(elimination._PooledCorrelations, "AHEAD", 4)
    X, y = numbers(0, 100, 30, 2)
    table, pooled = Table(binning.discretize(X, y), y), filters.pooled_correlations(X, y)
    expected = filters.su_p(table, 0.93, correlations=pooled)
    assert len(expected) > 12
    assert SUP(correlation="pearson", threshold=0.93).fit(X, y).selected_.tolist() == expected


def test_for_two_classes_the_pooled_correlation_is_the_partial_one():
    X, y = numbers(0, classes=2)
    (_, r_ij, r_iy), (_, _, r_jy), _ = np.corrcoef([X[:, 0], X[:, 1], y])
    partial = (r_ij - r_iy * r_jy) / np.sqrt((1 - r_iy**2) * (1 - r_jy**2))
    assert filters.pooled_correlations(X, y)[0, 1] == pytest.approx(abs(partial))


@pytest.mark.filterwarnings("ignore:No column shows")
def test_mrmr_that_gives_up_pruning_picks_as_it_would_have(monkeypatch):
    rng = np.random.default_rng(0)
    X, y = rng.integers(7, size=(100, 11_000), dtype=np.int8), rng.integers(2, size=100)
    fits = []
    for gain in (1e-9, 1e9):  # never, and at once
        monkeypatch.setattr("featsieve.filters.greedy.PANEL_SPEEDUP", gain)
        fits.append(MRMR(12, categorical="all", keep=[5, 3]).fit(X, y))
    assert fits[0].selected_.tolist() == fits[1].selected_.tolist()
    assert fits[0].path_ == pytest.approx(fits[1].path_, abs=1e-12)
