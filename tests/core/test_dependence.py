"""Every selector under groups, order and adjust."""

import numpy as np
import pandas as pd
import pytest
from core.samples import explained, picked
from scipy import sparse
from sklearn.metrics import mutual_info_score

from featsieve import FCBF, InfoGain
from featsieve.preparation import coded_table
from featsieve.table import Dataset
from featsieve.table.codebook import Coding

pytestmark = pytest.mark.filterwarnings("ignore::featsieve.FeatsieveWarning")


def noise(rng, rows, columns):
    return pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("n")


def visits(seed=0, people=40, each=10):
    rng = np.random.default_rng(seed)
    person = rng.permutation(np.arange(people).repeat(each))
    X = noise(rng, len(person), 20) / 2 + rng.normal(size=(people, 20))[person]
    return X, rng.permutation(np.arange(people) % 2)[person], person


def warns(fitted, word):
    return any(word in message for message in fitted.warnings_)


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
