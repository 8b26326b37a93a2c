"""Sums of scores over blocks of rows."""

import numpy as np

from featsieve.kernels.jit import kernel, unsigned


@kernel
def add_block_sums(
    lines: np.ndarray,
    classes: np.ndarray,
    masses: np.ndarray,
    blocks: np.ndarray,
    level_scores: np.ndarray,
    class_scores: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add x, y and x y to `out[:, pair, line, block]`, for each pair of scores of each line."""
    for j in range(len(lines)):
        for pair in range(out.shape[1]):
            line, xs, ys = lines[j], level_scores[pair, j], class_scores[pair, j]
            for i in range(len(line)):
                x, y, block = xs[line[i]], ys[unsigned(classes[i])], unsigned(blocks[i])
                out[0, pair, j, block] += masses[i] * x
                out[1, pair, j, block] += masses[i] * y
                out[2, pair, j, block] += masses[i] * x * y
