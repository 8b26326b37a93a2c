"""A bounded sample of independent rows, and its columns as features for models and tests."""

from featsieve.sample.drawing import Sample, draw_sample
from featsieve.sample.features import Features, encode, label_codes

__all__ = ["Features", "Sample", "draw_sample", "encode", "label_codes"]
