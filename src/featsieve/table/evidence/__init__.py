"""The one account of how much evidence the rows hold."""

from featsieve.table.evidence.account import Evidence

__all__ = ["Evidence"]
