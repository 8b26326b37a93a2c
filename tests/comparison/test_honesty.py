"""Nothing learns from held-out rows, and the scores are scikit-learn's own."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import (
    TransformedTargetRegressor,
    make_column_selector,
    make_column_transformer,
)
from sklearn.datasets import make_classification, make_regression
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.model_selection import GroupKFold, KFold, StratifiedKFold, cross_val_score
from sklearn.naive_bayes import CategoricalNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier

from featsieve import compare
from featsieve.catalog import METHODS, make_selector
from featsieve.comparison.models.estimators import ModelSpec
from featsieve.comparison.running.fold import FoldScorer

pytestmark = pytest.mark.filterwarnings("ignore::featsieve.FeatsieveWarning")
FOLDS = StratifiedKFold(3, shuffle=True, random_state=0)


def numbers(columns=12):
    return make_classification(150, columns, n_informative=4, n_classes=3, random_state=0)


def mixed():
    values, y = numbers()
    rng = np.random.default_rng(0)
    X = pd.DataFrame(values).add_prefix("x")
    X["colour"] = np.where(rng.random(150) < 0.6, y, rng.integers(0, 3, 150))
    X["colour"] = X["colour"].map({0: "blue", 1: "green", 2: "red"})
    return X.mask(rng.random(X.shape) < 0.1), y


def fold_scores(result, method, classifier):
    return result.scores.query("method == @method and classifier == @classifier")[
        "score"
    ].to_numpy()


def test_pure_noise_scores_near_chance_for_every_method():
    X, y = np.random.default_rng(0).normal(size=(60, 1_000)), np.arange(60) % 2
    result = compare(X, y, methods=list(METHODS), classifiers=["1nn", "nb", "svm"], cv=5)
    summary = result.summary()
    assert summary["score"].between(0.3, 0.68).all()
    assert summary["score"].mean() == pytest.approx(0.5, abs=0.08)
    assert (summary["stability"].dropna() < 0.4).all()
    assert result.verdict().startswith("No selection clearly beats guessing")
    # The same table does mislead when the columns are chosen before the split.
    leaked = SelectKBest(k=20).fit_transform(X, y)
    assert cross_val_score(SVC(), leaked, y).mean() > 0.8


def test_a_weak_signal_is_not_called_guessing():
    """Weak models pull the mean R² to about zero here, yet the signal is plain to a linear one."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1_000, 5))
    result = compare(X, X[:, 0] + 2 * rng.normal(size=1_000), methods="mrmr", cv=3)
    assert result.summary()["score"].max() < 0.12
    assert result.verdict().startswith("mrmr scores")


def test_tied_neighbours_do_not_favour_the_first_class_of_a_sorted_table():
    y = np.arange(1_000) // 500
    flag = np.where(np.arange(1_000) % 7 == 0, 1 - y, y)[:, None]
    result = compare(flag, y, methods="ig", classifiers=["1nn", "knn"], cv=3)
    assert result.by_classifier()["score"].tolist() == pytest.approx([6 / 7] * 4, abs=0.01)


def test_no_learned_step_sees_held_out_rows(monkeypatch):
    """Whatever is done to the held-out rows, every selection and training matrix stays the same."""
    X, y = mixed()
    X.loc[3, "x1"] = np.inf
    train, test = np.arange(100), np.arange(100, 150)
    spoiled_X, spoiled_y = X.copy(), y.copy()
    spoiled_y[test] = np.roll(y[test], 7)
    spoiled_X.iloc[test, :-1] = 1e3 * (spoiled_y[test, None] - 1) + X.iloc[test, :-1].fillna(5)
    spoiled_X.loc[test, "colour"] = [f"new {label}" for label in spoiled_y[test]]

    def learned_from(X, y):
        seen = []

        class Spy:
            def fit(self, X, y):
                seen.append((X.toarray() if hasattr(X, "toarray") else X, y))
                return self

            def score(self, X, y):
                return len(y)

        score = FoldScorer.score
        with monkeypatch.context() as patch:
            patch.setattr(
                FoldScorer, "score", lambda own, _, *X: score(own, ModelSpec(lambda _: Spy()), *X)
            )
            result = compare(
                X,
                y,
                methods=[*METHODS, SelectKBest(k=3)],
                classifiers=["1nn", "nb", LogisticRegression()],
                cv=[(train, test)],
                scoring=lambda model, X, y: model.score(X, y),
            )
        assert (result.scores["score"] == len(test)).all()
        return list(result.selections["kept"]), seen

    np.testing.assert_equal(learned_from(spoiled_X, spoiled_y), learned_from(X, y))


