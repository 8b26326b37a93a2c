"""Switch off each of Sieve's rules in turn, and see what changes.

    python benchmarks/ablation.py [--tables DIR] [--only RULE ...] [--stability]

For each rule it prints the change in the judges' scores, each with its standard error over the
tables, the change in size, and the change in planted cases that go wrong. It also runs Sieve's
tests without the rule, and names the first that fails. `--stability` instead compares the
selections of five seeds on the tables of 2,000 rows or more.
"""

import argparse
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from itertools import combinations
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd

sys.path.insert(0, str(Path(__file__).with_name("judges")))
import accuracy
import everyday
import harness
import large
import planted

from featsieve import Sieve
from featsieve.table.targets.responses import Response

ROOT = Path(__file__).resolve().parents[1]
SHORT_RULES = "short tables", "near copies in short tables"

# For each rule, what stands in for which names of featsieve.sieve to switch it off.
RULES = {
    "trees in the ranking": {"settings.TREE_WEIGHT": 0},
    "like columns share their trees": {
        "elimination._likeness": lambda _, terms, __: np.zeros((len(terms), len(terms)))
    },
    "label features": {"selection.with_label_features": lambda problem: problem},
    "pair features": {"selection.with_pair_features": lambda problem, *_: (problem, [])},
    "estimated ridge penalty": {"problem.noise_to_signal": lambda *_: 1e-6},
    "confounders and trend": {"problem.Problem.without_confounding": lambda problem: problem},
    "trees' head start": {"held_out._tree_targets": lambda targets, _: targets},
    "calibrated chances": {"short_tables.Indicators.information": Response.information},
    "selection penalty": {"chance.best_of_noise": lambda log_p, *_: np.zeros(len(log_p))},
    "unselected columns": {"curve._unselected_information": lambda *_: 0.0},
    "trends that vouch": {"chance.doubts": lambda log_p, _: np.ones(len(log_p))},
    "cluster effects": {"chance.cluster_effects": lambda _, terms, __: np.ones(len(terms))},
    "short tables": {"short_tables.is_short": lambda _: False},
    "near copies in short tables": {"settings.MAX_LIKENESS": 2},
}


@contextmanager
def without(rule):
    with ExitStack() as stack:
        for name, stand_in in RULES.get(rule, {}).items():
            stack.enter_context(mock.patch(f"featsieve.sieve.{name}", stand_in))
        yield


def splits(root):
    """For each judge, table and fold: the rows, the scorer, the fixed size, and the rules."""
    for path in everyday.tables(root):
        X, y = everyday.load(path)
        yield "everyday", path.stem, (X, y, *everyday.folds(len(X))[0]), everyday.scores, 10
    for path in large.tables(root):
        yield "large", path.stem, large.split(path), large.scores, 30
    for path in accuracy.tables(root):
        X, y = accuracy.load(path)
        rows = next(accuracy.StratifiedKFold(3, shuffle=True, random_state=1).split(X, y))
        yield (
            "short",
            path.stem,
            (X, y, *rows),
            lambda *a: 100 * np.mean(accuracy.accuracies(*a)),
            10,
        )


def judge_rules(rules, root):
    """A row for each judge, table and rule. The rule "none" is Sieve as it is."""
    rows = []
    for judge, table, (X, y, train, test), score, size in splits(root):
        known = {}
        for rule in ["none", *(r for r in rules if (r in SHORT_RULES) == (judge == "short"))]:
            with without(rule):
                fitted = Sieve(n_jobs=1).fit(X.iloc[train], pd.Series(y).iloc[train])
            sets = [tuple(np.sort(kept)) for kept in (fitted.ranked_[:size], fitted.selected_)]
            for kept in set(sets) - set(known):
                known[kept] = np.mean(score(X.iloc[:, list(kept)], y, train, test))
            rows.append([judge, rule, table, known[sets[0]], known[sets[1]], len(sets[1])])
    columns = ["judge", "rule", "table", "fixed size", "own size", "columns"]
    return pd.DataFrame(rows, columns=columns).set_index(columns[:3])


def planted_wrong(rule, seeds=range(20, 23)):
    builds = [build for name in planted.SETS for build in planted.SETS[name]]
    builds.remove(planted.many_weak_signals)  # it would take most of the time
    with without(rule):
        return sum(len(seeds) - planted.times_right(build, Sieve, seeds) for build in builds)


def failing_test(rule):
    """The first of the tests of the rules that fails without this one."""
    command = [sys.executable, __file__, "--test-without", rule]
    lines = subprocess.run(command, capture_output=True, text=True, cwd=ROOT).stdout.splitlines()
    return next((line.split("::")[1].split()[0] for line in lines if line[:6] == "FAILED"), "NONE")


def ablation(rules, root):
    results = judge_rules(rules, root)
    changes = (results - results.xs("none", level="rule")).drop("none", level="rule")
    print(changes.groupby(["rule", "judge"]).agg(["mean", "sem"]).round(2).to_string())
    wrong = planted_wrong("none")
    print(f"planted runs that go wrong with all rules: {wrong}")
    for rule in rules:
        print(f"{rule:32} {planted_wrong(rule) - wrong:+3} planted   {failing_test(rule)}")


def stability(root):
    rows = {}
    for path in [*everyday.tables(root), *large.tables(root)]:
        X, y = everyday.load(path)
        if len(X) >= 2_000:
            sets = [set(Sieve(random_state=seed).fit(X, y).selected_) for seed in range(5)]
            overlaps = [len(a & b) / len(a | b) for a, b in combinations(sets, 2)]
            rows[path.stem] = np.mean(overlaps), min(map(len, sets)), max(map(len, sets))
    table = pd.DataFrame(rows, index=["overlap", "smallest", "largest"]).T
    print(table.round(2).to_string())
    print(f"mean overlap {table.overlap.mean():.3f}")
    print(f"greatest ratio of sizes {(table.largest / table.smallest).max():.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tables", default=harness.TABLES)
    parser.add_argument("--only", nargs="+", choices=RULES, default=list(RULES))
    parser.add_argument("--stability", action="store_true")
    parser.add_argument("--test-without", choices=RULES, help=argparse.SUPPRESS)
    args = parser.parse_args()
    with harness.one_quiet_thread():
        if args.test_without:
            import pytest

            with without(args.test_without):
                pytest.main(["-xq", "--tb=no", "tests/sieve/test_rules.py"])
        elif args.stability:
            stability(args.tables)
        else:
            ablation(args.only, args.tables)


if __name__ == "__main__":
    main()
