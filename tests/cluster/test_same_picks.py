import pickle

import dask.array as da
import numpy as np
import pandas as pd
import pytest

from featsieve import MRMR, FeatsieveWarning, InfoGain, MDLDiscretizer, Sieve
from featsieve.catalog import METHODS, make_selector
from featsieve.information.provider import total
from featsieve.preparation import coded_table
from featsieve.sample import draw_sample
from featsieve.table import Dataset
from featsieve.table.codebook import Coding

DEFAULTS = [(name, {}) for name in METHODS]
VARIANTS = [
    ("su-p", {"correlation": "pearson"}),
    ("reduct", {"search": "greedy", "prune": True}),
    ("cmim", {"missing": "ignore", "keep": ["noise"], "n_features": 4}),
]


def assert_same_picks(remote, local):
    assert remote.selected_.tolist() == local.selected_.tolist(), remote
    np.testing.assert_allclose(remote.scores_, local.scores_, atol=1e-9)
    np.testing.assert_allclose(remote.path_, local.path_, atol=1e-6)


def assert_same(remote, local):
    assert_same_picks(remote, local)
    columns = ["column", "reason", "related_to", "missing_share"]
    pd.testing.assert_frame_equal(remote.explain()[columns], local.explain()[columns])


def test_every_method_picks_as_in_memory(mixed, partitioned):
    frame = partitioned(mixed, 3)
    data = Dataset(frame.drop(columns="y"), frame["y"])
    for name, options in DEFAULTS + VARIANTS:
        local = make_selector(name, **options).fit(mixed.drop(columns="y"), mixed["y"])
        assert_same_picks(make_selector(name, **options).fit(data), local)


@pytest.mark.parametrize("count", [1, 17])
def test_the_partitions_change_neither_picks_nor_reasons(mixed, partitioned, count):
    frame = partitioned(mixed, count)
    data = Dataset(frame.drop(columns="y"), frame["y"])
    for name in ("sieve", "mrmr", "relieff"):  # they read a sample, the codes and all raw values
        local = make_selector(name).fit(mixed.drop(columns="y"), mixed["y"])
        assert_same(make_selector(name).fit(data), local)


def test_weights_and_a_numeric_target_with_gaps(mixed, partitioned):
    table = mixed.assign(w=np.random.default_rng(1).random(len(mixed)).round(1))
    frame, features = partitioned(table, 3), ["size", "colour", "flag", "y", "noise"]
    for kind in (Sieve, MRMR):
        with pytest.warns(FeatsieveWarning, match="missing target"):
            local = kind().fit(table[features], table["weight"], table["w"])
        with pytest.warns(FeatsieveWarning, match=f"{table['weight'].isna().sum()} rows"):
            remote = kind().fit(frame[features], frame["weight"], frame["w"])
        assert remote.target_kind_ == "numeric"
        assert_same(remote, local)


def test_an_array_in_blocks_with_a_target_in_memory(client):
    import dask.array as da

    rng = np.random.default_rng(2)
    X = rng.normal(size=(900, 12)).astype(np.float32)
    y = X[:, 3] + X[:, 9] > 0
    blocks = da.from_array(X, chunks=(250, 5))
    remote = Sieve().fit(blocks, y)
    assert_same(remote, Sieve().fit(X, y))
    assert_same(Sieve().fit(blocks, da.from_array(y, chunks=400)), remote)
    reduced = remote.transform(blocks)
    assert isinstance(reduced, da.Array)
    np.testing.assert_array_equal(reduced.compute(), X[:, np.sort(remote.selected_)])


def test_transform_stays_lazy_and_the_fit_pickles_without_the_cluster(mixed, partitioned):
    frame = partitioned(mixed, 3)
    X = frame.drop(columns="y")
    fitted = pickle.loads(pickle.dumps(MRMR(3).fit(X, frame["y"])))
    reduced = fitted.transform(X)
    assert type(reduced) is type(X)
    assert list(reduced.compute()) == list(fitted.get_feature_names_out())


def test_the_discretizer_stays_lazy(mixed, partitioned):
    X = mixed.drop(columns="y")
    fitted = MDLDiscretizer().fit(X, mixed["y"])
    lazy = fitted.transform(partitioned(mixed, 3).drop(columns="y"))
    numeric = [name for name, cuts in zip(X, fitted.cuts_, strict=True) if cuts is not None]
    np.testing.assert_array_equal(lazy.compute()[numeric], fitted.transform(X)[numeric])
    values = X.select_dtypes(float).to_numpy()
    lazy = fitted.fit(values, mixed["y"]).transform(da.from_array(values, chunks=(100, 1)))
    np.testing.assert_array_equal(lazy.compute(), fitted.transform(values))


def test_many_distinct_values_are_cut_on_a_fine_grid(partitioned):
    rng, n = np.random.default_rng(3), 80_000
    x = rng.normal(size=n)
    table = pd.DataFrame(
        {"x": x, "id": rng.permutation(n), "name": [f"n{i}" for i in range(n)], "y": x > 0.5}
    )
    found = []
    for count in (1, 5):
        frame = partitioned(table, count)
        found.append(MDLDiscretizer().fit(frame[["x"]], frame["y"]).cuts_[0])
    np.testing.assert_array_equal(*found)
    assert np.abs(found[0] - 0.5).max() < 0.01

    by_number = InfoGain().fit(frame[["y", "id", "name"]], frame["x"])
    assert by_number.explain()["reason"].tolist()[1:] == ["identifier"] * 2
    local = InfoGain().fit(table[["y"]], table["x"])
    assert by_number.scores_[0] == pytest.approx(local.scores_[0], abs=0.03)


