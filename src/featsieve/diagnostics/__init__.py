"""Checks of a study that every fit runs: leaks, drift, made-up rows, row totals and shift."""

from featsieve.diagnostics.checking import Diagnosis, check
from featsieve.diagnostics.shift import population_shift

__all__ = ["Diagnosis", "check", "population_shift"]
