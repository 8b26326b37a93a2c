"""What the values of many views would add to a ridge, from products and with no fit."""

import numpy as np

from featsieve.picks import ranking
from featsieve.sieve import config
from featsieve.sieve.ridge import Ridge, Terms


class Screen:
    """The values of some views, and their products with each view that a ridge has had."""

    def __init__(self, terms: Terms, places: np.ndarray) -> None:
        self.roots = roots = terms.roots.astype(np.float32)
        self.places, self.values = places, terms.sample.views.values[places]
        self.values *= roots
        self.sums = self.values @ roots
        self.squares = np.einsum("ji,ji->j", self.values, self.values) - self.sums**2 / len(roots)
        self.moments = self.values @ terms.targets.T.astype(np.float32)
        self.floor = config.RIDGE + 1e-5 * len(roots)  # float32 can tell no less from nothing
        self.known: dict[tuple[int, ...], list[np.ndarray]] = {}

    def gains(self, ridge: Ridge) -> np.ndarray:
        """In bits, for each view once all that the ridge has is taken out of it."""
        shared, sums = self._left(ridge)
        spreads = self.squares - np.einsum("jd,jd->j", shared @ ridge.inverse, shared)
        return np.asarray((sums**2).sum(axis=1) / (spreads.clip(0) + self.floor))

    def best_pair(self, ridge: Ridge, wanted: np.ndarray) -> tuple[tuple[int, int], float]:
        """The two views that add most beyond what each adds alone, as near copies can; and that."""
        alone, n = self.gains(ridge), len(self.roots)
        at = np.sort(ranking(alone, wanted, int(np.sqrt(config.PAIR_PRODUCTS / n))))
        shared, sums = (own[at] for own in self._left(ridge))
        values = self.values[at]
        gram = values @ values.T - np.outer(self.sums[at], self.sums[at]) / n
        gram = gram - shared @ ridge.inverse @ shared.T
        spreads, products = gram.diagonal().clip(0) + self.floor, sums @ sums.T
        both = np.outer(products.diagonal(), spreads)
        room = np.maximum(np.outer(spreads, spreads) - gram**2, self.floor * spreads.max())
        extra = np.triu(
            (both + both.T - 2 * gram * products) / room - alone[at] - alone[at, None], 1
        )
        first, second = np.unravel_index(extra.argmax(), extra.shape)
        return (int(self.places[at[first]]), int(self.places[at[second]])), extra[first, second]

    def products(self, partners: np.ndarray, effects: np.ndarray) -> np.ndarray:
        """Views x partners: how strongly each product with a line goes with the effects."""
        lines = (partners[:, None] * effects.T / self.roots).astype(np.float32)
        sums = self.values @ lines.reshape(-1, len(effects)).T
        return np.asarray((sums.reshape(len(sums), len(partners), -1) ** 2).sum(axis=2))

    def _left(self, ridge: Ridge) -> tuple[np.ndarray, np.ndarray]:
        """The views' products with the ridge's lines, and with its residuals in roots of bits."""
        owners = list(map(tuple, ridge.owners.tolist()))
        if new := [at for at, pair in enumerate(owners) if pair not in self.known]:
            products = ridge.lines[new].astype(np.float32) @ self.values.T
            for at, line in zip(new, products, strict=True):
                self.known.setdefault(owners[at], []).append(line)
        lines = [line for pair in dict.fromkeys(owners) for line in self.known[pair]]
        shared = np.array(lines, float).reshape(-1, len(self.places)).T
        sums = self.moments - shared @ ridge.slopes[-1]
        return shared, sums * np.sqrt(ridge.bits_per_loss / len(self.roots))
