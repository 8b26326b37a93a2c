"""Find a column that names groups of rows, such as a patient's number, where none was given."""

import re

import numpy as np

from featsieve.errors import Message, Option
from featsieve.statistics.dependence.blocks import Blocks
from featsieve.statistics.provider import Provider
from featsieve.table import screening
from featsieve.table.columns import NUMBER, column_names
from featsieve.table.scheme import Scheme

ID_WORDS = {"id", "patient", "subject", "participant", "person", "customer", "user"}
CLUSTERED = 1.4  # the median inflation of the other columns


def suspected_ids(scheme: Scheme) -> list[int]:
    """The columns whose many values repeat with a constant target, the likeliest ID first.

    Whole numbers count unless the target follows their order, as it would a measurement's.
    """
    target, found = scheme.target, scheme.found
    fewest = max(screening.FEWEST_GROUPS, 0 if target.ordered else 2 * target.n_classes)
    if not len(columns := np.flatnonzero(scheme.distinct >= fewest)):
        return []
    columns = columns[scheme.usable[columns] & (scheme.missing_share[columns] < 0.5)]
    impure = found.impure[columns]
    if len(counted := columns[impure < 0]):
        sizes, levels = scheme.levels[counted], scheme.level_numbers(counted)
        mixed = np.count_nonzero(scheme.margins[levels], axis=1) > 1
        mixed[sizes.cumsum()[scheme.has_gaps[counted]] - 1] = False
        impure[impure < 0] = np.add.reduceat(mixed, sizes.cumsum() - sizes)
    rows = scheme.evidence.independent * (1 - scheme.missing_share[columns])
    class_rows = scheme.class_weights / scheme.evidence.copies
    pure = screening.repeats_purely(scheme.distinct[columns], impure, rows, class_rows)

    def is_label(column: int) -> bool:
        walk = found.walks.get(column) if scheme.kinds[column] == NUMBER else None
        return scheme.nominal[column] or bool(
            walk and (walk.is_erratic or _is_named(scheme, column))
        )

    suspects = list(filter(is_label, columns[pure].tolist()))
    return sorted(
        suspects,
        key=lambda j: (not _is_named(scheme, j), not scheme.nominal[j], -scheme.distinct[j]),
    )


def is_borne_out(scheme: Scheme, provider: Provider, column: int) -> bool:
    """With the column as its groups, is it more than a category that decides the target?

    It is if it is named as an ID, if its groups are too even for chance, or if other columns
    are alike within them.
    """
    others = scheme.evidence.inflation[scheme.usable]
    if not len(others):
        return False
    if _is_named(scheme, column) or np.median(others) > CLUSTERED:
        return True
    sizes = Blocks.of_groups(provider).masses
    return bool(sizes.var() < sizes.mean() / 4)


def id_warning(scheme: Scheme, columns: list[int]) -> Message:
    names = column_names(scheme.header, len(scheme))
    aliases = "".join(f" So is {names[j]!r}, which names the same groups." for j in columns[1:])
    return Message(
        f"Column {names[columns[0]]!r} repeats with a constant target, as an ID does. Its rows "
        f"count as groups, and it is no candidate.{aliases} To group the rows otherwise, give ",
        Option("groups"),
        "; to select the column anyway, name it in ",
        Option("keep"),
        ".",
    )


def _is_named(scheme: Scheme, column: int) -> bool:
    name = "" if scheme.header is None else str(scheme.header[column])
    return bool(ID_WORDS & {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", name)})
