"""Time every feature through each interface and on awkward tables; measure memory and growth."""

import subprocess
import sys
import tempfile
import time
import tracemalloc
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


def planted(rows, columns, classes=2, seed=1):
    rng = np.random.default_rng(seed)
    y, X = rng.integers(classes, size=rows), rng.normal(size=(rows, columns))
    X[:, :30] += (rng.normal(size=(classes, 30)) * np.linspace(0.6, 0.1, 30))[y]
    return X, y


def milliseconds(call, repeat=3):
    return 1e3 * fastest(call, repeat, patience=0.5)[0]


def containers(args):
    """A fit of mRMR on floats, as a multiple of its time on a C array; transform and explain."""
    workloads, rows = outside(args.shared / "peers", "workloads"), []
    for shape in SHAPES:
        X, _, y, _ = workloads.make(shape, 2)
        frame = pd.DataFrame(X).add_prefix("x")
        forms = [X, np.asfortranarray(X), frame, pl.from_pandas(frame)]
        times = [milliseconds(partial(make_selector("mrmr").fit, form, y), 5) for form in forms]
        fitted = make_selector("mrmr").fit(frame, y)
        start = time.perf_counter()
        fitted.explain()
        explain = 1e3 * (time.perf_counter() - start)
        ratios = [f"{t / times[0]:.2f}x" for t in times[1:]]
        transform = milliseconds(partial(fitted.transform, frame))
        rows.append([shape, f"{times[0]:.0f}", *ratios, f"{transform:.1f}", f"{explain:.1f}"])
    header = ["C array, ms", "Fortran", "pandas", "polars", "transform, ms", "explain, ms"]
    print_table(["shape", *header], rows)


def awkward(args):
    """Milliseconds for a fit on 4,000 x 300."""
    (X, y), rng = planted(4_000, 300), np.random.default_rng(2)
    words = np.array([f"level {i}" for i in range(200)])
    ranks = X.argsort(axis=0).argsort(axis=0)
    tables = {
        "floats": (X, y),
        "30% gaps": (np.where(rng.random(X.shape) < 0.3, np.nan, X), y),
        "weights": (X, y, rng.random(len(y))),
        "40 classes": planted(4_000, 300, 40),
        "text": (pd.DataFrame(words[ranks * 5 // len(y)]), y),
        "200 levels": (pd.DataFrame(words[ranks * 200 // len(y)]), y),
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
    parts = {
        part.__name__: part for part in (containers, awkward, memory, growth, commands, startup)
    }
    options = parser(__doc__)
    options.add_argument("--only", nargs="+", choices=parts, default=parts)
    args = options.parse_args()
    print(hardware(), end="\n\n")
    for name in args.only:
        print(parts[name].__doc__, end="\n\n")
        parts[name](args)


if __name__ == "__main__":
    main()
