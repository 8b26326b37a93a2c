"""`validation_` and `explained_` are measured on rows that did not choose the columns."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn.metrics import log_loss, roc_auc_score

from featsieve import CMIM, MRMR, AllRelevant, InfoGain, InputError, Sieve
from featsieve.explanation import deferred, fitted, validation

pytestmark = pytest.mark.filterwarnings("ignore::featsieve.FeatsieveWarning")


def linear(seed=0, rows=1_000, columns=8):
    """A table, the signal that its first two columns carry (variance 2), and a generator."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns))
    return X, X[:, 0] - X[:, 1], rng


def test_two_classes_score_as_the_true_model_does():
    X, signal, rng = linear(rows=2_000)
    y = 2 * signal + rng.logistic(size=len(X)) > 0
    found = MRMR(2).fit(X, y)
    score = found.validation_
    assert (score.metric, score.n_folds, score.n_rows, score.split) == ("ROC AUC", 3, 2_000, "rows")
    assert score.kept == score["kept"] == pytest.approx(roc_auc_score(y, signal), abs=0.015)
    assert score.all == pytest.approx(score.kept, abs=0.015)
    assert score.baseline == pytest.approx(0.5)
    assert 0.004 < score.error < 0.012
    assert score.stability.to_dict() == {"x0": 1, "x1": 1}
    truth = 1 - log_loss(y, expit(2 * signal)) / np.log(2)
    assert found.explained_ == pytest.approx(truth, abs=0.05)


def test_a_number_is_scored_in_its_own_scale():
    X, signal, rng = linear()
    found = MRMR(2).fit(X, 1e6 + 50 * (signal + rng.normal(size=len(X))))
    assert found.validation_.metric == "R squared"
    assert found.validation_.kept == pytest.approx(2 / 3, abs=0.05)
    assert found.explained_ == pytest.approx(2 / 3, abs=0.05)


def test_many_classes_survival_and_several_targets():
    X, signal, rng = linear(rows=500)
    classes = np.array(list("abc"))[X[:, :3].argmax(axis=1)]
    time = rng.exponential(np.exp(-signal))
    survival = pd.DataFrame({"time": time.clip(max=2), "event": time < 2})
    several = pd.DataFrame({"number": signal, "label": classes})
    cases = [
        (classes, "accuracy", 0.85),
        (survival, "concordance", 0.74),
        (several, "R squared", 0.6),
    ]
    for y, metric, least in cases:
        found = Sieve(3).fit(X, y)
        assert found.validation_.metric == metric
        assert found.validation_.baseline + 0.2 < least < found.validation_.kept <= 1
        assert 0.3 < found.explained_ <= 1


@pytest.mark.parametrize("selector", [Sieve(5), CMIM(5)], ids=repr)
def test_noise_scores_as_a_guess_however_it_was_searched(selector):
    X, _, _ = linear(rows=80, columns=600)
    score = selector.fit(X, np.arange(80) % 2).validation_
    assert score.kept < 0.5 + 2 * score.error < 0.75
    assert score.stability.mean() < 0.7
    assert selector.explained_ < 0.03


@pytest.mark.parametrize("n_classes", [2, 3, 5])
def test_equal_predictions_are_tied_whatever_their_rounding(n_classes):
    y = np.arange(300) % n_classes
    X = np.column_stack([np.arange(300) < n_classes, linear(rows=300)[0]])
    score = MRMR(1, keep=[0]).fit(X, y).validation_
    assert (score.kept, score.baseline) == pytest.approx((1 / n_classes,) * 2, abs=0.02)


def test_the_same_columns_explain_the_same_under_any_selector():
    X, signal, rng = linear(rows=400)
    y = signal + rng.logistic(size=len(X)) > 0
    selectors = Sieve(2, random_state=5), MRMR(2, binning="quantile"), InfoGain(2, keep=[1, 0])
    assert len({selector.fit(X, y).explained_ for selector in selectors}) == 1
    assert len({selector.validation_.all for selector in selectors}) == 1


def test_groups_stay_whole():
    X, _, rng = linear(rows=60)
    groups = np.arange(60).repeat(10)
    X = X[groups] + rng.normal(size=(600, 8)) / 100
    score = MRMR(4).fit(X, rng.normal(size=60)[groups], groups=groups).validation_
    assert score.split == "groups"
    assert max(score.kept, score.all) < 0.15
    assert score.error > 0.03


def test_only_earlier_rows_predict_later_ones():
    X, _, rng = linear(rows=500)
    order = rng.permutation(500)
    # The first column tells nothing until the last fifth, so no earlier row can teach it.
    y = np.where(order < 400, rng.normal(size=500) / 10, X[:, 0])
    score = MRMR(1, keep=[0]).fit(X, y, order=order).validation_
    assert (score.split, score.n_folds, score.n_rows) == ("later rows", 4, 400)
    assert score.kept < 0.05


def test_weights_count():
    X, _, _ = linear()
    is_heavy = np.arange(len(X)) % 2 == 0
    y = np.where(is_heavy, X[:, 0], X[:, 1]) > 0
    weights = np.where(is_heavy, 0.99, 0.01)
    assert MRMR(1).fit(X, y, sample_weight=weights).validation_.kept > 0.97
    assert MRMR(1).fit(X, y).validation_.kept < 0.85


