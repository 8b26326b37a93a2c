"""Under each study design, AllRelevant finds what was planted, and not what the design explains."""

import numpy as np
import pandas as pd
import pytest

from featsieve import AllRelevant, InfoGain

pytestmark = pytest.mark.filterwarnings("ignore::featsieve.FeatsieveWarning")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def noise(rng, rows, columns=12):
    return pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("n")


def found(X, y, adjust=None, **roles):
    return list(AllRelevant(fdr=0.005, adjust=adjust).fit(X, y, **roles).get_feature_names_out())


CONFOUNDERS = {
    "a curve and a product": lambda z, r: z.age**2 + z.age * z.sex,
    "a jump": lambda z, r: 3.0 * (z.age > 0.4),
    "a wave": lambda z, r: 2 * np.sin(5 * z.age),
    "sites": lambda z, r: 2 * r.normal(size=400)[z.site],
    "sites and wards": lambda z, r: r.normal(size=400)[z.site] + r.normal(size=20)[z.ward],
    "a slope for each ward": lambda z, r: z.age * r.normal(size=20)[z.ward],
}


@pytest.mark.parametrize("labels", [int, "category"])
@pytest.mark.parametrize("kind", CONFOUNDERS)
def test_what_the_adjusted_columns_explain_is_no_relation(kind, labels, rng):
    z = pd.DataFrame(rng.integers([2, 400, 20], size=(3_000, 3)), columns=["sex", "site", "ward"])
    z["age"] = rng.normal(size=3_000)
    effect = np.asarray(CONFOUNDERS[kind](z, rng))
    X = noise(rng, 3_000, 6)
    y = effect + 0.15 * X.n0 + rng.normal(size=3_000)
    X = X.add(effect, axis=0).join(z.astype({"site": labels, "ward": labels}))
    assert found(X, y, list(z)) == ["n0"]


@pytest.mark.parametrize("n_sites", [150, 400])
def test_a_counting_method_allows_for_hundreds_of_sites(n_sites, rng):
    X, site = noise(rng, 3_000), rng.integers(n_sites, size=3_000)
    effect = 2 * rng.normal(size=n_sites)[site]
    y = effect + 0.3 * X.n0 + rng.normal(size=3_000)
    X.iloc[:, 1:7] += effect[:, None]
    fitted = InfoGain(adjust=["site"]).fit(X.assign(site=pd.Categorical(site)), y)
    assert list(fitted.get_feature_names_out()) == ["n0"]


def test_a_slope_that_jumps_with_another_adjusted_column_is_no_relation(rng):
    z = noise(rng, 1_000, 2).add_prefix("z")
    effect = 2 * z.zn0 * (z.zn1 > 0)
    X = noise(rng, 1_000)
    y = effect + 0.3 * X.n0 + rng.normal(size=1_000)
    assert found(X.add(effect, axis=0).join(z), y, list(z)) == ["n0"]


