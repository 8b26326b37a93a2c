"""Find a column that names groups of rows, such as a patient's number, where none was given."""

import re

import numpy as np

from featsieve.errors import Message, Option
from featsieve.information.dependence.blocks import Blocks
from featsieve.information.provider import Provider
from featsieve.table import screening
from featsieve.table.columns import NUMBER, column_names
from featsieve.table.scheme import Scheme

ID_WORDS = {"id", "patient", "subject", "participant", "person", "customer", "user"}
CLUSTERED = 1.4  # the median inflation of the other columns


def suspected_ids(scheme: Scheme) -> list[int]:
    """The columns whose many values repeat with a constant target, the likeliest ID first."""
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
    # Equal rows may be copies, but with a name beside them they are one person's.
    rows = np.where(scheme.nominal[columns], scheme.n_rows, scheme.evidence.independent)
    rows = np.maximum(rows, scheme.evidence.independent) * (1 - scheme.missing_share[columns])
    class_rows = scheme.class_weights / scheme.evidence.copies
    pure = screening.repeats_purely(scheme.distinct[columns], impure, rows, class_rows)
    suspects = [
        j
        for j in columns[pure].tolist()
        if scheme.nominal[j] or (j in found.walks and scheme.kinds[j] == NUMBER)
    ]
    return sorted(
        suspects,
        key=lambda j: (not _is_named(scheme, j), not _is_label(scheme, j), -scheme.distinct[j]),
    )


def is_borne_out(scheme: Scheme, provider: Provider, column: int) -> bool:
    """With the column as its groups, is it more than a category that decides the target?

    It is if it is named as an ID, if its groups are too even for chance, or if other columns
    are alike within them. Numbers whose order the target follows need both of the last two.
    """
    others = scheme.evidence.inflation[scheme.usable]
    if not len(others) or _is_named(scheme, column):
        return bool(len(others))
    sizes = Blocks.of_groups(provider).masses
    are_even = bool(sizes.var() < sizes.mean() / 4)
    are_copies = scheme.distinct[column] >= 0.9 * scheme.evidence.independent
    are_alike = bool(np.median(others) > CLUSTERED or are_copies)
    if _is_label(scheme, column):
        return are_even or are_alike
    return are_even and are_alike and not scheme.target.ordered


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


def _is_label(scheme: Scheme, column: int) -> bool:
    walk = scheme.found.walks.get(column)
    return bool(scheme.nominal[column] or (walk and walk.is_erratic))


def _is_named(scheme: Scheme, column: int) -> bool:
    name = "" if scheme.header is None else str(scheme.header[column])
    return bool(ID_WORDS & {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", name)})
