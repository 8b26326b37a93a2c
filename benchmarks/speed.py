"""Time the filters' public `fit` beside another checkout of featsieve, or beside their peers.

    python benchmarks/speed.py --checkout ../featsieve-0.2.0
    python benchmarks/speed.py --python peers/bin/python --rscript peers/bin/Rscript

`--python` is an interpreter that has fast-select and fimdlp, and `--rscript` an R
that has praznik. Each seed draws a wide, a square and a tall table. The two sides fit by turns in
processes of their own, and the quickest warm fit of each counts.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from common import geometric_mean, hardware, print_table

HERE = Path(__file__).resolve().parent
SHAPES = {  # the range of the number of rows, and that of the columns
    "wide": ((100, 400), (10_000, 40_000)),
    "square": ((2_000, 6_000), (1_000, 3_000)),
    "tall": ((100_000, 300_000), (60, 150)),
    "small": ((500, 500), (50, 50)),
}
N_FEATURES = 50
MAX_FITS = 7
SECONDS_FOR_FITS = 0.5  # once one side's fits have taken this long, no more are started


@dataclass(frozen=True)
class Method:
    name: str  # of the class in featsieve
    kind: str  # "floats" or "codes"
    peer: str | None = None  # the library, and its name for the method
    takes_size: bool = True
    skips: tuple[str, ...] = ()  # shapes


METHODS = [
    Method("InfoGain", "codes", "praznik MIM"),
    Method("FCBF", "codes", "praznik FCBF", takes_size=False),
    Method("CMIM", "codes", "praznik CMIM"),
    Method("MRMR", "codes", "praznik MRMR"),
    Method("JMI", "codes", "praznik JMI"),
    Method("ReliefF", "codes", "fast-select ReliefF", skips=("tall",)),
    Method("InfoGain", "floats", "praznik MIM"),
    Method("FCBF", "floats", takes_size=False),
    Method("CMIM", "floats", "praznik CMIM"),
    Method("MRMR", "floats", "praznik MRMR"),
    Method("JMI", "floats"),
    Method("ReliefF", "floats", "fast-select ReliefF", skips=("tall",)),
    Method("MDLDiscretizer", "floats", "fimdlp FImdlp", takes_size=False),
]


def draw_table(seed, shape):
    """Noise, with columns that follow the class and noisy copies of those: (floats, codes, y).

    The codes are the same values in 3 to 8 bins of equal frequency. There are 2 to 8 classes.
    """
    rng = np.random.default_rng([seed, list(SHAPES).index(shape)])
    n_rows, n_columns = (round(np.exp(rng.uniform(*np.log(ends)))) for ends in SHAPES[shape])
    n_classes = rng.integers(2, 9)
    n_levels = rng.integers(3, 9)
    y = rng.permutation(np.arange(n_rows) % n_classes)
    X = rng.standard_normal((n_rows, n_columns))

    n_related = min(50, n_columns * 3 // 10)
    n_copies = min(100, n_columns * 3 // 10)
    related, copies, _ = np.split(rng.permutation(n_columns), [n_related, n_related + n_copies])
    means = rng.standard_normal((n_classes, n_related))
    means = (means - means.mean(axis=0)) / means.std(axis=0)
    X[:, related] += (means * np.linspace(0.7, 0.15, n_related))[y]
    X[:, copies] *= rng.uniform(0.1, 0.6, n_copies)
    X[:, copies] += X[:, rng.choice(related, n_copies)]

    codes = np.zeros(X.shape, np.int8)
    for edge in np.sort(X, axis=0)[np.arange(1, n_levels) * n_rows // n_levels]:
        codes += edge <= X
    return X, codes, y


def save_table(folder, floats, codes, y, for_r):
    np.save(folder / "y.npy", y)
    np.savetxt(folder / "shape.txt", codes.shape, fmt="%d")
    for kind, X in (("floats", floats), ("codes", codes)):
        np.save(folder / f"{kind}.npy", X)
        if for_r:  # y, and then column after column
            (folder / f"{kind}.bin").write_bytes(y.astype(np.int8).tobytes() + X.tobytes("F"))


class Worker:
    """A process of speed_worker.py or speed_worker.R."""

    def __init__(self, stack, command, threads, source=None):
        environment = os.environ | {f"{p}_NUM_THREADS": str(threads) for p in ("OMP", "NUMBA")}
        if source:
            environment["PYTHONPATH"] = str(source)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self._process = stack.enter_context(subprocess.Popen(command, env=environment, **pipes))

    def fit(self, *request):
        """The wall-clock seconds, the processor seconds and the selected columns of one fit."""
        print(*request, sep="\t", file=self._process.stdin, flush=True)
        answer = self._process.stdout.readline().split()
        if not answer:
            sys.exit(f"The worker failed on {request[0]}.")
        return float(answer[0]), float(answer[1]), answer[2:]


@dataclass
class Result:
    ours: float
    theirs: float
    same_picks: bool | None  # None if the method selects nothing

    @property
    def ratio(self):
        return self.theirs / self.ours


def time_by_turns(sides, request, use_processor_time):
    """`sides` is our (worker, implementation) and the other side's."""
    times = ([], [])
    picks = [None, None]
    for n_done in range(MAX_FITS):
        for side, (worker, implementation) in enumerate(sides):
            if n_done < 2 or sum(times[side][1:]) < SECONDS_FOR_FITS:
                clock, processor, picks[side] = worker.fit(implementation, *request)
                times[side].append(processor if use_processor_time else clock)
    ours, theirs = (min(seconds[1:]) for seconds in times)  # the first fit warms up
    return Result(ours, theirs, picks[0] == picks[1] if picks[0] else None)


