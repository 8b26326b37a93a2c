"""Numbers for a column's levels and for the classes, along which the two may seem related."""

from dataclasses import dataclass

import numpy as np

from featsieve.table.scheme import Scheme


@dataclass
class Scores:
    """Pairs x columns x levels or classes, with mean 0 and variance 1 (or all 0).

    The first pair is the plain one: a number's ranks, or the axis of a nominal column. The others
    are a number's distance from its middle and its gaps. Classes are scored by their means, but
    an ordered target gets a pair with its heights, ahead of the rest.
    """

    columns: np.ndarray
    levels: np.ndarray
    classes: np.ndarray
    freedom: np.ndarray  # how many degrees the first pair was fitted with

    @classmethod
    def of(cls, scheme: Scheme, columns: np.ndarray) -> "Scores":
        sizes, target = scheme.levels[columns], scheme.target
        places = np.arange(sizes.max())
        tables = np.zeros((len(columns), len(places), target.n_classes))
        tables[places < sizes[:, None]] = scheme.margins[scheme.level_numbers(columns)]
        shares, prior = tables.sum(axis=2) / scheme.total, scheme.class_weights / scheme.total

        def class_means(x: np.ndarray) -> np.ndarray:
            return _standard(np.einsum("jl,jlc->jc", x, tables) / prior, prior)

        gaps = (places == sizes[:, None] - 1) & scheme.has_gaps[columns, None]
        present = shares * ~gaps
        ranks = present.cumsum(axis=1) - (present + present.sum(axis=1, keepdims=True)) / 2
        plain = _standard(ranks * ~gaps, shares)
        unordered = scheme.nominal[columns] & (scheme.populated[columns] > 2)
        if unordered.any():  # the first axis of correspondence analysis
            roots = np.sqrt(shares[unordered]).clip(1e-100)
            excess = tables[unordered] / scheme.total - shares[unordered, :, None] * prior
            axes = np.linalg.svd(excess / roots[..., None] / np.sqrt(prior), full_matrices=False)[0]
            plain[unordered] = _standard(axes[..., 0] / roots * (roots > 1e-99), shares[unordered])
        xs = [plain, _standard(np.abs(plain) * ~unordered[:, None], shares)]
        xs += [_standard(gaps * 1.0, shares)] if gaps.any() else []
        ys = [class_means(x) for x in xs]
        if target.ordered and target.heights is not None:
            xs, ys = [plain, *xs], [_standard(target.heights + 0 * ys[0], prior), *ys]
        freedom = np.where(unordered, scheme.populated[columns] - 1, 1)
        fitted = np.where(target.ordered & ~unordered, 1, target.n_classes - 1)
        return cls(columns, np.array(xs), np.array(ys), freedom * fitted)


def _standard(scores: np.ndarray, shares: np.ndarray) -> np.ndarray:
    centred = scores - (scores * shares).sum(axis=-1, keepdims=True)
    spread = np.sqrt((centred**2 * shares).sum(axis=-1, keepdims=True))
    return np.asarray(centred / np.where(spread > 1e-9, spread, np.inf))
