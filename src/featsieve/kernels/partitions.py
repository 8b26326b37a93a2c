"""Split the equivalence classes of a rough set, called blocks here, by one more column.

A cell is a (block, level) pair, numbered block * n_levels + level.
"""

import numpy as np

from featsieve.kernels.jit import kernel, summing_kernel, unsigned

EMPTY = -1  # in place of a cell's class, if it has no row
MIXED = -2  # if it has rows of several classes


@kernel
def split_blocks(
    codes: np.ndarray,
    level_maps: np.ndarray,
    blocks: np.ndarray,
    classes: np.ndarray,
    weights: np.ndarray,
    cell_classes: np.ndarray,
    cell_weights: np.ndarray,
) -> None:
    """For each column j, find the class and the weight of each cell.

    `codes` is (n_columns, n_rows), and code v of column j is level `level_maps[j, v]`. `blocks`,
    `classes` and `weights` are by row. The two outputs are (n_columns, n_cells), and start as EMPTY
    and as 0.
    """
    n_levels = level_maps.shape[1]
    for j in range(len(codes)):
        column = codes[j]
        level_map = level_maps[j]
        class_of = cell_classes[j]
        weight_of = cell_weights[j]
        for i in range(len(column)):
            cell = unsigned(blocks[i] * n_levels + level_map[column[i]])
            is_pure = (class_of[cell] == EMPTY) | (class_of[cell] == classes[i])
            class_of[cell] = classes[i] if is_pure else MIXED
            weight_of[cell] += weights[i]


@summing_kernel
def summarise_cells(cell_classes: np.ndarray, cell_weights: np.ndarray, out: np.ndarray) -> None:
    """Set `out[:, j]` to the weight in column j's mixed cells, and its number of used cells."""
    for j in range(len(cell_classes)):
        mixed_weight = 0.0
        n_used = 0
        for cell in range(cell_classes.shape[1]):
            mixed_weight += cell_weights[j, cell] * (cell_classes[j, cell] == MIXED)
            n_used += cell_classes[j, cell] != EMPTY
        out[0, j] = mixed_weight
        out[1, j] = n_used
