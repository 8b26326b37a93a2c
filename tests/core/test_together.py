"""Sets of columns that stand or fall as one."""

import numpy as np
import pandas as pd
import pytest
from core.samples import explained, picked

from featsieve import MRMR, FeatsieveWarning, OptionError

REGION = [f"region_{level}" for level in "abcd"]
COLOUR = [f"colour_{level}" for level in "rgb"]


def table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(600, 4)), columns=["age", "dose", "n1", "n2"])
    X = X.assign(region=rng.choice(list("abcd"), 600), colour=rng.choice(list("rgb"), 600))
    y = 3 * (X.region == "b") + 0.8 * X.age + 0.6 * X.dose + rng.normal(size=600) > 1
    return pd.get_dummies(X), y


@pytest.mark.filterwarnings("ignore:n_features is")
@pytest.mark.parametrize("size", [None, 2, 4, 6, 7, 11])
def test_a_set_is_kept_whole_or_not_at_all(make, size):
    found = make(n_features=size, together=[REGION, COLOUR]).fit(*table())
    kept = picked(found)
    assert len(set(kept)) == len(kept) == len(found.path_) == (size or len(kept))
    assert all(
        set(members) <= set(kept) or not set(members) & set(kept) for members in (REGION, COLOUR)
    )


def test_the_others_say_which_pick_brought_them():
    found = MRMR(5, together=[REGION]).fit(*table())
    assert picked(found) == ["region_b", "region_a", "region_c", "region_d", "age"]
    assert explained(found)["region_a"] == "together with"
    assert explained(found, "related_to")["region_a"] == "region_b"


def test_a_set_that_does_not_fit_is_named_and_gives_way():
    with pytest.warns(FeatsieveWarning, match="no room for the set of 'region_b'"):
        found = MRMR(2, together=[REGION]).fit(*table())
    assert picked(found) == ["age", "dose"]
    assert explained(found)["region_b"] == "its set does not fit"


def test_a_cap_counts_each_column_of_a_set_and_adds_only_the_methods_own_picks():
    with pytest.warns(FeatsieveWarning, match="max_features is 3, which leaves no room for"):
        found = MRMR(max_features=3, together=[REGION]).fit(*table())
    own_picks = picked(MRMR().fit(*table()))
    assert picked(found) == [name for name in own_picks if name not in REGION][:3]
    assert picked(MRMR(max_features=4, together=[REGION]).fit(*table()))[0] == "region_b"


def test_keeping_one_keeps_its_set_and_a_constant_member_comes_too():
    X, y = table()
    found = MRMR(keep=["colour_g"], together=[[*COLOUR, "never"]]).fit(X.assign(never=0), y)
    assert {*COLOUR, "never"} < set(picked(found))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"together": [REGION], "adjust": ["region_a"]}, "both together and adjust"),
        ({"keep": ["age"], "adjust": ["age"]}, "both keep and adjust"),
        ({"together": REGION}, "takes lists of columns"),
        ({"together": [["age", "doze"]]}, "Did you mean 'dose'"),
        ({"together": [["age", "dose"], ["dose", "n1"]]}, "'dose' in two sets"),
        (
            {"together": [REGION], "keep": ["region_a"], "n_features": 3},
            "4 columns with their sets",
        ),
        ({"together": [range(11)], "n_features": 3}, "each set of together is larger"),
        ({"together": [range(11)], "max_features": 3}, "each set of together is larger"),
        ({"together": [REGION], "keep": ["region_a"], "max_features": 3}, "with their sets"),
    ],
)
def test_mistakes(options, message):
    with pytest.raises(OptionError, match=message):
        MRMR(**options).fit(*table())
