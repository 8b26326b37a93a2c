"""Reading and writing the files that tables come in."""

from featsieve.io.reading import read_table

__all__ = ["read_table"]
