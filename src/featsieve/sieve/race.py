"""One step of the search: find the best view, or pair of views, to add to a panel."""

from dataclasses import dataclass, replace

import numpy as np

from featsieve import threads
from featsieve.picks import ranking
from featsieve.sieve import config
from featsieve.sieve.field import Field
from featsieve.sieve.panel import Panel, Pool, Step


@dataclass(frozen=True)
class Trial:
    step: Step
    panel: Panel
    gain: float
    margin: float  # for each pick, beyond luck


class Race:
    """`bar` is the margin that a step needs."""

    def __init__(self, field: Field, panel: Panel, bar: float) -> None:
        self.field, self.panel, self.bar = field, panel, bar
        self.trials: dict[Step, Trial] = {}

    @property
    def margin(self) -> float:
        return max((trial.margin for trial in self.trials.values()), default=-np.inf)

    def winner(self, afield: bool = True) -> Trial | None:
        """Before it settles for a step under the bar, it looks further afield."""
        field = self.field
        self._heat(thorough=False)
        for pair, last_margin in field.pair_margins.items():
            if field.admits(self.panel, pair) and not last_margin < self.margin >= self.bar:
                field.pair_margins[pair] = self.attempt(pair).margin
        if afield and self.margin < self.bar and (self._refill() or not self.panel.exact):
            self._heat(thorough=True)
        for judge in self.panel.judges if self.margin < self.bar else ():
            for step in judge.last_resorts(field.pool, field.wanted(self.panel)):
                weak = field.admits(self.panel, step) and self.attempt(step).margin < self.bar
                if weak and step.faint:
                    del self.trials[step]
        return max(self.trials.values(), key=lambda trial: trial.margin, default=None)

    def attempt(self, step: Step, hint: float = np.inf) -> Trial:
        """Try a step, with all the columns that must come with it."""
        if step not in self.trials:
            prospects, picks = self.field.prospects, self.field.picks(self.panel, step.views)
            panel = self.panel.plus(replace(step, views=sum(picks, ())))
            gain = panel.information - self.panel.information
            if len(panel.views) == len(self.panel.views) + 1 and prospects.unproven[step.views[0]]:
                # Trees also change by accident, and a long tail lets a few rows make a gain.
                gain = min(gain, config.TRUST[1] * max(hint, 0))
                if not self.field.size:
                    gain -= max(config.ERRORS * panel.error(self.panel) - prospects.luck, 0)
            self.trials[step] = Trial(step, panel, gain, prospects.margin(step, gain, len(picks)))
        return self.trials[step]

    def _heat(self, thorough: bool) -> None:
        """Try views by falling hint, for as long as one could win."""
        field, pool, wanted = self.field, self.field.pool, self.field.wanted(self.panel)
        wanted = wanted[~np.isin(pool.places[wanted], [step.views[0] for step in self.trials])]
        if not len(wanted):
            return
        hints = self.panel.hints(pool, wanted, thorough)
        ratings = field.shared(hints * field.trust[pool.places]) - pool.charges
        finalists = ranking(
            ratings, wanted, 1 if self.panel.exact else field.effort.finalists
        ).tolist()
        for count, at in enumerate(finalists):
            hopeless = ratings[at] < config.HOPE * self.bar and (thorough or not field.size)
            optimism = field.effort.optimism[int(count > 1 and self.margin > self.bar)]
            if self.trials and (hopeless or optimism * ratings[at] < self.margin):
                return
            gain = self.attempt(Step((view := int(pool.places[at]),)), hints[at]).gain
            if not self.panel.exact and hints[at] > 0:
                field.trust[view] = np.clip(gain / hints[at], *config.TRUST)

    def _refill(self) -> bool:
        """Pool the views that promise most now, so that copies of one signal crowd out no other."""
        field, charges = self.field, self.field.prospects.charges
        wanted, pooled = field.open.copy(), field.pool.places
        if self.panel.exact and wanted[pooled].any():
            wanted &= ~field.prospects.unproven  # the classifiers see no more in them than before
        wanted[pooled] = False
        if not wanted.any():
            return False
        wanted[pooled] = field.open[pooled]
        everyone, ratings = np.flatnonzero(wanted), np.full(len(wanted), -1e9)
        for span in threads.spans(len(everyone), field.pool_size):
            pool = Pool(everyone[span], charges[everyone[span]])
            ratings[pool.places] = self.panel.rough_hints(pool) - pool.charges
        field.fill_pool(ratings)
        return True
