"""Cells without types: the dialect, the header and the type of each column."""
