"""Each method's parameters, `fit` and `explain`.

`featsieve.selectors` makes these scikit-learn estimators. They stand apart so that the command
line need not import scikit-learn, which would double its start-up time.
"""

from featsieve.methods.base import Method
from featsieve.methods.rankers import CMIM, JMI, MRMR, InfoGain, SymmetricUncertainty
from featsieve.methods.reducts import CCAReduct, RoughSetReduct
from featsieve.methods.relieff import ReliefF
from featsieve.methods.rmfs import RMFS
from featsieve.methods.sieve import Sieve
from featsieve.methods.subsets import CFS, FCBF, SUP

__all__ = [
    "CFS",
    "CMIM",
    "FCBF",
    "JMI",
    "MRMR",
    "RMFS",
    "SUP",
    "CCAReduct",
    "InfoGain",
    "Method",
    "ReliefF",
    "RoughSetReduct",
    "Sieve",
    "SymmetricUncertainty",
]
