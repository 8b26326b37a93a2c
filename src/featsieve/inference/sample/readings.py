"""Read each column as it is, and in the other ways that the data speak for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from featsieve import threads
from featsieve.inference.sample.drawing import Drawn
from featsieve.inference.sample.views import MOST_IN_FULL, MOST_LEVELS, Views
from featsieve.information.chance import log_tail
from featsieve.table.calendar import calendar_parts
from featsieve.table.columns import DATE
from featsieve.table.scheme import Scheme

CHUNK_CELLS = 1 << 17
ONLY = np.array([0])
AS_LABELS = "read as labels"
AS_MEANS = "through the target's mean in its levels"
SURE_LOG_P = np.log(1e-4)


@dataclass
class Reader:
    """Without the rows' `effects` and `folds`, it reads columns only as they are."""

    scheme: Scheme
    drawn: Drawn
    effects: np.ndarray | None = None
    folds: np.ndarray | None = None
    given: Sequence[int] = ()

    def views(self, columns: np.ndarray) -> Views:
        """The columns as they are, in their order, and then their other readings."""
        views, nominal = Views.blank(columns, len(self.drawn)), self.scheme.nominal[columns]
        step = max(CHUNK_CELLS // len(self.drawn), 8)
        kinds = (self._labels, np.flatnonzero(nominal)), (self._numbers, np.flatnonzero(~nominal))
        jobs = [(read, at[span]) for read, at in kinds for span in threads.spans(len(at), step)]
        others = threads.run(lambda job: list(job[0](views, job[1])), jobs, "reading columns")
        return Views.joined([views, *(view for found in others for view in found)])

    def _labels(self, views: Views, places: np.ndarray) -> Iterator[Views]:
        return self._label(views, places, self.drawn.lines(views.columns[places]), AS_MEANS)

    def _label(
        self, views: Views, places: np.ndarray, lines: np.ndarray, reading: str
    ) -> Iterator[Views]:
        in_full = np.isin(columns := views.columns[places], self.given)
        views.set_labels(places, lines, most := np.where(in_full, MOST_IN_FULL, MOST_LEVELS))
        if self.effects is None or self.folds is None:
            return
        for j in np.flatnonzero(views.distinct[places] > most):
            place = places[j]
            rare = views.codes[place] == views.levels[place] - views.has_gaps[place] - 1
            yield from mean_views(columns[j], lines[j], rare, self.effects, self.folds, reading)

    def _numbers(self, views: Views, places: np.ndarray) -> Iterator[Views]:
        lines, columns = self.drawn.lines(views.columns[places]), views.columns[places]
        rising, order = views.set_numbers(places, lines)
        if self.effects is None:
            return
        for j in np.flatnonzero(dated := self.scheme.kinds[columns] == DATE):
            yield from calendar_views(columns[j], lines[j])
        inflation = self.scheme.evidence.inflation  # which is not measured for the given columns
        doubts = np.where(np.isin(columns, self.given), inflation.max(), inflation[columns])
        distinct = views.distinct[places] * ~dated
        for j in behave_as_labels(rising, order, distinct, self.effects, doubts):
            view = Views.blank(columns[j : j + 1], len(self.drawn), AS_LABELS)
            means = list(self._label(view, ONLY, lines[j : j + 1], AS_LABELS))
            yield from (view, *means)


def calendar_views(column: int, seconds: np.ndarray) -> Iterator[Views]:
    """A date's hour, weekday and month, where they vary."""
    for name, line in calendar_parts(seconds).items():
        view = Views.blank(np.array([column]), len(line), f"through its {name}")
        view.set_labels(ONLY, line[None].astype(float))
        if view.distinct[0] > 1:
            yield view


def mean_views(
    column: int,
    line: np.ndarray,
    rare: np.ndarray,
    effects: np.ndarray,
    folds: np.ndarray,
    reading: str,
) -> Iterator[Views]:
    """The `rare` rows, whose levels were pooled, as their level's mean effect in the other folds.

    Beside a level's own indicator, that would give the row's own fold away. Means are shrunk by
    how much levels seem to differ. If they do not, there is no such view.
    """
    levels, effects, folds = pd.factorize(line[rare])[0], effects[rare], folds[rare]
    if (counts := np.bincount(levels)).max() < 2:
        return
    effects = effects - effects.mean(axis=0)
    sums = np.stack([np.bincount(levels, effect) for effect in effects.T])
    spread, axes = np.linalg.eigh((sums @ sums.T - effects.T @ effects) / (counts @ (counts - 1.0)))
    if spread[-1] <= 1e-9:
        return
    effect = effects @ axes[:, -1]
    effect *= np.sign(effect[np.argmax(np.abs(effect))])
    cells = np.unique(levels * (folds.max() + 1) + folds, return_inverse=True)[1]
    others = counts[levels] - np.bincount(cells)[cells]
    totals = np.bincount(levels, effect)[levels] - np.bincount(cells, effect)[cells]
    view, means = Views.blank(np.array([column]), len(line), reading), np.zeros((1, len(line)))
    means[0, rare] = (
        totals * (others > 0) / (others + max(np.mean(effect**2) / spread[-1] - 1, 0.1))
    )
    view.set_numbers(ONLY, means.round(9))
    yield view


def behave_as_labels(
    rising: np.ndarray,
    order: np.ndarray,
    distinct: np.ndarray,
    effects: np.ndarray,
    doubts: np.ndarray,
) -> np.ndarray:
    """Which sorted lines are whole numbers whose neighbouring values differ as others do.

    `effects` are the rows' whitened targets. With a quantity, neighbours have like means.
    `doubts` say by how much groups or order inflate each line's statistics.
    """
    n = rising.shape[1]
    lines = np.flatnonzero((distinct >= 4) & (2 * distinct <= n))
    probes = rising[lines][:, :: max(n // 64, 1)]
    lines = lines[~(np.abs(probes - np.rint(np.nan_to_num(probes, posinf=0, neginf=0))) > 0).any(1)]
    if not len(lines):
        return lines
    values = rising[lines]
    begins = np.ones(values.shape, bool)
    np.not_equal(values[:, 1:], values[:, :-1], out=begins[:, 1:])
    begins[:, 1:] &= ~np.isnan(values[:, :-1])
    firsts = np.flatnonzero(begins)
    owner, counts = firsts // n, np.diff(firsts, append=values.size)
    means = np.stack([np.add.reduceat(e.take(order[lines]).ravel(), firsts) for e in effects.T])
    means /= counts
    present = ~np.isnan(values.ravel()[firsts])
    pairs = present[1:] & (owner[1:] == owner[:-1])
    steps = np.diff(means) / np.sqrt(1 / counts[1:] + 1 / counts[:-1]) * pairs
    rough = np.zeros(len(lines))
    for line in steps:  # a steep trend only ever steps one way
        up, down = (np.bincount(owner[1:], way.clip(0) ** 2, len(lines)) for way in (line, -line))
        rough += 2 * np.minimum(up, down)
    freedom = (distinct[lines] - 1) * np.mean(effects**2) * effects.shape[1]
    spread = np.bincount(owner, (means**2).sum(axis=0) * counts * present)
    beyond_chance = (
        log_tail(freedom / 1.5, rough / 1.5 / doubts[lines]) < SURE_LOG_P
    )  # steps share their ends
    return np.asarray(lines[beyond_chance & (rough - freedom > (spread - freedom) / 3)])
