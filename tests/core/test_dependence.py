"""Groups, order and adjust, and what happens where they are not given."""

import numpy as np
import pandas as pd
import pytest
from core.samples import explained, picked
from scipy import sparse
from scipy.signal import lfilter
from sklearn.metrics import mutual_info_score

from featsieve import FCBF, InfoGain
from featsieve.preparation import coded_table
from featsieve.table import Dataset
from featsieve.table.scheme import Coding

pytestmark = pytest.mark.filterwarnings("ignore::featsieve.FeatsieveWarning")


def noise(rng, rows, columns):
    return pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("n")


def visits(seed=0, people=40, each=10):
    rng = np.random.default_rng(seed)
    person = rng.permutation(np.arange(people).repeat(each))
    X = noise(rng, len(person), 20) / 2 + rng.normal(size=(people, 20))[person]
    return X, rng.permutation(np.arange(people) % 2)[person], person


def inflation(X, y, **labels):
    return coded_table(Dataset(X, y, **labels), Coding()).scheme.evidence.inflation


def warns(fitted, word):
    return any(word in message for message in fitted.warnings_)


@pytest.mark.parametrize("people", [300, 5_000])
@pytest.mark.parametrize("alike", [0, 0.3, 1])
def test_groups_inflate_as_kishs_design_effect_says(alike, people):
    rng, person = np.random.default_rng(0), np.arange(people).repeat(8)
    X = noise(rng, len(person), 9) * np.sqrt(1 - alike)
    X += rng.normal(size=(people, 9))[person] * np.sqrt(alike)
    X["n0"] += 1e-6 * rng.random(len(person))  # or the rows of a group could be copies
    found = inflation(X, rng.integers(2, size=people)[person], groups=person)
    assert np.median(found) == pytest.approx(1 + 7 * alike, rel=0.12)


@pytest.mark.parametrize("echo", [0, 0.8])
def test_order_inflates_as_bartletts_formula_says(echo):
    rng = np.random.default_rng(0)
    X, time = lfilter([1], [1, -echo], noise(rng, 6_000, 10), axis=0), rng.permutation(6_000)
    found = inflation(X[time, 1:], X[time, 0], order=time)
    assert np.median(found) == pytest.approx((1 + echo**2) / (1 - echo**2), rel=0.15)


def test_noise_of_repeated_people_is_no_signal(make):
    X, y, person = visits()
    assert not warns(make().fit(X, y), "No column")
    fitted = make().fit(X, y, groups=person)
    assert warns(fitted, "No column")
    assert len(fitted.selected_) <= 1


def test_a_true_signal_among_repeated_people(make):
    X, y, person = visits()
    assert picked(make().fit(X.assign(n7=X.n7 + 3 * y), y, groups=person)) == ["n7"]


def test_a_relation_within_a_few_groups_is_confirmed():
    X, _, person = visits(people=10, each=60)
    rng = np.random.default_rng(1)
    y = X.n3 + rng.normal(size=10)[person] + rng.normal(size=600) / 2
    assert picked(InfoGain().fit(X, y, groups=person)) == ["n3"]


@pytest.mark.parametrize("seed", range(3))
def test_the_one_walk_that_drives_the_target_is_found(seed):
    rng = np.random.default_rng(seed)
    X = noise(rng, 600, 20).cumsum()
    y = X.n5 + rng.normal(size=600).cumsum() / 2
    assert picked(InfoGain().fit(X, y, order=pd.date_range("2020", periods=600))) == ["n5"]


@pytest.mark.parametrize(
    ("name", "naming"),
    [
        ("code", lambda person: [f"P{i}" for i in person]),
        ("code", lambda person: person * 7 + 1_000),
        ("code", pd.Categorical),
    ],
)
def test_an_id_that_repeats_is_used_as_groups(name, naming):
    X, y, person = visits()
    fitted = InfoGain().fit(X.assign(**{name: naming(person)}), y)
    assert explained(fitted)[name] == "used as groups"
    assert warns(fitted, repr(name))
    assert fitted.scores_[:-1] == pytest.approx(InfoGain().fit(X, y, groups=person).scores_)


def test_people_may_be_numbered_class_by_class():
    X, _, person = visits()
    assert (
        explained(InfoGain().fit(X.assign(code=person), person >= 20))["code"] == "used as groups"
    )


def test_a_measurement_that_decides_the_target_is_no_id():
    X = noise(np.random.default_rng(0), 600, 5)
    size = (6 * X.n0).round()
    fitted = InfoGain().fit(X.add(size, axis=0).assign(size=size), size > 0)
    assert fitted.scores_[-1] == pytest.approx(fitted.target_entropy_)


