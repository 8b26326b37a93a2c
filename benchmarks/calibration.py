"""How often pure noise goes without the warning that no column shows a signal.

    python benchmarks/calibration.py [SELECTOR ...] [--runs 200] [--seed 0] [--only WORD]

Each cell draws tables whose columns are independent of the target. The promise is 5% or less.
A rate that is above it beyond sampling error is starred, and the script then exits with 1.
"""

import argparse
import warnings
from dataclasses import dataclass, fields

import numpy as np
from scipy.signal import lfilter
from scipy.stats import binom

import featsieve
from featsieve.table import Dataset

PROMISE = 0.05
FULL_RUNS_UP_TO = 100_000  # cells; a larger table gets fewer runs
FEWEST_RUNS = 30


@dataclass(frozen=True)
class Cell:
    rows: int = 300
    columns: int = 30
    levels: int = 0  # 0 for numbers
    classes: int = 2  # 0 for a numeric target
    rare: bool = False  # are levels and classes far from equally frequent?
    gaps: float = 0.0
    weights: str = ""
    repeats: str = ""
    groups: int = 0
    alike: float = 0.0  # the share of a column's variance that is common to its group
    order: str = ""
    adjust: str = ""

    def __str__(self):
        named = (f for f in fields(self)[2:] if getattr(self, f.name) != f.default)
        words = [f"{f.name} {getattr(self, f.name)}".removesuffix(" True") for f in named]
        text = ", ".join([f"{self.rows:,} x {self.columns:,}", *words])
        return text.replace("classes 0", "numeric target")


CELLS = [
    *(Cell(rows) for rows in (30, 100, 1_000)),
    Cell(10_000, 10), Cell(100_000, 5), Cell(100_000, 5, levels=4),
    Cell(columns=1), Cell(100, 2_000), Cell(100, 2_000, levels=3),
    *(Cell(rows, classes=0) for rows in (30, 1_000)),
    Cell(classes=0, levels=5), Cell(classes=0, levels=5, rare=True),
    Cell(30, levels=2), Cell(30, levels=5, classes=3), Cell(levels=2), Cell(levels=10),
    Cell(60, levels=30), Cell(1_000, 200, levels=26, classes=26),
    Cell(2_000, 10, levels=100), Cell(5_000, 5, levels=2_000),
    Cell(classes=10), Cell(classes=5, rare=True), Cell(levels=6, classes=5, rare=True),
    Cell(1_000, 200, levels=2, rare=True),
    Cell(gaps=0.02), Cell(gaps=0.5), Cell(levels=3, gaps=0.3),
    *(Cell(1_000, rare=True, weights=kind) for kind in ("class 9", "class 9.01", "balanced")),
    Cell(1_000, levels=3, rare=True, weights="class 9"),
    Cell(1_000, 3, levels=2, rare=True, weights="class 9"),
    Cell(1_000, levels=4, classes=4, rare=True, weights="balanced"),
    Cell(80, weights="survey"), Cell(80, levels=2, weights="survey"),
    Cell(1_000, 3, levels=2, weights="survey"), Cell(classes=0, weights="survey"),
    Cell(weights="skewed"), Cell(levels=3, weights="skewed"), Cell(weights="whole"),
    Cell(5_000, 3, levels=3, repeats="counted"),
    Cell(repeats="twice"), Cell(levels=3, repeats="twice"), Cell(600, 4, levels=2, repeats="twice"),
    Cell(classes=0, repeats="twice"), Cell(20_000, 5, repeats="twice"),
    Cell(repeats="bootstrap"), Cell(levels=3, repeats="bootstrap"),
    Cell(600, rare=True, repeats="oversampled"),
    Cell(600, levels=2, rare=True, repeats="oversampled"),
    *(Cell(400, groups=40, alike=share) for share in (0.05, 0.3, 0.8, 1.0)),
    Cell(400, groups=8, alike=0.8), Cell(400, groups=200, alike=0.8),
    Cell(400, levels=4, groups=40, alike=0.8), Cell(400, levels=100, groups=40, alike=1.0),
    Cell(400, classes=0, groups=40, alike=0.8), Cell(400, classes=4, groups=40, alike=0.8),
    Cell(400, gaps=0.3, groups=40, alike=0.8), Cell(30_000, 5, groups=6_000, alike=0.8),
    *(Cell(500, classes=0, order=kind) for kind in ("walks", "rising", "trend", "echo", "seasons")),
    Cell(60, classes=0, order="walks"), Cell(500, order="walks"),
    Cell(500, levels=4, order="walks"),
    Cell(20_000, 5, classes=0, order="walks"), Cell(20_000, 5, order="echo"),
    Cell(600, classes=0, groups=12, alike=0.5, order="walks"),
    Cell(400, adjust="batch"), Cell(400, levels=3, adjust="batch"), Cell(60, adjust="batch"),
    Cell(1_000, adjust="number"), Cell(1_000, classes=0, adjust="number"),
    Cell(1_000, adjust="several"), Cell(50_000, 5, adjust="number"),
]  # fmt: skip


def series(kind, rng, shape):
    """Columns that follow time, each by itself."""
    noise, time = rng.normal(size=shape), np.linspace(0, 1, shape[0])[:, None]
    if kind in ("walks", "rising"):
        return (noise + 0.3 * (kind == "rising")).cumsum(axis=0)
    if kind == "echo":
        return lfilter([1], [1, -0.9], noise, axis=0)
    if kind == "seasons":
        return noise + 2 * np.sin(50 * time + rng.uniform(0, 7, shape[1]))
    return noise + 3 * time if kind == "trend" else noise


