"""Sieve's search: forward, with a step back where a later pick makes an earlier one needless."""

from collections.abc import Iterator

import numpy as np

from featsieve import progress
from featsieve.picks import Request
from featsieve.sieve import config
from featsieve.sieve.classifiers import Classifiers
from featsieve.sieve.field import Field
from featsieve.sieve.panel import Judge, Panel, Step, Views
from featsieve.sieve.prospects import Prospects
from featsieve.sieve.race import Race, Trial
from featsieve.sieve.regression import Regression


class Search:
    def __init__(self, prospects: Prospects, request: Request, min_gain: float | None) -> None:
        self.prospects, self.sample, self.min_gain = prospects, prospects.sample, min_gain
        self.field = Field(prospects, request)
        self.partners: dict[int, int] = {}
        self.needs: dict[Views, tuple[float, float]] = {}  # by pick: its gain, and its worth then
        self.swapped: set[int] = set()
        self.seen: dict[frozenset[int], float] = {}
        self.refused: Trial | None = None
        panel, kept = _first_panel(prospects), self.sample.views_of(request.keep)
        self.baseline = panel.information
        self._adopt(panel.plus(Step(kept)) if kept else panel)

    @property
    def bar(self) -> float:
        """What a pick must add beyond luck."""
        learned = np.clip(self.panel.information - self.baseline, 0, config.MOST_LEARNED)
        relative = (
            np.interp(self.prospects.long, (0, 1), config.RELATIVE_GAIN)
            * learned
            * self.prospects.dilution
        )
        return float(relative if self.min_gain is None else self.min_gain)

    def run(self) -> None:
        field = self.field
        while trial := self._next_trial():
            before, after = (len(field.kept(panel.views)) for panel in (self.panel, trial.panel))
            progress.report("selecting", before, field.size)
            weak = trial.margin < self.bar
            if weak and field.size and after == before:  # a useless reading of a kept column
                field.open[list(trial.step.views)] = False
                del self.race.trials[trial.step]
            elif after > field.size if field.size else weak and before:
                if not self._swap(trial):
                    self.refused = trial
                    return
            else:
                self._take(trial, trial.panel)
                while not weak and self._drop_needless():
                    pass

    def _next_trial(self) -> Trial | None:
        """Where only the classifiers sit and are stuck, ridge and trees get a turn."""
        trial, response = self.race.winner(), self.sample.response
        few_classes = response.columns.shape[1] <= config.MOST_FITTED_CLASSES
        if self.race.margin >= self.bar or not (self.panel.exact and few_classes):
            return trial
        panel = Panel((Regression.of_no_views(self.sample),), (1.0,))
        panel = panel.plus(Step(self.panel.views)) if self.panel.views else panel
        luck = config.SECOND_OPINION * np.log2(len(self.field.open)) / response.evidence
        bar = self.bar + max(luck, config.SECOND_OPINION_SHARE * self.panel.information)
        second = Race(self.field, panel, bar).winner(afield=False)
        if second and min(second.margin, second.panel.information - self.panel.information) > bar:
            self.seen, self.needs = {}, dict.fromkeys(self.needs, (0.0, np.nan))
            return second
        return trial

    def _adopt(self, panel: Panel) -> None:
        self.field.open[list(panel.views)] = False
        self.needs = {pick: need for pick, need in self.needs.items() if pick[0] in panel.views}
        self.seen[frozenset(panel.views)], self.panel = panel.information, panel
        self.race = Race(self.field, panel, self.bar)

    def _take(self, trial: Trial, panel: Panel) -> None:
        picks = self.field.picks(self.panel, trial.step.views)
        if len(picks) == 2:
            self.partners |= {picks[0][0]: picks[1][0], picks[1][0]: picks[0][0]}
        elif trial.step.product:
            self.partners[picks[0][0]] = trial.step.product[1]
        self.needs |= dict.fromkeys(picks, (trial.gain, np.nan))
        self._adopt(panel)

    def _drop_needless(self) -> bool:
        """The models need not copy a pick perfectly from others for it to have had its day."""
        bar, gains = self.bar + self.prospects.costs.min(), dict(self.needs)
        for pick, smaller in self._without_weak_picks(self.panel, list(self.needs), bar):
            spared = np.clip(config.COLLAPSE * gains[pick][0], bar, config.MOST_SPARED * bar)
            if self.panel.information - smaller.information < spared:
                self._adopt(self._replaced(smaller, pick, list(self.needs)[-1]))
                return True
        return False

    def _swap(self, trial: Trial) -> bool:
        """Take a step that is too weak or has no room, if it is better than an earlier pick."""
        field, views = self.field, self.panel.views
        picks = [*self.needs, *field.picks(self.panel, trial.step.views)]
        for pick, other in self._without_weak_picks(trial.panel, picks, trial.margin):
            gain, luck = other.information - self.panel.information, trial.gain - trial.margin
            if gain > luck and len(field.kept(other.views)) <= len(field.kept(views)):
                field.open[list(set(pick) - self.swapped)] = True  # once, so that the search ends
                self.swapped |= set(pick)
                self._take(trial, self._replaced(other, pick, picks[-1]))
                return True
        return False

    def _replaced(self, panel: Panel, old: Views, new: Views) -> Panel:
        """The panel with a new pick listed where the one that it replaces was."""
        return panel.reordered(self.panel.views[: self.panel.views.index(old[0])] + new)

    def _without_weak_picks(
        self, panel: Panel, picks: list[Views], bar: float
    ) -> Iterator[tuple[Views, Panel]]:
        """The few earlier picks that may add under `bar`, each with the panel less it.

        A pick's gain is taken to have shrunk as a cheap measure of its worth has.
        """
        worths, guesses = dict(zip(picks, panel.judges[0].worths(picks), strict=True)), {}
        for pick, (gain, then) in self.needs.items():
            if np.isnan(then):
                self.needs[pick] = gain, worths[pick]
            elif pick != picks[-1]:
                left = min(worths[pick] / max(then, 1e-9), 1)
                if gain * left < self.field.effort.suspicion * bar or left < config.COLLAPSE:
                    guesses[pick] = gain * left
        for pick in sorted(guesses, key=guesses.__getitem__)[: self.field.effort.suspects]:
            smaller = panel.without(pick)
            self.needs[pick] = max(panel.information - smaller.information, 0), worths[pick]
            yield pick, smaller


def _first_panel(prospects: Prospects) -> Panel:
    sample, long = prospects.sample, prospects.long
    judges: list[tuple[float, Judge]] = []
    if long > 0:
        judges.append((long, Regression.of_no_views(sample)))
    if long < 1:
        judges.append((1 - long, Classifiers.of_no_views(sample)))
    weights, members = zip(*sorted(judges, key=lambda own: -own[0]), strict=True)
    panel = Panel(members, weights)
    return panel.plus(Step(sample.given)) if sample.given else panel
