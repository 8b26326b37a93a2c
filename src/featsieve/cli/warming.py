"""Share the first run's compiling with a second process, since numba compiles on one thread.

While this process compiles the MDL binning, which takes longest, the other selects from a small
table without it, and so leaves the routines that are needed later in numba's cache.
"""

import subprocess
import sys
from contextlib import ExitStack

from featsieve import threads


def compile_ahead(stack: ExitStack) -> None:
    """Start the second process, which ends with `stack` at the latest."""
    if threads.count() == 1:
        return
    # -P keeps files in the working folder from standing in for modules.
    command = [sys.executable, "-P", "-m", __name__]
    nowhere = subprocess.DEVNULL
    process = subprocess.Popen(command, stdin=nowhere, stdout=nowhere, stderr=nowhere)
    stack.enter_context(process)
    stack.callback(process.kill)


def _select_from_a_small_table() -> None:
    """Run what `select` runs. A numeric target needs all of Sieve's models."""
    import gc

    import numpy as np

    from featsieve.selectors.sieve import Sieve

    gc.disable()
    table = np.random.default_rng(0).normal(size=(300, 4))
    Sieve(binning="quantile", n_jobs=1).fit(table[:, 1:], table.sum(axis=1)).explain()


if __name__ == "__main__":
    _select_from_a_small_table()
