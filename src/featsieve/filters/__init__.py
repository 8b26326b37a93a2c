"""The published and classical methods, as functions of a table's `Statistics`."""
