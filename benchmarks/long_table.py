"""Time Sieve, mRMR and one LightGBM fit on a long table of floats, each in a process of its own.

    python benchmarks/long_table.py [--checkout OTHER_CHECKOUT] [--rows 1000000] [--seed 0]

The table is noise. Its target is the sum of 150 columns with weights i^-0.7, plus as much noise
again. "signal" is the share of that sum's variance which the kept columns carry, and "peak" the
process's greatest memory over the size of the table. A million rows need 7 GB with LightGBM.
"""

import argparse
import os
import resource
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from common import hardware, print_table

N_COLUMNS = 500
N_SIGNALS = 150


def draw_table(n_rows, seed):
    """The table, its target, and the weight of each column."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n_rows, N_COLUMNS))
    weights = np.zeros(N_COLUMNS)
    weights[rng.permutation(N_COLUMNS)[:N_SIGNALS]] = np.arange(1, N_SIGNALS + 1) ** -0.7
    weights /= np.linalg.norm(weights)
    return X, X @ weights + rng.standard_normal(n_rows), weights


def make_model(name, threads):
    if name == "LightGBM":
        from lightgbm import LGBMRegressor

        return LGBMRegressor(max_bin=63, n_jobs=threads, verbose=-1)
    from featsieve import MRMR, Sieve

    return Sieve(n_jobs=threads) if name == "Sieve" else MRMR(50, n_jobs=threads)


def measure(name, arguments):
    """Print the cells of one row of the results."""
    X, y, weights = draw_table(arguments.rows, arguments.seed)
    model = make_model(name, arguments.threads)
    if name != "LightGBM":
        model.fit(X[:, :20], y)  # compiles the kernels
    start = time.perf_counter()
    model.fit(X, y)
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / X.nbytes
    kept = getattr(model, "selected_", np.arange(N_COLUMNS))
    print(f"{seconds:.1f} {peak:.2f} {len(kept)} {np.square(weights[kept]).sum():.1%}")


def run(name, source, threads):
    environment = os.environ | {"PYTHONPATH": str(source), "OPENBLAS_NUM_THREADS": str(threads)}
    command = [sys.executable, *sys.argv, "--measure", name]
    return subprocess.check_output(command, env=environment, text=True).split()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--checkout", type=Path, help="another checkout of featsieve")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--only", nargs="+", default=["Sieve", "MRMR", "LightGBM"])
    parser.add_argument("--measure", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.measure:
        measure(arguments.measure, arguments)
        return

    here = Path(__file__).resolve().parents[1]
    rows = []
    for name in arguments.only:
        rows.append([name, *run(name, here / "src", arguments.threads)])
        if arguments.checkout and name != "LightGBM":
            cells = run(name, arguments.checkout / "src", arguments.threads)
            rows.append([f"{name}, other checkout", *cells])
    print(hardware(), end="\n\n")
    print_table(["method", "seconds", "peak", "columns", "signal"], rows)


if __name__ == "__main__":
    main()
