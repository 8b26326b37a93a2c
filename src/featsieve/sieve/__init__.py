"""Sieve: rank all columns once, and read the size from their held-out curve."""

from featsieve.sieve.selection import Options, sieve

__all__ = ["Options", "sieve"]
