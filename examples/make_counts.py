"""Write counts.csv into the current folder: synthetic read counts, with no real person in it.

python examples/make_counts.py

Each person was sequenced before and after a treatment, which raises g000 to g004. The later
samples were sequenced more deeply, so all of their counts are higher.
"""

import numpy as np
import pandas as pd

PEOPLE = 30
GENES = 300
RAISED_GENES = 5


def make_counts(seed: int = 0) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    person = np.arange(PEOPLE).repeat(2)
    is_after = np.tile([False, True], PEOPLE)

    # People differ far more than the treatment moves them.
    log_levels = rng.normal(4, 0.7, GENES) + rng.normal(0, 0.8, (PEOPLE, GENES))[person]
    log_levels += rng.normal(0, 0.2, log_levels.shape)
    log_levels[is_after, :RAISED_GENES] += 0.4
    depth = rng.lognormal(0, 0.15, len(person)) * np.where(is_after, 1.6, 1)
    counts = rng.poisson(np.exp(log_levels) * depth[:, None])

    table = pd.DataFrame(counts, columns=[f"g{number:03}" for number in range(GENES)])
    table.insert(0, "person", [f"P{number:02}" for number in person])
    table.insert(1, "treated", is_after)
    return table


if __name__ == "__main__":
    make_counts().to_csv("counts.csv", index=False)
