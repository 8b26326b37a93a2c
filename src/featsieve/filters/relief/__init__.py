"""Kononenko's ReliefF: `weights.py` has the formula, and the rest finds the nearest rows."""
