"""The target as an object that knows its kind: classes, a number, a censored time, or several."""

from featsieve.table.targets.base import Target
from featsieve.table.targets.censored import Censored
from featsieve.table.targets.kinds import learn_target, target_kind, target_of
from featsieve.table.targets.labels import Labels
from featsieve.table.targets.several import Several
from featsieve.table.targets.single import Classes, Number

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
