"""Time each use of the library through each interface, and measure memory, growth and start-up.

    python benchmarks/interfaces.py [--only in_memory front_ends column_kinds ...]

Times are processor time on one thread, with that of any worker or child process, so that other
work on the machine hardly changes them.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from operator import attrgetter, methodcaller
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import psutil
from common import hardware, print_table
from scipy import sparse
from threadpoolctl import threadpool_limits

import featsieve
from featsieve.catalog import METHODS, make_selector

EXAMPLE = Path(__file__).resolve().parents[1] / "examples" / "patients.csv"
ROWS = 1_000, 10_000
COLUMNS = 120
SHAPES = {"wide": (200, 20_000), "square": (4_000, 1_000), "tall": (200_000, 50)}
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")


@dataclass
class Use:
    """One use of the library, in Python and on the command line. Labels are given by name."""

    name: str
    estimator: str
    command: str
    options: dict = field(default_factory=dict)
    target: str | list | None = "y"
    labels: dict = field(default_factory=dict)  # further arguments of `fit`
    then: Callable = id  # what is asked of the fitted estimator
    takes_dask: bool = True

    def run(self, X, labels):
        estimator = getattr(featsieve, self.estimator)(n_jobs=1, **self.options)
        arguments = {argument: labels[name] for argument, name in self.labels.items()}
        y = None if self.target is None else labels[self.target]
        self.then(estimator.fit(X, y, **arguments))


def all_relevant(name, flags, **details):
    return Use(f"AllRelevant{name}", "AllRelevant", f"select -m all-relevant {flags}", **details)


USES = [
    Use("Sieve", "Sieve", "select -t y"),
    Use("Sieve, 10 columns", "Sieve", "select -t y -k 10", {"n_features": 10}),
    Use("Sieve, 100 columns", "Sieve", "select -t y -k 100", {"n_features": 100}),
    Use(
        "Sieve, `max_correlation`",
        "Sieve",
        "select -t y --max-correlation 0.7",
        {"max_correlation": 0.7},
    ),
    Use("Sieve, `validation_`", "Sieve", "", then=attrgetter("validation_")),
    Use("Sieve, `explain()`", "Sieve", "", then=methodcaller("explain")),
    Use("mRMR", "MRMR", "select -t y -m mrmr"),
    Use("mRMR, `explain()`", "MRMR", "", then=methodcaller("explain")),
    all_relevant("", "-t y"),
    all_relevant(", groups", "-t y --groups site", labels={"groups": "site"}),
    all_relevant(", order", "-t y --order day", labels={"order": "day"}),
    all_relevant(", weights", "-t y --weight weight", labels={"sample_weight": "weight"}),
    all_relevant(", adjust", "-t y --adjust x0", options={"adjust": [0]}),
    all_relevant(
        ", survival",
        "-t time --event event",
        target=["time", "event"],
        options={"target": "survival"},
    ),
    Use(
        "SieveCV, linear",
        "SieveCV",
        "select -t y --model linear",
        {"estimator": "linear"},
        takes_dask=False,
    ),
    Use("Prune", "Prune", "prune", target=None),
]


def processor_seconds():
    """Return the time used so far by this process and its children, running or ended."""
    process = psutil.Process()
    ended = process.cpu_times().children_user + process.cpu_times().children_system
    running = sum(sum(child.cpu_times()[:2]) for child in process.children(recursive=True))
    return ended + running + time.process_time()


def milliseconds(call, clock=time.process_time):
    start = clock()
    call()
    return 1e3 * (clock() - start)


def warm_milliseconds(call):
    """Return the time of the faster of two calls, as the first may load compiled code."""
    return min(milliseconds(call), milliseconds(call))


def run_python(*arguments, environment=None, **options):
    environment = os.environ | ONE_THREAD | (environment or {})
    command = [sys.executable, *arguments]
    subprocess.run(command, check=True, capture_output=True, env=environment, **options)


def planted(rows, columns, classes=2):
    """Return normal columns, of which the first 30 differ by class, and the classes."""
    rng = np.random.default_rng(1)
    y = rng.integers(classes, size=rows)
    X = rng.normal(size=(rows, columns))
    X[:, :30] += (rng.normal(size=(classes, 30)) * np.linspace(0.6, 0.1, 30))[y]
    return X, y


def labelled(rows):
    """Return numbers, and a frame with a class, a censored time, groups, times and weights."""
    rng = np.random.default_rng(4)
    X = rng.normal(size=(rows, COLUMNS))
    risk = X[:, :5] @ np.linspace(1, 0.3, 5) + rng.normal(size=rows)
    event = rng.exponential(np.exp(-risk))
    end = rng.exponential(2, rows)
    labels = {
        "y": (risk > 0).astype(int),
        "time": np.minimum(event, end),
        "event": event < end,
        "site": rng.integers(rows // 5, size=rows),
        "day": np.arange(rows),
        "weight": rng.uniform(0.5, 2, rows),
    }
    return X, pd.DataFrame(labels)


def as_text(X, levels=5):
    """Return a frame of words, which stand for bins of equal frequency."""
    words = np.array([f"level {i}" for i in range(levels)])
    bins = X.argsort(axis=0).argsort(axis=0) * levels // len(X)
    return pd.DataFrame(words[bins]).add_prefix("x")


def print_times(timers_for):
    """Print each use's time at both sizes. `timers_for(X, labels)` gives a timer by interface."""
    cells = {}
    for rows in ROWS:
        timers = timers_for(*labelled(rows))
        for use in USES:
            for interface, timer in timers.items():
                spent = timer(use)
                cells.setdefault((use.name, interface), []).append(
                    "" if spent is None else f"{spent:,.0f}"
                )
    print_table(
        [f"ms, {ROWS[0]:,} / {ROWS[1]:,} x {COLUMNS}", *timers],
        [
            [use.name, *(" / ".join(filter(None, cells[use.name, name])) for name in timers)]
            for use in USES
        ],
    )


