"""Write patients.csv, a synthetic table. No row describes a real person.

python examples/make_patients.py
"""

from pathlib import Path

import numpy as np
import pandas as pd

ROWS = 600
GAP_SHARES = {"glucose": 0.06, "bmi": 0.1, "chest_pain": 0.05, "cholesterol": 0.3, "smoker": 0.04}


def make_patients(seed: int = 0) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    diagnosis = rng.choice(3, ROWS, p=[0.45, 0.3, 0.25])

    def measure(means: list[float], spread: float) -> np.ndarray:
        return rng.normal(np.take(means, diagnosis), spread)

    def happens(chances: list[float]) -> np.ndarray:
        return rng.random(ROWS) < np.take(chances, diagnosis)

    glucose = measure([92, 135, 98], 16).round()
    pain = rng.choice(["on exertion", "at rest"], ROWS, p=[0.7, 0.3])
    table = pd.DataFrame(
        {
            "patient_id": [f"P{number:05}" for number in rng.choice(100_000, ROWS, replace=False)],
            "visit_date": np.datetime64("2023-01-01") + rng.integers(730, size=ROWS),
            "clinic": rng.choice(["North", "Harbour", "Old Town", "University"], ROWS),
            "country": "Utopia",
            "age": measure([46, 54, 63], 12).clip(18, 95).astype(int),
            "sex": rng.choice(["female", "male"], ROWS),
            "height_cm": rng.normal(170, 9, ROWS).astype(int),
            "bmi": measure([24.5, 30, 26.5], 3.6).round(1),
            "smoker": pd.array(happens([0.15, 0.2, 0.6]), dtype="boolean"),
            "chest_pain": np.where(happens([0.07, 0.1, 0.7]), pain, "none"),
            "systolic_bp": measure([120, 128, 144], 13).astype(int),
            "glucose": pd.array(glucose, dtype="Int64"),
            "cholesterol": measure([4.9, 5.2, 5.7], 0.9).round(2),
            "blood_type": rng.choice(["O", "A", "B", "AB"], ROWS, p=[0.45, 0.4, 0.11, 0.04]),
            "temperature": rng.normal(36.8, 0.3, ROWS).round(1),
            "insured": rng.random(ROWS) < 0.8,
            "diagnosis": np.take(["healthy", "diabetes", "heart disease"], diagnosis),
        }
    )
    for column, share in GAP_SHARES.items():
        table[column] = table[column].mask(rng.random(ROWS) < share)
    # The same measurement in other units: a redundant copy.
    table.insert(12, "glucose_mmol", (table["glucose"] / 18).round(2))
    return table


if __name__ == "__main__":
    make_patients().to_csv(Path(__file__).with_name("patients.csv"), index=False)
