"""Judge selectors by what classifiers make of the columns they keep."""

from featsieve.comparison.comparing import compare
from featsieve.comparison.results import Comparison

__all__ = ["Comparison", "compare"]
