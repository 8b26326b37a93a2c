"""Why each column was kept or dropped. A reason claims only what was measured.

A column has a signal if its own test against the target is significant. Its gain is the held-out
bits that it adds to the earlier picks or, if it was dropped, to all kept columns. Its relevance is
I(column; target). Likeness is the absolute rank correlation, or its like for labels.
"""

from dataclasses import dataclass

import numpy as np

from featsieve.explanation.fitted import FittedState
from featsieve.explanation.gains import Gains
from featsieve.picks import TOLERANCE
from featsieve.table.likeness import likeness
from featsieve.table.screening import SCREEN_NAMES

REDUNDANT_LIKENESS = 0.7  # from here on, a kept column explains half a dropped one's variance
COPY_LIKENESS = 1 - 1e-6


@dataclass
class Reasons:
    """What `explain` says in words. Each array has an entry for each column of the table."""

    texts: np.ndarray
    related: np.ndarray  # the other column that the reason speaks of, or -1
    remarks: np.ndarray

    def give(self, columns: np.ndarray | list[int] | int, text: str, related: object = -1) -> None:
        """Set the reason of some columns, in place of any that they had."""
        self.texts[columns] = text
        self.related[columns] = related

    def add_remarks(self, remarks: dict[int, str]) -> None:
        for column, remark in remarks.items():
            earlier = self.remarks[column]
            self.remarks[column] = f"{earlier}; {remark}" if earlier else remark


def find_reasons(state: FittedState, gains: Gains) -> Reasons:
    """Give each column its reason. The steps go from general reasons to those that override."""
    codebook = state.codebook
    reasons = Reasons(
        texts=SCREEN_NAMES.astype(object)[codebook.screened],  # such as "constant", or ""
        related=np.full(len(codebook), -1),
        remarks=np.full(len(codebook), "", object),
    )
    _explain_dropped(reasons, state, gains)
    _explain_picks(reasons, state, gains)
    _explain_options(reasons, state)

    is_chance = ~(state.tests.has_signal | gains.is_beyond_chance) & (reasons.related < 0)
    by_chance = [j for j in state.kept[is_chance[state.kept]] if j not in state.remarks]
    reasons.add_remarks({column: f"probable leak: {why}" for column, why in state.leaks.items()})
    reasons.add_remarks(state.remarks)
    reasons.add_remarks(dict.fromkeys(by_chance, "within chance"))
    return reasons


def _explain_dropped(reasons: Reasons, state: FittedState, gains: Gains) -> None:
    """The reasons of the candidates that were not kept."""
    has_signal = state.is_dropped & (state.tests.has_signal | gains.is_beyond_chance)
    reasons.give(state.is_dropped, "no signal")
    reasons.give(has_signal, "below the cut")
    if not state.weighs_redundancy:  # the method judges each column by itself
        return
    was_measured = np.isfinite(gains.bits)
    reasons.give(has_signal & was_measured & ~gains.is_beyond_chance, "adds too little")
    for column, other in state.picks.stands_for.items():  # the method dropped it for `other`
        if has_signal[column] and other in state.selection.scores:
            reasons.give(column, "displaced", other)

    compared = np.flatnonzero(has_signal | (state.is_dropped & (state.relevance > 0)))
    if not (len(compared) and len(state.kept)):
        return
    sample = state.small_sample
    alike = likeness(sample.raw, sample.rows, compared, state.kept, REDUNDANT_LIKENESS).round(6)
    # `alike` is (compared, kept). "no signal" says more than "redundant", except of a copy.
    needed = np.where(has_signal[compared], REDUNDANT_LIKENESS, COPY_LIKENESS)
    is_redundant = alike.max(axis=1) >= needed
    likest = state.kept[alike.argmax(axis=1)]
    reasons.give(compared[is_redundant], "redundant", likest[is_redundant])


def _explain_picks(reasons: Reasons, state: FittedState, gains: Gains) -> None:
    """The reasons of the kept columns, as if the method had picked them all."""
    kept = state.kept
    if not state.weighs_redundancy:
        reasons.give(kept, "among the most relevant")
    elif len(kept):
        reasons.give(kept, "among the later picks")
        reasons.give(kept[np.isfinite(gains.bits[kept])], "no measurable gain")
        reasons.give(kept[gains.is_beyond_chance[kept]], "adds information")
        if state.relevance[kept[0]] >= max(state.relevance.max() - TOLERANCE, TOLERANCE):
            reasons.give(kept[0], "most relevant")
    # A partner is the column beside which this one matters.
    for column, partner in (gains.partners | state.picks.partners).items():
        adds_by_itself = state.tests.has_signal[column] and gains.is_beyond_chance[column]
        stands_alone = state.weighs_redundancy and adds_by_itself
        if {column, partner} <= state.selection.scores.keys() and not stands_alone:
            reasons.give(column, "informative as a pair", partner)


def _explain_options(reasons: Reasons, state: FittedState) -> None:
    """The reasons of the columns that a size, `together` or `keep` brought in or kept out."""
    codebook = state.codebook
    selection = state.selection
    for column in selection.next_best:  # no picks of the method, but added to reach the size
        if codebook.nominal[column] or codebook.n_cuts[column]:
            reasons.give(column, "next best by relevance")
        else:
            reasons.give(column, "next best by a finer score, as MDL made no cut")
    for column, pick in selection.brought_by.items():
        reasons.give(column, "together with", pick)
    reasons.give(selection.passed_over, "its set does not fit")
    reasons.give(selection.named, "named in keep")
