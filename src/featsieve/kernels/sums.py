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
    """Add x, y and x y to `out[pair, line, block]`, for each pair of scores of each line."""
    for j in range(len(lines)):
        for pair in range(len(out)):
            line, xs, ys, sums = (
                lines[j],
                level_scores[pair, j],
                class_scores[pair, j],
                out[pair, j],
            )
            for i in range(len(line)):
                x, y, block = xs[line[i]], ys[unsigned(classes[i])], unsigned(blocks[i])
                sums[block, 0] += masses[i] * x
                sums[block, 1] += masses[i] * y
                sums[block, 2] += masses[i] * x * y
