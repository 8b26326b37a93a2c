"""Share the first run's compiling with a second process, since numba compiles on one thread.

While this process compiles the binning, the other fits Sieve to a table that needs none, and so
leaves the later kernels in numba's cache.
"""

import subprocess
import sys
from contextlib import ExitStack

from featsieve import threads


def compile_ahead(stack: ExitStack) -> None:
    """Start the second process, which ends with `stack` at the latest."""
    if threads.count() > 1:
        # -P keeps files in the working folder from standing in for modules.
        command, quiet = [sys.executable, "-P", "-m", __name__], subprocess.DEVNULL
        helper = subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet)
        stack.callback(stack.enter_context(helper).kill)


if __name__ == "__main__":
    import gc

    import numpy as np

    from featsieve.selectors.sieve import Sieve

    gc.disable()
    table = np.random.default_rng(0).integers(3, size=(100, 3))
    Sieve(categorical="all").fit(table, table[:, 0])