def test_a_shuffle_without_a_client_keeps_rows_and_target_together():
    import dask
    import dask.dataframe as dd

    rng = np.random.default_rng(0)
    table = pd.DataFrame({"key": rng.integers(50, size=4_000), "x": rng.permutation(4_000) % 2})
    frame = dd.from_pandas(table.assign(y=table["x"]), npartitions=8)
    with dask.config.set(scheduler="threads", num_workers=4, dataframe__shuffle__method="disk"):
        for moved in (
            frame.shuffle("key"),
            frame.merge(frame[["key"]].drop_duplicates(), on="key"),
        ):
            assert InfoGain().fit(moved[["x"]], moved["y"]).scores_[0] == pytest.approx(1)


def _visits(rows=600):
    rng = np.random.default_rng(4)
    person, batch = rng.integers(60, size=rows), rng.integers(2, size=rows)
    table = pd.DataFrame(rng.normal(size=(rows, 3)) + rng.normal(size=(60, 3))[person]).add_prefix(
        "n"
    )
    town = rng.integers(70, size=rows)
    table = table.assign(patient=[f"P{i}" for i in person], batch=batch, town=town.astype(str))
    table = table.assign(day=rng.permutation(rows) / 2, sick=person % 2 == 0)
    table["amount"] = table.n0 + batch + town % 2 * 2 + rng.normal(size=rows)
    return table.assign(marker=2 * table.sick + rng.normal(size=rows))


@pytest.mark.filterwarnings("ignore::featsieve.FeatsieveWarning")
@pytest.mark.parametrize(
    ("target", "options", "labels", "copies"),
    [
        ("sick", {}, {}, 1),
        ("amount", {}, {}, 2),
        ("amount", {"adjust": ["batch", "n1"]}, {"groups": "patient"}, 1),
        ("amount", {}, {"order": "day"}, 1),
    ],
)
def test_the_evidence_is_the_same(partitioned, target, options, labels, copies):
    table = pd.concat([_visits()] * copies, ignore_index=True)
    frame = partitioned(table, 3)
    local, remote = (
        MRMR(3, **options).fit(own.drop(columns=target), own[target], **labels)
        for own in (table, frame)
    )
    assert_same(remote, local)
    assert remote.warnings_ == local.warnings_
    np.testing.assert_allclose(remote.explain()["q_value"], local.explain()["q_value"], atol=1e-6)


@pytest.mark.parametrize("kind", ["survival", "auto"])
def test_censored_and_several_targets_give_the_same_rows(partitioned, kind):
    table = _visits().assign(t=lambda own: np.exp(own.amount).round())
    frame, found = partitioned(table, 3), []
    for own in (table, frame):
        data = Dataset(own[["n0", "n1"]], own[["t", "sick"]], groups=own["patient"])
        coded = coded_table(data, Coding(target=kind))
        parts = total(coded.provider, lambda part: [part.rows])
        found.append((coded.codebook.margins, sum(rows.outcomes.sum(axis=0) for rows in parts)))
        assert len(set(np.concatenate([rows.groups for rows in parts]))) == 60
    for remote, local in zip(*found, strict=True):
        np.testing.assert_allclose(remote, local)


@pytest.mark.parametrize("names", [["n0", "town"], ["batch", "town"]])
def test_a_sample_is_the_same_however_the_table_is_partitioned(partitioned, names):
    table = _visits().assign(town=lambda own: "t" + own.town)
    samples = []
    for own in (table, partitioned(table.iloc[::-1], 3)):
        stats = coded_table(Dataset(own[names], own["sick"]), Coding()).statistics()
        samples.append(draw_sample(stats, np.arange(2), 100, seed=0))
    local, remote = samples
    np.testing.assert_array_equal(remote.keys, local.keys)
    np.testing.assert_array_equal(remote.values(np.array([0])), local.values(np.array([0])))


@pytest.mark.parametrize("kind", ["numeric", "classes"])
def test_the_columns_tell_a_count_from_labels(partitioned, kind):
    rng = np.random.default_rng(0)
    y = rng.poisson(2, 500)
    centres = rng.normal(size=(20, 8)) if kind == "classes" else np.arange(20)[:, None]
    table = pd.DataFrame(centres[y] + rng.normal(size=(500, 8)))
    assert InfoGain().fit(partitioned(table, 3), y).target_kind_ == kind
    assert InfoGain().fit(table, y).target_kind_ == kind


def test_numbers_held_as_text_are_typed_once_for_all_partitions(partitioned):
    table = _visits()
    amounts = table["marker"].round(2).astype(str)
    X = pd.DataFrame({"n0": table["n0"], "amount": amounts.mask(table.index < 250, "7")})
    local, remote = (InfoGain(2).fit(own, table["sick"]) for own in (X, partitioned(X, 4)))
    assert_same(remote, local)
    assert remote.scores_[1] > 0
