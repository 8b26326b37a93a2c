"""Judge selectors on everyday work: numeric targets, long tables, rare classes, then a real model.

    python benchmarks/judges/everyday.py Sieve "Sieve(5)" gain:5 rfe:5 all [--only NAME ...]

An argument is a featsieve selector, `all` (every column), or a rival with a size: `gain:K` (the
top K of LightGBM's gain), `rfe:K` (that ranking refitted while a quarter is dropped each round),
`forest:K` (a random forest's importance) or `catboost:K` (CatBoost's select_features). Each is
fitted on the training part of up to four folds, on one thread. LightGBM and a ridge model then
learn from the kept columns. A score is 100 times R squared, or 100 times the Gini coefficient
(2 AUC - 1, averaged over classes). Tables are cut to 20,000 rows.
"""

import harness
import lightgbm
import numpy as np
import pandas as pd
from harness import is_nominal
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import RidgeCV
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import KFold

MAX_ROWS = 20_000
SELECTORS = ["all", "Sieve", "Sieve(5)", "gain:5", "rfe:5", "forest:5"]
SELECTORS += ["Sieve(10)", "gain:10", "rfe:10", "forest:10"]


def load(path):
    """Return a shuffled table, and its target as floats or as a category."""
    table = pd.read_parquet(path)
    table = table.sample(min(len(table), MAX_ROWS), random_state=0).reset_index(drop=True)
    table = harness.with_categories(table)
    return table, table.pop("target")


def folds(n):
    """Return (train, test) of four folds, or of the first two if the table is long."""
    return list(KFold(4).split(np.arange(n)))[: 4 if n <= 6_000 else 2]


def boosted(X, y, trees=150):
    """Return a fitted LightGBM model, with trees of a size that suits the number of rows."""
    kind = lightgbm.LGBMClassifier if is_nominal(y) else lightgbm.LGBMRegressor
    model = kind(
        n_estimators=trees,
        learning_rate=0.06,
        num_leaves=int(np.clip(len(X) // 400, 6, 31)),
        min_child_samples=int(np.clip(len(X) // 100, 5, 30)),
        reg_lambda=5,
        importance_type="gain",
        n_jobs=1,
        verbose=-1,
    )
    return model.fit(plain(X), y)


def plain(X):
    """Return the frame under column names that LightGBM accepts."""
    return X.set_axis([f"c{i}" for i in range(X.shape[1])], axis=1)


def design(column, train):
    """Indicators for levels; for a number, its clipped value, its rank and a flag for gaps."""
    if is_nominal(column):
        common = column.iloc[train].value_counts().index[:60]
        return np.column_stack([column == level for level in common] + [column.isna()])
    x = column.to_numpy(float, na_value=np.nan)
    seen = np.sort(x[train][~np.isnan(x[train])])
    if not seen.size:
        return np.zeros((len(x), 1))
    rank = np.where(np.isnan(x), 0.5, np.searchsorted(seen, x) / seen.size)
    value = np.nan_to_num((x.clip(seen[0], seen[-1]) - seen.mean()) / (seen.std() or 1))
    return np.column_stack([value, rank, np.isnan(x)] if np.isnan(x).any() else [value, rank])


def scores(X, y, train, test):
    """The scores of LightGBM and of the ridge model."""
    model = boosted(X.iloc[train], y.iloc[train])
    Z = np.hstack([design(X[name], train) for name in X]).astype(float)
    ridge = RidgeCV(np.logspace(-3, 4, 8))
    if not is_nominal(y):
        guesses = model.predict(plain(X.iloc[test])), ridge.fit(Z[train], y[train]).predict(Z[test])
        return [100 * max(r2_score(y[test], guess), 0) for guess in guesses]
    Y = np.column_stack([y == level for level in model.classes_])
    chances = model.predict_proba(plain(X.iloc[test]))
    guesses = chances, ridge.fit(Z[train], Y[train]).predict(Z[test])
    seen = Y[test].any(axis=0)
    return [200 * roc_auc_score(Y[test][:, seen], guess[:, seen]) - 100 for guess in guesses]


def gain(size, X, y):
    return np.argsort(-boosted(X, y, 100).feature_importances_, kind="stable")[:size]


def rfe(size, X, y):
    kept = np.arange(X.shape[1])
    while len(kept) > size:
        fewer = max(size, min(len(kept) * 3 // 4, 100))
        kept = kept[gain(fewer, X.iloc[:, kept], y)]
    return kept


def forest(size, X, y):
    kind = RandomForestClassifier if is_nominal(y) else RandomForestRegressor
    share = "sqrt" if is_nominal(y) else 0.1
    model = kind(100, max_features=share, min_samples_leaf=2, random_state=0)
    model.fit(harness.as_numbers(X).astype("float32"), y)
    return np.argsort(-model.feature_importances_, kind="stable")[:size]


def catboost(size, X, y):
    from catboost import CatBoost, Pool

    X = plain(X)
    words = X.select_dtypes("category").columns.tolist()
    X = X.apply(lambda c: c.cat.codes.astype(int) if c.name in words else c.astype(float))
    loss = "RMSE"
    if is_nominal(y):
        loss = "Logloss" if y.nunique() == 2 else "MultiClass"
        y = y.cat.codes
    settings = {
        "iterations": 150,
        "learning_rate": 0.12,
        "depth": 5,
        "border_count": 64,
        "thread_count": 1,
        "one_hot_max_size": 30,
        "max_ctr_complexity": 1,
        "allow_writing_files": False,
    }
    model = CatBoost(settings | {"loss_function": loss})
    cut = len(X) * 4 // 5
    y = y.to_numpy()
    found = model.select_features(
        Pool(X[:cut], y[:cut], words),
        eval_set=Pool(X[cut:], y[cut:], words),
        features_for_select=list(range(X.shape[1])),
        num_features_to_select=min(size, 5),
        steps=5,
        algorithm="RecursiveByLossFunctionChange",
        train_final_model=False,
        logging_level="Silent",
    )
    return [*found["selected_features"], *found["eliminated_features"][::-1]][:size]


def selector(argument):
    rivals = {"gain": gain, "rfe": rfe, "forest": forest, "catboost": catboost}
    return harness.selecting_function(argument, rivals)


def judge(selectors, paths):
    """Return the means over folds. `selectors` maps a name to a function (X, y) -> positions."""
    rows = []
    with harness.one_quiet_thread():
        for path in paths:
            X, y = load(path)
            for train, test in folds(len(X)):
                for name, select in selectors.items():
                    kept, seconds = harness.timed(select, X.iloc[train], y.iloc[train])
                    both = scores(X.iloc[:, np.sort(kept)], y, train, test)
                    rows.append([name, path.stem, len(kept), *both, np.mean(both), seconds])
    columns = ["selector", "table", "kept", "boosted", "ridge", "score", "seconds"]
    return pd.DataFrame(rows, columns=columns).groupby(["selector", "table"], sort=False).mean()


def tables(root=harness.TABLES, only=None):
    return harness.find_tables(root, ["everyday/regression", "everyday/classification"], only)


def main():
    args = harness.parser(__doc__, SELECTORS).parse_args()
    selectors = {name: selector(name) for name in args.selectors}
    results = judge(selectors, tables(args.tables, args.only))
    print(results[["score", "kept"]].unstack("selector").round(1).to_string())
    print(harness.summary(results).round(2).to_string())


if __name__ == "__main__":
    main()
