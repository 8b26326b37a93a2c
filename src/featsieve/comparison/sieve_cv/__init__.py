"""`SieveCV`: the fewest of Sieve's columns that keep the cross-validated score of a model."""

from featsieve.comparison.sieve_cv.estimator import SieveCV

__all__ = ["SieveCV"]
