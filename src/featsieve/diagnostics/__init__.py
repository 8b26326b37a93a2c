"""Checks of a study: leaks, drift and repeated IDs."""
