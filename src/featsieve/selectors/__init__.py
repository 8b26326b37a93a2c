"""One scikit-learn class a method, over one base class."""

from featsieve.selectors.base import Selector

__all__ = ["Selector"]
