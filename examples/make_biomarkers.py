"""Write biomarkers.csv into the current folder: a synthetic study, with no real person in it.

python examples/make_biomarkers.py

Each patient gave three samples. p000 to p003 bear on survival, and p004 follows p000. The second
batch holds sicker patients, and reads p100 to p119 too high.
"""

import numpy as np
import pandas as pd

PATIENTS = 240
SAMPLES = 3
PROTEINS = 200


def make_biomarkers(seed: int = 0) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    levels = rng.normal(size=(PATIENTS, PROTEINS))
    levels[:, 4] = 0.9 * levels[:, 0] + 0.4 * levels[:, 4]
    age = rng.integers(45, 85, PATIENTS)
    second = rng.random(PATIENTS) < 0.5  # is the patient in the second batch?
    log_hazard = levels[:, :4] @ [0.8, 0.7, -0.7, 0.6] + (age - 65) / 25 + 1.4 * second
    death = rng.exponential(60 / np.exp(log_hazard))
    last_seen = rng.uniform(24, 96, PATIENTS)
    levels[:, 100:120] += 2.5 * second[:, None]
    patients = pd.DataFrame(
        {
            "patient": [f"P{number:03}" for number in range(PATIENTS)],
            "age": age,
            "batch": np.where(second, "B", "A"),
            "months": np.minimum(death, last_seen).round(1) + 0.5,
            "died": (death <= last_seen).astype(int),
        }
    )
    owner = np.arange(PATIENTS).repeat(SAMPLES)
    measured = levels[owner] + rng.normal(0, 0.4, (len(owner), PROTEINS))
    proteins = pd.DataFrame(measured, columns=[f"p{number:03}" for number in range(PROTEINS)])
    return pd.concat([patients.iloc[owner].reset_index(drop=True), proteins], axis=1).round(2)


if __name__ == "__main__":
    make_biomarkers().to_csv("biomarkers.csv", index=False)
