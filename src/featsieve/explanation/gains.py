"""What a column adds to others, in bits, for the methods that do not measure it themselves.

The yardstick is a logistic model with one weight for each term. A term is the evidence that a
row's cell gives for each class, counted without that row. It is that of a column alone, or given
earlier columns where they matter only together. A copy of an earlier column so adds nothing.
"""

from dataclasses import dataclass

import numpy as np

from featsieve.information.chance import FALSE_DISCOVERY_RATE
from featsieve.information.statistics import Statistics
from featsieve.table.coded import Part
from featsieve.table.sampling import some_rows

COUNTED_CODES = 1 << 23  # rows x columns from which the evidence is counted
FITTED_CELLS = 1 << 16  # rows x classes to which the weights are fitted
MANY_COLUMNS = 64  # with more to measure, fewer rows are fitted
MOST_TERMS = 12  # beyond these, the oldest share one weight, so that time stays linear
FEWEST_ROWS = 500
PARTNERS = 20  # a column is tried in a pair with each of the first picks
ROWS_A_CELL = 4
MOST_WEIGHT = 3.0  # keeps the weights finite where the classes can be separated
NEWTON_STEPS = 12
STRATUM = -1  # stands as a column for those that are adjusted for


@dataclass(frozen=True)
class _Fit:
    terms: np.ndarray  # terms x classes x rows
    weights: np.ndarray
    shares: np.ndarray  # classes x rows, as predicted
    loss: float  # nats a row

    def folded(self) -> "_Fit":
        """The same model, with its two oldest terms as one."""
        terms = np.concatenate(
            [np.tensordot(self.weights[:2], self.terms[:2], 1)[None], self.terms[2:]]
        )
        return _Fit(terms, np.append(1, self.weights[2:]), self.shares, self.loss)


