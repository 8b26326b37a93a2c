"""Forward selection by mRMR, CMIM or JMI: one loop, and a `Criterion` for each method.

Each step adds the candidate with the highest score. The score comes from the candidate's
relevance I(x; y) and its tally, which combines one term for each column picked so far:

    method  term for a pick s  tally    score
    mRMR    I(x; s)            sum      relevance - tally / n_picks  (or the quotient)
    CMIM    I(x; y | s)        minimum  min(relevance, tally)
    JMI     I(x, s; y)         sum      tally

Under mRMR and CMIM a further term can only lower a score, so a tally that lacks some terms gives
an upper bound. A candidate is then updated only while its bound could still win, as in Fleuret,
"Fast binary feature selection with conditional mutual information", JMLR 5, 2004.
That is the "lazy" search. The other way, to update all candidates at each step, goes through
`Candidates`, which can copy the columns of a short table into "panels" that are quicker to count.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from featsieve import progress
from featsieve.information.candidates import Candidates, plain_dense_part
from featsieve.information.statistics import Statistics
from featsieve.kernels import lazy_greedy
from featsieve.kernels.information import XLOGX
from featsieve.kernels.lazy_greedy import QUOTIENT_FLOOR
from featsieve.picks import TOLERANCE, Picks, Request, best

MIN_LAZY_CELLS = 1 << 20  # with fewer rows x candidates, tracking bounds costs more than it saves
N_LEADERS = 8  # candidates that a lazy step updates in full, to learn the score to beat
PANEL_SPEEDUP = 8  # about how much cheaper a term is if `Candidates` finds all at once
# The compiled step has one thread, so it is for tables whose pairs are quick to count.
MAX_COMPILED_ROWS = 1 << 14
MAX_COMPILED_ROWS_IN_BITS = 1 << 19  # if every column is also stored as a bit set for each level

_EMPTY_TALLY: dict[np.ufunc, float] = {np.add: 0.0, np.minimum: np.inf, np.maximum: -np.inf}


@dataclass(frozen=True)
class Criterion:
    """How a forward selection scores its candidates.

    Parameters
    ----------
    term : (stats, candidates, picks) -> array
        A number for each pair (candidates[i], picks[i]) of columns.
    fold : np.add, np.minimum or np.maximum
        Combines a candidate's terms into its tally.
    score : (relevance, tally, n_picks) -> array
        The scores of some candidates, once there is at least one pick.
    lazy : bool
        True only if a tally that lacks some picks can never underrate a candidate.
    all_terms : (Candidates, pick) -> array, optional
        A quicker way to the terms of all candidates with one pick.
    compiled_rule : int, optional
        The number of the same criterion in `kernels/lazy_greedy.py`.
    """

    term: Callable[[Statistics, np.ndarray, Any], np.ndarray]
    fold: np.ufunc
    score: Callable[[Any, Any, int], Any]
    lazy: bool = False
    all_terms: Callable[[Candidates, int], np.ndarray] | None = None
    compiled_rule: int | None = None


MRMR_DIFFERENCE = Criterion(
    term=Statistics.mutual,
    fold=np.add,
    score=lambda relevance, tally, n_picks: relevance - tally / n_picks,
    lazy=True,
    all_terms=Candidates.mutual,
    compiled_rule=lazy_greedy.DIFFERENCE,
)
MRMR_QUOTIENT = Criterion(
    term=Statistics.mutual,
    fold=np.add,
    score=lambda relevance, tally, n_picks: relevance / (tally / n_picks + QUOTIENT_FLOOR),
    lazy=True,
    compiled_rule=lazy_greedy.QUOTIENT,
)
CMIM = Criterion(
    term=Statistics.conditional,
    fold=np.minimum,
    score=lambda relevance, tally, n_picks: np.minimum(relevance, tally),
    lazy=True,
    compiled_rule=lazy_greedy.MINIMUM,
)
JMI = Criterion(
    term=Statistics.joint,
    fold=np.add,
    score=lambda relevance, tally, n_picks: tally,
    all_terms=Candidates.joint,
)


def forward(stats: Statistics, request: Request, criterion: Criterion) -> Picks:
    """Pick `request.size` columns: those of `request.keep`, then the best one at each step."""
    assert request.size is not None
    search = _ForwardSearch(stats, request, criterion)
    picks = Picks()
    for step in range(min(request.size, len(search.columns))):
        progress.report("selecting", step, request.size)
        if step < len(request.keep):
            contenders = np.array([step])
            scores = search.exact_scores(contenders)
        else:
            contenders, scores = search.contenders()
        winner = best(scores, search.columns[contenders]) if len(contenders) > 1 else 0
        picks.add(search.columns[contenders[winner]], scores[winner])
        search.add_pick(contenders[winner])
    return picks


class _ForwardSearch:
    """The candidates' tallies, updated for all of them at each step or only where it matters.

    A candidate is a position in `columns`, which begins with the columns to keep. In a lazy
    search the others follow by falling relevance. The arrays have an entry for each candidate.
    """

    def __init__(self, stats: Statistics, request: Request, criterion: Criterion) -> None:
        self._stats = stats
        self._criterion = criterion
        others = request.others(stats.scorable)  # usable, of several levels, and not in `keep`
        is_large = len(others) * stats.codebook.n_rows > MIN_LAZY_CELLS
        # On a cluster, each round of terms is so slow that one large round is best.
        self._is_lazy = criterion.lazy and is_large and not stats.provider.remote
        if self._is_lazy:
            others = others[np.argsort(-stats.relevance[others])]
        self.columns = np.concatenate([np.array(request.keep, int), others])
        self._all_candidates = Candidates(stats, self.columns)

        n_candidates = len(self.columns)
        self._relevance = stats.relevance[self.columns]
        self._tally = np.full(n_candidates, _EMPTY_TALLY[criterion.fold])
        self._n_terms = np.zeros(n_candidates, int)  # each tally holds this many of the first picks
        self._exclusion = np.zeros(n_candidates)  # added to the scores: -inf once picked
        self._picks = np.zeros(n_candidates, int)  # columns; the first `_n_picks` are set
        self._n_picks = 0
        self._n_considered = 0  # a lazy search has not yet had to look at later candidates
        self._n_lazy_terms = 0  # how many terms have been computed pair by pair
        self._compiled_step = _compiled_step(stats, criterion) if self._is_lazy else None

    def add_pick(self, candidate: int) -> None:
        self._exclusion[candidate] = -np.inf
        self._picks[self._n_picks] = self.columns[candidate]
        self._n_picks += 1

    def contenders(self) -> tuple[np.ndarray, np.ndarray]:
        """Some candidates, among which are all that tie for the best score, and their scores."""
        if self._is_lazy and self._n_picks and not self._bounds_prune_too_little():
            if self._compiled_step is None:
                return self._lazy_contenders()
            state = (self.columns, self._relevance, self._exclusion, self._tally, self._n_terms)
            contenders, scores, n_new_terms = self._compiled_step(
                state, self._picks[: self._n_picks]
            )
            self._n_lazy_terms += n_new_terms
            return contenders, scores
        if self._n_picks:
            self._update_all()
        scores = self._scores(slice(None)) + self._exclusion
        contenders = np.flatnonzero(scores >= scores.max() - TOLERANCE)
        return contenders, scores[contenders]

    def exact_scores(self, candidates: np.ndarray) -> np.ndarray:
        """Bring these candidates up to date, and return their scores."""
        if self._n_picks:
            self._add_terms(candidates, self._n_picks)
        return np.asarray(self._scores(candidates))

    def _scores(self, candidates: Any) -> Any:
        """Scores from the tallies as they stand: upper bounds, where terms are lacking."""
        relevance = self._relevance[candidates]
        if not self._n_picks:
            return relevance
        return self._criterion.score(relevance, self._tally[candidates], self._n_picks)

    def _add_terms(self, candidates: np.ndarray, max_terms: int) -> None:
        """Fold up to `max_terms` of its lacking terms into each of these candidates' tallies."""
        n_terms = self._n_terms[candidates]
        # (candidates, max_terms): the numbers of the picks whose terms each would take next.
        next_picks = n_terms[:, None] + np.arange(max_terms)
        is_lacking = next_picks < self._n_picks
        owners = candidates[is_lacking.nonzero()[0]]  # for each new term, its candidate
        picks = self._picks[next_picks[is_lacking]]
        terms = self._criterion.term(self._stats, self.columns[owners], picks)
        self._criterion.fold.at(self._tally, owners, terms)
        self._n_terms[candidates] = np.minimum(n_terms + max_terms, self._n_picks)
        self._n_lazy_terms += len(terms)

    def _update_all(self) -> None:
        """Bring every candidate up to date."""
        criterion = self._criterion
        n_shared_terms = int(self._n_terms.min())
        for index in range(n_shared_terms, self._n_picks):
            pick = self._picks[index]
            if criterion.all_terms:
                terms = criterion.all_terms(self._all_candidates, pick)
            else:
                terms = criterion.term(self._stats, self.columns, np.full_like(self.columns, pick))
            lacks_term = True if index == self._n_picks - 1 else self._n_terms <= index
            criterion.fold(self._tally, terms, out=self._tally, where=lacks_term)
        self._n_terms[:] = self._n_picks

    def _bounds_prune_too_little(self) -> bool:
        """Stop being lazy if updating all candidates by panels would have been cheaper, and say so.

        That happens in short tables, where noise scores high and so few bounds rule anything out.
        """
        # In terms computed pair by pair, with a margin of two picks.
        eager_cost = (self._n_picks + 2) * len(self.columns) / PANEL_SPEEDUP
        if self._n_lazy_terms > eager_cost and self._criterion.all_terms:
            self._is_lazy = not self._all_candidates.use_panels
        return not self._is_lazy

    def _lazy_contenders(self) -> tuple[np.ndarray, np.ndarray]:
        """Update the candidates with the highest bounds, then any whose bound beats their best."""
        self._n_considered = max(self._n_considered, self._n_picks + 16 * N_LEADERS)
        bounds = self._considered_bounds()
        n_leaders = min(N_LEADERS, len(self.columns) - self._n_picks)
        leaders = bounds.argpartition(-n_leaders)[-n_leaders:]
        leader_scores = self.exact_scores(leaders)
        bounds[leaders] = leader_scores
        to_beat = max(leader_scores.tolist()) - TOLERANCE

        # Later candidates have no terms and less relevance, so the first of them bounds them all.
        while (
            self._n_considered < len(self.columns) and self._scores(self._n_considered) >= to_beat
        ):
            self._n_considered *= 2
            bounds = self._considered_bounds()

        contenders = (bounds >= to_beat).nonzero()[0]
        scores = bounds[contenders]
        if len(contenders) == 1:  # the best leader
            return contenders, scores

        # Most fall behind after a term or two, so give them a few terms at first, then more.
        max_terms = 1
        is_exact = self._n_terms[contenders] == self._n_picks
        while not is_exact.all():
            self._add_terms(contenders[~is_exact], max_terms)
            scores = self._scores(contenders)
            is_exact = self._n_terms[contenders] == self._n_picks
            to_beat = max(to_beat, scores[is_exact].max() - TOLERANCE)
            may_win = scores >= to_beat
            contenders = contenders[may_win]
            scores = scores[may_win]
            is_exact = is_exact[may_win]
            max_terms *= 3
        return contenders, scores

    def _considered_bounds(self) -> np.ndarray:
        """Upper bounds on the scores of the first `_n_considered` candidates; -inf for a pick."""
        considered = slice(self._n_considered)
        return np.asarray(self._scores(considered) + self._exclusion[considered])


