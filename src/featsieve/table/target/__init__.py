"""The target as an object that knows its kind."""

from featsieve.table.target.base import Target
from featsieve.table.target.censored import Censored
from featsieve.table.target.labels import Labels
from featsieve.table.target.learning import learn_target, target_kind, target_of
from featsieve.table.target.several import Several
from featsieve.table.target.single import Classes, Number

__all__ = [
    "Censored",
    "Classes",
    "Labels",
    "Number",
    "Several",
    "Target",
    "learn_target",
    "target_kind",
    "target_of",
]
