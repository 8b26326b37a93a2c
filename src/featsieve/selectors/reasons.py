"""Why each column was kept or dropped. A reason claims only what was measured."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from featsieve.explanation.gains import Yardstick
from featsieve.information.chance import FALSE_DISCOVERY_RATE
from featsieve.information.directions import directions
from featsieve.information.likeness import likest
from featsieve.information.statistics import Statistics
from featsieve.picks import TOLERANCE, Picks, Selection, ranking
from featsieve.table.screening import SCREEN_NAMES

MEASURED_DROPPED = 20  # the most relevant dropped columns, for which a gain is measured too


@dataclass
class Reasons:
    """Arrays over all columns."""

    reasons: np.ndarray
    related: np.ndarray  # -1 for none
    gains: np.ndarray
    q_values: np.ndarray
    directions: np.ndarray
    remarks: np.ndarray
    explained: float  # the share of the target's entropy

    @classmethod
    def find(
        cls,
        stats: Statistics,
        selection: Selection,
        picks: Picks,
        leaks: dict[int, str],
        weighs_redundancy: bool,
    ) -> Self:
        scheme, selected = stats.scheme, np.array(selection.columns, int)
        q_values = stats.q_values if picks.q_values is None else picks.q_values
        signal, dropped = q_values <= FALSE_DISCOVERY_RATE, scheme.usable.copy()
        dropped[selected] = False
        related = np.full(len(scheme), -1)
        if weighs_redundancy:
            columns = np.flatnonzero(dropped & scheme.live & (stats.relevance > 0))
            related[columns] = likest(stats, columns, selected[scheme.live[selected]])
        gains, partners = picks.gains, picks.partners
        if gains is None:
            others = np.flatnonzero(dropped & signal & scheme.live)
            gains, partners = _measure(stats, selected, others)
            partners |= picks.partners
            # The method vouches for these, but they have no bins in which to measure a gain.
            vouched = {*picks.remarks, *picks.partners}
            vouched |= {*selected[signal[selected]]} if picks.q_values is not None else set()
            gains[[j for j in vouched if not scheme.live[j]]] = np.nan
        elif picks.measure:
            gains, measured = gains.copy(), picks.measure()
            gains[list(measured)] = list(measured.values())
        if picks.luck is not None:  # as everywhere, what chance could give is no gain
            gains = np.where(gains <= picks.luck, gains.clip(max=0), gains)
        share = np.nansum(gains[selected]) / stats.class_entropy

        found = cls(
            np.array(["no signal", "below the cut"], object)[(signal | (gains > 0)).astype(int)],
            related,
            gains,
            q_values,
            directions(stats) * signal
            if picks.directions is None
            else picks.directions.astype(int),
            np.full(len(scheme), "", object),
            float(np.clip(share if picks.explained is None else picks.explained, 0, 1)),
        )
        if weighs_redundancy:
            found._of_dropped(dropped & signal, selection, picks)
        found.reasons[~scheme.usable] = SCREEN_NAMES.astype(object)[scheme.screened[~scheme.usable]]
        found._of_kept(stats, selection, partners, weighs_redundancy)
        noise = selected[(scheme.usable & ~signal & (gains <= 0))[selected]]
        noise = noise[related[noise] < 0]
        found._remark({column: f"probable leak: {why}" for column, why in leaks.items()})
        found._remark(picks.remarks)
        found._remark(dict.fromkeys(noise.tolist(), "within chance"))
        return found

    def _of_dropped(self, with_signal: np.ndarray, selection: Selection, picks: Picks) -> None:
        # A method that measures gains and chose the size has found every other gain too small.
        judged = picks.gains is not None
        little = np.isfinite(self.gains) if judged else self.gains <= 0
        self.reasons[with_signal & little] = "adds too little"
        self.reasons[self.related >= 0] = "redundant"
        for column, other in picks.stands_for.items():
            if with_signal[column] and other in selection.scores and self.related[column] < 0:
                self.reasons[column], self.related[column] = "displaced", other

    def _of_kept(
        self,
        stats: Statistics,
        selection: Selection,
        partners: dict[int, int],
        weighs_redundancy: bool,
    ) -> None:
        scheme, kept = stats.scheme, selection.columns
        self.reasons[kept] = "among the most relevant"
        if weighs_redundancy and kept:
            self.reasons[kept] = np.where(
                self.gains[kept] > 0, "adds information", "no measurable gain"
            )
            if stats.relevance[kept[0]] >= max(stats.relevance.max() - TOLERANCE, TOLERANCE):
                self.reasons[kept[0]] = "most relevant"
        for column in selection.next_best:
            uncut = not (scheme.nominal[column] or scheme.n_cuts[column])
            by = "a finer score, as MDL made no cut" if uncut else "relevance"
            self.reasons[column] = f"next best by {by}"
        for column, partner in partners.items():
            if {column, partner} <= selection.scores.keys() and column not in selection.next_best:
                self.reasons[column], self.related[column] = "informative as a pair", partner
        for column, leader in selection.brought_by.items():
            self.reasons[column], self.related[column] = "together with", leader
        for column in selection.passed_over:
            self.reasons[column], self.related[column] = "its set does not fit", -1
        self.reasons[selection.named], self.related[selection.named] = "named in keep", -1

    def _remark(self, remarks: dict[int, str]) -> None:
        for column, remark in remarks.items():
            self.remarks[column] = "; ".join(filter(None, [self.remarks[column], remark]))


def _measure(
    stats: Statistics, selected: np.ndarray, dropped: np.ndarray
) -> tuple[np.ndarray, dict[int, int]]:
    """The gains; and for each pick that added nothing until a later one came, that later one."""
    gains, partners = np.full(len(stats.scheme), np.nan), dict[int, int]()
    gains[selected] = 0
    kept = selected[stats.scheme.live[selected]].tolist()
    others = ranking(stats.relevance, dropped, MEASURED_DROPPED).tolist()
    if kept or others:
        yardstick = Yardstick(stats, kept + others)
        for column in kept:
            gains[column], needed = yardstick.measure(column, enter=True)
            partners |= {j: column for j in needed if not gains[j] and len(needed) == 1}
        gains[others] = [yardstick.measure(column)[0] for column in others]
    return gains, partners
