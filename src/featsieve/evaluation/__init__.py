"""Judge selectors by what classifiers make of the columns they keep."""

from featsieve.evaluation.comparing import compare
from featsieve.evaluation.results import Comparison

__all__ = ["Comparison", "compare"]
