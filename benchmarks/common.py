"""What the benchmarks share: the outside material, a timer, and Markdown tables."""

import argparse
import platform
import sys
import time
import warnings
from importlib import import_module
from pathlib import Path

import numpy as np

SHAPES = ("wide", "square", "tall")
warnings.simplefilter("ignore")


def parser(doc):
    parser = argparse.ArgumentParser(description=doc)
    default = Path(__file__).resolve().parents[2] / "shared"
    parser.add_argument("--shared", type=Path, default=default, help="has peers/, judge/, data/")
    return parser


def outside(folder, module):
    sys.path.insert(0, str(folder))
    return import_module(module)


def fastest(call, repeat=9, patience=1.0):
    """The least time of a few calls after a warm-up, and the result."""
    result, times = call(), []
    while len(times) < repeat and sum(times) < patience:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times), result


def geometric_mean(values):
    return float(np.exp(np.mean(np.log(values))))


def hardware():
    import numba
    from joblib import cpu_count
    from llvmlite.binding import get_host_cpu_name

    return (
        f"{cpu_count()} cores ({get_host_cpu_name()}), {platform.system()}, "
        f"Python {platform.python_version()}, NumPy {np.__version__}, numba {numba.__version__}"
    )


def print_table(header, rows):
    print(f"| {' | '.join(header)} |\n|{' --- |' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print()
