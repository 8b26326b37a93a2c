"""Each method as a scikit-learn selector."""

from featsieve import methods
from featsieve.selectors.base import Selector


class Sieve(methods.Sieve, Selector):
    pass


class RMFS(methods.RMFS, Selector):
    pass


class SUP(methods.SUP, Selector):
    pass


class RoughSetReduct(methods.RoughSetReduct, Selector):
    pass


class CCAReduct(methods.CCAReduct, Selector):
    pass


class InfoGain(methods.InfoGain, Selector):
    pass


class SymmetricUncertainty(methods.SymmetricUncertainty, Selector):
    pass


class FCBF(methods.FCBF, Selector):
    pass


class CFS(methods.CFS, Selector):
    pass


class MRMR(methods.MRMR, Selector):
    pass


class CMIM(methods.CMIM, Selector):
    pass


class JMI(methods.JMI, Selector):
    pass


class ReliefF(methods.ReliefF, Selector):
    pass
