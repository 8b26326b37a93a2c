"""Find a column that names groups of rows, such as a patient's number, where none was given.

An ID and a category that predicts the target both have rows that agree in the target. What tells
them apart is that the rows of an ID also resemble each other in the other columns, beyond what
the target explains. Resemblance is the intraclass correlation (ICC) of a one-way analysis of
variance.

The target's classes are its labels, or its bins if it is a quantity. It is then "ordered".
"""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from featsieve.diagnostics import series
from featsieve.diagnostics.intraclass import Resemblance
from featsieve.diagnostics.rows import Excerpt, random_rows
from featsieve.errors import Message, Option
from featsieve.information.statistics import Statistics
from featsieve.table.codebook import Codebook
from featsieve.table.columns import NUMBER, column_names

FEWEST_GROUPS = 12  # a column with fewer values is a category
FEWEST_NAMED_GROUPS = 6  # the same for a column whose name says that it is an ID
FEWEST_ROWS_A_GROUP = 1.25
MOST_CANDIDATES = 6
MOST_OTHER_COLUMNS = 32
FEWEST_ROWS = 2_048  # that are read of a longer table
PAIRS = 1_000  # of rows of one group, which a sample should hold

SAME_TARGET = 0.95  # the target's ICC where it is constant in nearly all groups
SIMILAR_TARGET = 0.1  # the least ICC of the target, for a column to be an ID
TRACE = 0.01  # of the target's entropy, far less than such an ICC gives
TINY_GROUP = 5  # rows; labels with no more, and with one target each, need no other proof
SMALL_GROUP = 25  # rows; larger groups are a reason to doubt an ID
# The mean ICC that the other columns need, with no, one or more reasons to doubt an ID. The
# districts of a table of houses have 0.1 to 0.3.
RESEMBLANCE = (0.05, 0.35, 0.5)

# Only the last word of a name says what it is: "customer_id" is an ID, "customer_segment" is not.
ID_WORDS = ("id", "patient", "subject", "participant", "person", "customer", "user")
WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")


@dataclass(frozen=True)
class RepeatedId:
    """A column to use as groups."""

    column: int
    aliases: tuple[int, ...]  # further columns that name the same groups
    warning: Message