def _compiled_step(stats: Statistics, criterion: Criterion) -> Callable[..., Any] | None:
    """`lazy_greedy.find_contenders` for this table and criterion, or None if it does not suit.

    It is `_lazy_contenders` as one kernel, for a dense table in memory with no adjusted columns,
    whose gaps count as a level. The function takes the candidates' (columns, relevance, exclusion,
    tally, n_terms), of which it updates the last two, and the picks. It returns the contenders,
    their scores, and the number of terms that it computed.
    """
    part = plain_dense_part(stats)
    rule = criterion.compiled_rule
    if part is None or rule is None:
        return None
    max_rows = MAX_COMPILED_ROWS_IN_BITS if part.packed[stats.scorable].all() else MAX_COMPILED_ROWS
    if len(part.rows) > max_rows:
        return None

    by_class = rule == lazy_greedy.MINIMUM  # only CMIM's terms involve the target
    table = part.counting_arrays(by_class)
    # A kernel allocates nothing, so it is given room for the largest pair's counts and their sums.
    n_cells = int(part.levels.max()) ** 2 * (stats.n_classes if by_class else 1)
    column_totals = np.zeros(max(stats.n_classes, 256))
    scratch = (np.zeros(4, int), np.empty(n_cells), column_totals, np.zeros((2, 1)))
    shared_arguments = (table, stats.codebook.total, XLOGX, scratch, TOLERANCE)
    contenders = np.empty(len(part.levels), int)
    scores = np.empty(len(part.levels))

    def step(candidates: Any, picks: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
        count, n_terms = lazy_greedy.find_contenders(
            rule, candidates, picks, stats.relevance[picks], *shared_arguments, contenders, scores
        )
        return contenders[:count], scores[:count], n_terms

    return step
