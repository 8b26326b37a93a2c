"""Rows that depend on each other, through their groups or their order in time."""
