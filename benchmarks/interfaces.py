"""Time every feature through each interface and on awkward tables; measure memory and growth."""

import subprocess
import sys
import tempfile
import time
import tracemalloc
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from os import environ
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from common import SHAPES, fastest, hardware, outside, parser, print_table
from scipy import sparse

from featsieve.catalog import METHODS, make_selector

EXAMPLE = Path(__file__).resolve().parents[1] / "examples" / "patients.csv"
COUNTING = ["ig", "fcbf", "cfs", "mrmr", "cmim", "jmi", "su-p", "reduct"]
FEATURE_ROWS, FEATURE_COLUMNS = (2_000, 20_000), 50


def planted(rows, columns, classes=2, seed=1):
    rng = np.random.default_rng(seed)
    y, X = rng.integers(classes, size=rows), rng.normal(size=(rows, columns))
    X[:, :30] += (rng.normal(size=(classes, 30)) * np.linspace(0.6, 0.1, 30))[y]
    return X, y


def milliseconds(call, repeat=3):
    return 1e3 * fastest(call, repeat, patience=0.5)[0]


def as_text(X, levels=5):
    """Words for bins of equal frequency, in a frame."""
    words = np.array([f"level {i}" for i in range(levels)])
    bins = X.argsort(axis=0).argsort(axis=0) * levels // len(X)
    return pd.DataFrame(words[bins]).add_prefix("x")