@pytest.mark.parametrize(("n_people", "n_replicates"), [(30, 3), (12, 20)])
def test_replicates_of_paired_samples_are_no_new_evidence(n_people, n_replicates, rng):
    sample = np.arange(2 * n_people).repeat(n_replicates)
    after = sample % 2
    X = noise(rng, len(sample), 40) / 3 + rng.normal(size=(2 * n_people, 40))[sample]
    assert found(X.assign(n0=X.n0 + 4 * after), after, groups=sample // 2) == ["n0"]


def test_a_trait_of_a_person_is_found_though_some_visits_lack_it(rng):
    person = np.arange(60).repeat(4)
    trait = rng.normal(size=60)[person]
    X = noise(rng, 240).assign(n0=np.where(rng.random(240) < 0.1, np.nan, trait))
    assert found(X, 2 * trait + rng.normal(size=240), groups=person) == ["n0"]


def test_a_jump_in_time_that_all_columns_share_is_no_relation(rng):
    level = 5.0 * (np.arange(600) > 350)
    X = noise(rng, 600, 40)
    y = level + 0.5 * X.n0 + rng.normal(size=600)
    assert found(X.add(level, axis=0), y, order=np.arange(600)) == ["n0"]


def test_a_batch_that_holds_only_controls(rng):
    batch = rng.random(400) < 0.4
    y = batch & (rng.random(400) < 0.5)
    X = noise(rng, 400, 60).mul(1 + 2 * batch, axis=0)
    assert found(X.assign(n0=X.n0 + 4 * y, batch=batch), y, ["batch"]) == ["n0"]


def test_a_column_that_acts_only_with_an_adjusted_one(rng):
    X, sex = noise(rng, 1_000), rng.choice([-1, 1], 1_000)
    y = 0.3 * X.n0 * sex + rng.normal(size=1_000)
    told = AllRelevant(fdr=0.005, adjust=["sex"]).fit(X.assign(sex=sex), y).explain()
    assert told.query("kept").remark.tolist() == ["together with an adjusted column"]


def test_a_column_that_decides_only_the_exposure_is_unrelated_to_a_rate(rng):
    X = noise(rng, 5_000)
    years = 1 / (1 + np.exp(-2 * X.n1))
    claims = rng.poisson(0.4 * years * np.exp(0.3 * X.n0))
    assert found(X, claims / years, sample_weight=years) == ["n0"]


@pytest.mark.parametrize("adjust", [None, ["n2"]])
def test_a_column_that_decides_only_the_follow_up_is_unrelated_to_survival(adjust, rng):
    X = noise(rng, 2_000)
    time = rng.exponential(np.exp(-0.3 * X.n0 - X.n2 * bool(adjust)))
    end = np.exp(1.5 * X.n1)
    y = pd.DataFrame({"time": np.minimum(time, end), "event": time < end})
    told = AllRelevant(fdr=0.005, adjust=adjust, target="survival").fit(X, y).explain()
    assert told.query("kept")[["column", "direction"]].to_numpy().tolist() == [["n0", "falls"]]


def test_several_targets(rng):
    X = noise(rng, 600)
    y = pd.DataFrame({"a": X.n0 + noise(rng, 600).n0, "b": X.n1 + noise(rng, 600).n0 > 0})
    assert found(X, y) == ["n0", "n1"]


def test_grades_are_tested_in_their_order(rng):
    X, grade = noise(rng, 300), rng.integers(8, size=300)
    X["n0"] += 0.1 * grade
    ordered = pd.Series(pd.Categorical.from_codes(grade, list("hcafbgde"), ordered=True))
    p_values = [AllRelevant().fit(X, y).path_[:1] for y in (ordered, ordered.astype(str))]
    assert p_values[0][0] < min([*p_values[1], 1]) / 5


def test_five_samples_against_five(rng):
    X, y = noise(rng, 10, 200), np.arange(10) % 2
    X.iloc[:, :10] += 8 * y[:, None]
    assert found(X, y) == list(X.columns[:10])


def test_a_target_that_varies_within_groups_is_tested_within_them(rng):
    person = np.arange(100).repeat(4)
    X, level = noise(rng, 400), 2 * rng.normal(size=100)[person]
    constant = rng.normal(size=(100, 2))[person]
    y = level + 0.5 * X.n0 + 2 * constant[:, 0] + rng.normal(size=400)
    X = X.assign(n1=X.n1 + level, related=constant[:, 0], unrelated=constant[:, 1])
    assert found(X, y, groups=person) == ["n0", "related"]


def test_rows_that_are_alone_in_their_groups_still_count(rng):
    X = noise(rng, 500)
    groups = np.append(np.arange(490), np.arange(10))
    assert found(X, 0.3 * X.n0 + rng.normal(size=500), groups=groups) == ["n0"]


def test_a_target_that_is_constant_in_groups_is_tested_between_them(rng):
    person = np.arange(60).repeat(10)
    X, y = noise(rng, 600) / 3 + rng.normal(size=(60, 12))[person], person % 2
    X["n0"] += 2 * y
    assert len(found(X, y)) > 2
    assert found(X, y, groups=person) == ["n0"]


def test_shared_drift_is_no_signal_but_a_season_and_shared_steps_are(rng):
    steps, month = noise(rng, 600), np.arange(600) % 12
    y = (0.4 * steps.n0 + rng.normal(size=600)).cumsum() + 3 * np.sin(np.pi * month / 6)
    X = steps.cumsum().assign(month=month)
    assert len(found(X, y)) > 5
    assert found(X, y, order=np.arange(600)) == ["n0", "month"]


def test_lags_of_the_target_are_a_signal_only_if_it_has_a_memory(rng):
    for memory, expected in (0, []), (1, ["last", "week", "mean"]):
        steps = pd.Series(rng.normal(size=900))
        y = steps + memory * steps.cumsum()
        lags = {"last": y.shift(1), "week": y.shift(7), "mean": y.shift(1).rolling(8).mean()}
        X = noise(rng, 900).cumsum().assign(**lags)
        assert found(X, y, order=np.arange(900)) == expected


def test_a_panel(rng):
    shop, week = np.divmod(np.arange(1_500), 75)
    walks = rng.normal(size=(20, 75, 7)).cumsum(axis=1) + rng.normal(size=(75, 7)).cumsum(axis=0)
    X = noise(rng, 1_500)
    X.iloc[:, 6:] = walks.reshape(1_500, 7)[:, :6]
    y = walks[..., 6].ravel() + 0.2 * X.n0
    assert found(X, y, groups=shop, order=week) == ["n0"]


@pytest.mark.parametrize("design", ["plain", "adjust", "groups", "order", "panel", "weights"])
def test_no_order_of_rows_or_columns_and_no_name_of_a_level_matters(design, rng):
    X = noise(rng, 400, 5).assign(kind=rng.integers(5, size=400), zip=rng.integers(90, size=400))
    y = X.n0 * X.n1 + X.n2 / 4 + X.kind / 5 + X.zip % 2 + rng.normal(size=400)
    roles = {
        "groups": {"groups": np.arange(400) // 8},
        "order": {"order": np.arange(400) // 2},
        "panel": {"groups": np.arange(400) % 8, "order": np.arange(400) // 8},
        "weights": {"sample_weight": rng.lognormal(size=400)},
    }.get(design, {})

    def q_values(rows, columns, name):
        table = X.assign(kind=X.kind.map(name), zip=X.zip.map(name)).iloc[rows][columns]
        selector = AllRelevant(adjust=["n3", "n4"] if design == "adjust" else None)
        selector.fit(table, y.iloc[rows], **{role: own[rows] for role, own in roles.items()})
        return np.log(selector.explain().set_index("column").q_value[list(X)].to_numpy())

    first = q_values(np.arange(400), list(X), lambda level: f"a{level}")
    second = q_values(rng.permutation(400), list(X)[::-1], lambda level: f"b{level * 7 % 97}")
    assert first == pytest.approx(second, rel=1e-3, abs=1e-3)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("rows", [2, 3, 5, 40])
@pytest.mark.parametrize("design", ["plain", "adjust", "groups", "order", "panel"])
def test_tiny_and_degenerate_tables_give_q_values(design, rows, rng):
    X = noise(rng, rows, 3).assign(one=1.0, gaps=np.nan, kind=rng.choice(list("abc"), rows))
    X.loc[0, ["gaps", "n1"]] = 1, np.inf
    roles = {"groups": np.arange(rows) // 2, "order": np.arange(rows) % 20}
    roles = roles if design == "panel" else {k: v for k, v in roles.items() if k == design}
    adjust = ["n1", "one", "gaps", "kind"] if design == "adjust" else None
    for y in (np.arange(rows) % 2, X.n0 + 0.5):
        q_values = AllRelevant(adjust=adjust).fit(X, y, **roles).explain().q_value
        assert q_values.between(0, 1).all()
