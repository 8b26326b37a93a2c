"""An ID that repeats is used as groups, and a category that predicts stays a column."""

import numpy as np
import pandas as pd
import pytest

from featsieve import InfoGain

pytestmark = pytest.mark.filterwarnings("ignore::featsieve.FeatsieveWarning")

NAMINGS = {
    "text": lambda person: np.char.add("P", person.astype(str)),
    "integers": lambda person: person * 7 + 1_000,
    "categories": pd.Categorical,
}


def noise(rng, n_rows, n_columns):
    return pd.DataFrame(rng.normal(size=(n_rows, n_columns))).add_prefix("n")


def visits(rng, n_people=40, n_visits=10, spread=0.5):
    """Rows that lie around their person's values, and the person of each."""
    person = rng.integers(n_people, size=n_people * n_visits)
    return spread * noise(rng, len(person), 12) + rng.normal(size=(n_people, 12))[person], person


def used_as_groups(X, y):
    reasons = InfoGain().fit(X, y).explain().set_index("column")["reason"]
    return reasons.index[reasons == "used as groups"].tolist()


@pytest.mark.parametrize("naming", NAMINGS)
@pytest.mark.parametrize("target", ["constant", "varying number", "varying class"])
@pytest.mark.parametrize(("n_people", "n_visits"), [(40, 10), (300, 3), (30, 100)])
def test_an_id_is_found_whatever_its_name(naming, target, n_people, n_visits):
    rng = np.random.default_rng(0)
    X, person = visits(rng, n_people, n_visits)
    level = rng.normal(size=n_people)[person]
    varying = level + 0.5 * rng.normal(size=len(X))
    y = {"constant": level > 0, "varying number": varying, "varying class": varying > 0}[target]
    assert used_as_groups(X.assign(code=NAMINGS[naming](person)), y) == ["code"]


@pytest.mark.parametrize("n_people", [6, 10])
def test_few_groups_are_enough_only_under_the_name_of_an_id(n_people):
    rng = np.random.default_rng(0)
    X, person = visits(rng, n_people, 40)
    y = rng.normal(size=n_people)[person] + 0.4 * rng.normal(size=len(X))
    assert used_as_groups(X.assign(patient_id=person), y) == ["patient_id"]
    assert not used_as_groups(X.assign(species=NAMINGS["text"](person)), y)
    unlike = noise(rng, len(X), 12)  # the rows of a store share only their target's level
    assert not used_as_groups(unlike.assign(store_id=person), y)


def test_an_id_in_a_long_table_and_its_alias():
    rng = np.random.default_rng(0)
    X, person = visits(rng, 8_000, 3)
    X = X.assign(number=NAMINGS["text"](person), name=NAMINGS["text"](-person))
    y = rng.normal(size=8_000)[person] + rng.normal(size=len(X))
    assert used_as_groups(X, y) == ["number", "name"]


def test_the_warning_states_what_was_measured():
    rng = np.random.default_rng(0)
    X, person = visits(rng)
    y = rng.normal(size=40)[person] + 0.4 * rng.normal(size=len(X))
    warning = InfoGain().fit(X.assign(patient_id=person), y).warnings_[0]
    assert "'patient_id' looks like an ID" in warning
    assert "intraclass correlations of 0." in warning


@pytest.mark.parametrize("name", ["market_segment", "customer_segment", "paid"])
@pytest.mark.parametrize("is_balanced", [False, True])
def test_a_category_that_decides_the_target_stays(name, is_balanced):
    rng = np.random.default_rng(0)
    level = np.arange(800) % 40 if is_balanced else rng.integers(40, size=800)
    y = level % 2
    X = noise(rng, 800, 6).add(y, axis=0).assign(**{name: NAMINGS["text"](level)})
    assert not used_as_groups(X, y)


def test_a_name_settles_it_where_only_the_target_repeats():
    rng = np.random.default_rng(0)
    person = rng.integers(40, size=400)
    X = noise(rng, 400, 6).assign(PatientID=person)
    assert used_as_groups(X, rng.integers(2, size=40)[person]) == ["PatientID"]


@pytest.mark.parametrize("naming", NAMINGS)
@pytest.mark.parametrize(("n_areas", "spread"), [(30, 1.5), (200, 50), (1_200, 50)])
def test_areas_that_predict_the_target_stay(naming, n_areas, spread):
    rng = np.random.default_rng(0)
    X, area = visits(rng, n_areas, 3_600 // n_areas, spread)
    y = rng.normal(size=n_areas)[area] + rng.normal(size=len(X))
    assert not used_as_groups(X.assign(area=NAMINGS[naming](area)), y)


def test_a_measurement_that_the_other_columns_follow_stays():
    rng = np.random.default_rng(0)
    age = rng.integers(80, size=600)
    X = noise(rng, 600, 6).add(age / 5, axis=0).assign(age=age)
    assert not used_as_groups(X, age + 10 * rng.normal(size=600))
    assert not used_as_groups(X, age > 40)


def test_copied_rows_do_not_make_an_id_of_a_measurement():
    rng = np.random.default_rng(0)
    X = noise(rng, 300, 6).assign(price=rng.integers(1_000, size=300))
    rows = np.arange(300).repeat(3)
    assert not used_as_groups(X.iloc[rows], rng.integers(2, size=300)[rows])


def test_people_may_be_numbered_class_by_class():
    X, person = visits(np.random.default_rng(0))
    assert used_as_groups(X.assign(code=person), person >= 20) == ["code"]


def test_people_whose_visits_are_all_alike():
    X, person = visits(np.random.default_rng(0), spread=0)
    assert used_as_groups(X.assign(who=NAMINGS["text"](person)), person % 2) == ["who"]
