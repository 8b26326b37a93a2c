"""The views that may still join, and the rules for which of them must join together."""

import numpy as np

from featsieve.picks import Request, ranking
from featsieve.sieve import config
from featsieve.sieve.panel import Panel, Pool, Step, Views
from featsieve.sieve.prospects import Prospects


class Field:
    """A pick is a view, with the first views of the columns that go together with its own."""

    def __init__(self, prospects: Prospects, request: Request) -> None:
        sample = prospects.sample
        self.prospects, self.size, self.columns = prospects, request.size, sample.views.columns
        self.effort = config.SIZED_EFFORT if request.size else config.EFFORT
        self.given = set(request.given)
        self.sets = [sample.views_of(columns) for columns in request.together]
        self.mates = {int(self.columns[view]): views for views in self.sets for view in views}
        self.open = ~np.isin(self.columns, request.given)
        self.open[list(sample.views_of(request.keep))] = False
        self.trust = np.ones(len(self.open))  # how each view's last trial compared with its hint
        self.pair_margins = dict.fromkeys(prospects.pairs, np.inf)
        self.pool_size = int(np.clip(config.POOL_CELLS // len(sample), *config.POOL))
        self.fill_pool(-prospects.signal.by_view)

    def fill_pool(self, ratings: np.ndarray) -> None:
        places = np.sort(ranking(ratings, np.flatnonzero(self.open), self.pool_size))
        self.pool = Pool(places, self.prospects.charges[places], self.effort.shortlist)

    def kept(self, views: Views) -> list[int]:
        """The columns that these views would keep."""
        columns = dict.fromkeys(self.columns[list(views)].tolist())
        return [column for column in columns if column not in self.given]

    def picks(self, panel: Panel, views: Views) -> list[Views]:
        picks, taken = [], set(panel.views)
        for view in views:
            if view not in taken:
                mates = self.mates.get(int(self.columns[view]), ())
                picks.append((view, *(v for v in mates if v not in taken and v != view)))
                taken.update(picks[-1])
        return picks

    def admits(self, panel: Panel, step: Step) -> bool:
        """A single column may exceed the size, to be swapped in."""
        count = len(self.kept(sum(self.picks(panel, step.views), panel.views)))
        has_room = not self.size or count <= max(self.size, len(self.kept(panel.views)) + 1)
        return has_room and bool(self.open[list(step.views)].all())

    def wanted(self, panel: Panel) -> np.ndarray:
        """The places in the pool of the views that could join now."""
        wanted = self.open[self.pool.places]
        for at in np.flatnonzero(np.isin(self.columns[self.pool.places], list(self.mates))):
            wanted[at] = self.admits(panel, Step((int(self.pool.places[at]),)))
        return np.flatnonzero(wanted)

    def shared(self, hints: np.ndarray) -> np.ndarray:
        """The pool's hints, with each member of a set speaking for all of it."""
        for views in self.sets:
            members = np.isin(self.pool.places, views)
            hints[members] += hints[members].clip(0).sum() - hints[members].clip(0)
        return hints
