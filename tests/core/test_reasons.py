"""Each claim of `explain`, checked against a naive measurement."""

import numpy as np
import pandas as pd
import pytest
from core.samples import explained, table_t
from scipy.special import expit
from scipy.stats import spearmanr
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, mutual_info_score

from featsieve import CMIM, FCBF, MRMR, SUP, InfoGain, ReliefF, Sieve

pytestmark = pytest.mark.filterwarnings("ignore::featsieve.FeatsieveWarning")


def planted(seed, rows=1_500):
    """a, b and weak drive y. The twin repeats a, and the cousin is a little like it."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 14))).add_prefix("noise")
    X = X.rename(columns={"noise0": "a", "noise1": "b", "noise2": "weak"})
    y = 2 * X.a - 1.5 * X.b + 0.6 * X.weak + rng.logistic(size=rows) > 0
    X["twin"] = 10 * X.a + rng.normal(size=rows)
    X["cousin"] = 0.35 * X.a + rng.normal(size=rows) > 0
    for j in range(4):
        X[f"noise_level{j}"] = rng.integers(3 + 3 * j, size=rows).astype(str)
    return X, y


@pytest.mark.parametrize("seed", range(2))
def test_every_reason_is_borne_out(make, seed):
    X, y = planted(seed)
    for found in (make().fit(X, y), make(n_features=12).fit(X, y)):
        told = found.explain().set_index("column")
        for name, other in told["related_to"][told["reason"] == "redundant"].items():
            assert abs(spearmanr(X[name], X[other])[0]) > 0.7
        adding = told[told["reason"] == "adds information"]
        assert (adding["gain"] > 0).all()
        noise = told[told.index.str.startswith("noise")]
        assert "adds information" not in set(noise["reason"][noise["q_value"] > 0.05])
        assert (noise["gain"].fillna(0) < 0.01).all()
        assert told["gain"][told["kept"]].notna().sum() > 0
        assert (told["q_value"][told["reason"] == "no signal"] > 0.05).all()
        assert told["direction"][["a", "b", "twin"]].tolist() == ["rises", "falls", "rises"]
        assert 0 < found.explained_ < 0.55  # the true model explains 0.47


def test_a_column_that_fcbf_drops_for_an_unlike_one_is_displaced():
    told = FCBF().fit(*planted(0)).explain().set_index("column")
    assert told.loc["cousin", "reason"] == "displaced"
    assert told.loc["cousin", "related_to"] in ("a", "twin")
    assert "redundant" in set(told["reason"][["a", "twin"]])


def test_dropped_columns_are_told_apart_by_what_they_would_add():
    X, y = planted(0, 4_000)
    told = CMIM(2).fit(X.drop(columns="twin"), y).explain().set_index("column")
    assert told["reason"][["weak", "cousin"]].tolist() == ["below the cut", "adds too little"]
    assert told.loc["weak", "gain"] > 0.01
    assert told.loc["cousin", "gain"] == 0


def test_noise_that_fills_a_size_is_called_what_it_is():
    told = SUP(10).fit(*planted(0)).explain()
    noise = told[told["kept"] & told["column"].str.startswith("noise")]
    assert len(noise)
    assert set(noise["remark"]) == {"within chance"}
    assert "adds information" not in set(noise["reason"])


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("seed", range(3))
def test_gains_agree_with_a_logistic_regression_on_new_rows(seed, classes):
    rng = np.random.default_rng(seed)
    X = rng.integers(4, size=(24_000, 5))
    X[:, 1] = np.where(rng.random(len(X)) < 0.5, X[:, 0], X[:, 1])
    logits = sum(rng.normal(size=(4, classes))[X[:, j]] for j in range(3))
    y = np.argmax(logits + rng.gumbel(size=logits.shape), axis=1)
    seen, new = slice(6_000), slice(6_000, None)
    found = MRMR(5, categorical="all").fit(X[seen], y[seen])
    losses = [log_loss(y[new], np.tile(np.bincount(y) / len(y), (18_000, 1)))]
    for count in range(1, 6):
        flags = np.eye(4)[X[:, found.selected_[:count]]].reshape(len(X), -1)
        model = LogisticRegression().fit(flags[seen], y[seen])
        losses.append(log_loss(y[new], model.predict_proba(flags[new])))
    gains = found.explain()["gain"][found.selected_]
    assert gains.tolist() == pytest.approx(-np.diff(losses) / np.log(2), abs=0.03, rel=0.2)
    assert found.explained_ == pytest.approx(1 - losses[-1] / losses[0], abs=0.04)


def test_gains_are_conditional_information_where_cells_are_full():
    X, y = table_t(200)
    gains = explained(CMIM(4).fit(X.assign(copy=X.a), y), "gain")
    # Least squares never predicts a chance of exactly 0, so a little goes to the second column.
    assert gains.tolist() == pytest.approx([0.5488, 0.4512, 0, 0], abs=0.03)
    assert gains.sum() == pytest.approx(1, abs=0.005)


def test_columns_that_matter_only_together_have_their_gain():
    X = np.random.default_rng(0).integers(2, size=(600, 6)) > 0
    y = X[:, :2].sum(axis=1) % 2
    assert mutual_info_score(X[:, 0], y) < 0.01
    found = ReliefF(2).fit(X, y)
    assert found.explained_ > 0.95
    assert "informative as a pair" in set(explained(found))


@pytest.mark.parametrize("seed", range(5))
def test_noise_explains_nothing_however_it_was_searched(seed):
    rng = np.random.default_rng(seed)
    found = CMIM(10).fit(rng.normal(size=(60, 1_000)), np.arange(60) % 2)
    assert found.explained_ == 0


def test_directions():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(4_000, 4)), columns=["up", "down", "bowl", "noise"])
    flag, word = rng.random((2, 4_000)) < 0.5
    flag[0] = True
    y = X.up - X.down + X.bowl**2 - flag + word + rng.normal(size=4_000) / 2
    X = X.assign(flag=flag, word=np.where(word, "b", "a"), up=X.up.mask(y > 3.5))
    X["nullable"] = pd.array(flag, "boolean")
    X["day"] = pd.Timestamp("2020") + pd.to_timedelta(X.down * 100, unit="D")
    expected = ["rises", "falls", "", "", "falls", "", "falls", "falls"]
    high = y > y.median()
    later_is_high = pd.Categorical.from_codes(high.astype(int), ["mild", "grave"], ordered=True)
    for target in (y, high, np.where(high, "yes", "no"), np.where(high, 7, -1), later_is_high):
        for rows in (np.arange(4_000), np.argsort(~high, kind="stable")):
            found = InfoGain().fit(X.iloc[rows], pd.Series(target).array[rows])
            assert explained(found, "direction").tolist() == expected
    names = pd.qcut(y, 3, labels=["x", "y", "z"]).astype(str)
    assert set(explained(InfoGain().fit(X, names), "direction")) == {""}


def test_numbers_that_only_relieff_sees_are_not_called_chance():
    X = np.random.default_rng(0).normal(size=(500, 6))
    told = ReliefF(3).fit(X, X[:, 0] * X[:, 1] > 0).explain()
    assert set(told["remark"][:2]) == {"stands out only beside other columns"}
    assert told["remark"][2:][told["kept"]].tolist() == ["within chance"]


def test_gains_and_directions_allow_for_the_adjusted_columns():
    rng = np.random.default_rng(0)
    batch, own = rng.integers(2, size=3_000), rng.normal(size=3_000)
    y = 5 * batch - 2.5 - own + rng.logistic(size=3_000) > 0
    X = pd.DataFrame({"batch": batch, "dose": 3 * batch + own, "echo": batch + own[::-1]})
    assert spearmanr(X.dose, y)[0] > 0.3
    told = MRMR(2, adjust=["batch"]).fit(X, y).explain().set_index("column")
    assert told.loc["dose", "direction"] == "falls"
    by_batch = log_loss(y, np.array([y[batch == b].mean() for b in (0, 1)])[batch])
    by_both = log_loss(y, expit(5 * batch - 2.5 - own))
    assert told.loc["dose", "gain"] == pytest.approx((by_batch - by_both) / np.log(2), rel=0.15)
    assert told.loc["echo", "gain"] == 0


@pytest.mark.parametrize("form", ["repeats", "survey weights", "even weights"])
def test_weights_and_repeats_make_no_gain(form):
    X, y = planted(0, 300)
    rows = np.arange(300).repeat(4 if form == "repeats" else 1)
    weights = {"survey weights": np.arange(300) + 1_000.0, "even weights": np.full(300, 50)}
    plain, told = (
        MRMR(12).fit(X.iloc[at], y.iloc[at], sample_weight=own).explain()
        for at, own in [(slice(None), None), (rows, weights.get(form))]
    )
    assert not told["gain"][told["column"].str.startswith("noise")].any()
    assert told["gain"].sum() == pytest.approx(plain["gain"].sum(), abs=0.08)


def test_a_trend_too_weak_for_a_cut_is_kept_by_a_ranker_and_has_its_direction():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2_000, 30))
    y = 2 * X[:, 0] - 0.25 * X[:, 1:9].sum(axis=1) + rng.logistic(size=2_000) > 0
    found = InfoGain().fit(X, y)
    told = found.explain()
    assert (told["kept"] & (told["relevance"] == 0)).any()
    assert told["kept"].tolist() == (told["q_value"] <= 0.05).tolist()
    assert set(told["direction"][1:9][told["kept"]]) == {"falls"}
    assert found.stop_.startswith(f"{told['kept'].sum()} columns show a signal")


def test_codes_get_no_slope_and_a_column_with_its_own_gain_is_no_mere_partner():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(1_400, 2)), columns=["a", "b"])
    X["code"] = rng.integers(30, size=1_400)
    y = 2 * X.a + X.a * X.b + rng.normal(size=30)[X.code] + rng.normal(size=1_400) / 2
    told = Sieve(3).fit(X, y).explain().set_index("column")
    assert told.loc["a", "reason"] == "most relevant"
    assert told["effect"].notna().tolist() == [True, True, False]


def test_the_best_of_many_noise_columns_is_seldom_said_to_add_information():
    misled = 0
    for seed in range(6):
        X = np.random.default_rng(seed).normal(size=(100, 500))
        y = X[:, 0] + np.random.default_rng(seed + 50).normal(size=100)
        misled += "adds information" in set(explained(CMIM(4).fit(X, y))[1:])
    assert misled <= 1
