"""The models and scores that are ours, against naive or independent versions."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer
from sklearn.svm import SVC
from statsmodels.duration.hazard_regression import PHReg

from featsieve.comparison.models import scoring
from featsieve.comparison.models.estimators import MODELS
from featsieve.comparison.models.neighbours import NeighbourRegressor
from featsieve.comparison.models.survival import Cox, concordance


def censored(rng, log_risk):
    times, ends = rng.exponential(np.exp(-log_risk)), rng.exponential(2, len(log_risk))
    return np.rec.fromarrays([times < ends, np.minimum(times, ends).round(1)], names="event,time")


@pytest.mark.parametrize("rows", [2, 7, 64, 101])
def test_concordance_counts_every_pair_once(rows):
    rng = np.random.default_rng(rows)
    y, risk = censored(rng, np.zeros(rows)), rng.integers(9, size=rows)
    y.event[y.time.argmin()], weights = True, rng.random(rows)
    pairs = [
        (weights[i] * weights[j], (1 + np.sign(risk[i] - risk[j])) / 2)
        for i in np.flatnonzero(y.event)
        for j in range(rows)
        if y.time[j] > y.time[i] or (y.time[j] == y.time[i] and not y.event[j])
    ]
    mass, right = np.transpose(pairs)
    assert concordance(y, risk, weights) == pytest.approx(np.average(right, weights=mass))


def test_cox_maximises_the_penalised_partial_likelihood():
    rng = np.random.default_rng(0)
    X, repeats = rng.normal(size=(200, 3)), rng.integers(1, 4, 200)
    y = censored(rng, X @ [1, -0.5, 0])
    found = Cox().fit(X, y, repeats).coef_
    rows = np.arange(200).repeat(repeats)
    slope = PHReg(y.time[rows], X[rows], y.event[rows], ties="breslow").score(found)
    assert slope == pytest.approx(3 * found, abs=0.02)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_every_model_learns_a_plain_signal_with_weights(form):
    rng = np.random.default_rng(0)
    X, weights = rng.integers(2, size=(400, 2)).astype(float), rng.uniform(500, 900, 400)
    X[:, 1] = 1 - X[:, 0]
    for models, y, scorer, least in [
        (MODELS["classes"], X[:, 0].astype(int), scoring.roc_auc, 0.99),
        (MODELS["numeric"], X[:, 0] + rng.normal(0, 0.1, 400), get_scorer("r2"), 0.9),
        (MODELS["survival"], censored(rng, 3 * X[:, 0]), scoring.concordance, 0.7),
    ]:
        for name, model in models.items():
            assert scorer(model.fit(form(X), y, weights), form(X), y) > least, name


def test_neighbours_vote_by_their_weights():
    X, y = np.array([[0.0], [1], [9]]), np.array([10.0, 20, 99])
    assert NeighbourRegressor(2).fit(X, y, np.array([3, 1, 5])).predict(X[:1]) == [12.5]


@pytest.mark.parametrize(
    ("classes", "model", "theirs"),
    [
        (2, SVC(), "roc_auc"),
        (2, LogisticRegression(), "roc_auc"),
        (3, LogisticRegression(), "roc_auc_ovr"),
    ],
)
def test_roc_auc_is_scikit_learn_s_where_that_is_defined(classes, model, theirs):
    rng = np.random.default_rng(0)
    y, weights = rng.integers(classes, size=90), rng.random(90)
    X = rng.normal(size=(90, 2)) + y[:, None]
    expected = get_scorer(theirs)(model.fit(X, y), X, y, sample_weight=weights)
    assert scoring.roc_auc(model, X, y, weights) == pytest.approx(expected)
    assert np.isnan(scoring.roc_auc(model, X[y > 0], y[y > 0])) == (classes == 2)
