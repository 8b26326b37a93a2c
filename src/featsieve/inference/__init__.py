"""Tests of association, q-values and effect sizes."""
