"""A process that speed.py starts, to time featsieve or a Python peer in any environment.

Each line of input asks for one fit: `implementation folder kind n_features threads`, with tabs.
`n_features` is 0 for the own size of the method. The answer is a line with the wall-clock seconds,
the processor seconds, and the selected columns.
"""

import sys
import time
import warnings
from functools import lru_cache

import numpy as np


@lru_cache(maxsize=1)
def load(folder, kind):
    return np.load(f"{folder}/{kind}.npy"), np.load(f"{folder}/y.npy")


def fit_featsieve(name, X, y, n_features, threads):
    import featsieve

    options = {"n_features": n_features} if n_features else {}
    categorical = "auto" if X.dtype.kind == "f" else "all"
    fitted = getattr(featsieve, name)(categorical=categorical, n_jobs=threads, **options).fit(X, y)
    return [] if name == "MDLDiscretizer" else fitted.selected_


def fit_fast_select(name, X, y, n_features, threads):
    import fast_select

    model = fast_select.ReliefF(n_features, n_neighbors=10, backend="cpu", n_jobs=threads)
    return np.argsort(-model.fit(X, y).feature_importances_)[:n_features]


def fit_fimdlp(name, X, y, n_features, threads):
    from fimdlp.mdlp import FImdlp

    FImdlp(n_jobs=threads).fit(X, y)
    return []


LIBRARIES = {
    "featsieve": fit_featsieve,
    "fast-select": fit_fast_select,
    "fimdlp": fit_fimdlp,
}


def main():
    warnings.simplefilter("ignore")
    answers = sys.stdout
    sys.stdout = sys.stderr  # whatever a library prints is no answer
    for request in sys.stdin:
        implementation, folder, kind, n_features, threads = request.rstrip("\n").split("\t")
        library, name = implementation.split(" ")
        X, y = load(folder, kind)
        clock = time.perf_counter()
        processor = time.process_time()
        selected = LIBRARIES[library](name, X, y, int(n_features), int(threads))
        seconds = (time.perf_counter() - clock, time.process_time() - processor)
        print(*seconds, *selected, file=answers, flush=True)


if __name__ == "__main__":
    main()
