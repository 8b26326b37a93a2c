"""Cross-validation of feature selectors, by the scores of models that use the kept columns.

`api.compare` goes through these steps:

1. `data` reads the table and the target, and `splits` draws the folds.
2. `running` fits each selector on each fold, and scores `models` on what it keeps.
3. `results` holds the scores, tests them with `significance`, and writes them out.

`sieve_cv` uses the first two steps to choose the size of a selection.
"""

from featsieve.comparison.api import compare
from featsieve.comparison.results.comparison import Comparison

__all__ = ["Comparison", "compare"]
