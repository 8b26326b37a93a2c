"""Boosted trees of squared loss on coded columns, and the best split of many columns.

A row's residuals come in bundles of four float32 lanes: three of its residuals times its mass,
and its mass. A histogram has such a bundle for each level. View j has the levels `starts[j]` to
`starts[j + 1]`. Node v of a tree has the children 2v and 2v + 1, and the root is 1.
"""

import numpy as np

from featsieve.kernels.jit import inlined, summing_kernel, unsigned
from featsieve.kernels.simd import LANES, add_bundle

ORDERED, GAPPED, NOMINAL = range(3)  # how a view can be split; a gap is its last level
ALONE = 2  # a way to split an ordered view: one level against the rest
MASS = 3
VIEW, COUNTED = range(2)  # a plan's lines: what splits each node; does it get its own histogram?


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
        for u in range(low, low if nominal else high):  # a special value may lie anywhere
            la, lb, lc, lmass = sums[u, 0], sums[u, 1], sums[u, 2], sums[u, MASS]
            worth = _worth(la, lb, lc, lmass, least) - 8 * noise
            worth += _worth(a - la, b - lb, c - lc, mass - lmass, least)
            if worth > best:
                best, split, turn = worth, u, ALONE
        gains[j] = best - whole
        mean = (a if turn == 0 else b if turn == 1 else c) / (mass + 1e-9)
        for u in range(low, high):
            if nominal:
                sides[u] = sums[u, turn] >= mean * sums[u, MASS] - 1e-4
            else:
                sides[u] = u == split if turn == ALONE else u > split and not (turn and u == last)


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
    sure: float,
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
    must save `chance` times a row's mean loss, and a tree needs one that saves `sure` times. The
    arrays from `sums` on are scratch, and `sums` has a histogram for each inner node.
    """
    n, d, width = unsigned(len(levels)), unsigned(levels.shape[1]), sums.shape[1]
    inner, idle, held = len(sums), 0, unsigned(high - low)
    for tree in range(n_trees):
        bundles, loss = residuals[tree % len(residuals)], 0.0
        for i in range(n):
            nodes[i], picked[i] = 1, i + held * (i >= low)
            loss += bundles[i, 0] ** 2 + bundles[i, 1] ** 2 + bundles[i, 2] ** 2
        loss, count, first, strongest = loss / n, unsigned(n - held), 1, 0.0
        plan[VIEW, 1], plan[COUNTED, 1] = 0, 1
        while first < inner:
            for v in range(first, 2 * first):
                for u in range(width * plan[COUNTED, v]):
                    for lane in range(LANES):
                        sums[v, u, lane] = 0.0
            for at in range(count):
                i = picked[at]
                for j in range(d):
                    add_bundle(sums, nodes[i] * width + levels[i, j], bundles, i, np.float32(1))
            for v in range(first, 2 * first):
                best, mass, right, to_beat = -1, 0.0, 0.0, chance * loss
                if v == 1 or plan[COUNTED, v] or plan[COUNTED, v ^ 1]:
                    for u in range(0 if plan[COUNTED, v] else width):
                        for lane in range(LANES):  # the larger child is what its sibling leaves
                            sums[v, u, lane] = sums[v >> 1, u, lane] - sums[v ^ 1, u, lane]
                    best_splits(sums[v], starts, kinds, least, 0.3 * loss, sides[v], gains)
                    for j in range(len(kinds)):
                        if gains[j] > to_beat:
                            best, to_beat = j, gains[j] * (1 + 1e-4)
                            strongest = max(strongest, gains[j])
                plan[VIEW, v] = max(best, 0)
                for u in range(starts[plan[VIEW, v]], starts[plan[VIEW, v] + 1]):
                    sides[v, u] *= best >= 0
                    mass += sums[v, u, MASS]
                    right += sums[v, u, MASS] * sides[v, u]
                for side in range(2):
                    plan[COUNTED, 2 * v + side] = best >= 0 and side == (2 * right < mass)
            first, count = 2 * first, unsigned(0)
            if not strongest or (first == inner and strongest < sure * loss):
                break
            for i in range(n):
                node = nodes[i]
                node = np.uint8(2 * node + sides[node, levels[i, plan[VIEW, node]]])
                nodes[i], picked[count] = node, i
                count += unsigned(plan[COUNTED, node] & (unsigned(i - unsigned(low)) >= held))
        idle = idle + 1 if strongest < sure * loss else 0
        if idle == len(residuals):
            return
        for bundles in residuals[: 0 if idle else len(residuals)]:
            for v in range(inner, 2 * inner):
                for lane in range(LANES):
                    leaves[v, lane] = 0.0
            for at in range(unsigned(n - held)):
                i = unsigned(at + held * (at >= low))
                add_bundle(leaves, nodes[i], bundles, i, np.float32(1))
            for v in range(inner, 2 * inner):
                for lane in range(LANES):
                    leaves[v, lane] *= -rate * (lane < MASS) / (leaves[v, MASS] + least)
            for i in range(n):
                add_bundle(bundles, i, leaves, nodes[i], bundles[i, MASS])