def in_memory():
    """Each use, on each kind of table in memory."""

    def timer(X, labels, use):
        measure = warm_milliseconds if len(labels) == ROWS[0] else milliseconds
        return measure(partial(use.run, X, labels))

    def timers_for(X, labels):
        frame = pd.DataFrame(X).add_prefix("x")
        tables = {
            "array": X,
            "pandas": frame,
            "polars": pl.from_pandas(frame),
            "text": as_text(X),
            "sparse": sparse.csr_array(X * (X > 1.3)),
        }
        return {name: partial(timer, table, labels) for name, table in tables.items()}

    print_times(timers_for)


def front_ends():
    """The same as a whole command on a CSV file, and on two Dask workers."""
    import dask.dataframe as dd
    from distributed import Client

    def by_command(frame, labels, use):
        if not use.command:  # `select` always explains and validates
            return None
        command, *flags = use.command.split()
        path = Path(folder, "table.csv")
        frame.join(labels[labels.columns.intersection(flags)]).to_csv(path, index=False)
        call = partial(run_python, "-m", "featsieve", command, path, "--jobs", "1", *flags)
        return milliseconds(call, processor_seconds)

    def by_dask(frame, labels, use):
        call = partial(use.run, frame, labels)
        return milliseconds(call, processor_seconds) if use.takes_dask else None

    def timers_for(X, labels):
        frame = pd.DataFrame(X.round(4)).add_prefix("x")
        spread = [dd.from_pandas(part, npartitions=4).persist() for part in (frame, labels)]
        USES[0].run(*spread)  # the workers load the kernels
        return {"command": partial(by_command, frame, labels), "Dask": partial(by_dask, *spread)}

    options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        "threads_per_worker": 1,
    }
    with tempfile.TemporaryDirectory() as folder, Client(n_workers=2, processes=True, **options):
        print_times(timers_for)


