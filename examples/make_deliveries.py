"""Write deliveries.csv into the current folder: synthetic orders, and the minutes that each took.

python examples/make_deliveries.py
"""

import numpy as np
import pandas as pd

ROWS = 3_000


def make_deliveries(seed: int = 0) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    ordered = pd.Timestamp("2024") + pd.to_timedelta(rng.integers(365 * 1440, size=ROWS), "min")
    distance = rng.gamma(3, 1.5, ROWS).round(1)
    rain = (rng.random(ROWS) < 0.15) * rng.exponential(4, ROWS).round(1)
    vehicle = rng.choice(["bicycle", "scooter", "van"], ROWS)
    depot = rng.integers(40, size=ROWS)
    minutes = (
        15
        + distance * np.where(vehicle == "bicycle", 4, 2.5)
        + 12 * ordered.hour.isin([15, 16, 17])
        + 1.5 * rain
        + rng.normal(0, 4, 40)[depot]
        + rng.normal(0, 3, ROWS)
    )
    return pd.DataFrame(
        {
            "order_id": [f"D{number:05}" for number in rng.permutation(ROWS)],
            "ordered_at": ordered,
            "customer_since": np.datetime64("2019-01-01") + rng.integers(1_800, size=ROWS),
            "depot": rng.choice(np.arange(100, 1_000), 40, replace=False)[depot],
            "distance_km": distance,
            "distance_miles": (distance / 1.609).round(1),
            "vehicle": vehicle,
            "rain_mm": rain,
            "temperature": rng.normal(12, 7, ROWS).round(),
            "items": 1 + rng.poisson(2, ROWS),
            "price": rng.lognormal(3.2, 0.5, ROWS).round(2),
            "paid_by": rng.choice(["card", "cash", "voucher"], ROWS),
            "minutes": minutes.round(1),
        }
    )


if __name__ == "__main__":
    make_deliveries().to_csv("deliveries.csv", index=False)
