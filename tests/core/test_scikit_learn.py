"""The estimators behave as scikit-learn expects."""

import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from core.samples import LIBRARIES, assert_same_fit, mixed, numbers
from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline
from sklearn.utils import estimator_checks

from featsieve import FCBF, MRMR, AllRelevant, CCAFusion, InputError, MDLDiscretizer, Sieve
from featsieve.catalog import METHODS, make_selector

pytestmark = pytest.mark.filterwarnings("ignore::featsieve.FeatsieveWarning")

ESTIMATORS = [*map(make_selector, METHODS), MDLDiscretizer(), CCAFusion()]
EXTRA_CHECKS = [
    "check_dataframe_column_names_consistency",
    "check_get_feature_names_out_error",
    "check_transformer_get_feature_names_out",
    "check_transformer_get_feature_names_out_pandas",
    "check_set_output_transform",
    "check_set_output_transform_pandas",
    "check_global_output_transform_pandas",
    "check_set_output_transform_polars",
    "check_global_set_output_transform_polars",
]


@estimator_checks.parametrize_with_checks(ESTIMATORS)
def test_check_estimator(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
@pytest.mark.parametrize("check", EXTRA_CHECKS)
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_feature_names_and_set_output(estimator, check):
    getattr(estimator_checks, check)(type(estimator).__name__, clone(estimator))


@pytest.mark.parametrize("output", ["pandas", "polars"])
def test_set_output_keeps_the_dtypes_of_a_mixed_frame(output):
    X, y = mixed()
    selector = FCBF(3, keep=["grade", "date", "flag"]).set_output(transform=output)
    out = selector.fit_transform(X, y)
    assert type(out).__module__.startswith(output)
    out = out if output == "pandas" else out.to_pandas()
    assert [dtype.kind for dtype in out.dtypes] == ["b", "O", "M"]


def test_in_a_pipeline(make):
    X, y = numbers(0, 200)
    pipeline = Pipeline([("select", make(n_features=4)), ("model", GaussianNB())]).fit(X, y)
    kept = X[:, make(n_features=4).fit(X, y).get_support()]
    assert pipeline.predict(X).tolist() == GaussianNB().fit(kept, y).predict(kept).tolist()


def test_in_a_column_transformer():
    X, y = mixed()
    names = ["float", "text", "grade"]
    columns = make_column_transformer((MRMR(2), names), verbose_feature_names_out=False)
    out = columns.set_output(transform="pandas").fit_transform(X, y)
    pd.testing.assert_frame_equal(out, MRMR(2).fit_transform(X[names], y))


def test_a_grid_search_in_two_processes():
    X, y = numbers(0, 120)
    pipeline = Pipeline([("select", FCBF()), ("model", GaussianNB())])
    grid = {"select": [*map(make_selector, METHODS)], "select__n_features": [1, 3]}
    one, two = (
        GridSearchCV(pipeline, grid, cv=2, n_jobs=count, error_score="raise").fit(X, y).cv_results_
        for count in (1, 2)
    )
    assert one["mean_test_score"].tolist() == two["mean_test_score"].tolist()


def test_clone(make):
    selector = make(n_features=3, keep=["text"], missing="fill").fit(*mixed())
    copy = clone(selector)
    assert copy.get_params() == selector.get_params()
    assert not hasattr(copy, "selected_")
    assert_same_fit(copy.fit(*mixed()), selector)


def test_a_pickle_explains_and_transforms(make):
    X, y = mixed()
    selector = make().fit(X, y)
    copy = pickle.loads(pickle.dumps(selector))
    pd.testing.assert_frame_equal(copy.explain(), selector.explain())
    pd.testing.assert_frame_equal(copy.transform(X), selector.transform(X))


def test_a_pickle_holds_no_rows(make):
    selector = make().set_params(keep=range(10))  # each kept column has a small summary
    short, tall = (len(pickle.dumps(selector.fit(*numbers(0, rows)))) for rows in (400, 1800))
    assert tall < short + 1000


def test_inverse_transform():
    X, y = numbers(0)
    selector = MRMR(3).fit(X, y)
    restored = selector.inverse_transform(selector.transform(X))
    np.testing.assert_array_equal(restored, X * selector.get_support())


def test_inverse_transform_takes_a_mixed_frame():
    X, y = mixed()
    fitted = Sieve().fit(X, y)
    restored, kept = fitted.inverse_transform(fitted.transform(X)), fitted.get_support()
    assert restored.loc[:, kept].equals(X.loc[:, kept])
    assert (restored.loc[:, ~kept] == 0).all(axis=None)


@pytest.mark.parametrize("output", ["pandas", "polars"])
@pytest.mark.parametrize("library", ["polars", "arrow"])
def test_set_output_converts_between_libraries_with_the_dtypes(library, output):
    X, y = mixed()
    names = ["float", "text", "count", "flag", "grade", "date"]
    selector = FCBF(6, keep=names).set_output(transform=output)
    out = selector.fit_transform(LIBRARIES[library](X), y)
    assert type(out).__module__.startswith(output)
    out = out if output == "pandas" else out.to_pandas()
    assert [dtype.kind for dtype in out.dtypes] == ["f", "O", "i", "b", "O", "M"]
    pd.testing.assert_frame_equal(
        out.astype(str).mask(out.isna()), X[names].astype(str).mask(X.isna())
    )


@pytest.mark.parametrize("estimator", [MRMR(2), MDLDiscretizer()], ids=repr)
def test_a_record_batch_is_checked_and_returned_as_one(estimator):
    X, y = mixed()
    batch = pa.RecordBatch.from_pandas(X[["float", "count", "flag"]], preserve_index=False)
    fitted = clone(estimator).fit(batch, y)
    assert isinstance(fitted.transform(batch), pa.RecordBatch)
    with pytest.raises(InputError, match="same order"):
        fitted.transform(batch.select([2, 1, 0]))


def test_groups_and_order_are_routed_as_metadata():
    X, y = numbers(0, 120)
    groups, order = np.arange(120) // 4, np.arange(120)[::-1]
    with config_context(enable_metadata_routing=True):
        selector = MRMR(2).set_fit_request(groups=True, order="time")
        pipeline = Pipeline([("select", selector), ("model", GaussianNB())])
        assert_same_fit(
            pipeline.fit(X, y, groups=groups, time=order)[0],
            MRMR(2).fit(X, y, groups=groups, order=order),
        )
        with pytest.raises(InputError, match="groups"):
            pipeline.fit(X, y, groups=groups[1:], time=order)
        with pytest.raises(InputError, match="order"):
            pipeline.fit(X, y, groups=groups, time=order[1:])


def test_a_target_that_classes_cannot_stand_for_is_taken_or_refused_by_name(make):
    X, y = numbers(0, 120)
    selector, name = make(target="survival"), type(make()).__name__
    times = np.column_stack([np.exp(X[:, 0]), y > 0])
    if selector.takes_any_target:
        assert selector.fit(X[:, 1:], times).target_kind_ == "survival"
    else:
        with pytest.raises(InputError, match=f"{name} cannot take a censored target"):
            selector.fit(X, times)
    labels = np.column_stack([y == 0, y == 1])
    assert make().fit(X, labels).target_kind_ == "several"


@pytest.mark.filterwarnings("ignore:No features were selected")
@pytest.mark.parametrize("library", ["polars", "arrow"])
def test_keeping_nothing_keeps_the_rows(library):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 3)), columns=list("abc"))
    selector = AllRelevant().set_output(transform="pandas")
    out = selector.fit_transform(LIBRARIES[library](X), np.arange(50) % 2)
    assert isinstance(out, pd.DataFrame)
    assert out.shape == (50, 0)


def test_a_legacy_random_state_is_taken_and_repeats():
    first, second = (Sieve(random_state=np.random.RandomState(0)).fit(*numbers(0)) for _ in "ab")
    assert_same_fit(first, second)


@pytest.mark.parametrize("form", [pd.DataFrame, np.asarray, pa.Table.from_pandas])
def test_a_pipeline_that_is_given_only_the_kept_columns_names_the_way_out(form):
    X, y = numbers(0)
    X = pd.DataFrame(X).add_prefix("column")
    pipeline = Pipeline([("select", MRMR(2)), ("model", GaussianNB())]).fit(form(X), y)
    kept = pipeline[0].get_support()
    with pytest.raises(InputError, match="load_selection"):
        pipeline.predict(form(X.loc[:, kept]))
    with pytest.raises(InputError) as error:
        pipeline.predict(form(X.loc[:, ~kept]))
    assert "load_selection" not in str(error.value)
