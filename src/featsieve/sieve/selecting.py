"""Sieve from end to end: draw enough rows, search, and say what was found."""

import numpy as np

from featsieve.inference.signal import describe, sampled
from featsieve.information.statistics import Statistics
from featsieve.picks import Picks, Request, ranking
from featsieve.sieve import config
from featsieve.sieve.panel import Step
from featsieve.sieve.prospects import Prospects
from featsieve.sieve.search import Search


def sieve(stats: Statistics, request: Request, min_gain: float | None, seed: int) -> Picks:
    """Search a sample of the rows. If luck hid gains that would count, search a larger one."""
    if not stats.scheme.usable.any():
        return Picks(found_signal=False)

    def searched(rows: int) -> Search:
        sample, n_tests = sampled(stats, request, rows, seed), int(stats.scheme.usable.sum())
        search = Search(Prospects(sample, n_tests, bool(request.size)), request, min_gain)
        search.run()
        return search

    search = searched(config.ROWS)
    shortfall = search.prospects.luck / max(search.bar, 1e-9)
    filled = search.refused and search.refused.margin >= search.bar
    if not (search.sample.whole or filled) and shortfall > 1:
        search = searched(int(min(2 * shortfall * config.ROWS, config.MOST_ROWS)))
    return _picks(stats, search)


def _picks(stats: Statistics, search: Search) -> Picks:
    sample, prospects = search.sample, search.prospects
    columns, readings = sample.views.columns.tolist(), sample.views.readings
    path = _path(search)
    picks = Picks(list(path), list(path.values()), _stop(search))
    gains = np.full(len(stats.scheme), np.nan)
    steps = np.array([0, *picks.scores])  # to make up for worse than nothing is no gain
    gains[picks.columns] = np.minimum(np.diff(steps), np.diff(steps.clip(0)).clip(0))
    picks.partners = {columns[a]: columns[b] for a, b in search.partners.items()}
    first = sample.first_columns
    q_values = prospects.q_values(gains[first])
    describe(picks, stats, sample, prospects.signal, q_values)
    for column in picks.columns:
        picks.remarks.pop(column, None)
        views = (view for view in search.panel.views if columns[view] == column)
        if remark := "; ".join(dict.fromkeys(filter(None, readings[list(views)]))):
            picks.remarks[column] = remark
    picks.found_signal = prospects.shows_signal(q_values)
    picks.explained = sample.response.explained(max([0, *picks.scores[-1:]]))
    picks.luck = np.zeros(len(gains))
    picks.luck[first] = prospects.luckiest[: len(first)]
    picks.gains, picks.measure = gains, lambda: _dropped_gains(search, picks.columns)
    return picks


def _path(search: Search) -> dict[int, float]:
    """The information after each kept column, with all of its readings."""
    panel, columns, path = search.panel, search.sample.views.columns, {}
    kept = [view for view in panel.views if view not in search.sample.given]
    later: tuple[int, ...] = ()
    for column in reversed(dict.fromkeys(columns[kept].tolist())):
        if (information := search.seen.get(frozenset(panel.views) - set(later))) is None:
            panel, later = panel.without(later), ()
            information = panel.information
        path[column] = information - search.baseline
        later += tuple(view for view in kept if columns[view] == column)
    return dict(reversed(path.items()))


def _stop(search: Search) -> str:
    if (refused := search.refused) is None:
        return "No other column is left."
    if (gain := refused.gain) < 5e-5:
        return "No other column adds anything on held-out rows."
    return (
        f"The best column left would add {gain:.4f} bits on held-out rows, and would have to add "
        f"{gain - refused.margin + search.bar:.4f}."
    )


def _dropped_gains(search: Search, kept: list[int]) -> dict[int, float]:
    """What each of the dropped columns that show most would add to the kept ones."""
    sample, signal = search.sample, search.prospects.signal
    dropped = ~np.isin(sample.first_columns, [*kept, *sample.views.columns[list(sample.given)]])
    dropped &= ~search.prospects.unproven[signal.best_views]
    places = ranking(-signal.by_view[signal.best_views], np.flatnonzero(dropped), config.MEASURED)
    steps = [Step((view,)) for view in signal.best_views[places].tolist()]
    columns, gains = sample.views.columns, dict[int, float]()
    for step in [*search.race.trials, *steps]:
        if len(step.views) == 1 and (column := int(columns[step.views[0]])) not in kept:
            gains[column] = max(search.race.attempt(step).gain, gains.get(column, -np.inf))
            search.race.trials.pop(step)
    return gains