@pytest.mark.parametrize("columns", [12, 80])
def test_scores_equal_cross_val_score(columns):
    X, y = numbers(columns)
    quintiles = KBinsDiscretizer(5, encode="ordinal")
    pipelines = {
        "1nn": [StandardScaler(), KNeighborsClassifier(1)],
        "knn": [StandardScaler(), KNeighborsClassifier(5)],
        "cart": [StandardScaler(), DecisionTreeClassifier(random_state=0)],
        "nb": [quintiles, CategoricalNB(alpha=0.5)],
        "svm": [StandardScaler(), SVC()],
        "linear": [StandardScaler(), LogisticRegression()],
    }
    selectors = {"all columns": "passthrough", **{m: make_selector(m) for m in ("sieve", "fcbf")}}
    result = compare(X, y, methods=["sieve", "fcbf"], classifiers=list(pipelines), cv=3)
    for method, selector in selectors.items():
        for classifier, steps in pipelines.items():
            expected = cross_val_score(make_pipeline(selector, *steps), X, y, cv=FOLDS)
            assert fold_scores(result, method, classifier) == pytest.approx(expected), classifier


def test_scores_equal_cross_val_score_on_text_and_gaps():
    X, y = mixed()
    filling = SimpleImputer(strategy="constant", fill_value=0, add_indicator=True)
    encoding = make_column_transformer(
        (make_pipeline(StandardScaler(), filling), make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    own = make_pipeline(encoding, LogisticRegression())
    classifiers = {"svm": "svm", "bare": LogisticRegression(), "own": own}
    result = compare(X, y, methods="cmim", classifiers=classifiers, cv=3, n_features=8)
    selector = make_selector("cmim", n_features=8).set_output(transform="pandas")
    for name, model in [("svm", make_pipeline(encoding, SVC())), ("bare", own), ("own", own)]:
        expected = cross_val_score(make_pipeline(selector, model), X, y, cv=FOLDS)
        assert fold_scores(result, "cmim", name) == pytest.approx(expected)


@pytest.mark.parametrize("scoring", ["balanced_accuracy", "neg_log_loss", "roc_auc_ovr"])
def test_any_selector_estimator_scorer_and_splitter(scoring):
    X, y = numbers()
    how = {"cv": GroupKFold(3), "groups": np.arange(150) // 10, "scoring": scoring}
    result = compare(X, y, methods=SelectKBest(k=4), classifiers=LogisticRegression(), **how)
    expected = cross_val_score(make_pipeline(SelectKBest(k=4), LogisticRegression()), X, y, **how)
    assert fold_scores(result, "SelectKBest", "LogisticRegression") == pytest.approx(expected)


def test_a_numeric_target_gets_regressors():
    X, y = make_regression(150, 12, n_informative=3, noise=5, random_state=0)
    result = compare(X, y, methods={"f": SelectKBest(f_regression, k=3), "mrmr": "mrmr"}, cv=3)
    assert result.scoring == "r2"
    for name, model in {
        "linear": RidgeCV(np.logspace(-2, 4, 7)),
        "svm": TransformedTargetRegressor(SVR(), transformer=StandardScaler()),
    }.items():
        pipeline = make_pipeline(SelectKBest(f_regression, k=3), StandardScaler(), model)
        expected = cross_val_score(pipeline, X, y, cv=KFold(3, shuffle=True, random_state=0))
        assert fold_scores(result, "f", name) == pytest.approx(expected, abs=1e-4)
    assert fold_scores(result, "mrmr", "linear").min() > 0.5


@pytest.mark.parametrize("folds", [2, 10])
def test_a_row_number_in_a_sorted_table_helps_no_one(folds):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(300, 3)), columns=list("abc"))
    X = X.assign(row=np.arange(300), code=[f"P{i}" for i in range(300)])
    result = compare(
        X, np.arange(300) // 150, methods=["sieve", "ig"], classifiers="cart", cv=folds
    )
    assert (result.summary()["score"] < 0.62).all()
    assert any("identifiers: row and code" in note for note in result.notes)
