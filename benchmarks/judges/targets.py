"""Judge selectors on survival tables and on tables with several targets.

    python benchmarks/judges/targets.py survival "Sieve(10)" coxnet:10 all
    python benchmarks/judges/targets.py simulated "Sieve(10)" coxnet:10
    python benchmarks/judges/targets.py multi "Sieve(10)" forest:10 lasso:10 all

A survival target is scikit-survival's array of (event, time); a ridge Cox model is trained on the
kept columns, and its score is 100 times Somers' D (2 C - 1). Several targets come as a frame; ridge
and a forest are trained, and the score is 100 times R squared, averaged over targets and the two.
`simulated` makes up 48 short, wide survival studies, and needs no table.
"""

import harness
import numpy as np
import pandas as pd
from everyday import design
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import MultiTaskLasso, RidgeCV
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold
from sksurv.linear_model import CoxnetSurvivalAnalysis
from sksurv.util import Surv


def load(path):
    """Return a shuffled table, and its (event, time) records or its frame of targets."""
    table = pd.read_parquet(path).sample(frac=1, random_state=0).reset_index(drop=True)
    if path.parent.name == "survival":
        y = Surv.from_arrays(table.pop("event").astype(bool), table.pop("time"))
    else:
        y = pd.DataFrame({n: table.pop(n) for n in list(table) if n.startswith("target_")})
    return harness.with_categories(table), y


def rows(y, positions):
    return y.iloc[positions] if isinstance(y, pd.DataFrame) else y[positions]


def matrix(X, train=None):
    """A standardised design, and the column of X that each of its columns came from."""
    train = np.arange(len(X)) if train is None else train
    blocks = [design(X[name], train) for name in X]
    Z = np.hstack(blocks).astype(float)
    owners = np.arange(len(blocks))
    Z = (Z - Z[train].mean(axis=0)) / (Z[train].std(axis=0) + 1e-9)
    return Z.clip(-8, 8), owners.repeat([block.shape[1] for block in blocks])


def standard(y):
    Y = y.astype(float).to_numpy()
    return (Y - Y.mean(axis=0)) / Y.std(axis=0)


def score(X, y, train, test):
    Z, _ = matrix(X, train)
    if not isinstance(y, pd.DataFrame):
        alpha = 3 * Z.shape[1] / len(train)
        cox = CoxnetSurvivalAnalysis(l1_ratio=1e-4, alphas=[alpha]).fit(Z[train], y[train])
        return 200 * cox.score(Z[test], y[test]) - 100
    Y = standard(y)
    models = RidgeCV(np.logspace(-1, 5, 7)), forest_model()
    guesses = [model.fit(Z[train], Y[train]).predict(Z[test]) for model in models]
    return 100 * np.mean([r2_score(Y[test], guess) for guess in guesses])


def forest_model():
    return ExtraTreesRegressor(60, min_samples_leaf=3, max_features=0.3, random_state=0)


def first_to_enter(size, sizes, owners):
    """Return the `size` columns of the table that enter a penalty path first.

    `sizes` holds the absolute coefficients, with shape (columns of the design, penalties).
    """
    entry = np.where(sizes.any(axis=1), (sizes > 0).argmax(axis=1), sizes.shape[1])
    return pd.unique(owners[np.lexsort((-sizes[:, -1], entry))])[:size]


def coxnet(size, X, y):
    Z, owners = matrix(X)
    model = CoxnetSurvivalAnalysis(l1_ratio=0.9, n_alphas=60, alpha_min_ratio=0.1).fit(Z, y)
    return first_to_enter(size, np.abs(model.coef_), owners)


def lasso(size, X, y):
    Z, owners = matrix(X)
    Y = standard(y)
    model = MultiTaskLasso(warm_start=True, tol=1e-2)
    sizes = []
    for alpha in np.linalg.norm(Z.T @ Y, axis=1).max() / len(Z) * np.geomspace(1, 0.05, 40):
        sizes.append(np.abs(model.set_params(alpha=alpha).fit(Z, Y).coef_).sum(axis=0))
        if len(set(owners[sizes[-1] > 0])) >= size:
            break
    return first_to_enter(size, np.column_stack(sizes), owners)


def forest(size, X, y):
    Z, owners = matrix(X)
    importances = forest_model().fit(Z, standard(y)).feature_importances_
    return np.argsort(-np.bincount(owners, importances), kind="stable")[:size]


def selector(argument):
    rivals = {"coxnet": coxnet, "lasso": lasso, "forest": forest}
    return harness.selecting_function(argument, rivals)


def folds_of(paths):
    """Yield (name, X, y, train, test) for five folds of each table."""
    for path in paths:
        X, y = load(path)
        for train, test in KFold(5).split(X):
            yield path.stem, X, y, train, test


def simulated_studies(seeds=range(100, 148)):
    """Yield the same for 300 people to learn from, 500 to test on, and 5,000 genes in blocks."""
    for seed in seeds:
        rng = np.random.default_rng(seed)
        correlation = (0, 0.5, 0.7)[seed % 3]
        count = (5, 10, 20, 40)[seed // 3 % 4]
        X = np.sqrt(correlation) * rng.normal(size=(800, 500)).repeat(10, axis=1)
        X += np.sqrt(1 - correlation) * rng.normal(size=X.shape)
        slopes = rng.choice([-1, 1], count) * rng.uniform(0.5, 1.5, count) * 1.3 / np.sqrt(count)
        life = rng.exponential(np.exp(-X[:, rng.choice(5_000, count, replace=False)] @ slopes))
        end = rng.exponential(2, 800)
        y = Surv.from_arrays(life <= end, np.minimum(life, end))
        yield f"{count} true genes", pd.DataFrame(X), y, np.arange(300), np.arange(300, 800)


def judge(selectors, folds):
    """Return the means over folds. `selectors` maps a name to a function (X, y) -> positions."""
    found = []
    with harness.one_quiet_thread():
        for table, X, y, train, test in folds:
            for name, select in selectors.items():
                kept = np.sort(select(X.iloc[train], rows(y, train)))
                found.append([name, table, len(kept), score(X.iloc[:, kept], y, train, test)])
    results = pd.DataFrame(found, columns=["selector", "table", "kept", "score"])
    return results.groupby(["selector", "table"], sort=False).mean()


def main():
    parser = harness.parser(__doc__)
    parser.add_argument("kind", choices=["survival", "simulated", "multi"])
    parser.add_argument("selectors", nargs="+")
    args = parser.parse_args()
    if args.kind == "simulated":
        folds = simulated_studies()
    else:
        folds = folds_of(harness.find_tables(args.tables, [f"everyday/{args.kind}"], args.only))
    results = judge({name: selector(name) for name in args.selectors}, folds)
    print(results.unstack("selector").round(1).to_string())
    print(results.groupby("selector", sort=False).mean().round(2).to_string())


if __name__ == "__main__":
    main()
