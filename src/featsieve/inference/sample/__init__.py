"""A bounded sample of independent rows at fine resolution, for methods that fit models."""

from featsieve.inference.sample.building import Sample, sample_of

__all__ = ["Sample", "sample_of"]
