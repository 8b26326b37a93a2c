"""Plain, slow versions of every method, written from the definitions.

Nothing here imports featsieve. Tables are rows x columns arrays of floats, with NaN for a gap.
"""