def labelled(rows):
    """Numbers, and a frame with a target of each kind, groups, times and weights."""
    rng = np.random.default_rng(4)
    X = rng.normal(size=(rows, FEATURE_COLUMNS))
    risk = X[:, :5] @ np.linspace(1, 0.3, 5) + rng.normal(size=rows)
    event, end = rng.exponential(np.exp(-risk)), rng.exponential(2, rows)
    labels = {
        "y": (risk > 0).astype(int),
        "amount": risk,
        "other": X[:, 5] + rng.normal(size=rows),
        "time": np.minimum(event, end),
        "event": event < end,
        "site": rng.integers(rows // 5, size=rows),
        "day": np.arange(rows),
        "weight": rng.uniform(0.5, 2, rows),
    }
    return X, pd.DataFrame(labels)


@dataclass
class Feature:
    """One use of a selector, with its labels by name."""

    name: str
    target: str | list = "y"
    labels: dict = field(default_factory=dict)  # arguments of `fit`
    method: str = "sieve"
    options: dict = field(default_factory=dict)
    flags: str = "-t y"
    explains: bool = False

    def fit(self, X, labels):
        given = {argument: labels[name] for argument, name in self.labels.items()}
        fitted = make_selector(self.method, **self.options).fit(X, labels[self.target], **given)
        return fitted.explain() if self.explains else fitted


FEATURES = [
    Feature("classes"),
    Feature("a number", "amount", flags="-t amount"),
    Feature(
        "survival", ["time", "event"], options={"target": "survival"}, flags="-t time --event event"
    ),
    Feature("two targets", ["amount", "other"], flags="-t amount -t other"),
    Feature("AllRelevant", method="all-relevant"),
    Feature("groups", labels={"groups": "site"}, flags="-t y --groups site"),
    Feature("order", labels={"order": "day"}, flags="-t y --order day"),
    Feature("adjust", options={"adjust": [0]}, flags="-t y --adjust x0"),
    Feature("weights", labels={"sample_weight": "weight"}, flags="-t y --weight weight"),
    Feature("with explain()", explains=True),
    Feature("mRMR", method="mrmr"),
    Feature("mRMR, groups", "y", {"groups": "site"}, "mrmr", flags="-t y --groups site"),
    Feature("mRMR, adjust", method="mrmr", options={"adjust": [0]}, flags="-t y --adjust x0"),
    Feature("mRMR, explain()", method="mrmr", explains=True),
]


def once(call):
    start = time.perf_counter()
    call()
    return 1e3 * (time.perf_counter() - start)


def by_feature(timers):
    """`timers(stack, X, labels)` gives each interface's timer of a feature, for one table."""
    found = []
    for rows in FEATURE_ROWS:
        with ExitStack() as stack:
            own = timers(stack, *labelled(rows))
            found.append([[f"{timer(use):,.0f}" for timer in own.values()] for use in FEATURES])
    cells = (map(" / ".join, zip(*sizes, strict=True)) for sizes in zip(*found, strict=True))
    rows = [[use.name, *row] for use, row in zip(FEATURES, cells, strict=True)]
    print_table(["ms: " + " / ".join(f"{n:,}" for n in FEATURE_ROWS) + " rows", *own], rows)


def features(args):
    """Sieve, where no other method is named, on 50 columns in memory."""

    def timers(stack, X, labels):
        frame = pd.DataFrame(X).add_prefix("x")
        forms = {"array": X, "pandas": frame, "polars": pl.from_pandas(frame), "text": as_text(X)}
        forms["sparse"] = sparse.csr_array(X * (X > 1))
        return {
            name: lambda use, form=form: milliseconds(partial(use.fit, form, labels), 1)
            for name, form in forms.items()
        }

    by_feature(timers)


def front_ends(args):
    """The same as a whole `select` command on a CSV file, and on two Dask workers."""
    import dask.dataframe as dd
    from distributed import Client

    def timers(stack, X, labels):
        path = Path(stack.enter_context(tempfile.TemporaryDirectory()), "in.csv")
        frame = pd.DataFrame(X.round(4)).add_prefix("x")
        spread = [dd.from_pandas(own, npartitions=4).persist() for own in (frame, labels)]

        def command(use):
            flags = [*use.flags.split(), "-m", use.method]
            frame.join(labels[labels.columns.intersection(flags)]).to_csv(path, index=False)
            return once(partial(run, "-m", "featsieve", "select", path, *flags))

        FEATURES[0].fit(*spread)  # the workers load the kernels
        return {"command": command, "Dask": lambda use: once(partial(use.fit, *spread))}

    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with Client(n_workers=2, processes=True, **options):
        by_feature(timers)


def column_kinds(args):
    """A fit on 200,000 x 20 columns of each kind, as a multiple of its time on floats."""
    X, y = planted(200_000, 30)
    floats = pd.DataFrame(X[:, :20]).add_prefix("x")
    few, many, most = (as_text(X[:, :20], levels) for levels in (5, 200, 5_000))
    forms = {
        "text, 5 levels": few,
        "200 levels": many,
        "5,000 levels": most,
        "objects": few.astype(object),
        "polars text": pl.from_pandas(few),
        "category": few.astype("category"),
        "category, 5,000": most.astype("category"),
    }
    rows = []
    for name in ("ig", "mrmr", "sieve"):
        base, *others = (
            milliseconds(partial(make_selector(name).fit, form, y))
            for form in (floats, *forms.values())
        )
        rows.append([name, f"{base:.0f}", *(f"{t / base:.1f}x" for t in others)])
    print_table(["method", "floats, ms", *forms], rows)


def containers(args):
    """A fit of mRMR on floats, as a multiple of its time on a C array; transform and explain."""
    workloads, rows = outside(args.shared / "peers", "workloads"), []
    for shape in SHAPES:
        X, _, y, _ = workloads.make(shape, 2)
        frame = pd.DataFrame(X).add_prefix("x")
        forms = [X, np.asfortranarray(X), frame, pl.from_pandas(frame)]
        times = [milliseconds(partial(make_selector("mrmr").fit, form, y), 5) for form in forms]
        fitted = make_selector("mrmr").fit(frame, y)
        explain = once(fitted.explain)
        ratios = [f"{t / times[0]:.2f}x" for t in times[1:]]
        transform = milliseconds(partial(fitted.transform, frame))
        rows.append([shape, f"{times[0]:.0f}", *ratios, f"{transform:.1f}", f"{explain:.1f}"])
    header = ["C array, ms", "Fortran", "pandas", "polars", "transform, ms", "explain, ms"]
    print_table(["shape", *header], rows)


def awkward(args):
    """Milliseconds for a fit on 4,000 x 300."""
    (X, y), rng = planted(4_000, 300), np.random.default_rng(2)
    tables = {
        "floats": (X, y),
        "30% gaps": (np.where(rng.random(X.shape) < 0.3, np.nan, X), y),
        "weights": (X, y, rng.random(len(y))),
        "40 classes": planted(4_000, 300, 40),
        "text": (as_text(X), y),
        "200 levels": (as_text(X, 200), y),
        "sparse": (sparse.csr_array(X * (X > 1.5)), y),
    }
    rows = [
        [name, *(f"{milliseconds(partial(fit, *data), 1):,.0f}" for data in tables.values())]
        for name in METHODS
        for fit in [make_selector(name).fit]
    ]
    print_table(["method", *tables], rows)


def peak_megabytes(call):
    call()
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def memory(args):
    """Peak megabytes that a fit allocates."""
    workloads = outside(args.shared / "peers", "workloads")
    inputs = [workloads.make(shape, 10)[::2] for shape in SHAPES]
    rng = np.random.default_rng(3)
    places = np.arange(20_000).repeat(100), rng.integers(1_000_000, size=2_000_000)
    counts = sparse.csr_array((np.ones(2_000_000), places))
    inputs.append((counts, counts[:, :5_000].sum(axis=1) > 0))
    rows = [["the input", *(f"{X.nbytes / 1e6:.0f}" for X, _ in inputs[:3]), "24"]]
    for name in [*COUNTING, "sieve", "rmfs", "cca-reduct"]:
        own = inputs if name in ("ig", "mrmr", "sieve") else inputs[:3]
        peaks = [peak_megabytes(partial(make_selector(name).fit, *data)) for data in own]
        rows.append([name, *(f"{peak:.0f}" for peak in peaks), *[""] * (4 - len(own))])
    print_table(["MB", *SHAPES, "sparse 20,000 x 1,000,000"], rows)


def growth(args):
    """The time on ten times the rows, or the columns, over that on 4,000 x 200."""
    inputs = [planted(4_000, 200), planted(40_000, 200), planted(4_000, 2_000)]
    rows = []
    for name in METHODS:
        base, *larger = (milliseconds(partial(make_selector(name).fit, *data)) for data in inputs)
        rows.append([name, f"{base:.0f}", *(f"{t / base:.1f}x" for t in larger)])
    print_table(["method", "4,000 x 200, ms", "10x rows", "10x columns"], rows)


def run(*arguments, **options):
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True, **options)


