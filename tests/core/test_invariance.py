"""Results do not depend on the order of rows or columns, on names, or on threads."""

import numpy as np
import pandas as pd
import pytest
from core.samples import POLICIES, assert_same_fit, levels, mixed, numbers, picked

from featsieve import CCAFusion, CCAReduct


def renamed(values, rng):
    """The same levels under new names, in a new order."""
    codes, known = pd.factorize(values)
    order = rng.permutation(len(known))
    return pd.Categorical.from_codes(
        np.where(codes < 0, -1, order[codes]), [f"level {i}" for i in range(len(known))]
    )


@pytest.fixture(params=POLICIES)
def case(request, make):
    """A selector, a table with gaps and many ties, and a generator."""
    seed = POLICIES.index(request.param)
    X, y = mixed(seed)
    extra = pd.DataFrame(levels(seed, len(y), gaps=0.2)[0]).add_prefix("c").astype("category")
    return lambda: make(missing=request.param), X.join(extra), y, np.random.default_rng(seed)


def test_row_order(case):
    selector, X, y, rng = case
    order = rng.permutation(len(y))
    assert_same_fit(selector().fit(X.iloc[order], y[order]), selector().fit(X, y))


def test_column_order(case):
    selector, X, y, rng = case
    one, other = selector(), selector()
    if isinstance(one, CCAReduct):  # its default views are the halves of the table
        for own in (one, other):
            own.set_params(views=(list(X)[:11], list(X)[11:]))
    shuffled = X.iloc[:, rng.permutation(X.shape[1])]
    found, expected = picked(one.fit(shuffled, y)), picked(other.fit(X, y))
    untied = np.count_nonzero(abs(other.path_) > 1e-9) or 1  # CMIM ends in a run of zeros
    assert (found[:untied], len(found)) == (expected[:untied], len(expected))


def test_names_of_levels_and_classes(case):
    selector, X, y, rng = case
    nominal = X.select_dtypes(["category", "string", "bool"])
    other = X.assign(**{name: renamed(x, rng) for name, x in nominal.items()})
    assert_same_fit(selector().fit(other, renamed(y, rng)), selector().fit(X, y))


def test_thread_count(make):
    X, y = numbers(0, 700, 250, gaps=0.05)  # enough for several jobs
    one, four = (make(n_features=8, n_jobs=count).fit(X, y) for count in (1, 4))
    assert one.selected_.tolist() == four.selected_.tolist()
    assert one.scores_.tolist() == four.scores_.tolist()
    np.testing.assert_array_equal(one.path_, four.path_)


def test_a_second_fit_forgets_the_first(make):
    selector = make().fit(*mixed())
    assert_same_fit(selector.fit(*numbers(0)), make().fit(*numbers(0)))
    assert not hasattr(selector, "feature_names_in_")
    assert len(selector.explain()) == 10


@pytest.mark.parametrize("seed", range(3))
def test_fusion_ignores_row_order_and_level_names(seed):
    (X, y), rng = mixed(seed), np.random.default_rng(seed)
    order = rng.permutation(len(y))
    other = X.assign(text=renamed(X["text"], rng), grade=renamed(X["grade"], rng))
    found = CCAFusion().fit(other.iloc[order], y[order]).transform(other)
    np.testing.assert_allclose(abs(found), abs(CCAFusion().fit_transform(X, y)), atol=1e-8)
