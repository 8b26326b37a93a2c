"""A list of sizes: each is scored as if it had been asked for alone."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline

from featsieve import MRMR, RMFS, OptionError, Sieve, compare, plot
from featsieve.catalog import METHODS, make_selector

pytestmark = pytest.mark.filterwarnings("ignore::featsieve.FeatsieveWarning")
FOLDS = StratifiedKFold(3, shuffle=True, random_state=0)
SIZED = [name for name in METHODS if "n_features" in make_selector(name).get_params()]


def table(seed=0, rows=240):
    return make_classification(rows, 14, n_informative=4, n_classes=3, random_state=seed)


def test_the_scores_at_each_size_equal_those_of_separate_pipelines():
    X, y = table()
    methods = {**{name: name for name in SIZED}, "anova": SelectKBest()}
    result = compare(
        X, y, methods=methods, n_features=[9, 1, 4], classifiers=LogisticRegression(), cv=3
    )
    scores = result.scores.groupby(["method", "n_features"])["score"].agg(list)
    assert len(scores) == 3 * len(methods)
    for (name, size), own in scores.rename(int, level="n_features").items():
        selector = SelectKBest(k=size) if name == "anova" else make_selector(name, n_features=size)
        expected = cross_val_score(make_pipeline(selector, LogisticRegression()), X, y, cv=FOLDS)
        assert own == pytest.approx(expected), (name, size)


@pytest.mark.parametrize("name", [name for name in SIZED if make_selector(name).nested])
@pytest.mark.parametrize("seed", range(3))
def test_a_nested_method_s_picks_are_the_first_of_a_larger_selection(name, seed):
    X, y = table(seed, rows=60 + 100 * seed)
    X[np.random.default_rng(seed).random(X.shape) < 0.1] = np.nan
    keep = [[], [13], [2, 5]][seed]
    largest = make_selector(name, n_features=14, keep=keep).fit(X, y).selected_.tolist()
    for size in (2, 3, 6, 11):
        picks = make_selector(name, n_features=size, keep=keep).fit(X, y).selected_
        assert picks.tolist() == largest[:size]


@pytest.mark.parametrize(
    ("selector", "expected"),
    [(MRMR(), [8]), (Sieve(), [8]), (RMFS(refine=True), [2, 4, 8]), (MRMR(3), [3])],
)
def test_only_a_nested_method_is_fitted_once_a_fold(monkeypatch, selector, expected):
    fits, fit = [], type(selector).fit
    monkeypatch.setattr(type(selector), "fit", lambda s, X: fits.append(s.n_features) or fit(s, X))
    compare(*table(), methods=[selector, "ig"], n_features=[2, 4, 8], classifiers="nb", cv=2)
    assert sorted(fits) == sorted(2 * expected)


@pytest.fixture(scope="module")
def result():
    """Three columns matter, and equally."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(400, 12))).add_prefix("x")
    y = X["x0"] + X["x1"] + X["x2"] + 0.5 * rng.normal(size=400)
    methods = {"mrmr": "mrmr", "ig": "ig", "fixed": MRMR(2)}
    how = {"classifiers": ["linear", "knn"], "cv": 4}
    return compare(X, y, methods=methods, n_features=range(1, 7), **how)


def test_the_recommended_size_is_the_one_that_was_planted(result):
    assert result.recommended_size() == result.recommended_size("ig", "linear") == 3
    assert result.verdict().startswith("Keep 3 of 12 columns")
    assert json.loads(result.to_json())["recommended_size"] == {"the table": 3}
    assert "recommended: 3" in result.to_html()


def test_frames_name_the_method_and_its_size_apart(result):
    summary = result.summary()
    assert summary.query("method == 'mrmr'")["n_features"].tolist() == [1, 2, 3, 4, 5, 6]
    assert summary.query("method == 'fixed'")["size"].tolist() == [2]
    assert result.methods == ["all columns", "mrmr", "ig", "fixed"]
    often = result.frequency().query("method == 'mrmr' and n_features == 3 and share == 1")
    assert set(often["column"]) == {"x0", "x1", "x2"}
    assert result.wins("mrmr at 3").set_index("method").loc["mrmr at 1", "losses"] == 2


def test_the_figure_draws_a_line_through_each_method_s_sizes(result):
    lines = [line.get_xydata() for line in plot.score_against_size(result).axes[0].lines]
    expected = result.summary().query("method == 'mrmr'")[["size", "score"]].to_numpy()
    assert any(np.array_equal(line, expected) for line in lines)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_features": []}, "a list of them"),
        ({"n_features": [2, 0]}, "a list of them"),
        ({"n_features": [2, 2.5]}, "a list of them"),
        ({"n_features": [1, 4], "keep": [0, 1]}, "keep names 2 columns"),
        ({"n_features": [1, 4], "methods": [MRMR(2)]}, "a size of its own"),
    ],
)
def test_wrong_sizes_are_refused(options, message):
    with pytest.raises(OptionError, match=message):
        compare(*table(), **{"methods": "mrmr", "classifiers": "nb", "cv": 2, **options})


def test_a_recommendation_needs_sizes_and_known_names(result):
    with pytest.raises(OptionError, match=r"n_features=\[2, 4, 8\]"):
        compare(*table(), methods="ig", classifiers="nb", cv=2).recommended_size()
    with pytest.raises(OptionError, match="Did you mean 'mrmr'"):
        result.recommended_size("mrnr")
    with pytest.raises(OptionError, match="Did you mean 'linear'"):
        result.recommended_size(classifier="lineal")
