"""What the benchmarks share: a line about the machine, a mean of ratios, and Markdown tables."""

import platform
import warnings

import numpy as np

warnings.simplefilter("ignore")  # a fit's warnings would only clutter the tables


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
    print(f"| {' | '.join(header)} |")
    print("|" + " --- |" * len(header))
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print()