def test_the_adjusted_columns_are_the_baseline():
    X, signal, rng = linear()
    found = MRMR(1, adjust=[0]).fit(X, signal + rng.normal(size=len(X)))
    assert found.validation_.baseline == pytest.approx(1 / 3, abs=0.06)
    assert found.validation_.kept == pytest.approx(2 / 3, abs=0.06)
    assert found.explained_ == pytest.approx(1 / 2, abs=0.07)
    assert found.design_.adjusted == ("x0",)


def test_the_folds_see_dates_and_labels_but_not_the_column_of_groups():
    rng = np.random.default_rng(0)
    when = pd.Timestamp("2020", tz="Asia/Tokyo") + pd.to_timedelta(
        rng.integers(9_000, size=600), "h"
    )
    X = pd.DataFrame({"site": np.arange(600) // 6, "when": when, "kind": rng.integers(9, size=600)})
    y = (when.dayofweek > 4) + (X["kind"] % 2) + rng.normal(size=600) / 5
    found = Sieve(2, categorical=["kind"]).fit(X, y.rename("sales"), groups="site")
    assert found.validation_.stability.to_dict() == {"when": 1, "kind": 1}
    assert found.validation_.kept > 0.85
    assert (found.design_.target, found.design_.groups) == (("sales",), "site")


def test_sparse_input_scores_as_dense_input_does():
    X, signal, _ = linear(rows=300)
    X[np.abs(X) < 1] = 0
    dense, stored = (MRMR(2).fit(form, signal > 0) for form in (X, sparse.csr_array(X)))
    assert stored.validation_ == dense.validation_


def test_a_long_table_is_validated_on_a_sample(monkeypatch):
    monkeypatch.setattr(fitted, "VALIDATION_ROWS", (300, 300))
    X, signal, rng = linear(rows=6_000)
    y = signal + 0.15 * X[:, 2] + rng.normal(size=len(X)) > 2
    score = InfoGain().fit(X, y).validation_
    assert score.n_rows <= 300
    assert score.kept == pytest.approx(roc_auc_score(y, signal), abs=3 * score.error)


@pytest.mark.parametrize("rows", [2, 3, 9, 10, 13])
@pytest.mark.parametrize("selector", [Sieve(), MRMR(), AllRelevant()], ids=repr)
def test_tiny_tables(selector, rows):
    X, signal, _ = linear(rows=rows, columns=3)
    for y, design in [(np.arange(rows) == 0, {}), (signal, {"order": np.arange(rows) // 4})]:
        selector.fit(X, y, **design)
        assert len(selector.explain()) == 3
        assert (selector.validation_.n_folds == 0) == (rows < 10) == np.isnan(selector.explained_)


def test_columns_that_only_keep_brings_in():
    X = pd.DataFrame({"row": range(40), "constant": 1})
    y = X["row"] > 19
    assert MRMR(keep=["row"]).fit(X, y).validation_.kept > 0.9
    found = MRMR(keep=["constant"]).fit(X, y)
    assert found.explain()["reason"].tolist() == ["identifier", "named in keep"]
    assert found.validation_.n_folds == 0


def test_a_very_wide_sparse_table_is_modelled_by_its_fullest_columns(monkeypatch):
    monkeypatch.setattr(validation, "MAX_CELLS", 300)
    X, signal, _ = linear(rows=300)
    X[:, 2:][np.abs(X[:, 2:]) < 1] = 0
    score = MRMR(1, keep=[5]).fit(sparse.csr_array(X), signal).validation_
    assert score.kept < 0.05 < 0.9 < score.all


def test_fit_and_transform_compute_nothing_and_a_pickle_holds_the_result(monkeypatch):
    X, signal, _ = linear(rows=200)
    with monkeypatch.context() as patch:
        patch.setattr(deferred, "validate", None)
        patch.setattr(fitted, "draw_sample", None)
        found = MRMR(2).fit(X, signal)
        found.transform(X)
    found.set_params(n_features=1)  # too late to matter
    saved = pickle.dumps(found)
    assert pickle.loads(saved).validation_ == MRMR(2).fit(X, signal).validation_
    assert not any(value.tobytes() in saved for value in X[:, 2:].ravel())


def test_a_change_to_a_small_table_changes_no_result():
    X, signal, _ = linear(rows=200)
    expected, found = MRMR(2).fit(X.copy(), signal.copy()), MRMR(2).fit(X, signal)
    X[:] = 0
    signal[:] = 0
    assert found.validation_ == expected.validation_


def test_a_change_to_a_large_array_is_an_error_that_a_pickle_survives():
    X, signal, _ = linear(rows=300, columns=500)
    found = MRMR(2).fit(X, signal)
    X[:, 7] *= 2
    for selector in (pickle.loads(pickle.dumps(found)), found):
        assert selector.transform(X).shape == (300, 2)
        with pytest.raises(InputError, match="changed in place"):
            selector.explain()


@pytest.mark.skipif(pd.__version__ < "3", reason="copy-on-write is the rule from pandas 3")
def test_a_change_to_a_large_frame_changes_no_result():
    X, signal, _ = linear(rows=300, columns=500)
    frame = pd.DataFrame(X)
    found = MRMR(2).fit(frame, signal)
    frame.iloc[:, :] = 0.0
    assert found.breakdown()["value"].equals(MRMR(2).fit(X, signal).breakdown()["value"])


def test_more_classes_than_the_ranking_has_indicators_are_told_apart():
    y = np.arange(2_000) % 100
    found = InfoGain(100).fit(np.eye(100)[y], y.astype(str))
    assert found.validation_.kept > 0.99  # four pairs that shared an indicator would cost 0.04