def graded(values, count, rare, rng):
    """Cut each column by its quantiles into `count` levels, numbered at random."""
    shares = 0.12 ** (np.arange(count) / (count - 1) ** 0.5) if rare else np.ones(count)
    ranks = np.sort(values, axis=0)[(shares.cumsum()[:-1] / shares.sum() * len(values)).astype(int)]
    lines = [
        np.searchsorted(cuts, line, "right") for cuts, line in zip(ranks.T, values.T, strict=True)
    ]
    return np.column_stack(lines) if rare else rng.permutation(count)[np.column_stack(lines)]


def draw(cell, rng):
    """A dataset of noise, and the options that it calls for."""
    n, shape, given, options = cell.rows, (cell.rows, cell.columns + 1), {}, {}
    values, missing = series(cell.order, rng, shape), rng.random(shape)
    if cell.groups:
        given["groups"] = units = rng.integers(cell.groups, size=n)
        alike = np.append(np.full(cell.columns, cell.alike), 1.0 if not cell.order else cell.alike)
        own = rng.normal(size=(cell.groups, shape[1]))[units] * values.std(axis=0)
        values = own * np.sqrt(alike) + values * np.sqrt(1 - alike)
        missing = rng.random((cell.groups, shape[1]))[units]
    if cell.order:
        given["order"] = np.arange(n)
    causes = rng.normal(size=(n, 3 if cell.adjust == "several" else int(bool(cell.adjust))))
    causes = 2.0 * (causes > 0) if cell.adjust == "batch" else causes
    values += causes.sum(axis=1, keepdims=True)
    X, y = values[:, :-1], values[:, -1]
    if cell.levels:
        # Levels of equal size would leave no level to chance, so draw them where nothing else is.
        plain = not (cell.groups or cell.order or cell.adjust or cell.rare)
        X = (
            rng.integers(cell.levels, size=X.shape)
            if plain
            else graded(X, cell.levels, cell.rare, rng)
        )
        options["categorical"] = list(range(cell.columns))
    if cell.classes:
        y = graded(y[:, None], cell.classes, cell.rare, rng)[:, 0]
    if cell.gaps:
        X = np.where(missing[:, :-1] < cell.gaps, np.nan, X)
    if cell.adjust:
        X = np.hstack([X, causes])
        options["adjust"] = list(range(cell.columns, X.shape[1]))
    weights = WEIGHTS[cell.weights](y, rng)
    if cell.repeats == "counted":
        rows, weights = np.unique(np.column_stack([X, y]), axis=0, return_counts=True)
        X, y = rows[:, :-1], rows[:, -1]
    elif cell.repeats:
        rows = REPEATS[cell.repeats](y, rng)
        X, y = X[rows], y[rows]
    return Dataset(X, y, weights, **given), options


WEIGHTS = {
    "": lambda y, rng: None,
    "class 9": lambda y, rng: np.where(y, 9, 1),
    "class 9.01": lambda y, rng: np.where(y, 9.01, 1),
    "balanced": lambda y, rng: len(y) / np.bincount(y)[y] / (y.max() + 1),
    "survey": lambda y, rng: rng.integers(500, 3_000, len(y)),
    "skewed": lambda y, rng: rng.lognormal(size=len(y)),
    "whole": lambda y, rng: rng.integers(1, 4, len(y)),
}
REPEATS = {
    "twice": lambda y, rng: np.tile(np.arange(len(y)), 2),
    "bootstrap": lambda y, rng: rng.integers(len(y), size=len(y)),
    "oversampled": lambda y, rng: np.append(
        np.flatnonzero(y == 0), rng.choice(np.flatnonzero(y), np.count_nonzero(y == 0))
    ),
}


def unwarned(cell, selectors, runs, seed=0):
    """For each selector, in how many runs it finds a signal in noise."""
    counts = np.zeros(len(selectors), int)
    for run in range(runs):
        data, options = draw(cell, np.random.default_rng([seed, run, *str(cell).encode()]))
        for place, kind in enumerate(selectors):
            with warnings.catch_warnings(action="ignore"):
                said = kind(**options).fit(data).warnings_
            counts[place] += not any(text.startswith("No column shows") for text in said)
    return counts


def is_too_many(count, runs):
    """Would a true rate of 5% give as many in under one cell in 200?"""
    return binom.sf(count - 1, runs, PROMISE) < 0.005


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("selectors", nargs="*", default=["InfoGain"])
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="run the cells whose name has this in it")
    args = parser.parse_args()
    selectors, failed = [getattr(featsieve, name) for name in args.selectors], False
    print("| table | runs | " + " | ".join(args.selectors) + " |")
    print("| --- " * (len(selectors) + 2) + "|")
    for cell in (cell for cell in CELLS if args.only in str(cell)):
        affordable = args.runs * FULL_RUNS_UP_TO // (cell.rows * cell.columns)
        runs = min(max(affordable, FEWEST_RUNS), args.runs)
        counts = unwarned(cell, selectors, runs, args.seed)
        rates = [f"{count / runs:.1%}" + " *" * is_too_many(count, runs).item() for count in counts]
        failed |= is_too_many(counts, runs).any()
        print(f"| {cell} | {runs} | " + " | ".join(rates) + " |", flush=True)
    raise SystemExit(int(failed))


if __name__ == "__main__":
    main()
