"""Sieve: rank all columns once, and read the size from their held-out curve.

`selection` runs the whole method. Its steps are, in order:

- `problem` and `encodings`: the features and the target that the models learn from.
- `ranking` and `elimination`: the order of the columns.
- `held_out`, `chance` and `curve`: the cross-validated score of each size.
- `short_tables`: a second search, for few rows of classes.
"""

from featsieve.sieve.selection import Options, sieve

__all__ = ["Options", "sieve"]
