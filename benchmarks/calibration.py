"""How often a selector finds a signal where there is none.

    python benchmarks/calibration.py [SELECTOR ...] [--runs 200] [--seed 0] [--only WORD]

Each cell draws tables whose columns are independent of the target, given the design: made-up
columns, or real ones with a target that is shuffled or drawn anew. The promise is that the warning
of no signal is missing in at most 5% of runs. A rate above that beyond sampling error is starred,
and the script then exits with 1. The real tables are those of judges/README.md.
"""

import argparse
import sys
import warnings
from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.stats import binom, norm
from sklearn.datasets import load_breast_cancer

import featsieve
from featsieve.table import Dataset

PROMISE = 0.05
FULL_RUNS_UP_TO = 100_000  # values in a table; a larger one gets fewer runs
FEWEST_RUNS = 30
TABLE_FOLDERS = ["everyday/regression", "everyday/survival"]


class Cell:
    """A kind of table. Subclasses are dataclasses whose `draw(rng)` gives a dataset and options."""

    def describe(self, start):
        """`start`, and each later field that differs from its default."""
        changed = [f.name for f in fields(self)[2:] if getattr(self, f.name) != f.default]
        words = [f"{name} {getattr(self, name)}".removesuffix(" True") for name in changed]
        return ", ".join([start, *words])


