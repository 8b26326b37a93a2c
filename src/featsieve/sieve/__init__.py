"""Sieve: add the column that tells most about rows that the model has not seen."""

from featsieve.sieve.selecting import sieve

__all__ = ["sieve"]
