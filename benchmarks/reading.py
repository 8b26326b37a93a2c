"""Time `read_table` beside `pandas.read_csv`.

    python benchmarks/reading.py [--repeats 3] [--untidy]

Prints a Markdown table. The two readers take turns, and each figure is the best of the repeats.
"""

import argparse
import os
import platform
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

# kind, rows, columns. The second and third differ only by ten times the rows.
CLEAN = [("floats", 200, 20_000), ("floats", 20_000, 100), ("floats", 200_000, 100)]
CLEAN += [("digits", 200, 20_000), ("digits", 200_000, 100)]
UNTIDY = [
    (kind, *shape)
    for kind in ("30% gaps", "words", "decimal commas")
    for shape in ((200, 20_000), (20_000, 100))
]


def write_csv(path: Path, kind: str, n_rows: int, n_columns: int) -> None:
    rng = np.random.default_rng(0)

    def column() -> pa.Array:
        if kind == "digits":
            return pa.array(rng.integers(5, size=n_rows))
        if kind == "words":
            return pa.array(rng.choice(["AA", "AG", "GG"], n_rows))
        gaps = rng.random(n_rows) < 0.3 if kind == "30% gaps" else None
        return pa.array(rng.standard_normal(n_rows).round(6), mask=gaps)

    columns = {f"x{j}": column() for j in range(n_columns)}
    table = pa.table({**columns, "class": rng.choice(["ill", "well"], n_rows)})
    csv.write_csv(table, path, csv.WriteOptions(quoting_style="none"))
    if kind == "decimal commas":
        path.write_bytes(path.read_bytes().replace(b",", b";").replace(b".", b","))


def seconds(read: Callable[[], object]) -> float:
    start = time.perf_counter()
    read()
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--untidy", action="store_true", help="time the untidy files instead")
    arguments = parser.parse_args()

    print(
        f"{platform.machine()}, {os.cpu_count()} cores; pandas {pd.__version__}, "
        f"pyarrow {pa.__version__}\n\n"
        "| cells | shape | MB | `read_table`, s | `pandas.read_csv`, s | pandas over ours |\n"
        "| --- | --- | ---: | ---: | ---: | ---: |"
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for kind, n_rows, n_columns in UNTIDY if arguments.untidy else CLEAN:
            write_csv(path, kind, n_rows, n_columns)
            dialect = {"sep": ";", "decimal": ","} if kind == "decimal commas" else {}
            readers = partial(read_table, path), partial(pd.read_csv, path, **dialect)
            times = [[seconds(read) for read in readers] for _ in range(arguments.repeats)]
            ours, theirs = np.min(times, axis=0)
            pd.testing.assert_frame_equal(*(read() for read in readers))
            print(
                f"| {kind} | {n_rows:,} x {n_columns:,} | {path.stat().st_size / 1e6:.0f} "
                f"| {ours:.2f} | {theirs:.2f} | {theirs / ours:.2f} |"
            )


if __name__ == "__main__":
    main()