def find(stats: Statistics) -> RepeatedId | None:
    """The column that is most likely an ID with several rows for each value, if there is one."""
    codebook = stats.codebook
    candidates = _candidates(stats)
    if not len(candidates):
        return None
    usable = np.flatnonzero(codebook.usable)
    others = usable[:: len(usable) // MOST_OTHER_COLUMNS + 1]
    # Among m rows of g groups, about m^2 / 2g pairs share a group.
    n_rows = max(FEWEST_ROWS, np.sqrt(2 * PAIRS * codebook.distinct[candidates].max()))
    excerpt = random_rows(stats, np.append(candidates, others), n_rows)
    values = excerpt.values(candidates)
    test = _IdTest(codebook, excerpt, others)

    for column, own in zip(candidates.tolist(), values.T, strict=True):
        if not codebook.nominal[column] and (own > np.floor(own)).any():
            continue
        groups = pd.factorize(own, sort=not codebook.nominal[column])[0]
        evidence = test.evidence_of_id(column, groups)
        if evidence:
            same = [_name_the_same_groups(groups, other) for other in values.T]
            aliases = [j for j in candidates[same].tolist() if j != column and codebook.nominal[j]]
            return RepeatedId(column, tuple(aliases), _warning(codebook, column, aliases, evidence))
    return None


def _candidates(stats: Statistics) -> np.ndarray:
    """The few likeliest columns among those whose many values repeat, the likeliest first."""
    codebook = stats.codebook
    # With fewer than two values for each class, a column is closer to a copy of the classes.
    fewest = 0 if codebook.target.ordered else 2 * codebook.target.n_classes
    columns = np.flatnonzero(codebook.distinct >= max(fewest, FEWEST_NAMED_GROUPS))
    has_enough = codebook.distinct[columns] >= FEWEST_GROUPS
    has_enough[~has_enough] = _are_named_as_ids(codebook, columns[~has_enough])
    columns = columns[has_enough]
    # Equal rows may be copies, but with a label beside them they are one person's.
    n_rows = np.where(codebook.nominal[columns], codebook.n_rows, _n_independent(codebook))
    n_present = n_rows * (1 - codebook.missing_share[columns])
    columns = columns[n_present >= FEWEST_ROWS_A_GROUP * codebook.distinct[columns]]
    if not len(columns):
        return columns
    is_label = codebook.nominal[columns]
    is_possible = codebook.usable[columns] & (codebook.missing_share[columns] < 0.5)
    is_possible &= is_label | (codebook.kinds[columns] == NUMBER)
    # Where each label has its own code, the counts already show if the target repeats at all.
    is_counted = is_label & (codebook.levels[columns] >= codebook.distinct[columns])
    is_possible &= ~is_counted | (stats.relevance[columns] > TRACE * stats.class_entropy)
    columns = columns[is_possible]

    n_mixed = codebook.summary.n_mixed[columns]  # values with several classes; -1 if not counted
    is_pure = (n_mixed >= 0) & (n_mixed <= (1 - SAME_TARGET) * codebook.distinct[columns])
    is_named = _are_named_as_ids(codebook, columns)
    from_an_end = np.minimum(columns, len(codebook) - columns)  # IDs tend to come first or last
    many_labels = codebook.nominal[columns] * codebook.distinct[columns]
    # The last key counts most: the name, then one class for each value, then many labels.
    order = np.lexsort((from_an_end, -many_labels, ~is_pure, ~is_named))
    return np.asarray(columns[order[:MOST_CANDIDATES]])


def _n_independent(codebook: Codebook) -> float:
    """The number of rows, if each counts once together with all its mere copies."""
    return min(codebook.evidence.n_units, codebook.n_rows)


def _are_named_as_ids(codebook: Codebook, columns: np.ndarray) -> np.ndarray:
    if codebook.header is None:
        return np.zeros(len(columns), bool)
    names = [str(name).rstrip("#") for name in codebook.header[columns].tolist()]
    # The first test is much the quicker, and the second tells "loan_id" from "paid".
    return np.array(
        [
            name.lower().endswith(ID_WORDS) and WORD.findall(name)[-1].lower() in ID_WORDS
            for name in names
        ],
        bool,
    )


class _IdTest:
    """Tests candidates on some rows, by the target and by the columns `others`."""

    def __init__(self, codebook: Codebook, excerpt: Excerpt, others: np.ndarray) -> None:
        self.codebook = codebook
        self.excerpt = excerpt
        self.others = others
        self.target = series.target_matrix(codebook, excerpt)

    @cached_property
    def residuals(self) -> np.ndarray:
        """(n_rows, len(others)) The columns' ranks, less their means in each class.

        A column that follows the target would be alike within any groups that share their target.
        A column of labels is taken as the indicator of its commonest one.
        """
        values = self.excerpt.values(self.others)
        for j in np.flatnonzero(self.codebook.nominal[self.others]):
            levels = pd.factorize(values[:, j], use_na_sentinel=False)[0]
            values[:, j] = levels == np.bincount(levels).argmax()
        ranks = series.ranks(values)
        classes = self.excerpt.classes
        return np.asarray(ranks - series.group_means(classes, ranks)[classes])

    def evidence_of_id(self, column: int, groups: np.ndarray) -> str:
        """What shows that a column is an ID, in words, or else "".

        `groups` (n_rows,) numbers its values from 0, in rising order if they have one. A gap is -1.
        """
        codebook = self.codebook
        is_other = self.others != column
        is_label = bool(codebook.nominal[column])
        is_named = bool(_are_named_as_ids(codebook, np.array([column]))[0])
        may_be_measurement = not (is_label or is_named)
        n_groups = codebook.distinct[column]
        group_size = codebook.n_rows * (1 - codebook.missing_share[column]) / n_groups

        of_target = Resemblance.within(groups, self.target)
        has_one_target = of_target.correlation >= SAME_TARGET
        if not is_other.any() or not (
            has_one_target or of_target.exceeds(SIMILAR_TARGET, may_be_measurement)
        ):
            return ""
        if has_one_target and (is_named or (is_label and group_size <= TINY_GROUP)):
            return "the rows of each value have the same target"
        if is_label and n_groups >= 0.9 * _n_independent(codebook):
            return "the rows of each value are copies of each other"

        residuals = self.residuals[:, is_other]
        if _n_independent(codebook) < codebook.n_rows:  # copies would pass for resemblance
            is_copy = pd.DataFrame(residuals).assign(group=groups).duplicated().to_numpy()
            groups = np.where(is_copy, -1, groups)
        of_others = Resemblance.within(groups, residuals)
        # The rows of a district or a brand also resemble each other, but they are many, and
        # their targets differ.
        n_doubts = int(may_be_measurement)
        if not has_one_target:
            n_doubts += int(not is_named) + int(group_size > SMALL_GROUP)
        if not of_others.exceeds(RESEMBLANCE[min(n_doubts, 2)], may_be_measurement):
            return ""
        return (
            "the rows of each value resemble each other in the target and in the other columns "
            f"(intraclass correlations of {of_target.correlation:.2f} and "
            f"{of_others.correlation:.2f})"
        )


def _name_the_same_groups(groups: np.ndarray, values: np.ndarray) -> bool:
    """Do the two arrays (n_rows,) divide the rows in the same way?"""
    return np.array_equal(pd.factorize(groups)[0], pd.factorize(values, use_na_sentinel=False)[0])


def _warning(codebook: Codebook, column: int, aliases: list[int], evidence: str) -> Message:
    names = column_names(codebook.header, len(codebook))
    also = "".join(f" Nor is {names[j]!r}, which names the same groups." for j in aliases)
    return Message(
        f"Column {names[column]!r} looks like an ID that repeats: {evidence}. Its rows count as "
        f"groups, and it is no candidate.{also} To group the rows otherwise, give ",
        Option("groups"),
        "; to select the column anyway, name it in ",
        Option("keep"),
        ".",
    )
