"""What `compare` accepts, and how it behaves when things go wrong."""

import signal
import threading

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.dummy import DummyClassifier
from sklearn.feature_selection import SelectKBest, VarianceThreshold
from sklearn.model_selection import PredefinedSplit, StratifiedKFold

from featsieve import FeatsieveWarning, InputError, OptionError, compare, progress
from featsieve.comparison.models import encoding

pytestmark = pytest.mark.filterwarnings("ignore:.*is a probable leak")
QUICK = {"methods": ["fcbf"], "classifiers": ["nb", "knn"], "cv": 3}


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    y = rng.choice(["no", "yes"], 120)
    X = pd.DataFrame(rng.normal(size=(120, 4)), columns=["signal", "a", "b", "c"])
    X["signal"] += 3 * (y == "yes")
    return X, y


def scores(result):
    return result.scores["score"].tolist()


class Fragile(SelectKBest):
    """Fails on the one fold of three that holds out the first row."""

    def fit(self, X, y):
        if 0 not in X.index:
            raise RuntimeError("no first row")
        return super().fit(X, y)


def test_the_default_comparison_finds_the_signal(table):
    result = compare(*table, cv=3)
    assert result.methods[:2] == ["all columns", "sieve"]
    assert list(result.scores["classifier"].unique()) == [
        "1nn",
        "knn",
        "cart",
        "nb",
        "svm",
        "boost",
    ]
    assert (result.summary()["score"] > 0.8).all()
    assert (result.frequency().query("column == 'signal'")["share"] == 1).sum() == 6


@pytest.mark.parametrize(
    "convert",
    [np.asarray, sparse.csc_array, pl.from_pandas, pa.table, lambda X: X.to_numpy().tolist()],
)
def test_every_kind_of_table_scores_alike(table, convert):
    X, y = table
    assert scores(compare(convert(X), list(y), **QUICK)) == scores(compare(X, y, **QUICK))


def test_threads_and_the_index_change_nothing_and_the_table_is_untouched(table):
    X, y = table
    X.loc[::7, "a"] = np.inf
    before = X.copy()
    alone = compare(X, y, n_jobs=1, **QUICK)
    shuffled_index = pd.Index(np.arange(120)[::-1])
    together = compare(X.set_axis(shuffled_index), y, n_jobs=3, **QUICK)
    assert scores(alone) == scores(together)
    pd.testing.assert_frame_equal(X, before)


def test_awkward_columns_fail_no_classifier(table):
    X, y = table
    X = X.assign(
        empty=np.nan,
        constant="same",
        when=pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(120) % 17, "D"),
        huge=X["a"] * 1e300,
        endless=np.where(X["b"] > 1, -np.inf, X["b"]),
        only_infinite=np.where(X["c"] > 0, np.inf, -np.inf),
        flag=pd.array(np.where(X["c"] > 1, None, X["b"] > 0), "boolean"),
        word=[f"w{i // 2}" for i in range(120)],
    )
    result = compare(X, y, methods=["fcbf", SelectKBest(k=1)], cv=3)
    assert result.failures().empty
    assert set(result.frequency().query("method == 'SelectKBest'")["column"]) == {"signal"}


def test_classifiers_can_use_a_signal_that_lies_in_gaps(table):
    X, y = table
    X = X[["a"]].assign(a=X["a"].mask(y == "yes"))
    assert min(scores(compare(X, y, methods="ig", cv=3))) > 0.9


def test_models_and_encoded_selectors_see_the_hour_of_a_date(table):
    X, y = table
    days = np.random.default_rng(0).integers(900, size=120)
    X = X[["a"]].assign(when=pd.Timestamp("2020") + pd.to_timedelta(24 * days + (y == "yes"), "h"))
    result = compare(X, y, methods=SelectKBest(k=1), classifiers=["nb", "linear"], cv=3)
    assert min(scores(result)) > 0.9
    assert set(result.frequency()["column"]) == {"when"}


def test_a_wide_sparse_table_is_never_made_dense(monkeypatch):
    rng = np.random.default_rng(0)
    y = np.arange(200) % 2
    noise = sparse.random(200, 3_000, density=0.002, random_state=rng)
    X = sparse.hstack([np.column_stack([y, 1 - y]), noise])
    monkeypatch.setattr(encoding, "MAX_DENSE_CELLS", 10_000)
    widths, fit = [], encoding.DenseEncoder.fit
    monkeypatch.setattr(
        encoding.DenseEncoder, "fit", lambda e, X: widths.append(X.shape[1]) or fit(e, X)
    )
    result = compare(X, y, methods="fcbf", classifiers=["cart", "nb", "svm"], cv=3)
    assert (result.summary()["score"] > 0.9).all()
    assert max(widths) < 50


def test_a_method_that_fails_on_a_fold_is_reported_and_the_rest_goes_on(table):
    with pytest.warns(
        FeatsieveWarning, match="Fragile failed on 1 of 3 folds: RuntimeError: no first row"
    ):
        result = compare(*table, **{**QUICK, "methods": [Fragile(k=1), "fcbf"]})
    summary = result.summary().set_index("method")
    assert summary["failed_folds"].to_dict() == {"all columns": 0, "Fragile": 1, "fcbf": 0}
    assert np.isnan(summary.at["Fragile", "score"])
    assert result.failures()["method"].tolist() == ["Fragile"]
    assert result.verdict().startswith("fcbf")