@dataclass(frozen=True)
class MadeUp(Cell):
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
    varying: bool = False  # does the target vary within groups?
    order: str = ""
    ties: int = 1  # rows at each time
    adjust: str = ""

    def __str__(self):
        text = self.describe(f"{self.rows:,} x {self.columns:,}")
        return text.replace("classes 0", "numeric target")

    @property
    def size(self):
        return self.rows * self.columns

    def draw(self, rng):
        shape = (self.rows, self.columns + 1)  # the last column becomes the target
        values, missing, given = self._dependent_values(shape, rng)
        n_causes = {"": 0, "several": 3}.get(self.adjust, 1)
        causes = rng.normal(size=(self.rows, n_causes))
        if self.adjust == "batch":
            causes = 2.0 * (causes > 0)
        values += causes.sum(axis=1, keepdims=True)
        X = values[:, :-1]
        y = values[:, -1]

        options = {}
        if self.levels:
            options["categorical"] = list(range(self.columns))
            if self.groups or self.order or self.adjust or self.rare:
                X = graded(X, self.levels, self.rare, rng)
            else:  # levels of exactly equal size would leave less to chance
                X = rng.integers(self.levels, size=X.shape)
        if self.classes:
            y = graded(y[:, None], self.classes, self.rare, rng)[:, 0]
        if self.gaps:
            X = np.where(missing[:, :-1] < self.gaps, np.nan, X)
        if self.adjust:
            X = np.hstack([X, causes])
            options["adjust"] = list(range(self.columns, X.shape[1]))

        weights = WEIGHTS[self.weights](y, rng)
        if self.repeats == "counted":
            rows, weights = np.unique(np.column_stack([X, y]), axis=0, return_counts=True)
            return Dataset(rows[:, :-1], rows[:, -1], weights), options
        rows = REPEATS[self.repeats](y, rng)
        return Dataset(X[rows], y[rows], weights, **given), options

    def _dependent_values(self, shape, rng):
        """Values, uniform numbers that decide the gaps, and the groups and order to fit with."""
        given = {}
        values = series(self.order, rng, (self.rows // self.ties, shape[1])).repeat(
            self.ties, axis=0
        )
        missing = rng.random(shape)
        if self.ties > 1:
            values += rng.normal(size=shape)
        if self.order:
            given["order"] = np.arange(self.rows) // self.ties
        if self.groups:
            groups = given["groups"] = rng.integers(self.groups, size=self.rows)
            alike = np.append(np.full(self.columns, self.alike), self.alike if self.varying else 1)
            common = rng.normal(size=(self.groups, shape[1]))[groups] * values.std(axis=0)
            values = common * np.sqrt(alike) + values * np.sqrt(1 - alike)
            missing = rng.random((self.groups, shape[1]))[groups]
        return values, missing, given


@dataclass(frozen=True)
class Real(Cell):
    table: str
    rows: int
    target: str = "shuffled"
    design: str = ""

    def __str__(self):
        return self.describe(f"{self.table}, {self.rows:,} rows")

    @property
    def size(self):
        return self.rows * real_table(self.table)[0].shape[1]

    def draw(self, rng):
        X, own_target = real_table(self.table)
        X = X.iloc[rng.choice(len(X), self.rows, replace=False)].reset_index(drop=True)
        numbers = X.select_dtypes("number")
        is_smooth = (numbers.nunique() > 20) & (numbers.isna().mean() < 0.01)
        names = rng.permutation(numbers.columns[is_smooth]).tolist()[:3]
        scores = np.nan_to_num(norm.ppf((X[names].rank().to_numpy() - 0.5) / self.rows).T)

        options = {}
        given = {}
        effect = np.zeros(self.rows)  # of the design, on the target
        if self.design == "adjust":  # the other columns are correlated with these three
            effect = scores[0] + scores[1] ** 2 / 2 + scores[0] * scores[2] / 2
            options["adjust"] = names
        elif self.design == "controls":  # one batch, which differs in its columns, has no case
            X["batch"] = scores[0] + rng.normal(size=self.rows) > 0
            effect = -10.0 * X["batch"].to_numpy()
            options["adjust"] = ["batch"]
        elif self.design in ("sites", "groups"):  # eight rows a site, which are alike
            sites = np.argsort(np.argsort(scores[0] + rng.normal(size=self.rows) / 2)) // 8
            effect = (4 * sites / sites.max() + rng.normal(size=sites.max() + 1)[sites]).copy()
            X["site"] = sites.astype(str)
            if self.design == "sites":
                options["adjust"] = ["site"]
            else:
                given["groups"] = "site"
        elif self.design == "weights":  # some kinds of row were surveyed more often
            given["sample_weight"] = np.exp(scores[0] / 2 + rng.normal(size=self.rows) / 2)

        latent = effect + rng.normal(size=self.rows)
        follow_up = np.exp(scores[0]) if len(scores) else 1  # depends on a column, as is usual
        if self.target == "shuffled":
            y = own_target.iloc[rng.permutation(len(own_target))[: self.rows]]
            y = y.reset_index(drop=True)
        elif self.target == "rates":
            given["sample_weight"] = follow_up
            y = rng.poisson(0.3 * follow_up) / follow_up
        elif self.target == "survival":
            time = rng.exponential(np.exp(-(effect - np.median(effect)) / 2))
            y = pd.DataFrame({"time": np.minimum(time, follow_up), "event": time < follow_up})
        else:
            y = TARGETS[self.target](latent, rng)
        if "event" in getattr(y, "columns", ()):
            options["target"] = "survival"
        return Dataset(X, y, **given), options


WEIGHTS = {
    "": lambda y, rng: None,
    "class 9": lambda y, rng: np.where(y, 9, 1),
    "balanced": lambda y, rng: len(y) / np.bincount(y)[y] / (y.max() + 1),
    "survey": lambda y, rng: rng.integers(500, 3_000, len(y)),
    "skewed": lambda y, rng: rng.lognormal(size=len(y)),
    "whole": lambda y, rng: rng.integers(1, 4, len(y)),
}
REPEATS = {
    "": lambda y, rng: slice(None),
    "twice": lambda y, rng: np.tile(np.arange(len(y)), 2),
    "bootstrap": lambda y, rng: rng.integers(len(y), size=len(y)),
    "oversampled": lambda y, rng: np.append(
        np.flatnonzero(y == 0), rng.choice(np.flatnonzero(y), np.count_nonzero(y == 0))
    ),
}
TARGETS = {
    "two classes": lambda latent, rng: latent > np.quantile(latent, 0.7),
    "rare class": lambda latent, rng: latent > np.quantile(latent, 0.96),
    "five classes": lambda latent, rng: np.array(list("cadbe"))[pd.qcut(latent, 5, labels=False)],
    "normal": lambda latent, rng: latent,
    "skewed": lambda latent, rng: np.exp(1.5 * latent / latent.std()),
    "mostly zero": lambda latent, rng: np.expm1((latent - np.quantile(latent, 0.9)).clip(0)),
    "several": lambda latent, rng: pd.DataFrame(
        {
            "amount": np.exp(latent / latent.std()),
            "score": latent + rng.normal(size=len(latent)),
            "flag": rng.random(len(latent)) < 0.1,
        }
    ),
}

MADE_UP = [
    *(MadeUp(rows) for rows in (10, 30, 1_000)),
    MadeUp(100_000, 5), MadeUp(100_000, 5, levels=4), MadeUp(columns=1),
    MadeUp(100, 2_000), MadeUp(100, 2_000, levels=3),
    *(MadeUp(rows, classes=0) for rows in (30, 1_000)), MadeUp(classes=0, levels=5, rare=True),
    MadeUp(30, levels=2), MadeUp(30, levels=5, classes=3), MadeUp(levels=2), MadeUp(60, levels=30),
    MadeUp(1_000, 100, levels=26, classes=26), MadeUp(2_000, 10, levels=100),
    MadeUp(5_000, 5, levels=2_000), MadeUp(classes=10), MadeUp(classes=5, rare=True),
    MadeUp(levels=6, classes=5, rare=True), MadeUp(1_000, 100, levels=2, rare=True),
    MadeUp(gaps=0.02), MadeUp(levels=3, gaps=0.3),
    MadeUp(1_000, rare=True, weights="class 9"),
    MadeUp(1_000, 3, levels=2, rare=True, weights="class 9"),
    MadeUp(1_000, levels=4, classes=4, rare=True, weights="balanced"),
    MadeUp(80, weights="survey"), MadeUp(1_000, 3, levels=2, weights="survey"),
    MadeUp(weights="skewed"), MadeUp(levels=3, weights="skewed"), MadeUp(weights="whole"),
    MadeUp(5_000, 3, levels=3, repeats="counted"), MadeUp(repeats="twice"),
    MadeUp(600, 4, levels=2, repeats="twice"), MadeUp(classes=0, repeats="twice"),
    MadeUp(levels=3, repeats="bootstrap"), MadeUp(600, rare=True, repeats="oversampled"),
    *(MadeUp(400, groups=40, alike=share) for share in (0.05, 0.8, 1.0)),
    MadeUp(400, groups=8, alike=0.8), MadeUp(400, groups=200, alike=0.8),
    MadeUp(400, levels=4, groups=40, alike=0.8), MadeUp(400, 10, levels=100, groups=40, alike=1.0),
    MadeUp(400, classes=0, groups=40, alike=0.8), MadeUp(400, classes=4, groups=40, alike=0.8),
    MadeUp(400, gaps=0.3, groups=40, alike=0.8), MadeUp(30_000, 5, groups=6_000, alike=0.8),
    MadeUp(400, groups=200, alike=0.8, varying=True),
    MadeUp(400, classes=0, groups=40, alike=0.8, varying=True),
    *(
        MadeUp(500, classes=0, order=kind)
        for kind in ("walks", "rising", "trend", "echo", "rolling")
    ),
    MadeUp(60, classes=0, order="walks"), MadeUp(500, order="walks"),
    MadeUp(500, levels=4, order="walks"), MadeUp(20_000, 5, classes=0, order="walks"),
    MadeUp(20_000, 5, order="echo"), MadeUp(1_000, classes=0, order="walks", ties=20),
    MadeUp(1_000, order="echo", ties=200),
    MadeUp(600, classes=0, groups=12, alike=0.5, varying=True, order="walks"),
    MadeUp(1_000, classes=0, groups=20, alike=0.5, varying=True, order="walks", ties=20),
    MadeUp(60, adjust="batch"), MadeUp(400, levels=3, adjust="batch"),
    MadeUp(1_000, adjust="number"), MadeUp(1_000, classes=0, adjust="number"),
    MadeUp(1_000, adjust="several"), MadeUp(50_000, 5, adjust="number"),
]  # fmt: skip
REAL = [
    Real("mantle-cell", 92), Real("ovarian", 300), Real("support2", 1_000), Real("ames", 500),
    Real("permeability", 165), Real("permeability", 165, "rare class"),
    Real("ames", 500, "rare class"), Real("ames", 500, "several"), Real("ovarian", 60, "skewed"),
    *(
        Real("breast-cancer", 500, target)
        for target in ("rare class", "skewed", "mostly zero", "several", "survival", "rates")
    ),
    *(Real("support2", 1_000, target) for target in ("mostly zero", "survival", "rates")),
    *(
        Real("breast-cancer", 500, target, "adjust")
        for target in ("two classes", "rare class", "five classes", "skewed", "several", "survival")
    ),
    Real("ovarian", 100, "normal", "adjust"), Real("ames", 500, "skewed", "adjust"),
    Real("support2", 3_000, "two classes", "adjust"),
    Real("ovarian", 300, "two classes", "controls"),
    Real("support2", 1_000, "rare class", "controls"),
    Real("support2", 1_200, "two classes", "sites"), Real("support2", 3_200, "skewed", "sites"),
    Real("breast-cancer", 500, "survival", "sites"), Real("breast-cancer", 500, "skewed", "groups"),
    Real("breast-cancer", 500, "skewed", "weights"),
    Real("support2", 1_000, "rare class", "weights"),
]  # fmt: skip
CELLS = MADE_UP + REAL


@cache
def real_table(name):
    """The columns of a real table, and its own target."""
    if name == "breast-cancer":
        return load_breast_cancer(return_X_y=True, as_frame=True)
    sys.path.insert(0, str(Path(__file__).parent / "judges"))
    import harness

    (path,) = harness.find_tables(harness.TABLES, TABLE_FOLDERS, [name])
    X = pd.read_parquet(path)
    target = ["time", "event"] if "event" in X else "target"
    return X.drop(columns=target), X[target]


def series(kind, rng, shape):
    """Columns that follow time, each by itself."""
    noise = rng.normal(size=shape)
    if kind in ("walks", "rising"):
        return (noise + 0.3 * (kind == "rising")).cumsum(axis=0)
    if kind == "echo":
        return lfilter([1], [1, -0.9], noise, axis=0)
    if kind == "rolling":
        return lfilter(np.ones(7), [1], noise, axis=0)
    if kind == "trend":
        return noise + np.linspace(0, 3, shape[0])[:, None]
    return noise


def graded(values, count, rare, rng):
    """Cut each column by its quantiles into `count` levels, numbered at random unless `rare`."""
    shares = 0.12 ** (np.arange(count) / (count - 1) ** 0.5) if rare else np.ones(count)
    places = (shares.cumsum()[:-1] / shares.sum() * len(values)).astype(int)
    cuts = np.sort(values, axis=0)[places]
    levels = np.column_stack(
        [
            np.searchsorted(own, column, "right")
            for own, column in zip(cuts.T, values.T, strict=True)
        ]
    )
    return levels if rare else rng.permutation(count)[levels]


def count_false_alarms(cell, selector, runs, seed=0):
    """In how many runs the selector finds a signal. None if it cannot take the cell's target."""
    count = 0
    for run in range(runs):
        data, options = cell.draw(np.random.default_rng([seed, run, *str(cell).encode()]))
        is_compound = np.ndim(data.y) > 1
        if is_compound and not selector.takes_any_target:
            return None
        with warnings.catch_warnings(action="ignore", category=featsieve.FeatsieveWarning):
            said = selector(n_jobs=1, **options).fit(data).warnings_
        count += not any(text.startswith("No column shows") for text in said)
    return count


def is_too_many(count, runs):
    """Would a true rate of 5% give as many in under one cell in 200?"""
    return bool(binom.sf(count - 1, runs, PROMISE) < 0.005)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("selectors", nargs="*", default=["AllRelevant", "Sieve", "InfoGain"])
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="run the cells whose name has this in it")
    args = parser.parse_args()

    print("| table | runs | " + " | ".join(args.selectors) + " |")
    print("| --- " * (len(args.selectors) + 2) + "|")
    results = []
    for cell in (cell for cell in CELLS if args.only in str(cell)):
        affordable = max(args.runs * FULL_RUNS_UP_TO // cell.size, FEWEST_RUNS)
        runs = min(affordable, args.runs)
        rates = []
        for name in args.selectors:
            count = count_false_alarms(cell, getattr(featsieve, name), runs, args.seed)
            if count is None:
                rates.append("")
                continue
            results.append((name, count, runs))
            rates.append(f"{count / runs:.1%}" + (" *" if is_too_many(count, runs) else ""))
        print(f"| {cell} | {runs} | " + " | ".join(rates) + " |", flush=True)

    totals = pd.DataFrame(results, columns=["selector", "count", "runs"]).groupby("selector").sum()
    for name, (count, runs) in totals.iterrows():
        print(f"{name}: {count / runs:.1%} of {runs:,} runs")
    raise SystemExit(any(is_too_many(count, runs) for _, count, runs in results))


if __name__ == "__main__":
    main()
