"""Time Prune against feature-engine's DropCorrelatedFeatures, and on each kind of table.

    python benchmarks/prune.py [TABLE.parquet ...] [--shapes]

Times are processor seconds on one thread. A column named "target" is left out of a table.
"""

import argparse
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
from common import print_table
from scipy import sparse
from threadpoolctl import threadpool_limits

from featsieve import Prune


def timed(estimator, X):
    """The seconds that `fit` takes, and the number of columns that it drops."""
    start = time.process_time()
    estimator.fit(X)
    return time.process_time() - start, int(np.sum(~np.array(estimator.get_support())))


def against_feature_engine(path):
    from feature_engine.selection import DropCorrelatedFeatures

    X = pd.read_parquet(path).drop(columns="target", errors="ignore")
    Prune().fit(X.head(100))  # to load the compiled routines
    ours, n_ours = timed(Prune(0.95, n_jobs=1), X)
    theirs, n_theirs = timed(DropCorrelatedFeatures(threshold=0.95), X)
    times = f"{ours:.2f}", f"{theirs:.1f}", f"{theirs / ours:.0f}x"
    return path.stem, f"{X.shape[0]:,} x {X.shape[1]:,}", *times, n_ours, n_theirs


def with_near_copies(rng, n_rows, n_columns):
    """Every tenth column is a near copy of the one after it."""
    X = rng.normal(size=(n_rows, n_columns))
    X[:, ::10] = X[:, 1::10] + 0.1 * X[:, ::10]
    return X


def shapes(rng):
    """Each kind of table, small and at ten times the rows, and then a very wide one."""
    import dask.array

    for n_rows in (10_000, 100_000):
        X = with_near_copies(rng, n_rows, 200)
        labels = {j: pd.Categorical(X[:, j].round()) for j in range(5, 200, 10)}
        yield "array", X
        yield "array, 20% gaps", np.where(rng.random(X.shape) < 0.2, np.nan, X)
        yield "frame, a tenth labels", pd.DataFrame(dict(enumerate(X.T)) | labels)
        yield "sparse, 2% filled", sparse.csr_array(X * (X > 2))
        yield "Dask array", dask.array.from_array(X, chunks=(n_rows // 4, -1))
    yield "array", with_near_copies(rng, 200, 50_000)


def by_shape(name, X):
    tracemalloc.start()
    seconds, n_dropped = timed(Prune(n_jobs=1), X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return name, f"{X.shape[0]:,} x {X.shape[1]:,}", f"{seconds:.2f}", peak >> 20, n_dropped


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tables", nargs="*", type=Path)
    parser.add_argument("--shapes", action="store_true", help="time each kind of table")
    arguments = parser.parse_args()
    if arguments.tables:
        header = ["table", "shape", "Prune", "feature-engine", "ratio", "we drop", "it drops"]
        print_table(header, map(against_feature_engine, arguments.tables))
    if arguments.shapes:
        rows = (by_shape(*shape) for shape in shapes(np.random.default_rng(0)))
        print_table(["table", "shape", "seconds", "peak MB", "dropped"], rows)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
