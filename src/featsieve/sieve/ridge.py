"""Ridge regression on each view's value, rank and gap flag, or on its levels."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from featsieve.inference.sample import Sample
from featsieve.sieve import config


class Terms:
    """The lines that stand for each view, centred and scaled by the root of each row's mass."""

    def __init__(self, sample: Sample) -> None:
        self.sample, self.roots = sample, np.sqrt(sample.response.masses)
        self.folds = [slice(low, high) for low, high in pairwise(sample.bounds.tolist())]
        self.targets = np.ascontiguousarray(sample.response.columns.T * self.roots)

    def of(self, view: int, partner: int) -> tuple[np.ndarray, np.ndarray]:
        """The lines of a view, or of its product with another, and the penalty of each in rows."""
        sample, views = self.sample, self.sample.views
        codes, last = views.codes[view], views.levels[view] - 1
        if partner != view:
            lines = sample.normal_lines(np.array([view, partner])).prod(axis=0, keepdims=True)
            penalties = [config.LEVEL_RIDGE]
        elif views.nominal[view] and last > 1:
            lines = (codes == np.arange(last + 1, dtype=np.uint8)[:, None]).astype(float)
            penalties = [config.LEVEL_RIDGE] * len(lines)
        else:
            terms = [(views.values[view], config.RIDGE)]
            if views.distinct[view] > 2:
                ranks = (sample.ranks[sample.levels_of(view)] - 0.5) * np.sqrt(12)
                terms.append((ranks.take(codes), config.RANK_RIDGE))
            if views.has_gaps[view] and not views.nominal[view]:
                terms.append((codes == last, config.LEVEL_RIDGE))
            lines, penalties = np.array([t for t, _ in terms], float), [p for _, p in terms]
        if view in sample.given:  # or what shrinkage left of it would go to other views
            penalties = [config.RIDGE] * len(lines)
        lines -= (lines @ sample.response.masses / len(codes))[:, None]
        lines *= self.roots
        return lines, np.array(penalties)

    def products(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """`left @ right.T` over the rows outside each fold, and last over all rows."""
        inside = np.zeros((len(self.folds) + 1, len(left), len(right)))
        for out, fold in zip(inside, self.folds, strict=False):
            np.matmul(left[:, fold], right[:, fold].T, out=out)
        return np.asarray(inside.sum(axis=0) - inside)


@dataclass(frozen=True)
class Ridge:
    """Each fold is predicted from the others. Adding a view costs only its own products."""

    terms: Terms
    blocks: tuple[np.ndarray, ...]  # of lines: those so far, and the newest
    owners: np.ndarray  # two for each line: its view twice, or those of a product
    grams: np.ndarray  # with the penalties; see `Terms.products`
    moments: np.ndarray

    @classmethod
    def of_no_views(cls, sample: Sample) -> "Ridge":
        terms, lines = Terms(sample), np.zeros((0, len(sample)))
        products = terms.products(lines, lines), terms.products(lines, terms.targets)
        return cls(terms, (lines,), np.zeros((0, 2), int), *products)

    @cached_property
    def lines(self) -> np.ndarray:
        return np.concatenate(self.blocks)

    def plus(self, views: tuple[int, ...], product: tuple[int, ...] = ()) -> "Ridge":
        terms, old = self.terms, len(self.owners)
        pairs = [(view, view) for view in views] + [product] * bool(product)
        blocks, penalties = zip(*(terms.of(*pair) for pair in pairs), strict=True)
        new, owners = np.concatenate(blocks), np.repeat(pairs, list(map(len, blocks)), axis=0)
        grams = np.empty((len(self.grams), old + len(new), old + len(new)))
        grams[:, :old, :old] = self.grams
        grams[:, :old, old:] = terms.products(self.lines, new)
        grams[:, old:, :old] = grams[:, :old, old:].transpose(0, 2, 1)
        grams[:, old:, old:] = terms.products(new, new) + np.diag(np.concatenate(penalties))
        moments = np.concatenate([self.moments, terms.products(new, terms.targets)], axis=1)
        return Ridge(terms, (self.lines, new), np.vstack([self.owners, owners]), grams, moments)

    def only(self, views: tuple[int, ...]) -> "Ridge":
        at = np.flatnonzero(np.isin(self.owners, views).all(axis=1))
        grams, moments = self.grams[:, at[:, None], at], self.moments[:, at]
        return Ridge(self.terms, (self.lines[at],), self.owners[at], grams, moments)

    @cached_property
    def slopes(self) -> np.ndarray:
        return np.asarray(np.linalg.solve(self.grams, self.moments))

    @cached_property
    def residuals(self) -> np.ndarray:
        """Rows x columns, each from the fit that left its fold out."""
        left, start = self.terms.targets.copy(), 0
        for block in self.blocks:
            for slopes, fold in zip(self.slopes, self.terms.folds, strict=False):
                left[:, fold] -= slopes[start : start + len(block)].T @ block[:, fold]
            start += len(block)
        return np.asarray((left / self.terms.roots).T)

    @cached_property
    def information(self) -> float:
        return self.terms.sample.response.information(self.residuals)

    @cached_property
    def inverse(self) -> np.ndarray:
        return np.asarray(np.linalg.inv(self.grams[-1]))

    @cached_property
    def bits_per_loss(self) -> np.ndarray:
        response = self.terms.sample.response
        return response.bits_per_loss(response.losses(self.residuals))

    def worth(self, views: tuple[int, ...]) -> float:
        """The loss, summed over all rows, that the fit would gain without these views."""
        at = np.flatnonzero(np.isin(self.owners, views).any(axis=1))
        slopes = self.slopes[-1, at]
        return float((slopes * np.linalg.solve(self.inverse[at[:, None], at], slopes)).sum())
