"""Boosted trees of squared loss on coded columns, and the best split of many columns.

A row's residuals come in bundles of four float32 lanes: three of its residuals times its mass,
and its mass. A histogram has such a bundle for each level. View j has the levels `starts[j]` to
`starts[j + 1]`. Node v of a tree has the children 2v and 2v + 1, and the root is 1.
"""

import numpy as np

from featsieve.kernels.jit import inlined, summing_kernel, unsigned
from featsieve.kernels.simd import add_bundle

ORDERED, GAPPED, NOMINAL = range(3)  # how a view can be split; a gap is its last level
LANES = 4
MASS = 3


@summing_kernel
def sum_by_level(
    codes: np.ndarray,
    views: np.ndarray,
    starts: np.ndarray,
    offsets: np.ndarray,
    bundles: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add each row's bundle to `out[offsets[row] + level]` for its level of each view."""
    for j in range(0, len(views), 2):  # two at once, so that each sum waits less for the last
        k = min(j + 1, len(views) - 1)
        left, right, both = codes[views[j]], codes[views[k]], np.float32(k - j)
        for i in range(len(offsets)):
            add_bundle(out, offsets[i] + starts[j] + left[i], bundles, i, np.float32(1))
            add_bundle(out, offsets[i] + starts[k] + right[i], bundles, i, both)


@inlined
def _worth(a: float, b: float, c: float, mass: float, least: float) -> float:
    return (a * a + b * b + c * c) / (mass + least) if mass >= least else -np.inf


@summing_kernel
def best_splits(
    sums: np.ndarray,
    starts: np.ndarray,
    kinds: np.ndarray,
    least: float,
    noise: float,
    sides: np.ndarray,
    gains: np.ndarray,
) -> None:
    """Each view's best split in one histogram: the loss that it saves, and each level's side.

    A side needs a mass of `least`, and is shrunk by as much. Unordered levels go to the side of
    their residual, and are charged the `noise` that this choice alone would save.
    """
    for j in range(len(kinds)):
        low, high = unsigned(starts[j]), unsigned(starts[j + 1])
        a = b = c = mass = 0.0
        for u in range(low, high):
            a, b, c, mass = a + sums[u, 0], b + sums[u, 1], c + sums[u, 2], mass + sums[u, MASS]
        whole = best = _worth(a, b, c, max(mass, least), least)
        nominal, last = kinds[j] == NOMINAL, unsigned(high - unsigned(1))
        split, turn = last, 0
        # A turn takes the gaps to one side or, if there is no order, goes by one lane.
        for trial in range(3 if nominal else kinds[j] + 1):
            mean = (a if trial == 0 else b if trial == 1 else c) / (mass + 1e-9)
            la = lb = lc = lmass = charge = 0.0
            if trial and not nominal:
                la, lb, lc, lmass = sums[last, 0], sums[last, 1], sums[last, 2], sums[last, MASS]
            for u in range(low, high if nominal else last):
                if not nominal or sums[u, trial] < mean * sums[u, MASS] - 1e-4:
                    la, lb, lc = la + sums[u, 0], lb + sums[u, 1], lc + sums[u, 2]
                    lmass += sums[u, MASS]
                charge += noise * nominal * (sums[u, MASS] > 1e-4)
                if not nominal or u == last:
                    worth = _worth(la, lb, lc, lmass, least) - max(charge - 2 * noise, 0.0)
                    worth += _worth(a - la, b - lb, c - lc, mass - lmass, least)
                    if worth > best:
                        best, split, turn = worth, u, trial
        gains[j] = best - whole
        mean = (a if turn == 0 else b if turn == 1 else c) / (mass + 1e-9)
        for u in range(low, high):
            below = sums[u, turn] < mean * sums[u, MASS] - 1e-4
            sides[u] = not below if nominal else u > split and not (turn and u == last)


@summing_kernel
def boost(
    levels: np.ndarray,
    starts: np.ndarray,
    kinds: np.ndarray,
    residuals: np.ndarray,
    low: int,
    high: int,
    n_trees: int,
    rate: float,
    least: float,
    chance: float,
    sums: np.ndarray,
    sides: np.ndarray,
    plan: np.ndarray,
    leaves: np.ndarray,
    nodes: np.ndarray,
    picked: np.ndarray,
    gains: np.ndarray,
) -> None:
    """Fit trees to the rows outside `low:high`, and take their predictions from all `residuals`.

    `levels` is rows x views. Each tree is shaped by one bundle in turn, and predicts all. A split
    must save `chance` times a row's mean loss. The arrays from `sums` on are scratch, and `sums`
    has a histogram for each inner node.
    """
    n, d = levels.shape
    inner, idle = len(sums), 0
    for tree in range(n_trees):
        bundles = residuals[tree % len(residuals)]
        count, loss = 0, 0.0
        for i in range(n):
            nodes[i], picked[count] = 1, i
            count += not low <= i < high
            loss += bundles[i, 0] ** 2 + bundles[i, 1] ** 2 + bundles[i, 2] ** 2
        loss, first, saved = loss / n, 1, 0.0
        plan[1, 0], plan[1, 1] = 0, 1  # the view that splits a node, or -1; is it counted?
        while first < inner:
            for v in range(first, 2 * first):
                for u in range(sums.shape[1] * plan[v, 1]):
                    for lane in range(LANES):
                        sums[v, u, lane] = 0.0
            for i in picked[:count]:
                own, row = sums[nodes[unsigned(i)]], levels[unsigned(i)]
                for j in range(d):
                    add_bundle(own, row[j], bundles, i, np.float32(1))
            for v in range(first, 2 * first):
                best, mass, right = -1, 0.0, 0.0
                if plan[v, 0] >= 0:
                    if not plan[v, 1]:  # the larger child is its parent less its sibling
                        for u in range(sums.shape[1]):
                            for lane in range(LANES):
                                sums[v, u, lane] = sums[v >> 1, u, lane] - sums[v ^ 1, u, lane]
                    best_splits(sums[v], starts, kinds, least, 0.3 * loss, sides[v], gains)
                    to_beat = chance * loss
                    for j in range(d):
                        if gains[j] > to_beat:
                            best, to_beat = j, gains[j] * (1 + 1e-4)
                plan[v, 0] = max(best, 0)
                for u in range(starts[plan[v, 0]], starts[plan[v, 0] + 1]):
                    sides[v, u] *= best >= 0
                    mass += sums[v, u, MASS]
                    right += sums[v, u, MASS] * sides[v, u]
                for side in range(2):
                    plan[2 * v + side, 0] = min(best, 0)
                    plan[2 * v + side, 1] = best >= 0 and side == (2 * right < mass)
                if best >= 0:
                    saved += gains[best]
            if not saved:
                break
            count = 0
            for i in range(n):
                v = unsigned(nodes[i])
                v = unsigned(2 * nodes[i] + sides[v, levels[i, unsigned(plan[v, 0])]])
                nodes[i], picked[unsigned(count)] = v, i
                count += plan[v, 1] & ((i < low) | (i >= high))
            first *= 2
        idle = 0 if saved else idle + 1
        if idle == len(residuals):
            return
        for bundles in residuals[: len(residuals) * (saved > 0)]:
            for v in range(inner, 2 * inner):
                for lane in range(LANES):
                    leaves[v, lane] = 0.0
            for i in range(n):
                add_bundle(leaves, nodes[i], bundles, i, np.float32((i < low) | (i >= high)))
            for v in range(inner, 2 * inner):
                for lane in range(LANES):
                    leaves[v, lane] *= -rate * (lane < MASS) / (leaves[v, MASS] + least)
            for i in range(n):
                add_bundle(bundles, i, leaves, nodes[i], bundles[i, MASS])
