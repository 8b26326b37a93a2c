"""Sieve and AllRelevant beside their rivals, under the independent judges in shared/judge.

Everything runs on one thread, and times are CPU seconds. The rivals come with the `bench` extra.
"""

import time
from functools import partial

import numpy as np
import pandas as pd
from common import hardware, outside, parser, print_table
from scipy import stats
from threadpoolctl import threadpool_limits

from featsieve import AllRelevant, Sieve

HELD_BACK = "caravan check-times fars fifa-value loan-grade loan-rate pol triazines vote-2016"
RIVALS = ["gain:5", "rfe:5", "catboost:5", "gain:10", "rfe:10", "catboost:10"]


def sieve(size, X, y):
    return Sieve(size, n_jobs=1).fit(X, y).selected_


def all_relevant(X, y):
    return AllRelevant(n_jobs=1).fit(X, y).selected_


def show(table, digits=2):
    print_table([table.index.name or "", *table], table.round(digits).reset_index().values)


def everyday(shared, rivals):
    judge = outside(shared / "judge", "everyday")
    selectors = {f"Sieve({size or ''})": partial(sieve, size) for size in (None, 5, 10)}
    selectors |= {name: judge.selector(name) for name in ["all", *rivals]}
    for classes in (2, 20):  # so that no table pays for loading the kernels
        sieve(None, np.random.default_rng(0).random((99, 9)), np.arange(99) % classes / 3)
    results = judge.judge(selectors, judge.tables())
    score, held = results["score"].unstack("selector"), HELD_BACK.split()
    means = results.groupby("selector", sort=False).mean()[["score", "boosted", "ridge", "kept"]]
    means["held back"], means["the others"] = score.loc[held].mean(), score.drop(held).mean()
    means["3 under all"] = score.lt(score["all"] - 3, axis=0).sum()
    means["seconds"] = np.exp(np.log(results["seconds"] + 1e-9).groupby("selector").mean())
    show(means, 3)
    show(score[list(selectors)].assign(kept=results.loc["Sieve()", "kept"]), 1)


def discoveries(shared, rivals):
    judge = outside(shared / "judge", "discoveries")
    show(judge.judge({"AllRelevant": all_relevant}, range(100)).loc["AllRelevant"], 4)
    show(judge.judge({"F-test": judge.ftest}, range(100)).loc["F-test"], 4)
    race = judge.judge({"ours": all_relevant, "Boruta": judge.boruta}, range(1))
    show(
        race.loc["Boruta"].assign(times=race.loc["Boruta", "seconds"] / race.loc["ours", "seconds"])
    )
    X = pd.read_parquet(shared / "data" / "tables" / "Prostate_GE.parquet")
    y = X.pop("class")
    p = stats.mannwhitneyu(X[y == y[0]], X[y != y[0]]).pvalue
    wilcoxon = np.count_nonzero(stats.false_discovery_control(p) <= 0.05)
    print(f"Prostate_GE: AllRelevant {len(all_relevant(X, y))}, Wilcoxon {wilcoxon}\n")


def simulated_study(seed, judge):
    """300 people to learn from, 500 to test on, and 5,000 genes in correlated blocks of ten."""
    rng, shared = np.random.default_rng(seed), (0, 0.5, 0.7)[seed % 3]
    X = np.sqrt(shared) * rng.normal(size=(800, 500)).repeat(10, axis=1)
    X += np.sqrt(1 - shared) * rng.normal(size=X.shape)
    count = (5, 10, 20, 40)[seed // 3 % 4]
    slopes = rng.choice([-1, 1], count) * rng.uniform(0.5, 1.5, count) * 1.3 / np.sqrt(count)
    life = rng.exponential(np.exp(-X[:, rng.choice(5_000, count, replace=False)] @ slopes))
    end = rng.exponential(2, 800)
    return pd.DataFrame(X), judge.Surv.from_arrays(life <= end, np.minimum(life, end))


def targets(shared, rivals):
    judge = outside(shared / "judge", "targets")
    for kind, names in {"survival": ["coxnet:10"], "multi": ["lasso:10", "forest:10"]}.items():
        selectors = {"Sieve(10)": partial(sieve, 10)} | {n: judge.selector(n) for n in names}
        paths = sorted((judge.TABLES / kind).glob("*.parquet"))
        scores = judge.judge(selectors, paths)["score"].unstack("table")
        show(scores.assign(mean=scores.mean(axis=1)))
    rows, train, test = [], np.arange(300), np.arange(300, 800)
    for seed in range(100, 148):
        X, y = simulated_study(seed, judge)
        picks = sieve(10, X[:300], y[:300]), judge.coxnet(10, X[:300], y[:300])
        rows.append([judge.score(X.iloc[:, np.sort(kept)], y, train, test) for kept in picks])
    (ours, coxnet), error = np.mean(rows, axis=0), stats.sem(np.diff(rows).ravel())
    print(f"Simulated: Sieve {ours:.1f}, Coxnet {coxnet:.1f}, standard error {error:.1f}\n")


def main():
    parts = {part.__name__: part for part in (everyday, discoveries, targets)}
    options = parser(__doc__)
    options.add_argument("--only", nargs="+", choices=parts, default=parts)
    options.add_argument("--rivals", nargs="*", default=RIVALS)
    args = options.parse_args()
    time.perf_counter = time.process_time  # the judges' clock
    print(hardware(), end="\n\n")
    with threadpool_limits(1):
        for name in args.only:
            parts[name](args.shared, args.rivals)


if __name__ == "__main__":
    main()