def commands(args):
    """Seconds for each command on a CSV file of 4,000 x 300."""
    X, y = planted(4_000, 300)
    lines = [
        "select in.csv --target y --save kept.json",
        "select in.csv --target y --report report.html",
        "apply kept.json in.csv -o out.parquet",
        "inspect in.csv --target y",
        "discretize in.csv --target y -o out.csv",
    ]
    with tempfile.TemporaryDirectory() as folder:
        pd.DataFrame(X.round(4)).add_prefix("x").assign(y=y).to_csv(f"{folder}/in.csv", index=False)
        calls = (partial(run, "-m", "featsieve", *line.split(), cwd=folder) for line in lines)
        times = [f"{fastest(call, 1)[0]:.1f}" for call in calls]
    print_table(["command", "s"], zip((f"`{line}`" for line in lines), times, strict=True))


def startup(args):
    """Seconds for whole processes, on the example table."""
    select = ["-m", "featsieve", "select", EXAMPLE, "--target", "diagnosis"]
    commands = [["-c", "import pandas, sklearn"], ["-m", "featsieve", "--help"], select]
    times = [fastest(partial(run, *command), patience=8)[0] for command in commands]
    with tempfile.TemporaryDirectory() as empty:
        start = time.perf_counter()
        run(*select, env=environ | {"NUMBA_CACHE_DIR": empty})
        times.append(time.perf_counter() - start)
    header = ["import pandas, sklearn", "--help", "select", "first select"]
    print_table(header, [[f"{seconds:.2f} s" for seconds in times]])


def main():
    every = features, front_ends, column_kinds, containers, awkward, memory, growth, commands
    parts = {part.__name__: part for part in (*every, startup)}
    options = parser(__doc__)
    options.add_argument("--only", nargs="+", choices=parts, default=parts)
    args = options.parse_args()
    print(hardware(), end="\n\n")
    for name in args.only:
        print(parts[name].__doc__, end="\n\n")
        parts[name](args)


if __name__ == "__main__":
    main()
