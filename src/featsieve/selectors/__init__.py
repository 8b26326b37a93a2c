"""The scikit-learn estimators."""

from featsieve.selectors.base import Selector
from featsieve.selectors.classes import (
    CFS,
    CMIM,
    FCBF,
    JMI,
    MRMR,
    RMFS,
    SUP,
    CCAReduct,
    InfoGain,
    ReliefF,
    RoughSetReduct,
    Sieve,
    SymmetricUncertainty,
)
from featsieve.selectors.discretizer import MDLDiscretizer
from featsieve.selectors.fusion import CCAFusion

__all__ = [
    "CFS",
    "CMIM",
    "FCBF",
    "JMI",
    "MRMR",
    "RMFS",
    "SUP",
    "CCAFusion",
    "CCAReduct",
    "InfoGain",
    "MDLDiscretizer",
    "ReliefF",
    "RoughSetReduct",
    "Selector",
    "Sieve",
    "SymmetricUncertainty",
]