def print_fit_times(methods, tables):
    """Print the time of each method on each table, which is a tuple of the arguments of `fit`."""
    rows = []
    for name in methods:
        fit = make_selector(name, n_jobs=1).fit
        times = [warm_milliseconds(partial(fit, *data)) for data in tables.values()]
        rows.append([name, *(f"{spent:,.0f}" for spent in times)])
    print_table(["ms", *tables], rows)


def column_kinds():
    """A fit on 200,000 x 20 columns of each kind."""
    X, y = planted(200_000, 30)
    X = X[:, :20]
    few_levels = as_text(X)
    most_levels = as_text(X, 5_000)
    tables = {
        "floats": pd.DataFrame(X),
        "text, 5 levels": few_levels,
        "200 levels": as_text(X, 200),
        "5,000 levels": most_levels,
        "objects": few_levels.astype(object),
        "polars text": pl.from_pandas(few_levels),
        "category": few_levels.astype("category"),
        "category, 5,000": most_levels.astype("category"),
    }
    print_fit_times(["ig", "mrmr", "sieve"], {name: (table, y) for name, table in tables.items()})


def awkward():
    """A fit on 4,000 x 300, with gaps, weights, many classes, text or zeros."""
    X, y = planted(4_000, 300)
    rng = np.random.default_rng(2)
    tables = {
        "floats": (X, y),
        "30% gaps": (np.where(rng.random(X.shape) < 0.3, np.nan, X), y),
        "weights": (X, y, rng.random(len(y))),
        "40 classes": planted(4_000, 300, 40),
        "text": (as_text(X), y),
        "200 levels": (as_text(X, 200), y),
        "sparse": (sparse.csr_array(X * (X > 1.5)), y),
    }
    print_fit_times(METHODS, tables)


def growth():
    """A fit on a table, and on ten times its rows or its columns."""
    shapes = [(4_000, 200), (40_000, 200), (4_000, 2_000)]
    print_fit_times(METHODS, {f"{n:,} x {p:,}": planted(n, p) for n, p in shapes})


def peak_megabytes(call):
    call()
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def memory():
    """Peak megabytes that a fit allocates."""
    tables = {f"{n:,} x {p:,}": planted(n, p, 10) for n, p in SHAPES.values()}
    sizes = [X.nbytes for X, _ in tables.values()]
    columns = np.random.default_rng(3).integers(1_000_000, size=2_000_000)
    counts = sparse.csr_array((np.ones(len(columns)), (np.arange(20_000).repeat(100), columns)))
    tables["sparse 20,000 x 1,000,000"] = counts, counts[:, :5_000].sum(axis=1) > 0
    sizes.append(counts.data.nbytes + counts.indices.nbytes)
    rows = [["the input", *(f"{size / 1e6:.0f}" for size in sizes)]]
    for name in ("ig", "mrmr", "sieve", "all-relevant"):
        fit = make_selector(name).fit
        peaks = [peak_megabytes(partial(fit, *data)) for data in tables.values()]
        rows.append([name, *(f"{peak:.0f}" for peak in peaks)])
    print_table(["MB", *tables], rows)


def startup():
    """Seconds for whole processes, on the example table."""
    select = ["-m", "featsieve", "select", EXAMPLE, "--target", "diagnosis"]
    run_python(*select)
    with tempfile.TemporaryDirectory() as empty:
        calls = {
            "import pandas, sklearn": partial(run_python, "-c", "import pandas, sklearn"),
            "--help": partial(run_python, "-m", "featsieve", "--help"),
            "select": partial(run_python, *select),
            "first select": partial(run_python, *select, environment={"NUMBA_CACHE_DIR": empty}),
        }
        times = [milliseconds(call, processor_seconds) / 1e3 for call in calls.values()]
    print_table(list(calls), [[f"{seconds:.2f}" for seconds in times]])


def main():
    parts = in_memory, front_ends, column_kinds, awkward, growth, memory, startup
    by_name = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", nargs="+", choices=by_name, default=by_name)
    print(hardware(), end="\n\n")
    with threadpool_limits(1):
        for name in parser.parse_args().only:
            print(by_name[name].__doc__, end="\n\n")
            by_name[name]()


if __name__ == "__main__":
    main()