def report(title, results, shapes):
    """`results[method][shape]` has a Result for each seed."""
    rows = []
    for method, by_shape in results.items():
        every = [result for of_shape in by_shape.values() for result in of_shape]
        ratios = [[result.ratio for result in by_shape.get(shape, [])] for shape in shapes]
        compared = [result.same_picks for result in every if result.same_picks is not None]
        rows.append(
            [
                f"{method.name} ({method.kind})",
                *(f"{geometric_mean(of_shape):.2f}" if of_shape else "" for of_shape in ratios),
                f"{geometric_mean([result.ratio for result in every]):.2f}",
                f"{min(result.ratio for result in every):.2f}",
                f"{1e3 * geometric_mean([result.ours for result in every]):.1f}",
                f"{sum(compared)} of {len(compared)}" if compared else "",
            ]
        )
    print_table([title, *shapes, "mean", "worst", "our ms", "same picks"], rows)


def parse_arguments():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--checkout", type=Path, help="another checkout of featsieve")
    parser.add_argument("--python", help="an interpreter that has the Python peers")
    parser.add_argument("--rscript", help="the Rscript of an R that has praznik")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=["wide", "square", "tall"])
    parser.add_argument("--only", nargs="+", default=[], help="class names, 'floats' or 'codes'")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--own-size", action="store_true", help="leave out n_features")
    parser.add_argument("--processor-time", action="store_true", help="for a busy machine")
    arguments = parser.parse_args()
    if bool(arguments.checkout) == bool(arguments.python or arguments.rscript):
        parser.error("give either --checkout, or --python and --rscript (one will do)")
    return arguments


def other_sides(stack, arguments):
    """The (worker, implementation) to time beside each method that has one."""
    script = HERE / "speed_worker.py"
    threads = arguments.threads
    if arguments.checkout:
        worker = Worker(stack, [sys.executable, script], threads, arguments.checkout / "src")
        return {method: (worker, f"featsieve {method.name}") for method in METHODS}
    python = arguments.python and Worker(stack, [arguments.python, script], threads)
    r = arguments.rscript and Worker(stack, [arguments.rscript, script.with_suffix(".R")], threads)
    workers = {m: r if m.peer.startswith("praznik") else python for m in METHODS if m.peer}
    return {method: (worker, method.peer) for method, worker in workers.items() if worker}


def is_wanted(method, only):
    names = set(only) - {"floats", "codes"}
    kinds = set(only) - names
    return (not names or method.name in names) and (not kinds or method.kind in kinds)


def main():
    arguments = parse_arguments()
    results = {}
    tables = []
    with ExitStack() as stack:
        command = [sys.executable, HERE / "speed_worker.py"]
        ours = Worker(stack, command, arguments.threads, HERE.parent / "src")
        others = other_sides(stack, arguments)
        for seed in arguments.seeds:
            for shape in arguments.shapes:
                floats, codes, y = draw_table(seed, shape)
                tables.append([seed, shape, *codes.shape, y.max() + 1, codes.max() + 1])
                size = 0 if arguments.own_size else (10 if shape == "small" else N_FEATURES)
                with tempfile.TemporaryDirectory() as folder:
                    save_table(Path(folder), floats, codes, y, for_r=bool(arguments.rscript))
                    for method, other in others.items():
                        if shape in method.skips or not is_wanted(method, arguments.only):
                            continue
                        sides = [(ours, f"featsieve {method.name}"), other]
                        n_features = size if method.takes_size else 0
                        request = (folder, method.kind, n_features, arguments.threads)
                        result = time_by_turns(sides, request, arguments.processor_time)
                        results.setdefault(method, {}).setdefault(shape, []).append(result)

    print(hardware(), end="\n\n")
    print_table(["seed", "shape", "rows", "columns", "classes", "levels"], tables)
    title = "the checkout's time / ours" if arguments.checkout else "the peer's time / ours"
    report(title, results, arguments.shapes)


if __name__ == "__main__":
    main()
