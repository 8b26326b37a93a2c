"""Time `read_table` beside `pandas.read_csv`, or measure its memory on a file of 1 GB.

    python benchmarks/reading.py [--repeats 5] [--untidy | --memory]

Prints a Markdown table. The two readers take turns, and each figure is the best of the repeats.
"""

import argparse
import os
import platform
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from featsieve import read_table

WIDE = 200, 20_000
TALL = 20_000, 100
TALLER = 200_000, 100
NARROW = 1_000_000, 10
CLEAN = {
    "floats": (WIDE, TALL, TALLER, NARROW),
    "digits": (WIDE, TALLER),
    "counts": (TALLER,),
    "words": (WIDE, TALL, TALLER, NARROW),
    "1,000 words": (WIDE, TALLER, NARROW),
    "distinct words": (NARROW,),
    "mixed": (TALLER,),
}
UNTIDY = {"30% gaps": (WIDE, TALL), "decimal commas": (WIDE, TALL), "quoted words": (TALL,)}
MEASURE = """
import resource, sys
from featsieve import read_table
print(*read_table(sys.argv[1]).shape, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""


def column(rng: np.random.Generator, kind: str, n_rows: int) -> pa.Array:
    """One column of the cells that a key of CLEAN or UNTIDY names."""
    if kind == "mixed":
        kind = rng.choice(["floats", "counts", "words"])
    if kind in ("digits", "counts"):
        return pa.array(rng.integers(5 if kind == "digits" else 10_000, size=n_rows))
    if kind in ("words", "quoted words"):
        return pa.array(["AA", "AG", "GG"]).take(rng.integers(3, size=n_rows))
    if kind.endswith("words"):
        n_words = 1000 if kind == "1,000 words" else n_rows
        letters = rng.integers(ord("a"), ord("z") + 1, (n_words, 8), np.uint8).view("S8").ravel()
        return pa.array(letters).cast(pa.string()).take(rng.permutation(n_rows) % n_words)
    gaps = rng.random(n_rows) < 0.3 if kind == "30% gaps" else None
    return pa.array(rng.standard_normal(n_rows).round(6), mask=gaps)


def write_csv(path: Path, kind: str, n_rows: int, n_columns: int) -> None:
    """Write `n_columns` of this kind, and a column of two classes."""
    rng = np.random.default_rng(0)
    columns = {f"x{j}": column(rng, kind, n_rows) for j in range(n_columns)}
    table = pa.table({**columns, "class": rng.choice(["ill", "well"], n_rows)})
    quoting = "needed" if kind == "quoted words" else "none"
    csv.write_csv(table, path, csv.WriteOptions(quoting_style=quoting))
    if kind == "decimal commas":
        path.write_bytes(path.read_bytes().replace(b",", b";").replace(b".", b","))


def seconds(read: Callable[[], object]) -> tuple[float, float]:
    """Wall time, and the processor time of all threads."""
    wall = time.perf_counter()
    processor = time.process_time()
    read()
    return time.perf_counter() - wall, time.process_time() - processor


def compare(path: Path, cases: dict, repeats: int) -> None:
    """Print a row for each kind and shape, after checking that both readers agree."""
    print(
        "| cells | shape | MB | `read_table`, s | `pandas.read_csv`, s | ours over pandas "
        "| the same in processor time |\n| --- | --- | ---: | ---: | ---: | ---: | ---: |"
    )
    for kind, shapes in cases.items():
        for n_rows, n_columns in shapes:
            write_csv(path, kind, n_rows, n_columns)
            dialect = {"sep": ";", "decimal": ","} if kind == "decimal commas" else {}
            readers = partial(read_table, path), partial(pd.read_csv, path, **dialect)
            pd.testing.assert_frame_equal(*(read().iloc[:, -200:] for read in readers))
            times = [[seconds(read) for read in readers] for _ in range(repeats)]
            ours, theirs = np.min(times, axis=0)
            print(
                f"| {kind} | {n_rows:,} x {n_columns:,} | {path.stat().st_size / 1e6:.0f} "
                f"| {ours[0]:.2f} | {theirs[0]:.2f} | {ours[0] / theirs[0]:.2f} "
                f"| {ours[1] / theirs[1]:.2f} |",
                flush=True,
            )


def measure_memory(path: Path) -> None:
    """The peak of a fresh process, imports included. Linux counts it in kB."""
    write_csv(path, "floats", 20_000, 100)
    header, rows = path.read_bytes().split(b"\n", 1)
    with path.open("wb") as file:
        file.writelines([header + b"\n", *[rows] * (10**9 // len(rows) + 1)])
    printed = subprocess.check_output([sys.executable, "-c", MEASURE, path])
    n_rows, n_columns, peak = map(int, printed.split())
    size = path.stat().st_size / 1e9
    peak = peak * 1024 / 1e9
    print(f"{size:.2f} GB of floats, {n_rows:,} x {n_columns}: a peak of {peak:.2f} GB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--untidy", action="store_true", help="time the untidy files instead")
    parser.add_argument("--memory", action="store_true", help="read 1 GB, and print the peak")
    arguments = parser.parse_args()

    versions = f"pandas {pd.__version__}, pyarrow {pa.__version__}"
    print(f"{platform.machine()}, {os.cpu_count()} cores; {versions}\n")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        if arguments.memory:
            measure_memory(path)
        else:
            compare(path, UNTIDY if arguments.untidy else CLEAN, arguments.repeats)


if __name__ == "__main__":
    main()
