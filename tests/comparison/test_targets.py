"""Rare classes, weights, censored times and several targets."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.feature_selection import SelectKBest, VarianceThreshold
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import accuracy_score
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from featsieve import MRMR, OptionError, Sieve, compare

pytestmark = pytest.mark.filterwarnings("ignore::featsieve.FeatsieveWarning")


@pytest.fixture
def X():
    return pd.DataFrame(np.random.default_rng(0).normal(size=(400, 6)), columns=list("abcdef"))


@pytest.fixture
def noise():
    return np.random.default_rng(1).normal(size=400)


def scores(result, method):
    return result.scores.query("method == @method")["score"].to_numpy()


def always_kept(result):
    return set(result.frequency().query("share == 1")["column"])


@pytest.mark.parametrize(
    ("sizes", "scoring"),
    [
        ([200, 200], "accuracy"),
        ([300, 100], "accuracy"),
        ([320, 80], "roc_auc"),
        ([199, 199, 2], "accuracy"),
        ([200, 180, 20], "roc_auc"),
    ],
)
def test_a_rare_class_is_scored_by_roc_auc(X, sizes, scoring):
    y = np.array(list("xyz")[: len(sizes)]).repeat(sizes)
    result = compare(X, y, methods="ig", classifiers="nb", cv=3)
    assert result.scoring == scoring
    assert result.failures().empty


def test_a_signal_that_accuracy_cannot_see_beats_guessing(X, noise):
    y = X["a"] + noise > 2.1
    result = compare(X, y, methods="ig", n_features=1, cv=4)
    assert result.verdict().startswith("ig scores 0.8")
    assert result.guesses("the table").tolist() == [0.5] * 4
    by_accuracy = compare(X, y, methods="ig", n_features=1, cv=4, scoring="accuracy")
    assert any("scoring='roc_auc'" in note for note in by_accuracy.notes)


def test_folds_without_the_rare_class_are_left_out_with_a_note(X):
    result = compare(X, X["a"].rank() <= 6, methods="ig", classifiers="nb", cv=10)
    assert len(result.folds) == 6
    assert result.failures().empty
    assert any("4 of the 10 folds" in note for note in result.notes)


def test_early_folds_that_hold_one_class_are_left_out(X):
    y = (X["a"] > 0) & (X.index >= 100)
    result = compare(X, y, methods="ig", classifiers="nb", order=X.index, cv=3)
    assert result.folds["train_rows"].tolist() == [200, 300]
    assert result.failures().empty


@pytest.mark.parametrize(
    ("is_code", "options", "scoring"),
    [
        (False, {"classifiers": "knn"}, "r2"),
        (True, {"classifiers": "knn"}, "accuracy"),
        (False, {"classifiers": "knn", "target": "classes"}, "roc_auc"),
        (False, {"classifiers": ["knn", "nb"]}, "roc_auc"),
        (False, {"classifiers": "knn", "scoring": "f1_macro"}, "f1_macro"),
        (False, {"classifiers": LogisticRegression()}, "roc_auc"),
        (True, {"classifiers": LinearRegression()}, "r2"),
    ],
)
def test_a_count_is_a_number_unless_the_models_need_classes(X, noise, is_code, options, scoring):
    counts = np.random.default_rng(2).poisson(np.exp(0.7 + 0.4 * X["a"]))
    y = pd.qcut(X["a"] + noise, 8, labels=False) if is_code else counts
    result = compare(X, y, methods="ig", cv=2, **options)
    assert result.scoring == scoring
    assert result.failures().empty


def test_weights_reach_the_selector_the_model_and_the_score(X, noise):
    heavy = np.arange(400) % 4 == 0
    y, weights = np.where(heavy, X["a"], X["b"]) + 0.3 * noise > 0, np.where(heavy, 20, 1)
    how = {"methods": "mrmr", "n_features": 1, "classifiers": LogisticRegression()}
    result = compare(X, y, sample_weight=weights, cv=StratifiedKFold(3), **how)
    expected = []
    for train, test in StratifiedKFold(3).split(X, y):
        kept = MRMR(1).fit(X.iloc[train], y[train], weights[train]).transform(X)
        model = LogisticRegression().fit(kept.iloc[train], y[train], weights[train])
        guesses = model.predict(kept.iloc[test])
        expected.append(accuracy_score(y[test], guesses, sample_weight=weights[test]))
    assert scores(result, "mrmr") == pytest.approx(expected)
    assert (always_kept(result), always_kept(compare(X, y, cv=3, **how))) == ({"a"}, {"b"})


def test_the_unit_of_the_weights_changes_nothing_and_a_weight_of_zero_joins_no_fold(X, noise):
    y, weights = X["a"] + noise > 0, np.random.default_rng(0).random(400) * (np.arange(400) >= 40)
    small, large = (
        compare(X, y, methods="ig", n_features=1, sample_weight=weights * unit, cv=2)
        for unit in (1, 4096)
    )
    assert small.scores["score"].tolist() == pytest.approx(large.scores["score"].tolist())
    assert small.folds["test_rows"].sum() == 360


def test_a_note_names_what_cannot_learn_with_weights(X):
    models = {"deaf": KNeighborsClassifier(), "last": make_pipeline(LogisticRegression())}
    how = {"methods": SelectKBest(k=1), "classifiers": models, "cv": 2}
    result = compare(X, X["a"] > 0, sample_weight=np.arange(1, 401), **how)
    assert result.failures().empty
    assert any("SelectKBest and deaf cannot learn" in note for note in result.notes)
    with pytest.raises(OptionError, match="sample_weight"):
        compare(X, X["a"] > 0, sample_weight=np.ones(400), scoring=lambda m, X, y: 1, **how)


def test_a_censored_target_is_scored_by_concordance_in_either_form(X):
    rng = np.random.default_rng(2)
    death, leaving = rng.exponential(np.exp(X["a"] - X["b"])), rng.exponential(2 * np.exp(X["c"]))
    frame = pd.DataFrame({"time": np.minimum(death, leaving), "died": death < leaving})
    result = compare(X, frame[["died", "time"]].to_records(index=False), n_features=2, cv=3)
    assert (result.scoring, result.methods) == ("concordance", ["all columns", "sieve"])
    assert always_kept(result) == {"a", "b"}
    assert scores(result, "sieve").min() > 0.7
    assert result.guesses("the table").tolist() == [0.5] * 3
    same = compare(X, frame.astype({"died": int}), target="survival", n_features=2, cv=3)
    assert same.scores.equals(result.scores)
    with pytest.raises(OptionError, match="scored by concordance"):
        compare(X, frame, target="survival", scoring="r2")
    with pytest.raises(OptionError, match=r"FCBF.* a censored target"):
        compare(X, frame, target="survival", methods="fcbf")


def test_several_numbers_score_as_in_a_pipeline(X, noise):
    y = pd.DataFrame({"u": X["a"] + noise, "v": 100 * X["b"] ** 2})
    for model in (LinearRegression(), ExtraTreesRegressor(5, random_state=0)):
        result = compare(X, y, methods="sieve", n_features=2, classifiers=model, cv=KFold(2))
        expected = cross_val_score(make_pipeline(Sieve(2), model), X, y, cv=KFold(2))
        assert scores(result, "sieve") == pytest.approx(expected)
        assert always_kept(result) == {"a", "b"}


def test_the_score_of_several_labels_is_the_mean_of_each_one_s(X, noise):
    y = pd.DataFrame({"u": X["a"] + noise > 0, "v": pd.qcut(X["b"], 3, labels=list("xyz"))})
    how = {"methods": VarianceThreshold(), "cv": KFold(2), "classifiers": ["nb", "linear"]}
    apart = [compare(X, y[name], **how).scores["score"] for name in y]
    assert compare(X, y, **how).scores["score"].tolist() == pytest.approx(np.mean(apart, axis=0))


def test_labels_and_numbers_together_are_scored_by_r2(X, noise):
    y = pd.DataFrame({"u": np.where(X["a"] > 0, "up", "down"), "v": noise})
    result = compare(X, y, methods="sieve", n_features=1, classifiers="cart", cv=2)
    number = compare(X, noise, methods="ig", keep=["a"], n_features=1, classifiers="cart", cv=2)
    assert scores(result, "sieve") == pytest.approx((1 + scores(number, "ig")) / 2, abs=0.03)
    with pytest.raises(OptionError, match="scored by r2"):
        compare(X, y, scoring="accuracy")


def test_a_method_that_keeps_nothing_scores_as_a_guess(X, noise):
    methods = ["all-relevant", "ig"]
    result = compare(X, noise, methods=methods, classifiers="linear", cv=3)
    assert result.selections.query("method == 'all-relevant'")["size"].tolist() == [0, 0, 0]
    assert scores(result, "all-relevant") == pytest.approx(result.guesses("the table"))
    assert result.failures().empty
    assert "No selection clearly beats guessing" in result.to_html()
