"""`SieveCV`: its scores are a Pipeline's, and it takes any estimator, scorer and splitter."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import (
    TransformedTargetRegressor,
    make_column_selector,
    make_column_transformer,
)
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import r2_score
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    TimeSeriesSplit,
    cross_val_score,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.utils import estimator_checks

from featsieve import (
    FeatsieveWarning,
    InputError,
    OptionError,
    Sieve,
    SieveCV,
    load_selection,
    save_selection,
)
from featsieve.comparison.sieve_cv.search import SizeSearch
from featsieve.report import selection_html

FOLDS = KFold(2)
TRUE = ["x0", "x1", "x2"]


def numbers(rows=300, columns=12):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("x")
    return X, X[TRUE] @ [3, 2, 1.5] + 0.5 * rng.normal(size=rows)


def mixed():
    X, y = numbers()
    rng = np.random.default_rng(1)
    X["shop"] = rng.choice(["north", "south", "west"], len(X))
    X["note"] = rng.choice(["all well", "called twice"], len(X))
    return X, y + 5 * (X["shop"] == "west")


def kept(selector):
    return selector.get_feature_names_out().tolist()


def score_at(selector, size):
    results = selector.cv_results_
    return results["mean_test_score"][results["n_features"] == size].item()


@pytest.mark.parametrize("convert", [np.asarray, pd.DataFrame, pl.from_pandas, sparse.csr_matrix])
def test_the_planted_columns_are_kept_and_the_model_is_refitted(convert):
    X, y = numbers()
    X = convert(X)
    selector = SieveCV(Ridge(), cv=2).fit(X, y)
    assert kept(selector) == TRUE
    assert selector.ranked_[:3].tolist() == selector.selected_.tolist()
    expected = Ridge().fit(selector.transform(X), y).predict(selector.transform(X))
    assert selector.predict(X) == pytest.approx(expected)
    assert selector.score(X, y) == pytest.approx(r2_score(y, expected))


@pytest.mark.parametrize(
    ("cv", "labels"),
    [(GroupKFold(2), {"groups": np.arange(300) // 3}), (TimeSeriesSplit(2), {})],
)
def test_each_score_is_that_of_a_pipeline_that_selects_inside_the_fold(cv, labels):
    X, y = numbers()
    scoring = "neg_mean_absolute_error"
    results = SieveCV(Ridge(), scoring, cv).fit(X, y, **labels).cv_results_
    assert results["n_features"][-1] == 12
    for place, size in enumerate(results["n_features"]):
        params = {f"sieve__{name}": values for name, values in labels.items()}
        pipeline = make_pipeline(Sieve(int(size)), Ridge())
        expected = cross_val_score(pipeline, X, y, cv=cv, scoring=scoring, params=params, **labels)
        assert [results[f"split{i}_test_score"][place] for i in (0, 1)] == pytest.approx(expected)
        assert results["std_test_score"][place] == pytest.approx(expected.std())


def test_noise_scores_as_noise():
    X, y = np.random.default_rng(0).normal(size=(80, 500)), np.arange(80) % 2
    with pytest.warns(FeatsieveWarning, match="No column shows a signal"):
        selector = SieveCV(GaussianNB(), cv=3).fit(X, y)
    assert selector.cv_results_["mean_test_score"].max() < 0.68


@pytest.mark.parametrize("start", [1, 7, 90, 1_000])
@pytest.mark.parametrize("needed", [1, 5, 60, 900])
@pytest.mark.parametrize("decline", [0, 0.1])
def test_the_search_finds_the_size_from_any_start_in_few_steps(start, needed, decline):
    tried = []

    def score_of(size):
        tried.append(size)
        overfit = decline * max(np.log(size / needed), 0) ** 2 / 50
        return min(size / needed, 1) - overfit

    size = SizeSearch(1, 1_000, 0.01, 0.0).run(score_of, start)
    assert len(tried) == len(set(tried)) <= 14
    assert 0.98 * needed <= size <= 1.5 * needed


def test_the_tolerance_is_a_share_of_what_the_score_gains_over_guessing():
    def smallest(guess, *scores):
        return SizeSearch(1, 3, 0.01, guess).passing(dict(enumerate(scores, 1)))[0]

    assert smallest(0.5, 0.793, 0.798, 0.8) == 2
    assert smallest(np.nan, 0.793, 0.798, 0.8) == 1
    assert smallest(-50, -10.2, -10.05, -10) == 2


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"tolerance": 0.5}, ["x0"]),
        ({"max_features": 2}, ["x0", "x1"]),
        ({"keep": ["x9"]}, [*TRUE, "x9"]),
        ({"together": [["x2", "x7"]]}, [*TRUE, "x7"]),
        ({"adjust": ["x0"]}, ["x1", "x2"]),
    ],
)
def test_options_that_shape_the_selection(options, expected):
    X, y = numbers()
    selector = SieveCV(Ridge(), cv=2, **options).fit(X, y)
    assert kept(selector) == expected
    assert selector.estimator_.n_features_in_ == len(expected) + ("adjust" in options)


def test_weights_reach_the_ranking_the_model_and_the_score():
    X, _ = numbers()
    heavy = np.arange(300) % 3 == 0
    y = np.where(heavy, X["x4"], X["x5"]) + 0.1 * X["x0"] ** 2
    model = make_pipeline(StandardScaler(), LinearRegression())
    selector = SieveCV(model, cv=FOLDS).fit(X, y, sample_weight=np.where(heavy, 200, 1))
    assert kept(selector) == ["x4"]
    assert score_at(selector, 1) > 0.9
    assert selector.score(X[heavy], y[heavy]) > 0.9


def test_named_groups_and_order_reach_neither_the_selection_nor_the_model():
    X, y = numbers()
    X = X.assign(store=[f"s{i % 10}" for i in range(300)], week=np.arange(300) // 10)
    selector = SieveCV(Ridge(), cv=2).fit(X, y, groups="store", order="week")
    assert selector.estimator_.feature_names_in_.tolist() == kept(selector) == TRUE
    expected = cross_val_score(Ridge(), X[TRUE], y, cv=TimeSeriesSplit(2))
    assert score_at(selector, 3) == pytest.approx(expected.mean())


@pytest.mark.parametrize(
    "numeric", [[f"x{j}" for j in range(12)], slice(0, 12), make_column_selector(pattern="^x")]
)
def test_a_column_transformer_is_cut_down_to_the_kept_columns(numeric):
    X, y = mixed()
    columns = make_column_transformer(
        (StandardScaler(), numeric), (OneHotEncoder(), ["shop"]), (CountVectorizer(), "note")
    )
    selector = SieveCV(make_pipeline(columns, Ridge()), cv=FOLDS).fit(X, y)
    assert kept(selector) == [*TRUE, "shop"]
    by_hand = make_column_transformer((StandardScaler(), TRUE), (OneHotEncoder(), ["shop"]))
    expected = cross_val_score(make_pipeline(by_hand, Ridge()), X, y, cv=FOLDS)
    assert score_at(selector, 4) == pytest.approx(expected.mean())
    assert len(selector.estimator_[-1].coef_) == 6


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas])
def test_columns_that_the_pipeline_never_reads_are_not_kept(convert):
    X, y = mixed()
    X["x5"] = X["x0"] + 0.3 * X["x5"]
    columns = make_column_transformer(("passthrough", ["x1", "x2", "x5", "x6"]))
    selector = SieveCV(make_pipeline(columns, Ridge()), cv=2).fit(convert(X), y)
    assert kept(selector) == ["x1", "x2", "x5"]
    assert selector.explain()["reason"][0] == "not read by the model"


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(FunctionTransformer(lambda X: X[[*TRUE, "x9"]]), Ridge()),
        HistGradientBoostingRegressor(max_iter=10, monotonic_cst=[1] * 12),
    ],
)
def test_any_other_model_that_names_columns_gets_the_dropped_ones_held_constant(model):
    X, y = numbers()
    selector = SieveCV(model, cv=2, tolerance=0.03).fit(X, y)
    assert kept(selector) == TRUE
    assert selector.score(X, y) > 0.6
    assert selector.predict(X.assign(x9=99.0)).tolist() == selector.predict(X).tolist()


@pytest.mark.parametrize("model", [LogisticRegression(), "linear", "nb"])
def test_text_and_gaps_are_encoded_and_new_rows_are_read_alike(model):
    X, y = mixed()
    X["x0"] = X["x0"].map("{:.3f}".format).mask(X.index % 20 == 0)
    labels = np.where(y > 1, "high", "low")
    selector = pickle.loads(pickle.dumps(SieveCV(model, cv=2).fit(X, labels)))
    assert {"x0", "shop"} <= set(kept(selector))
    assert selector.classes_.tolist() == ["high", "low"]
    assert selector.score(X, labels) > 0.8
    one_by_one = [selector.predict_proba(X[row : row + 1])[0] for row in range(5)]
    assert selector.predict_proba(X)[:5] == pytest.approx(np.array(one_by_one))
    assert selector.predict(X.assign(shop="east")).shape == (300,)


def test_the_model_decides_what_whole_numbers_are_and_a_rare_class_is_scored_by_auc():
    X, y = numbers()
    assert SieveCV(Ridge(), cv=2).fit(X, (y > 0).astype(int)).scoring_ == "r2"
    assert SieveCV(GaussianNB(), cv=2).fit(X, pd.qcut(y, 5, False)).scoring_ == "accuracy"
    assert SieveCV(GaussianNB(), cv=2).fit(X, y > 5).scoring_ == "roc_auc"


def test_survival_and_several_targets():
    X, y = numbers()
    outcome = pd.DataFrame({"time": np.exp(-y / 2), "event": np.arange(300) % 4 > 0})
    survival = SieveCV("linear", cv=2, target="survival").fit(X, outcome)
    assert kept(survival) == TRUE
    assert survival.score(X, outcome) > 0.9
    both = pd.DataFrame({"amount": y, "other": X["x7"] + 0.3 * X["x8"] ** 2})
    for model in ("linear", Ridge()):
        several = pickle.loads(pickle.dumps(SieveCV(model, cv=2).fit(X, both)))
        assert kept(several) == [*TRUE, "x7"]
        assert several.predict(X).shape == (300, 2)
        assert several.score(X, both) > 0.8


def test_it_explains_saves_and_reports_as_any_selector(tmp_path):
    X, y = numbers()
    selector = SieveCV(Ridge(), cv=FOLDS).fit(X, y)
    assert selector.explain().query("kept")["column"].tolist() == TRUE
    assert "Ridge scores 0.9" in selector.stop_
    assert "Ridge" in selection_html(selector)
    save_selection(selector, tmp_path / "kept.json")
    assert load_selection(tmp_path / "kept.json").transform(X).equals(X[TRUE])


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"estimator": "lineal"}, OptionError, "Did you mean 'linear'"),
        ({"estimator": Ridge}, OptionError, "Give a scikit-learn estimator"),
        ({"estimator": None}, OptionError, "Give a scikit-learn estimator"),
        ({"estimator": Ridge(alpha=-1)}, InputError, "Ridge could not be fitted.*'alpha'"),
        ({"estimator": GaussianNB()}, InputError, "GaussianNB is a classifier.*continuous"),
        ({"target": "classes"}, InputError, "identifier"),
        ({"scoring": "r3"}, OptionError, "no scorer 'r3'"),
        ({"cv": 1}, OptionError, "number of folds"),
        ({"cv": GroupKFold(2)}, OptionError, "groups"),
        ({"tolerance": -0.1}, OptionError, "tolerance"),
        ({"max_features": 0}, OptionError, "max_features"),
        ({"max_features": 1, "keep": TRUE}, OptionError, "max_features is 1"),
        ({"keep": ["x99"]}, OptionError, "names no column"),
        ({"random_state": "a"}, OptionError, "random_state"),
    ],
)
def test_a_mistake_gets_an_error_that_names_it(options, error, message):
    with pytest.raises(error, match=message):
        SieveCV(**{"estimator": Ridge(), "cv": 2} | options).fit(*numbers())


@pytest.mark.filterwarnings("ignore::featsieve.FeatsieveWarning")
@estimator_checks.parametrize_with_checks([SieveCV(GaussianNB(), cv=2), SieveCV(Ridge(), cv=2)])
def test_check_estimator(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "check",
    [
        "check_dataframe_column_names_consistency",
        "check_transformer_get_feature_names_out_pandas",
        "check_set_output_transform_pandas",
        "check_global_output_transform_pandas",
    ],
)
def test_feature_names_and_set_output(check):
    getattr(estimator_checks, check)("SieveCV", clone(SieveCV(GaussianNB(), cv=2)))


def test_weights_go_where_metadata_routing_requests_them():
    X, y = numbers()
    weights = 1.0 + 9 * (X["x0"] > 0)
    with config_context(enable_metadata_routing=True):
        steps = [step.set_fit_request(sample_weight=True) for step in (StandardScaler(), Ridge())]
        model = make_pipeline(*steps)
        selector = SieveCV(model, cv=FOLDS).fit(X, y, sample_weight=weights)
        expected = clone(model).fit(X[TRUE], y, sample_weight=weights)
        assert kept(SieveCV("svm", cv=FOLDS).fit(X, y, sample_weight=weights)) == TRUE
    assert selector.estimator_[-1].coef_ == pytest.approx(expected[-1].coef_)


@pytest.mark.parametrize(
    ("wrap", "expected"),
    [
        (TransformedTargetRegressor, ["x1", "x2"]),
        (lambda model: GridSearchCV(model, {"ridge__alpha": [1]}, cv=2), ["x1", "x2"]),
        (
            lambda model: GridSearchCV(model, {"columntransformer__remainder": ["passthrough"]}),
            TRUE,
        ),
    ],
)
def test_a_wrapped_pipeline_keeps_only_columns_that_it_reads(wrap, expected):
    X, y = numbers()
    model = make_pipeline(make_column_transformer(("passthrough", ["x1", "x2", "x6"])), Ridge())
    assert kept(SieveCV(wrap(model), cv=FOLDS).fit(X, y)) == expected


def test_a_score_for_numbers_is_refused_for_classes():
    X, y = numbers()
    with pytest.raises(OptionError, match="'r2' scores numbers, but the target holds classes"):
        SieveCV("linear", "r2").fit(X, np.where(y > 0, "high", "low"))
