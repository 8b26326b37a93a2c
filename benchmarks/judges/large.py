"""Judge selectors where many columns must be kept: long, wide tables, and many classes.

    python benchmarks/judges/large.py Sieve gain rfe forest all [--sizes 10 30 100]

An argument is a featsieve selector, `all` (every column), or a rival: `gain` (LightGBM's gain),
`rfe` (that ranking, refitted while a third is dropped each round) or `forest` (a random forest's
importance). A selector is fitted once for each size and once for its own; a rival ranks all
columns once. Everything runs on one thread, and seconds are processor time. Tables are cut to
20,000 rows, of which a quarter are held out. LightGBM and a ridge model then learn from the kept
columns. A score is 100 times R squared, the Gini coefficient (two classes) or accuracy (more).
"""

import everyday
import harness
import lightgbm
import numpy as np
import pandas as pd
from everyday import design, load, plain
from harness import is_nominal, timed
from sklearn.metrics import r2_score, roc_auc_score

SIZES = 10, 30, 100


def split(path):
    """Return the table, its target, and the positions of its training and held-out rows."""
    X, y = load(path)
    cut = len(X) * 3 // 4
    return X, y, np.arange(cut), np.arange(cut, len(X))


def boosted(X, y, rounds=150):
    """Each class needs trees of its own, so many classes get fewer rounds, and smaller trees."""
    many = is_nominal(y) and y.nunique() > 2
    model = (lightgbm.LGBMClassifier if is_nominal(y) else lightgbm.LGBMRegressor)(
        n_estimators=rounds // 3 if many else rounds,
        learning_rate=0.15 if many else 0.08,
        num_leaves=12 if many else int(np.clip(len(X) // 200, 8, 31)),
        min_child_samples=10,
        reg_lambda=5,
        max_bin=63,
        importance_type="gain",
        n_jobs=1,
        verbose=-1,
    )
    return model.fit(plain(X), y)


def ridge(Z, Y, train, test):
    """Predictions for the test rows, with the penalty that suits the last fifth of the others."""
    Z = Z - Z[train].mean(axis=0)
    centre = Y[train].mean(axis=0)

    def solver(rows):
        values, vectors = np.linalg.eigh(Z[rows].T @ Z[rows])
        moments = vectors.T @ (Z[rows].T @ (Y[rows] - centre))
        return lambda penalty: vectors @ (moments / (values[:, None] + penalty))

    inner, check = np.split(train, [len(train) * 4 // 5])
    slopes = solver(inner)

    def loss(penalty):
        return np.square(Y[check] - centre - Z[check] @ slopes(penalty)).sum()

    return centre + Z[test] @ solver(train)(min(np.logspace(-2, 4, 7), key=loss))


def scores(X, y, train, test):
    """The scores of LightGBM and of the ridge model."""
    model = boosted(X.iloc[train], y.iloc[train])
    held = plain(X.iloc[test])
    Z = np.hstack([design(X[name], train) for name in X]).astype(float)
    if not is_nominal(y):
        guesses = model.predict(held), ridge(Z, y.to_numpy(float)[:, None], train, test)[:, 0]
        return [100 * max(r2_score(y[test], guess), 0) for guess in guesses]
    Y = np.column_stack([y == level for level in model.classes_]).astype(float)
    guesses = model.predict_proba(held), ridge(Z, Y, train, test)
    if Y.shape[1] == 2:
        return [200 * roc_auc_score(Y[test, 1], guess[:, 1]) - 100 for guess in guesses]
    return [100 * Y[test, guess.argmax(axis=1)].mean() for guess in guesses]


def gain(X, y):
    return np.argsort(-boosted(X, y, 100).feature_importances_, kind="stable")


def rfe(X, y):
    count = X.shape[1]
    order = np.arange(count)
    while count > 5:
        order[:count] = order[:count][gain(X.iloc[:, order[:count]], y)]
        count = min(count * 2 // 3, 300)
    return order


def forest(X, y):
    return everyday.forest(X.shape[1], X, y)


RIVALS = {"gain": gain, "rfe": rfe, "forest": forest}  # each returns all columns, best first


def selections(name, X, y, sizes):
    """Yield, for each size: the size asked for, the kept columns, and the seconds."""
    if name == "all":
        yield "own", np.arange(X.shape[1]), 0.0
    elif name in RIVALS:
        order, seconds = timed(RIVALS[name], X, y)
        yield from ((size, order[:size], seconds) for size in sizes if size != "own")
    else:
        harness.load_kernels(name)
        for size in sizes:
            selector = harness.make_selector(name, n_features=None if size == "own" else size)
            fitted, seconds = timed(selector.fit, X, y)
            yield size, fitted.get_support(indices=True), seconds


def judge(names, paths, sizes=(*SIZES, "own")):
    """Return the scores of each selector, size and table."""
    rows = []
    with harness.one_quiet_thread():
        for path in paths:
            X, y, train, test = split(path)
            for name in names:
                for size, kept, seconds in selections(name, X.iloc[train], y.iloc[train], sizes):
                    both = scores(X.iloc[:, np.sort(kept)], y, train, test)
                    figures = [len(kept), *both, np.mean(both), seconds]
                    rows.append([name, str(size), path.stem, *figures])
    columns = ["selector", "size", "table", "kept", "boosted", "ridge", "score", "seconds"]
    return pd.DataFrame(rows, columns=columns).set_index(columns[:3])


def tables(root=harness.TABLES, only=None):
    return harness.find_tables(root, ["large/regression", "large/classification"], only)


def main():
    parser = harness.parser(__doc__, ["all", "Sieve", *RIVALS])
    parser.add_argument("--sizes", nargs="+", type=int, default=SIZES)
    args = parser.parse_args()
    results = judge(args.selectors, tables(args.tables, args.only), [*args.sizes, "own"])
    print(results.score.unstack(["selector", "size"]).round(1).to_string())
    print(harness.summary(results, ["selector", "size"]).round(2).to_string())


if __name__ == "__main__":
    main()
