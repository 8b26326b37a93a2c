"""The scores of a comparison: their tables, their statistics, and their text and report."""
