"""The tests, the checks and the explanation of a fit take their rows from one sample."""

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

from featsieve import MRMR
from featsieve.diagnostics.rows import random_rows
from featsieve.preparation import coded_table
from featsieve.sample import draw_sample
from featsieve.table import Dataset
from featsieve.table.codebook import Coding


@pytest.fixture
def counted():
    """A lazy X and y, the same in memory, and a list that gains an entry with each pass."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(20_000, 5))).add_prefix("x")
    table["flag"] = rng.random(len(table)) < 0.5
    table["y"] = table["x0"] + rng.normal(size=len(table)) > 1.5
    passes = []

    def partition(start):
        if start == 0:
            passes.append(1)
        return table.iloc[start : start + 10_000]

    frame = dd.from_map(partition, [0, 10_000], meta=table.iloc[:0])
    with dask.config.set(scheduler="synchronous"):
        yield Dataset(frame.drop(columns="y"), frame["y"]), table, passes


@pytest.mark.parametrize("n_features", [None, 2])
def test_a_fit_reads_the_table_five_times(counted, n_features):
    data, _, passes = counted
    MRMR(n_features).fit(data).explain()
    assert len(passes) == 5


def test_rows_taken_from_an_earlier_sample_are_those_that_a_pass_would_give(counted):
    data, table, passes = counted
    remote = coded_table(data, Coding()).statistics()
    local = coded_table(Dataset(table.drop(columns="y"), table["y"]), Coding()).statistics()
    columns = np.arange(5)
    draw_sample(remote, columns, 8_000, 0)
    passes.clear()

    small, expected = (draw_sample(stats, columns, 1_000, 0) for stats in (remote, local))
    np.testing.assert_array_equal(small.values(columns), expected.values(columns))
    np.testing.assert_allclose(small.weights, expected.weights)
    # The sample favours the rare class, and the rows for a check must not.
    excerpt = random_rows(remote, columns, 4_000)
    assert len(excerpt) == pytest.approx(4_000, rel=0.05)
    assert excerpt.classes.mean() == pytest.approx(table["y"].mean(), abs=0.015)
    assert not passes

    assert len(random_rows(remote, columns, 20_000)) == 20_000
    assert len(passes) == 1
