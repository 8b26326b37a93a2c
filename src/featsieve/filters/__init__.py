"""The methods, as functions of `Statistics` that read like their definitions."""
