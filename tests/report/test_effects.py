"""Effects and their intervals, against statsmodels and against the truth of simulations."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.signal import lfilter
from scipy.special import expit, ndtr
from statsmodels.discrete.conditional_models import ConditionalLogit

from featsieve import AllRelevant
from featsieve.inference.effects import (
    HAZARD_RATIO,
    ODDS_RATIO,
    SLOPE,
    EffectModel,
    effects,
    estimate_effect,
    time_blocks,
)
from featsieve.preparation import coded_table
from featsieve.sample import draw_sample
from featsieve.table import Dataset
from featsieve.table.codebook import Coding

ENDS = ["effect", "effect_low", "effect_high"]


def effects_of(X, y, adjust=(), target="auto", **roles):
    adjusted = [X.columns.get_loc(name) for name in adjust]
    coding = Coding(target=target, adjust=adjusted or None)
    stats = coded_table(Dataset(X, y, **roles), coding).statistics()
    columns = np.arange(X.shape[1])
    found = effects(draw_sample(stats, columns, 100_000, 0), columns, adjusted)
    return found.set_axis(X.columns)


def study(n_rows=400, n_sites=4):
    """A table, and a target of each kind that depends on it."""
    rng = np.random.default_rng(0)
    site = np.arange(n_rows) % n_sites
    age = rng.normal(60, 10, n_rows)
    X = pd.DataFrame(
        {
            "dose": 1e6 * (rng.normal(size=n_rows) + age / 20),
            "smoker": rng.choice(["yes", "no"], n_rows),
            "age": age,
            "site": [f"s{number}" for number in site],
        }
    )
    risk = X["dose"] / 2e6 + (X["smoker"] == "yes") + age / 30 + np.sin(site) - 4
    times = rng.exponential(10 / np.exp(risk)).round() + 1  # many are tied
    targets = {
        "numeric": 1e9 * (risk + rng.normal(size=n_rows)),
        "classes": pd.Series(np.where(rng.random(n_rows) < expit(risk), "sick", "healthy")),
        "survival": pd.DataFrame({"time": times, "event": rng.random(n_rows) < 0.7}),
    }
    X.loc[::11, ["dose", "smoker"]] = np.nan
    X.loc[::13, "age"] = np.nan
    return X, targets


def by_statsmodels(X, y, kind, column, adjust, strata=None):
    values = X[column]
    values = values / values.std() if column == "dose" else values.map({"yes": 1.0, "no": 0.0})
    indicators = [pd.get_dummies(X[list(adjust)], drop_first=True)] if adjust else []
    design = pd.concat([values, *indicators], axis=1).dropna().astype(float)
    y = y.loc[design.index]
    if kind == "survival":
        strata = None if strata is None else X.loc[design.index, strata]
        fit = sm.PHReg(y["time"], design, status=y["event"], strata=strata).fit()
    elif kind == "classes":
        fit = sm.Logit(y == "sick", design.assign(one=1.0)).fit(disp=False)
    else:
        fit = sm.OLS(y, design.assign(one=1.0)).fit()
    ends = np.array([np.asarray(fit.params)[0], *np.asarray(fit.conf_int())[0]])
    return ends if kind == "numeric" else np.exp(ends)


@pytest.mark.parametrize("adjust", [(), ("age", "site")])
@pytest.mark.parametrize(
    ("kind", "measure"), [("numeric", SLOPE), ("classes", ODDS_RATIO), ("survival", HAZARD_RATIO)]
)
def test_effects_agree_with_statsmodels(kind, measure, adjust):
    X, targets = study()
    found = effects_of(X, targets[kind], adjust, kind)
    for column in ("dose", "smoker"):
        expected = by_statsmodels(X, targets[kind], kind, column, adjust)
        assert found.loc[column, ENDS].tolist() == pytest.approx(expected, rel=1e-5)
    assert found.loc["dose", "effect_unit"] == f"{measure} per SD"
    assert found.loc["smoker", "effect_unit"] == f"{measure} for yes vs no"
    assert found.loc["site", "effect_unit"] == ""
    assert found.loc["site", ENDS].isna().all()


@pytest.mark.parametrize(
    ("kind", "n_rows", "n_sites"),
    [("numeric", 600, 150), ("classes", 2_400, 32), ("survival", 400, 40)],
)
def test_many_adjusted_levels_agree_with_indicators_or_strata(kind, n_rows, n_sites):
    X, targets = study(n_rows, n_sites)
    found = effects_of(X, targets[kind], ["age", "site"], kind).loc["dose", ENDS]
    if kind == "survival":
        expected = by_statsmodels(X, targets[kind], kind, "dose", ["age"], strata="site")
    else:
        expected = by_statsmodels(X, targets[kind], kind, "dose", ["age", "site"])
    assert found.tolist() == pytest.approx(expected, rel=1e-5)


def test_copied_rows_do_not_narrow_an_interval():
    X, targets = study()
    once = effects_of(X, targets["classes"]).loc["dose", ENDS]
    thrice = effects_of(pd.concat([X] * 3), pd.concat([targets["classes"]] * 3)).loc["dose", ENDS]
    assert thrice.tolist() == pytest.approx(once.tolist(), rel=0.01)


def model_of(measure, outcome, **given):
    n_rows = len(outcome)
    defaults = {
        "weights": np.ones(n_rows),
        "confounders": np.zeros((n_rows, 0)),
        "strata": np.zeros(n_rows, int),
    }
    return EffectModel(measure, np.asarray(outcome, float), **defaults | given)


def test_matched_pairs_give_the_conditional_odds_ratio():
    pair, is_case = np.divmod(np.arange(120), 2)
    values = np.random.default_rng(0).normal(size=120) + 0.7 * is_case + pair
    expected = ConditionalLogit(is_case, values[:, None], groups=pair).fit(method="newton")
    found = estimate_effect(values, model_of(ODDS_RATIO, is_case, strata=pair))
    assert np.log(found.estimate) == pytest.approx(expected.params[0], rel=1e-4)


@pytest.mark.parametrize("measure", [ODDS_RATIO, HAZARD_RATIO])
@pytest.mark.parametrize("n_exceptions", [0, 10])
def test_a_flag_that_separates_gets_a_finite_penalised_ratio(measure, n_exceptions):
    flag = np.arange(60) >= 30
    events = flag | (np.arange(60) < n_exceptions)
    durations = 60.0 - np.arange(60) if measure == HAZARD_RATIO else None
    found = estimate_effect(flag * 1.0, model_of(measure, events, durations=durations))
    assert found.is_penalised
    assert 1 < found.low < found.estimate < found.high < 1e7


def test_a_batch_of_controls_alone_changes_nothing():
    rng = np.random.default_rng(0)
    values = rng.normal(size=300)
    in_batch = np.arange(300) < 100
    events = (rng.random(300) < expit(values)) & ~in_batch
    found = estimate_effect(values, model_of(ODDS_RATIO, events, confounders=in_batch[:, None]))
    expected = estimate_effect(values[100:], model_of(ODDS_RATIO, events[100:]))
    assert not found.is_penalised
    assert (found.estimate, found.low) == pytest.approx((expected.estimate, expected.low), 1e-5)


def test_a_column_that_an_adjusted_one_determines_has_no_effect():
    X, targets = study()
    found = effects_of(X.assign(months=12 * X["age"]), targets["numeric"], ["age"])
    assert found.loc["months", ENDS].isna().all()


@pytest.mark.parametrize("design", ["groups", "weights", "order"])
@pytest.mark.parametrize("measure", [SLOPE, ODDS_RATIO, HAZARD_RATIO])
def test_intervals_cover_the_truth_where_rows_are_not_alike(measure, design):
    truth, n_rows, n_runs = 0.7, 200, 200
    covered = 0
    for seed in range(n_runs):
        rng = np.random.default_rng(seed)
        draws = rng.normal(size=(2, n_rows))
        if design == "groups":
            groups = np.arange(n_rows) // 10
            draws = 0.6 * draws + 0.8 * rng.normal(size=(2, n_rows))[:, groups]
            given = {"clusterings": (groups,)}
        elif design == "order":
            draws = lfilter([0.6], [1, -0.8], draws)
            given = {"clusterings": (time_blocks(np.arange(n_rows)),)}
        else:
            given = {"weights": rng.lognormal(0, 1, n_rows)}
        values, noise = draws
        if measure == SLOPE:
            outcome = truth * values + noise
        elif measure == ODDS_RATIO:
            outcome = ndtr(noise) < expit(truth * values)
        else:
            outcome = np.ones(n_rows)
            given["durations"] = -np.log(ndtr(noise)) / np.exp(truth * values)
        found = estimate_effect(values, model_of(measure, outcome, **given))
        covered += found.low < (truth if measure == SLOPE else np.exp(truth)) < found.high
    assert 0.91 <= covered / n_runs <= 0.99


@pytest.mark.filterwarnings("ignore::featsieve.FeatsieveWarning")
@pytest.mark.parametrize("kind", ["numeric", "classes", "survival"])
@pytest.mark.parametrize(("within", "direction"), [(-1, "falls"), (1, "rises")])
def test_an_effect_that_opposes_the_direction_is_said_to_be_across_groups(kind, within, direction):
    rng = np.random.default_rng(0)
    groups = np.arange(1_000) // 20
    level = 3 * rng.normal(size=50)[groups]
    own = rng.normal(size=1_000)
    z = level + 2 * within * own + rng.normal(size=1_000)
    survival = pd.DataFrame({"time": np.exp(z / 3), "event": rng.random(1_000) < 0.8})
    y = {"numeric": z, "classes": z > 0, "survival": survival}[kind]
    row = AllRelevant().fit((level + own)[:, None], y, groups=groups).explain().iloc[0]
    assert row.direction == direction
    assert row.effect_unit.endswith("per SD across groups" if within < 0 else "per SD")


@pytest.mark.parametrize("n_times", [3, 8, 400])
def test_a_shared_drift_is_no_effect(n_times):
    rng = np.random.default_rng(0)
    order = np.arange(400) * n_times // 400
    drift = 8 * order / n_times
    X = pd.DataFrame(rng.normal(size=(400, 100)) + drift[:, None])
    y = drift + X[0] + rng.normal(size=400)
    found = effects_of(X, y, order=order)
    trend = np.vander(order / n_times, 4) if n_times > 12 else np.eye(n_times)[order]
    expected = sm.OLS(y, np.c_[X[0] / X[0].std(), trend]).fit().params.iloc[0]
    assert found["effect"][0] == pytest.approx(expected)
    assert ((found["effect_low"] < 0) & (found["effect_high"] > 0))[1:].mean() > 0.88


def test_an_ordered_category_is_compared_in_its_own_order():
    is_high = np.arange(100) % 2
    X = pd.DataFrame({"risk": pd.Categorical.from_codes(is_high, ["low", "high"], ordered=True)})
    found = effects_of(X, 3 * is_high + np.arange(100) // 2 / 50).loc["risk"]
    assert found["effect_unit"] == "slope for high vs low"
    assert found["effect"] == pytest.approx(3)
