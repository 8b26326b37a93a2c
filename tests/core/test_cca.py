"""The CCA reduct and CCA fusion against the naive versions."""

import numpy as np
import pytest
from core.samples import LIBRARIES, explained, mixed, numbers, whole_weights
from naive import binning, cca, reducts
from naive.information import Table
from scipy import sparse

from featsieve import CCAFusion, CCAReduct, InputError, OptionError


def assert_same_up_to_sign(found, expected):
    np.testing.assert_allclose(found * np.sign((found * expected).sum(axis=0)), expected, atol=1e-5)


@pytest.mark.parametrize(
    "options", [{}, {"granularity": 2}, {"granularity": 0}, {"min_correlation": 0}, {"ridge": 0.3}]
)
@pytest.mark.parametrize(("rows", "columns", "gaps"), [(70, 12, 0), (70, 11, 0.2), (31, 90, 0)])
def test_the_cca_reduct(rows, columns, gaps, options):
    X, y = numbers(columns, rows, columns, 2, gaps)
    table, Z = Table(binning.discretize(X, y), y), cca.standardised(X)
    first, second = range(columns // 2), range(columns // 2, columns)
    ridge = options.get("ridge", columns / rows if columns > rows / 2 else 0)
    granularity, least = options.get("granularity"), options.get("min_correlation", 0.5)
    dropped = cca.repeated_columns(X, table.su, first, second, granularity, least, ridge)
    left = [j for j in table.varying if j not in dropped]

    found = CCAReduct(**options).fit(X, y)
    assert dropped or granularity == 0
    correlations = cca.canonical(Z[:, first], Z[:, second], ridge)[0]
    assert found.correlations_ == pytest.approx(correlations, abs=1e-6)
    order = None if granularity == 0 else cca.varied_order(X, table.su, left)
    assert found.selected_.tolist() == reducts.reduct(table, left, order=order)


def test_of_two_copies_in_opposite_views_one_goes():
    X, y = numbers(0, 200, 6)
    X[:, 5] = X[:, 0] * 2 + 1
    found = CCAReduct(granularity=1).fit(X, y)
    assert found.correlations_[0] == pytest.approx(1)
    assert 5 not in found.selected_
    assert explained(found, "related_to")["x5"] == "x0"


@pytest.mark.parametrize("granularity", [0, 1, 4])
def test_one_projection_gives_the_variates_of_the_patents_loop(granularity):
    X, y = numbers(1, 100, 8)
    correlations, U, V = cca.projected_repeatedly(*np.hsplit(cca.standardised(X), 2))
    fusion = CCAFusion(granularity).fit(X, y)
    assert fusion.correlations_ == pytest.approx(correlations, abs=1e-6)
    assert_same_up_to_sign(fusion.transform(X), np.hstack([U, V[:, granularity:]]))


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(("rows", "columns", "ridge"), [(60, 9, 0), (12, 40, 2.0)])
def test_fusion_with_gaps_and_without_a_target(rows, columns, ridge, store):
    X, _ = numbers(2, rows, columns, gaps=0.2)
    _, U, V = cca.canonical(*np.hsplit(cca.standardised(X), [columns // 2]), ridge)
    found = CCAFusion(1, ridge=ridge).fit_transform(store(X))
    assert_same_up_to_sign(found, np.hstack([U, V[:, 1:]]))


def test_chosen_views():
    X, y = numbers(3)
    Z, views = cca.standardised(X), ([0, 9, 4], ["x1", "x2"])
    expected = cca.canonical(Z[:, [0, 9, 4]], Z[:, [1, 2]])[0]
    for kind in (CCAFusion, CCAReduct):
        assert kind(views=views).fit(X, y).correlations_ == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("views", ["ab", [[0]], [[0], []], [[0, 1], [1]], [[0], ["no"]], 3])
@pytest.mark.parametrize("kind", [CCAFusion, CCAReduct])
def test_bad_views(kind, views):
    with pytest.raises(OptionError, match="views"):
        kind(views=views).fit(*numbers(0))


def test_fusion_counts_whole_weights_as_rows():
    X, y = numbers(4, gaps=0.2)
    weights = whole_weights(4, len(y))
    repeated = CCAFusion().fit(X.repeat(weights, axis=0), y.repeat(weights))
    assert_same_up_to_sign(CCAFusion().fit(X, y, weights).transform(X), repeated.transform(X))


@pytest.mark.parametrize("library", LIBRARIES)
def test_the_variates_of_a_mixed_table_have_the_stated_correlations(library):
    frame, y = mixed()
    X = LIBRARIES[library](frame)
    fusion = CCAFusion(0).fit(X, y)
    U, V = np.hsplit(fusion.transform(X), 2)
    np.testing.assert_allclose(U.T @ V / len(y), np.diag(fusion.correlations_), atol=1e-6)
    assert explained(fusion)[["id", "float", "noise"]].tolist() == [
        "identifier",
        "first view",
        "second view",
    ]


@pytest.mark.parametrize("dtype", [int, "Sparse[int]"], ids=["dense", "sparse"])
def test_fusion_places_a_level_by_its_name_and_an_unseen_one_at_the_mean(dtype):
    frame, y = mixed()
    frame = frame.astype({"count": dtype})
    fusion = CCAFusion().fit(frame, y)
    np.testing.assert_allclose(fusion.transform(frame[:6:-1]), fusion.transform(frame)[:6:-1])
    unseen = fusion.transform(frame.assign(text="new"))
    np.testing.assert_allclose(unseen.mean(axis=0), 0, atol=1e-9)


def test_fusion_of_nominal_columns_needs_the_target():
    with pytest.raises(InputError, match="needs y"):
        CCAFusion().fit(mixed()[0])