class Yardstick:
    """Columns enter one at a time, and each is measured against those before it."""

    def __init__(self, stats: Statistics, columns: list[int]) -> None:
        self.stats, scheme = stats, stats.scheme
        share = max(COUNTED_CODES / len(columns), FEWEST_ROWS) / scheme.n_rows
        pieces = stats.gather_stratified(_rows, np.array(columns), share)
        lines, layers, masses = (np.hstack(own) for own in zip(*pieces, strict=True))
        strata, self.classes = np.divmod(layers, stats.n_classes)
        self.lines = dict(zip(columns, lines, strict=True)) | {STRATUM: strata}
        self.levels = np.append(scheme.levels, stats.n_strata)
        # In independent rows: the weight of each, and what goes with it when it is left out.
        evidence = stats.evidence
        one = masses / (1 + (masses - 1).clip(0) * evidence.chance_share)
        one = np.maximum(one, evidence.copies[self.classes])
        self.masses, self.one = (own * evidence.rows / scheme.total for own in (masses, one))
        self.prior = scheme.class_weights / scheme.total
        wanted = max(
            FITTED_CELLS / stats.n_classes * min(MANY_COLUMNS / len(columns), 1), FEWEST_ROWS
        )
        self.fitted = np.arange(len(self.classes))[some_rows(len(self.classes), wanted)]
        self.own = self.classes[self.fitted], np.arange(len(self.fitted))
        self.parts = self.masses[self.fitted] / self.masses[self.fitted].sum()
        self.n_rows = evidence.rows * len(self.fitted) / scheme.n_rows
        self.entered: list[int] = []
        self.fit = self._evaluated(np.zeros((0, stats.n_classes, len(self.fitted))), np.zeros(0))
        if stats.n_strata > 1:
            self.fit = self._with(self._term(STRATUM, []))
            self.entered.append(STRATUM)

    def measure(self, column: int, enter: bool = False) -> tuple[float, list[int]]:
        """The bits that it adds, or 0 if chance could add as many; and the columns it needs."""
        best, partners, margin = self.fit, [], 0.0
        rows = self.n_rows / self.stats.evidence.inflation[column]
        for others, tries in self._company(column):
            bar = self._bar([column, *others], tries)
            fit = self._with(self._term(column, others), (bar + margin) / rows)
            beyond = rows * (self.fit.loss - fit.loss) - bar
            if beyond > margin:
                best, partners, margin = fit, others, beyond
        gain = self.fit.loss - best.loss
        if enter:
            self.fit = best.folded() if len(best.terms) > MOST_TERMS else best
            self.entered.append(column)
        return float(gain / np.log(2)), [j for j in partners if j != STRATUM]

    def _company(self, column: int) -> list[tuple[list[int], int]]:
        """It alone, with its likeliest partner and with all before it; and of how many tried."""
        levels, room = self.levels, self.masses.sum() / ROWS_A_CELL
        most = PARTNERS * FITTED_CELLS // max(self.fit.shares.size, FITTED_CELLS)
        found: list[tuple[list[int], int]] = [([], 1)]
        if near := [j for j in self.entered[:most] if levels[j] * levels[column] <= room]:
            found.append(([max(near, key=lambda j: self._synergy(column, j))], len(near)))
        if len(self.entered) > 1 and np.log(levels[[column, *self.entered]]).sum() <= np.log(room):
            found.append((list(self.entered), 1))
        return found

    def _bar(self, columns: list[int], tries: int) -> float:
        """Nats that chance passes once in twenty. It is charged for finding a column that has no
        signal by itself, and for placing that column's cuts."""
        scheme = self.stats.scheme
        found = [
            column for column in columns if column != STRATUM and not self.stats.has_signal[column]
        ]
        search = scheme.n_cuts[found] @ np.log(scheme.distinct[found])
        search += len(found) * np.log(scheme.usable.sum() * len(self.lines))
        return float(search + np.log(tries * min(len(columns), 2) / FALSE_DISCOVERY_RATE) - 1)

    def _counts(self, columns: list[int]) -> np.ndarray:
        """For each class and fitted row, the weight of the other rows in that row's cell."""
        cells, size = np.zeros(len(self.classes), int), 1
        for column in columns:
            levels = int(self.levels[column])
            cells, size = cells * levels + self.lines[column], size * levels
        counts = np.bincount(self.classes * size + cells, self.masses, len(self.prior) * size)
        counts = counts.reshape(-1, size)[:, cells[self.fitted]]
        counts[self.own] -= self.one[self.fitted]
        return np.asarray(counts.clip(0))

    def _synergy(self, column: int, other: int) -> float:
        """Chi-squared, less its freedom, of the pair's cells against what the model predicts."""
        cells = self.lines[column][self.fitted].astype(int) * self.levels[other]
        cells += self.lines[other][self.fitted]
        size, k = cells.max() + 1, len(self.prior)
        observed = np.bincount(self.own[0] * size + cells, self.parts, k * size)
        places = np.arange(0, k * size, size)[:, None] + cells
        expected = np.bincount(places.ravel(), (self.fit.shares * self.parts).ravel())
        seen = expected > 0
        squares = (observed - expected)[seen] ** 2 / (expected[seen] + 1 / self.n_rows)
        return round(float(self.n_rows * squares.sum() - seen.sum() * (1 - 1 / k)), 6)

    def _term(self, column: int, others: list[int]) -> np.ndarray:
        """The log odds by which the column moves each class, from its share given the others."""
        shares = self.prior[:, None]
        if others:
            shares = self._counts(others) + shares
            shares /= shares.sum(axis=0)
        return np.asarray(np.log1p(self._counts([column, *others]) / shares))

    def _evaluated(self, terms: np.ndarray, weights: np.ndarray) -> _Fit:
        logits = np.tensordot(weights, terms, 1) + np.log(self.prior)[:, None]
        logits -= logits.max(axis=0)
        odds = np.exp(logits)
        sums = odds.sum(axis=0)
        loss = self.parts @ (np.log(sums) - logits[self.own])
        return _Fit(terms, weights, odds / sums, float(loss))

    def _with(self, term: np.ndarray, wanted: float = 0.0) -> _Fit:
        """Refit with one more term, by Newton's method, unless it cannot gain the `wanted` nats.

        No weight is negative: a cell's count without a row speaks against that row's own class.
        """
        fit = self.fit
        slope = self.parts @ (term[self.own] - (term * fit.shares).sum(axis=0))
        if min(slope * MOST_WEIGHT, fit.loss) <= wanted + 1e-6:  # the loss is convex
            return fit
        terms = np.concatenate([fit.terms, term[None]])
        fit = _Fit(terms, np.append(fit.weights, 0), fit.shares, fit.loss)
        for _ in range(NEWTON_STEPS):
            centred = terms - np.einsum("tcr,cr->tr", terms, fit.shares)[:, None]
            slope = centred[:, *self.own] @ self.parts
            free = np.where(slope > 0, fit.weights < MOST_WEIGHT, fit.weights > 0)
            scaled = (centred[free] * np.sqrt(fit.shares * self.parts)).reshape(-1, term.size)
            step = np.zeros(len(terms))
            step[free] = np.linalg.lstsq(scaled @ scaled.T, slope[free], rcond=1e-9)[0]
            if self.n_rows * (step @ slope) < 0.1:
                break
            tried = ((fit.weights + step / 3**i).clip(0, MOST_WEIGHT) for i in range(6))
            fits = (self._evaluated(terms, weights) for weights in tried)
            if (better := next((own for own in fits if own.loss < fit.loss), None)) is None:
                break
            fit = better
        return fit


def _rows(part: Part, columns: np.ndarray, share: float) -> list[tuple[np.ndarray, ...]]:
    rows, slots = part.rows, some_rows(len(part.rows), share * len(part.rows))
    return [(part.lines(columns, slots), rows.classes[slots].astype(int), rows.masses[slots])]
