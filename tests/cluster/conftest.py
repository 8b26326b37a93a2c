from itertools import pairwise

import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="package")
def client():
    distributed = pytest.importorskip("distributed")
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            processes=True,
            host="127.0.0.1",
            dashboard_address=None,
            # Even without a dashboard the scheduler serves HTTP, by default on port 8787.
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


@pytest.fixture(scope="package")
def mixed():
    """Sorted by class, with gaps, identifiers, and a level that occurs in one stretch only."""
    rng, n = np.random.default_rng(0), 600
    y = np.sort(rng.integers(3, size=n))
    size = y + rng.normal(size=n)
    table = pd.DataFrame(
        {
            "row": np.arange(n),
            "name": [f"case {i}" for i in rng.permutation(n)],
            "size": size,
            "twin": size + rng.normal(scale=0.1, size=n),
            "weight": np.where(rng.random(n) < 0.2, np.nan, (y == 1) + rng.normal(size=n)),
            "colour": np.array(list("rgb"))[
                np.where(rng.random(n) < 0.4, y, rng.integers(3, size=n))
            ],
            "flag": rng.random(n) < 0.3 + 0.3 * (y == 2),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.poisson(30 + 4 * y), "D"),
            "huge": 2**60 + rng.poisson(5 + 2 * (y == 0)),
            "late": np.where(np.arange(n) < 500, np.nan, rng.normal(size=n)),
            "town": [f"t{i}" for i in rng.integers(270, size=n)],
            "same": 1.0,
            "noise": rng.normal(size=n),
            "y": np.array(["low", "mid", "high"])[y],
        }
    )
    table.loc[rng.random(n) < 0.1, "colour"] = None
    table.loc[40:50, "colour"] = "rare"
    return table


@pytest.fixture(scope="package")
def partitioned(client):
    """Cut a frame into partitions; with more than one, the second is empty."""
    import dask
    import dask.dataframe as dd

    def cut(table, count):
        ends = np.linspace(0, len(table), max(count, 2)).astype(int)
        ends = np.insert(ends, 1, ends[1]) if count > 1 else ends
        pieces = [table.iloc[low:high] for low, high in pairwise(ends)]
        assert len(pieces) == count
        return dd.from_delayed([dask.delayed(piece) for piece in pieces], meta=table.iloc[:0])

    return cut