def test_a_classifier_that_always_fails_is_left_out_of_every_mean(table):
    broken = DummyClassifier(strategy="constant")
    with pytest.warns(FeatsieveWarning, match="DummyClassifier failed on 3 of 3"):
        result = compare(*table, **{**QUICK, "classifiers": ["nb", "knn", broken]})
    assert result.summary()["score"].equals(compare(*table, **QUICK).summary()["score"])
    with pytest.raises(InputError, match="Nothing could be scored"):
        compare(*table, **{**QUICK, "classifiers": broken})


def test_warnings_of_selectors_become_notes(table):
    X, y = table
    result = compare(X, y, n_features=9, **QUICK | {"methods": ["fcbf", "ig"]})
    assert any(note.startswith("fcbf and ig warned on 3 of 3 folds") for note in result.notes)


@pytest.mark.parametrize("cv", [3, PredefinedSplit(np.arange(120) % 3)])
def test_rows_without_a_target_join_no_fold(table, cv):
    X, y = table
    with pytest.warns(FeatsieveWarning, match="12 rows"):
        result = compare(X, pd.Series(y).mask(np.arange(120) % 10 == 0), **{**QUICK, "cv": cv})
    assert result.folds["test_rows"].sum() == 108
    assert (result.summary()["score"] > 0.85).all()


def test_a_note_says_that_the_models_saw_a_sample(table):
    assert "sample of 40" in compare(*table, max_rows=40, **QUICK).notes[0]


def test_several_tables_each_with_options_of_its_own(table):
    X, y = table
    tables = {"plain": (X, y), "forced": (X, y, {"keep": ["c"], "groups": np.arange(120) // 4})}
    result = compare(tables, **QUICK)
    assert result.frequency().query("column == 'c' and share == 1")["table"].tolist() == ["forced"]
    assert result.friedman().tables == 2
    with pytest.raises(InputError, match=r"^short: "):
        compare({**tables, "short": (X, y[1:])}, **QUICK)
    with pytest.raises(InputError, match="have classes and a numeric target"):
        compare({"a": (X, y), "b": (X, X["a"])}, methods="ig")


def test_progress_runs_from_nothing_to_all(table):
    reports = []
    with progress.listening(lambda *report: reports.append(report)):
        compare(*table, n_jobs=2, **QUICK)
    reports = [report for report in reports if report[0] == "comparing"]
    done = [done for _, done, _ in reports]
    assert done == sorted(done)
    assert (reports[0], reports[-1]) == (("comparing", 0, 18), ("comparing", 18, 18))


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="needs POSIX signals")
@pytest.mark.usefixtures("ctrl_c")
def test_ctrl_c_does_not_wait_for_running_folds_and_starts_nothing_more(table):
    both_started, release, fits = threading.Barrier(2), threading.Event(), []

    class Stuck(VarianceThreshold):
        def fit(self, X, y):
            fits.append(threading.current_thread())
            if both_started.wait(30) == 0:
                signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            release.wait(30)
            return super().fit(X, y)

    with pytest.raises(KeyboardInterrupt):
        compare(*table, methods=[Stuck(), Stuck()], n_jobs=2)
    assert all(thread.is_alive() for thread in fits)
    release.set()
    for thread in fits:
        thread.join(30)
    assert len(fits) == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": ["fcfb"]}, "Did you mean 'fcbf'"),
        ({"methods": []}, "methods is empty"),
        ({"methods": [SelectKBest]}, "not a selector"),
        ({"methods": [SelectKBest()], "n_features": 2}, "only to methods given by name"),
        ({"classifiers": ["svn"]}, "Did you mean 'svm'"),
        ({"scoring": "acuracy"}, "Did you mean 'accuracy'"),
        ({"n_feature": 3}, "Did you mean 'n_features'"),
        ({"missing": "guess"}, "missing"),
        ({"cv": 1}, "number of folds"),
        ({"cv": 500}, "fewer folds"),
        ({"cv": [(np.arange(100), np.arange(90, 120))]}, "rows that it learns from"),
        ({"cv": StratifiedKFold(3), "groups": np.arange(120) % 4}, "one group on both sides"),
        ({"cv": StratifiedKFold(3), "repeats": 2}, "repeats"),
        ({"max_rows": 0}, "max_rows"),
        ({"n_jobs": 0}, "n_jobs"),
    ],
)
@pytest.mark.filterwarnings("ignore:The groups parameter")
def test_a_wrong_option_is_refused_clearly(table, options, message):
    with pytest.raises(OptionError, match=message):
        compare(*table, **{**QUICK, **options})


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (None, "values of the target"),
        ("signal", "values of the target"),
        (["a"] * 120, "target"),
        ([0, 1] * 7, "120 rows and y has 14"),
        (np.zeros((120, 2, 2)), "shape"),
    ],
)
def test_a_wrong_target_is_refused_clearly(table, y, message):
    with pytest.raises(InputError, match=message):
        compare(table[0], y, **QUICK)


def test_the_answer_counts_only_the_candidates():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(120, 4))).add_prefix("x")
    X["site"] = np.arange(120) % 12
    result = compare(X, X["x0"] + X["x1"], methods=["sieve"], cv=2, groups="site")
    assert " of 4 columns" in str(result)
