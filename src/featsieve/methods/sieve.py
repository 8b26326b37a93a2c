"""Sieve."""

from featsieve.methods.rmfs import RMFS


class Sieve(RMFS):
    """The default method."""
