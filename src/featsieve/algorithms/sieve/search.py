"""Sieve's search: forward, with a step back where a later pick makes an earlier one needless."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from featsieve import progress, threads
from featsieve.algorithms.picks import Request, ranking
from featsieve.algorithms.sieve import config
from featsieve.algorithms.sieve.classifiers import Classifiers
from featsieve.algorithms.sieve.panel import Judge, Panel, Pool, Step, Views
from featsieve.algorithms.sieve.prospects import Prospects
from featsieve.algorithms.sieve.regression import Regression


@dataclass(frozen=True)
class Trial:
    step: Step
    panel: Panel
    gain: float
    margin: float  # for each pick, beyond luck


class Search:
    """A pick is a view, or the first views of all columns in a set that goes together."""

    def __init__(self, prospects: Prospects, request: Request, min_gain: float | None) -> None:
        self.prospects, self.size, self.min_gain = prospects, request.size, min_gain
        self.sample = sample = prospects.sample
        self.sets = {c: sample.views_of(columns) for columns in request.together for c in columns}
        self.open = ~np.isin(sample.views.columns, request.given)
        self.trust = np.ones(len(self.open))  # how each view's last trial compared with its hint
        self.pair_margins = dict.fromkeys(prospects.pairs, np.inf)
        self.partners: dict[int, int] = {}
        self.needs: dict[Views, tuple[float, float]] = {}  # by pick: its gain, and its worth then
        self.dismissed: set[int] = set()
        self.seen: dict[frozenset[int], float] = {}
        self.panel, self.trials = self._first_panel(), dict[Step, Trial]()
        self.baseline = self.panel.information
        kept = sample.views_of(request.keep)
        self._adopt(self.panel.plus(Step(kept)) if kept else self.panel)
        self.pool_size = int(np.clip(config.POOL_CELLS // len(sample), *config.POOL))
        self._fill_pool(-prospects.signal.by_view)

    @property
    def needed(self) -> float:
        """What a pick must add beyond luck."""
        learned = np.clip(self.panel.information - self.baseline, 0, config.MOST_LEARNED)
        relative = config.RELATIVE_GAIN * learned * self.prospects.dilution
        return float(relative if self.min_gain is None else self.min_gain)

    def run(self) -> Trial | None:
        """Search, and return the step that was turned down last."""
        while trial := self._next_trial():
            progress.report("selecting", self._count(self.panel), self.size)
            count, weak = self._count(trial.panel), trial.margin < self.needed
            if weak and self.size and count == self._count(self.panel):
                self.open[list(trial.step.views)] = False  # a useless reading of a kept column
                del self.trials[trial.step]
            elif count > self.size if self.size else weak and self._count(self.panel):
                if not self._swap(trial):
                    return trial
            else:
                self._take(trial)
                while not weak and self._drop_needless():
                    pass
        return None

    def attempt(self, step: Step, hint: float = np.inf) -> Trial:
        """Try a step, with all the columns that must come with it."""
        if step not in self.trials:
            picks = self._picks(step.views)
            panel = self.panel.plus(replace(step, views=sum(picks, ())))
            gain = panel.information - self.panel.information
            # Trees change by accident too, so a small gain must also show in the screens.
            doubt = np.inf if self.prospects.unproven[step.views[0]] else config.CHAOS * self.needed
            if len(panel.views) == len(self.panel.views) + 1:
                gain = min(gain, max(config.TRUST[1] * max(hint, 0), gain - doubt))
            margin = self.prospects.margin(step, gain, len(picks))
            self.trials[step] = Trial(step, panel, gain, margin)
        return self.trials[step]

    def _first_panel(self) -> Panel:
        sample, long = self.sample, self.prospects.long
        judges: list[tuple[float, Judge]] = []
        if long > 0:
            judges.append((long, Regression.of_no_views(sample)))
        if long < 1:
            judges.append((1 - long, Classifiers.of_no_views(sample)))
        weights, members = zip(*sorted(judges, key=lambda own: -own[0]), strict=True)
        panel = Panel(members, weights)
        return panel.plus(Step(sample.given)) if sample.given else panel

    def _count(self, panel: Panel) -> int:
        columns = self.sample.views.columns
        return len({*columns[list(panel.views)]} - {*columns[list(self.sample.given)]})

    def _picks(self, views: Views) -> list[Views]:
        columns, taken = self.sample.views.columns, set(self.panel.views)
        picks = []
        for view in views:
            if view not in taken:
                mates = self.sets.get(int(columns[view]), ())
                picks.append((view, *(v for v in mates if v not in taken and v != view)))
                taken.update(picks[-1])
        return picks

    def _adopt(self, panel: Panel) -> None:
        gone = set(self.panel.views) - set(panel.views)
        self.open[list(gone - self.dismissed)] = True  # one more chance, so that the search ends
        self.open[list(panel.views)] = False
        self.dismissed |= gone
        self.needs = {pick: need for pick, need in self.needs.items() if pick[0] in panel.views}
        self.seen[frozenset(panel.views)] = panel.information
        self.panel, self.trials, self.pool_is_fresh = panel, {}, False

    def _take(self, trial: Trial, instead: Panel | None = None) -> None:
        picks = self._picks(trial.step.views)
        if trial.step.product and len(picks) == 1:
            self.partners[picks[0][0]] = trial.step.product[1]
        elif len(picks) == 2:
            self.partners |= {picks[0][0]: picks[1][0], picks[1][0]: picks[0][0]}
        self.needs |= dict.fromkeys(picks, (trial.gain, np.nan))
        self._adopt(instead or trial.panel)

    def _drop_needless(self) -> bool:
        bar = self.needed + self.prospects.costs.min()
        for smaller in self._without_weak_picks(self.panel, list(self.needs), bar):
            if self.panel.information - smaller.information < bar:
                self._adopt(smaller)
                return True
        return False

    def _swap(self, trial: Trial) -> bool:
        """Take a step that is too weak or has no room, if it is better than an earlier pick."""
        picks = [*self.needs, *self._picks(trial.step.views)]
        for other in self._without_weak_picks(trial.panel, picks, trial.margin):
            gain, luck = other.information - self.panel.information, trial.gain - trial.margin
            if gain > luck and self._count(other) <= self._count(self.panel):
                self._take(trial, other)
                return True
        return False

    def _without_weak_picks(self, panel: Panel, picks: list[Views], bar: float) -> Iterator[Panel]:
        """The panel less each of the few earlier picks that may add under `bar`.

        A pick's gain is taken to have shrunk as a cheap measure of its worth has.
        """
        worths, guesses = dict(zip(picks, panel.judges[0].worths(picks), strict=True)), {}
        for pick, (gain, then) in self.needs.items():
            if np.isnan(then):
                self.needs[pick] = gain, worths[pick]
            else:
                left = min(worths[pick] / max(then, 1e-9), 1)
                if gain * left < config.SUSPECT * bar or left < config.COLLAPSE:
                    guesses[pick] = gain * left
        guesses.pop(picks[-1], None)
        for pick in sorted(guesses, key=guesses.__getitem__)[: config.SUSPECTS]:
            smaller = panel.without(pick)
            self.needs[pick] = max(panel.information - smaller.information, 0), worths[pick]
            yield smaller

    def _next_trial(self) -> Trial | None:
        """The best view or pair. Before it gives up, it looks further afield."""
        self._race(thorough=False)
        for pair, last_margin in self.pair_margins.items():
            if self._fits(pair) and not last_margin < self._margin() >= self.needed:
                self.pair_margins[pair] = self.attempt(pair).margin
        if self._margin() < self.needed and (self._refill() or self.prospects.long):
            self._race(thorough=True)
        if self._margin() < self.needed:
            for judge in self.panel.judges:
                for step in filter(self._fits, judge.last_resorts(self.pool, self._wanted())):
                    if step.faint and self.attempt(step).margin < self.needed:
                        del self.trials[step]
                    else:
                        self.attempt(step)
        if self._margin() < self.needed and (second := self._second_opinion()):
            return second
        return max(self.trials.values(), key=lambda trial: trial.margin, default=None)

    def _margin(self) -> float:
        return max((trial.margin for trial in self.trials.values()), default=-np.inf)

    def _fits(self, step: Step) -> bool:
        """A single column may exceed the size, to be swapped in."""
        columns, views = self.sample.views.columns, sum(self._picks(step.views), ())
        new = len({*columns[list(views)]} - {*columns[list(self.panel.views)]})
        has_room = new < 2 or not self.size or self._count(self.panel) + new <= self.size
        return has_room and bool(self.open[list(step.views)].all())

    def _wanted(self) -> np.ndarray:
        wanted = self.open.copy()
        for views in set(self.sets.values()):
            wanted[list(views)] &= self._fits(Step(views[:1]))
        return np.flatnonzero(wanted[self.pool.places])

    def _race(self, thorough: bool) -> None:
        """Try views by falling hint, for as long as one could win."""
        pool, tried = self.pool, [step.views[0] for step in self.trials]
        wanted = self._wanted()
        if not len(wanted := wanted[~np.isin(pool.places[wanted], tried)]):
            return
        hints = self.panel.hints(pool, wanted, thorough)
        ratings = hints * self.trust[pool.places]
        for views in set(self.sets.values()):  # each member speaks for its set
            members = np.isin(pool.places, views)
            ratings[members] += ratings[members].clip(0).sum() - ratings[members].clip(0)
        ratings -= pool.charges
        most = max(judge.finalists for judge in self.panel.judges)
        for count, at in enumerate(ranking(ratings, wanted, most).tolist()):
            beaten = count >= config.SURE_FINALISTS and ratings[at] < self._margin()
            hopeless = ratings[at] < config.HOPE * self.needed and (thorough or not self.size)
            if beaten or (hopeless and self.trials):
                return
            view = int(pool.places[at])
            if self._fits(Step((view,))):
                gain = self.attempt(Step((view,)), hints[at]).gain
                if most > 1 and hints[at] > 0:
                    self.trust[view] = np.clip(gain / hints[at], *config.TRUST)

    def _second_opinion(self) -> Trial | None:
        """Where only the classifiers sit, ridge and trees take over if they surely know better."""
        response = self.sample.response
        if self.prospects.long or response.columns.shape[1] > config.SECOND_OPINION_CLASSES:
            return None
        first, trials = self.panel, self.trials
        self.panel, self.trials = Panel((Regression.of_no_views(self.sample),), (1.0,)), {}
        self.panel = self.panel.plus(Step(first.views)) if first.views else self.panel
        self._race(thorough=True)
        for step in filter(
            self._fits, self.panel.judges[0].last_resorts(self.pool, self._wanted())
        ):
            self.attempt(step)
        trial = max(self.trials.values(), key=lambda trial: trial.margin, default=None)
        sure = config.SECOND_OPINION * np.log2(len(self.open)) / response.evidence
        sure = self.needed + max(sure, config.SECOND_OPINION_SHARE * first.information)
        if trial and min(trial.margin, trial.panel.information - first.information) > sure:
            self.prospects.long, self.seen = 1.0, {}
            self.needs = dict.fromkeys(self.needs, (0.0, np.nan))
            return trial
        self.panel, self.trials = first, trials
        return None

    def _fill_pool(self, ratings: np.ndarray) -> None:
        places = np.sort(ranking(ratings, np.flatnonzero(self.open), self.pool_size))
        self.pool, self.pool_is_fresh = Pool(places, self.prospects.charges[places]), True

    def _refill(self) -> bool:
        """Pool the views that promise most now, so that copies of one signal crowd out no other."""
        wanted, charges = self.open.copy(), self.prospects.charges
        wanted[self.pool.places] = False
        if not self.prospects.long and self.open[self.pool.places].any():
            wanted &= ~self.prospects.unproven  # the classifiers see no more in them than before
        if self.pool_is_fresh or not wanted.any():
            return False
        wanted[self.pool.places] = self.open[self.pool.places]
        everyone, ratings = np.flatnonzero(wanted), np.full(len(wanted), -1e9)
        for span in threads.spans(len(everyone), self.pool_size):
            pool = Pool(everyone[span], charges[everyone[span]])
            ratings[pool.places] = (
                self.panel.hints(pool, np.arange(len(pool.places))) - pool.charges
            )
        self._fill_pool(ratings)
        return True
