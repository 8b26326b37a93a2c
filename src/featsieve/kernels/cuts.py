"""Write bins from a sorted order."""

import numpy as np

from featsieve.kernels.jit import kernel, unsigned


@kernel
def write_codes(
    slots: np.ndarray,
    splits: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    columns: np.ndarray,
    codes: np.ndarray,
) -> None:
    """Code `columns` of a zeroed table. Entries come from `slots`, and gaps follow each stop."""
    at = 0
    for j in range(len(columns)):
        line, code, low, end = codes[columns[j]], 0, starts[j], starts[j] + codes.shape[1]
        while low < end:
            high = stops[j] if low < stops[j] or not code else end
            if at < len(splits) and splits[at] < high:
                high = splits[at]
                at += 1
            for i in range(low if code else high, high):
                line[unsigned(slots[unsigned(i)])] = code
            code, low = code + 1, high
