"""Agreement with the recorded answers of Weka, praznik and MUFS."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from naive.binning import bins

from featsieve import CFS, CMIM, FCBF, JMI, MRMR, InfoGain, MDLDiscretizer, ReliefF
from featsieve import SymmetricUncertainty as SU

SHARED = Path(__file__).parents[3] / "shared"
pytestmark = [
    pytest.mark.skipif(
        not (SHARED / "reference").is_dir(), reason="the recorded answers are not in ../shared"
    ),
    pytest.mark.filterwarnings("ignore:n_features is"),
]

COMPLETE = ["pima", "ionosphere", "sonar", "splice", "zoo", "colon"]
WEKA = [*COMPLETE, "dermatology", "credit-approval", "hepatitis", "arrhythmia", "soybean", "vote"]
NOMINAL = ["splice", "zoo", "colon", "lung_small", "vote", "soybean"]


@cache
def answers(peer, name):
    return json.loads((SHARED / "reference" / peer / f"{name}.json").read_text())


@cache
def table(name):
    X = pd.read_parquet(SHARED / "data" / "tables" / f"{name}.parquet")
    return X.drop(columns="class"), X["class"]


@cache
def on_wekas_cuts(name):
    """Weka's evaluators charge less for a cut than its filter, and the textbook rule, do."""
    X, y = table(name)
    all_cuts = answers("weka", name)["mdl_cuts_better_encoding"]
    columns = {
        label: x if cuts is None else pd.Categorical(bins(x.astype(float), cuts))
        for (label, x), cuts in zip(X.items(), all_cuts, strict=True)
    }
    return pd.DataFrame(columns), y


@pytest.mark.parametrize("name", WEKA)
def test_wekas_cuts(name):
    found = MDLDiscretizer().fit(*table(name)).cuts_
    for cuts, expected in zip(found, answers("weka", name)["mdl_cuts"], strict=True):
        assert cuts is None if expected is None else cuts.tolist() == pytest.approx(expected, 1e-12)


@pytest.mark.parametrize(("kind", "key"), [(InfoGain, "info_gain"), (SU, "symmetric_uncertainty")])
@pytest.mark.parametrize("name", WEKA)
def test_wekas_scores(name, kind, key):
    weka, scores = answers("weka", name), kind().fit(*on_wekas_cuts(name)).scores_
    assert scores == pytest.approx(weka[f"{key}_missing_separate"], abs=1e-12)
    if name in COMPLETE:
        assert scores == pytest.approx(weka[key], abs=1e-12)
    alike = [
        a == b for a, b in zip(weka["mdl_cuts"], weka["mdl_cuts_better_encoding"], strict=True)
    ]
    # Two values need no cut here, where Weka's filter may refuse them one.
    alike &= (table(name)[0].nunique() != 2).to_numpy() | [cuts != [] for cuts in weka["mdl_cuts"]]
    assert kind().fit(*table(name)).scores_[alike] == pytest.approx(scores[alike], abs=1e-12)


@pytest.mark.parametrize("name", WEKA)
def test_wekas_cfs(name):
    expected, found = answers("weka", name)["cfs_missing_separate"], CFS().fit(*on_wekas_cuts(name))
    assert sorted(found.selected_) == expected["subset"]
    assert found.merit_ == pytest.approx(expected["merit"], abs=1e-7)


@pytest.mark.parametrize("name", WEKA)
def test_wekas_locally_predictive_step(name):
    expected = answers("weka", name)["cfs_missing_separate"]["with_locally_predictive"]
    assert sorted(CFS(locally_predictive=True).fit(*on_wekas_cuts(name)).selected_) == expected


@pytest.mark.parametrize("name", ["pima", "sonar", "credit-approval", "hepatitis", "arrhythmia"])
def test_wekas_relieff(name):
    expected = answers("weka", name)["relieff"]
    assert ReliefF().fit(*table(name)).scores_ == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    ("name", "error"),
    [
        ("ionosphere", 6e-4),
        ("dermatology", 2e-3),
        ("colon", 2e-3),
        ("splice", 4e-3),
        ("soybean", 6e-3),
        ("vote", 2e-2),
        ("zoo", 2e-2),
    ],
)
def test_wekas_relieff_where_rows_tie_for_last_neighbour(name, error):
    """Weka takes some of the tied rows, and which depends on their order."""
    expected = answers("weka", name)["relieff"]
    assert ReliefF().fit(*table(name)).scores_ == pytest.approx(expected, abs=error)


@pytest.mark.parametrize(
    ("kind", "key"), [(InfoGain, "mim"), (MRMR, "mrmr"), (CMIM, "cmim"), (JMI, "jmi")]
)
@pytest.mark.parametrize("name", NOMINAL)
def test_praznik(name, kind, key):
    expected = answers("praznik", name)[key]
    found = kind(len(expected["order"]), categorical="all").fit(*table(name))
    assert found.selected_.tolist() == expected["order"]
    assert found.path_ * np.log(2) == pytest.approx(expected["scores"], abs=1e-11)


@pytest.mark.parametrize("name", NOMINAL)
def test_the_fcbf_of_mufs(name):
    expected = answers("mufs", name)["fcbf"]
    found = FCBF(min_relevance=1e-7, categorical="all").fit(*table(name))
    assert found.selected_.tolist() == expected["order"]
    assert found.path_ == pytest.approx(expected["scores"], abs=1e-12)
