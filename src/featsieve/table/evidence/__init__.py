"""How many independent rows a table is worth, given its weights and its repeated rows."""

from featsieve.table.evidence.effective_size import Evidence

__all__ = ["Evidence"]
