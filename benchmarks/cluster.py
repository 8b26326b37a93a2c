"""Time and memory of fits from Parquet on a local cluster of two workers with 1.5 GB each.

Every fit has a fresh client process, which also holds the scheduler. Times include reading the
files, but not starting the cluster. CPU time is summed over the client and the workers.
With --traffic, count each method's rounds and bytes instead.
"""

import argparse
import multiprocessing
import pickle
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from common import hardware, print_table

from featsieve.catalog import METHODS, make_selector

COLUMNS, PART_ROWS = 100, 100_000


def part(number, n_rows=PART_ROWS):
    """Ten columns decide the class, ten are noisy copies of them, and the others are noise."""
    import pandas as pd

    rng = np.random.default_rng(number)
    X = rng.standard_normal((COLUMNS, n_rows), np.float32)
    X[10:20] = X[:10] + X[10:20] / 2
    y = np.linspace(1, 0.4, 10) @ X[:10] + rng.standard_normal(n_rows) > 0
    return pd.DataFrame(X.T).add_prefix("x").assign(y=y.astype(np.int8))


def write_part(number, path):
    part(number).to_parquet(path, use_dictionary=False, compression=None)


def peak_megabytes():
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return round(peak * (1 if sys.platform == "darwin" else 1024) / 1e6)


def timed_fit(method, read, paths, cpu_time=time.process_time):
    def fit(some):
        frame = read(some)
        return make_selector(method).fit(frame.drop(columns="y"), frame["y"]).selected_.tolist()

    fit(paths[:2])  # loads the compiled kernels
    cpu_start, start = cpu_time(), time.perf_counter()
    picks = fit(paths)
    return time.perf_counter() - start, cpu_time() - cpu_start, picks


def in_memory(method, paths):
    import pandas as pd

    return timed_fit(method, pd.read_parquet, paths)


def on_cluster(method, paths):
    import dask.dataframe as dd
    from distributed import Client

    with Client(
        n_workers=2,
        threads_per_worker=1,
        memory_limit="1.5GB",
        processes=True,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    ) as client:

        def cpu_time():
            return time.process_time() + sum(client.run(time.process_time).values())

        workers = set(client.nthreads())
        result = timed_fit(method, dd.read_parquet, paths, cpu_time)
        lost = len(workers - set(client.nthreads()))
        return *result, peak_megabytes(), max(client.run(peak_megabytes).values()), lost


def fresh_process():
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def apart(call, *arguments):
    with fresh_process() as process:
        return process.submit(call, *arguments).result()


def timings(methods, paths, most_local_rows):
    n_rows = len(paths) * PART_ROWS
    for method in methods:
        seconds, cpu, picks, client, worker, lost = apart(on_cluster, method, paths)
        row = [f"{n_rows:,}", method, f"{seconds:.1f}", f"{cpu:.1f}", f"{cpu / n_rows * 1e6:.1f}"]
        row += [client, worker, lost, len(picks)]
        if n_rows > most_local_rows:
            yield [*row, "", "", ""]
            continue
        local, local_cpu, local_picks = apart(in_memory, method, paths)
        same = "yes" if picks == local_picks else f"{len({*picks} & {*local_picks})} shared"
        yield [*row, f"{local:.1f}", f"{local_cpu:.1f}", same]


def traffic(methods, n_parts=2):
    """After coding: the rounds, and the pickled bytes that go to and from the first partition."""
    import dask
    import dask.dataframe as dd

    from featsieve.distributed import provider

    run, sizes = provider._run, []

    def measured(order, part, *held):
        results = run(order, part, *held)
        if part.offset == 0:
            sizes.append([len(pickle.dumps(order)), len(pickle.dumps(results))])
        return results

    provider._run = measured
    frame = dd.from_map(part, range(n_parts), meta=part(0, 0))
    for method in methods:
        sizes.clear()
        with dask.config.set(scheduler="synchronous"):
            fitted = make_selector(method).fit(frame.drop(columns="y"), frame["y"])
        sent, returned = np.sum(sizes, axis=0) / 1e3
        yield method, len(fitted.selected_), len(sizes), f"{sent:,.0f}", f"{returned:,.0f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[2_000_000, 10_000_000])
    parser.add_argument("--local-rows", type=int, default=2_000_000, help="most rows in memory")
    parser.add_argument("--methods", nargs="+", choices=METHODS)
    parser.add_argument("--traffic", action="store_true")
    options = parser.parse_args()
    print(apart(hardware), end="\n\n")
    if options.traffic:
        header = ["method", "picks", "rounds", "kB sent", "kB returned"]
        return print_table(header, traffic(options.methods or METHODS))

    methods = options.methods or ["mrmr", "su-p", "rmfs", "sieve"]
    header = ["rows", "method", "cluster s", "CPU s", "CPU s per million rows", "client MB"]
    header += ["worker MB", "workers lost", "picks", "local s", "local CPU s", "same picks"]
    with tempfile.TemporaryDirectory() as folder:
        counts = [-(-n_rows // PART_ROWS) for n_rows in options.rows]
        paths = [str(Path(folder, f"{number:04}.parquet")) for number in range(max(counts))]
        with fresh_process() as writer:  # a child would inherit this process's peak
            list(writer.map(write_part, range(len(paths)), paths))
        rows = (row for n in counts for row in timings(methods, paths[:n], options.local_rows))
        return print_table(header, rows)


if __name__ == "__main__":
    main()