def test_people_whose_visits_are_all_alike():
    _, y, person = visits()
    X = noise(np.random.default_rng(0), 40, 5).iloc[person].assign(who=person.astype(str))
    assert warns(InfoGain().fit(X, y), "'who'")


@pytest.mark.parametrize("levels", [9, 60])
def test_a_category_that_decides_the_target_is_no_id(levels):
    rng = np.random.default_rng(0)
    smell = rng.integers(levels, size=900)
    assert picked(
        InfoGain().fit(noise(rng, 900, 5).assign(smell=smell.astype(str)), smell % 2)
    ) == ["smell"]


@pytest.mark.parametrize("rows", [100, 20_000])
@pytest.mark.parametrize(
    "shape", [np.cumsum, lambda x: x + np.linspace(0, 4, len(x)), lambda x: x.abs().cumsum()]
)
def test_drift_without_an_order_is_named(shape, rows):
    X = noise(np.random.default_rng(0), rows, 12).apply(shape)
    y = X.pop("n0")
    assert warns(InfoGain().fit(X, y), "order")
    assert not warns(InfoGain().fit(X, y, order=np.arange(rows)), "order")


@pytest.mark.parametrize("by", ["the number", "the class", "the class, twice", "a column"])
def test_a_sorted_file_does_not_drift(by):
    X = noise(np.random.default_rng(0), 4_000, 6)
    y = X.n0 + X.n1 + X.pop("n2") / 5
    y = y > 0 if "class" in by else y
    rows = np.lexsort((X.n0 if by == "a column" else y, X.index % 2 * ("twice" in by)))
    assert not InfoGain().fit(X.iloc[rows], y.iloc[rows]).warnings_


def batches(rows=600):
    rng = np.random.default_rng(0)
    X, batch = noise(rng, rows, 12), rng.integers(2, size=rows)
    y = rng.random(rows) < 0.2 + 0.6 * batch
    X += 2 * batch[:, None]
    return X.assign(marker=y - 3 * batch + rng.normal(size=rows), batch=batch), y


def test_what_an_adjusted_column_explains_is_no_signal(make):
    X, y = batches()
    fitted = make(adjust=["batch"]).fit(X, y)
    assert picked(fitted) == ["marker"]
    assert explained(fitted)["batch"] == "adjusted for"


def test_a_number_may_be_adjusted_for_beside_others():
    rng = np.random.default_rng(0)
    X, age, site = noise(rng, 1_500, 10), rng.uniform(-2, 2, 1_500), rng.integers(5, size=1_500)
    y = age**2 + site / 2 + X.n0 + X.n1 + rng.normal(size=1_500)
    X = X.assign(n1=X.n1 + age**2, n2=X.n2 + age**2, n3=X.n3 + site, age=age, site=site.astype(str))
    kept = picked(FCBF(adjust=["age", "site"]).fit(X, y))
    assert sorted(kept[:2]) == ["n0", "n1"]
    assert not {"n2", "n3"} & set(kept)


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
def test_adjusted_statistics_are_the_conditional_ones(store):
    X, y = batches(900)
    z, a = X.batch.to_numpy(), (X.marker + 3 * X.batch).round().clip(-1, 2).to_numpy()
    b = np.where(X.n0 - 2 * z > 0.5, 0, a).clip(0)
    table = coded_table(Dataset(store(np.c_[a, b, z]), y), Coding("all", adjust=[2]))
    stats, first = table.statistics(), np.array([0])

    def given_z(u, v):
        return sum(
            mutual_info_score(u[z == k], v[z == k]) * np.mean(z == k) for k in (0, 1)
        ) / np.log(2)

    assert stats.relevance == pytest.approx([given_z(a, y), given_z(b, y), 0])
    assert stats.su[0] == pytest.approx(2 * given_z(a, y) / (given_z(a, a) + given_z(y, y)))
    assert stats.mutual(first, 1) == pytest.approx([given_z(a, b)])
    entropies = given_z(a, a) + given_z(b, b)
    assert stats.uncertainty(first, 1) == pytest.approx([2 * given_z(a, b) / entropies])
    assert stats.joint(first, 1) == pytest.approx([given_z(10 * a + b, y)])
    assert stats.conditional(first, 1) == pytest.approx([given_z(10 * a + b, y) - given_z(b, y)])


def test_adjusting_for_noise_does_not_raise_a_relevance():
    X = noise(np.random.default_rng(0), 300, 4)
    y = X.n0 + 1.5 * X.pop("n3")
    truth = -np.log2(1 - 1 / 3.25) / 2
    assert 0.5 * truth < InfoGain(adjust=["n1", "n2"]).fit(X, y).scores_[0] < 1.2 * truth
