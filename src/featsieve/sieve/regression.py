"""The judge of long tables and of numbers: ridge regression, and boosted trees."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np

from featsieve import threads
from featsieve.inference.sample import Sample
from featsieve.inference.sample.pairs import interactions, product_tests
from featsieve.kernels.trees import MASS
from featsieve.picks import ranking
from featsieve.sieve import config
from featsieve.sieve.panel import Pool, Step, Views
from featsieve.sieve.ridge import Ridge
from featsieve.sieve.screen import Screen
from featsieve.sieve.trees import boosted, split_gains


@dataclass
class Regression:
    """Its information is the mean of the ridge's and of the better model's.

    Users follow with either kind of model, and trees that lose to the ridge only add noise.
    """

    sample: Sample
    ridge: Ridge
    screen: Callable[[Pool], Screen]
    views: Views = ()
    tried: dict[Views, Ridge] = field(default_factory=dict)

    exact = False

    @classmethod
    def of_no_views(cls, sample: Sample) -> "Regression":
        ridge = Ridge.of_no_views(sample)
        return cls(sample, ridge, lru_cache(1)(lambda pool: Screen(ridge.terms, pool.places)))

    @cached_property
    def residuals(self) -> np.ndarray:
        """Of the trees."""
        linear, columns = self.ridge.residuals, self.sample.response.columns
        if not self.views:
            return linear
        start = columns + config.HEAD_START * (linear - columns)
        guide = (columns - linear)[:, 0] if self.sample.response.has_one_direction else None
        return boosted(self.sample, np.array(self.views), start, guide)

    @cached_property
    def information(self) -> float:
        by_trees = self.sample.response.information(self.residuals)
        return (self.ridge.information + max(by_trees, self.ridge.information)) / 2

    def error(self, before: "Regression") -> float:
        response = self.sample.response
        if response.exposures is not None:  # its residuals are ratios, whose squares mean nothing
            return 0.0
        saved = before.ridge.residuals**2 - self.ridge.residuals**2
        if self.information > self.ridge.information:
            saved = (saved + before.residuals**2 - self.residuals**2) / 2
        bits = saved @ self.ridge.bits_per_loss * response.masses
        return float(bits.std() / np.sqrt(len(bits)))

    def plus(self, step: Step) -> "Regression":
        ridge = None if step.product else self.tried.get(step.views)
        ridge = ridge or self.ridge.plus(step.views, step.product)
        return Regression(self.sample, ridge, self.screen, self.views + step.views)

    def without(self, views: Views) -> "Regression":
        left = tuple(view for view in self.views if view not in views)
        return Regression(self.sample, self.ridge.only(left), self.screen, left)

    def rough_hints(self, pool: Pool) -> np.ndarray:
        return np.maximum(*self._screens(pool, []))

    def hints(self, pool: Pool, wanted: np.ndarray, thorough: bool) -> np.ndarray:
        """Screen the pool against both models' residuals, and try the best in the ridge."""
        places, ridge = pool.places, self.ridge
        linear, curved = self._screens(pool, self._cells(thorough))
        shortlist = ranking((linear + curved) / 2 - pool.charges, wanted, pool.shortlist)
        ridge.lines  # noqa: B018 - once, before the threads need them
        linear[shortlist] = threads.run(self._ridge_gain, places[shortlist].tolist())
        return np.asarray((linear + np.maximum(linear, curved)) / 2)

    def last_resorts(self, pool: Pool, wanted: np.ndarray) -> list[Step]:
        """The best pair for the ridge, and pairs whose product explains what the trees leave."""
        sample, screen, steps = self.sample, self.screen(pool), []
        if len(wanted) > 1:
            pair, gain = screen.best_pair(self.ridge, wanted)
            steps = [Step(pair, searched=True)] * bool(
                gain > 2 * np.log2(len(wanted)) / len(sample)
            )
        if not (self.views and len(wanted)):
            return steps
        effects, kept = sample.response.effects(self.residuals), np.array(self.views)
        kept = kept[: config.MOST_PARTNERS]
        strengths = screen.products(sample.normal_lines(kept), effects[:, :3])[wanted]
        at, partners = np.unravel_index(np.argsort(-strengths, None)[:4], strengths.shape)
        pairs = np.column_stack([pool.places[wanted[at]], kept[partners]])
        log_p = product_tests(sample, pairs, effects) + np.log(strengths.size)
        steps += [Step((a,), product=(a, b)) for a, b in pairs[log_p < config.SURE_PAIR].tolist()]
        if sample.response.classes is None:  # classes were searched as they are
            pairs, log_p = interactions(sample, pool.places[wanted], effects)
            sure = pairs[log_p < config.SURE_PAIR][:2].tolist()
            steps += [Step((a, b), product=(a, b)) for a, b in sure]
        return steps

    def worths(self, sets: list[Views]) -> np.ndarray:
        return np.array([self.ridge.worth(views) for views in sets])

    def _screens(self, pool: Pool, cells: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """About what each view would add to the ridge, and to the trees."""
        sample, linear = self.sample, self.screen(pool).gains(self.ridge)
        if (nominal := (sample.views.nominal & (sample.views.levels > 2))[pool.places]).any():
            by_levels = split_gains(sample, pool.places[nominal], self.ridge.residuals, [None])
            linear[nominal] = np.maximum(linear[nominal], by_levels / config.ONE_SPLIT)
        return linear, split_gains(sample, pool.places, self.residuals, [None, *cells])

    def _ridge_gain(self, view: int) -> float:
        if (view,) not in self.tried:
            self.tried[view,] = self.ridge.plus((view,))
        return self.tried[view,].information - self.ridge.information

    def _cells(self, thorough: bool) -> list[np.ndarray]:
        """Ways to divide the rows, within which a view may matter differently."""
        if not self.views or (self.residuals.shape[1] > MASS and not thorough):
            return []
        predicted = self.sample.response.columns[:, 0] - self.residuals[:, 0]
        edges = np.quantile(predicted[:: len(predicted) // 512 + 1], config.PREDICTION_CELLS)
        partners = self.views[: config.MOST_PARTNERS] if thorough else self.views[-2:]
        halves = self.sample.normal_lines(np.array(partners)) > 0
        pairs = (2 * two[0] + two[-1] for two in np.split(halves, range(2, len(halves), 2)))
        return [np.sum([predicted > edge for edge in edges], axis=0), *pairs]
