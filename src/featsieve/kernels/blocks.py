"""Split blocks of rows that agree so far by one more column."""

import numpy as np

from featsieve.kernels.jit import kernel, summing_kernel, unsigned

VACANT, MIXED = -1, -2  # the owner of a cell with no row, and with rows of several classes


@kernel
def split_blocks(
    lines: np.ndarray,
    aliases: np.ndarray,
    blocks: np.ndarray,
    classes: np.ndarray,
    masses: np.ndarray,
    owners: np.ndarray,
    weights: np.ndarray,
) -> None:
    """For each line, note the class that owns each (block, level) cell, and the cell's weight."""
    width = aliases.shape[1]
    for j in range(len(lines)):
        line, alias, owner, weight = lines[j], aliases[j], owners[j], weights[j]
        for i in range(len(line)):
            cell = unsigned(blocks[i] * width + alias[line[i]])
            alone = (owner[cell] == VACANT) | (owner[cell] == classes[i])
            owner[cell] = classes[i] if alone else MIXED
            weight[cell] += masses[i]


@summing_kernel
def summarise_cells(owners: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    """For each line, the weight of its mixed cells and the number of its occupied ones."""
    for j in range(len(owners)):
        mixed, occupied = 0.0, 0
        for cell in range(owners.shape[1]):
            mixed += weights[j, cell] * (owners[j, cell] == MIXED)
            occupied += owners[j, cell] != VACANT
        out[0, j], out[1, j] = mixed, occupied
