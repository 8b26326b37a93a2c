"""Write sales.csv into the current folder: synthetic weekly sales of 20 shops over four years.

python examples/make_sales.py
"""

import numpy as np
import pandas as pd

SHOPS = 20
WEEKS = 208


def make_sales(seed: int = 0) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    shape = (WEEKS, SHOPS)
    weeks = pd.date_range("2021-01-04", periods=WEEKS, freq="7D")
    week_number = np.arange(WEEKS)[:, None]
    month = weeks.month.to_numpy()[:, None]
    promotion = rng.random(shape) < 0.2
    price = rng.normal(10, 0.8, shape).round(2)
    bookings = rng.poisson(30, shape)

    # Each shop's demand wanders, and all of them grow.
    demand = 400 + rng.normal(0, 30, SHOPS) + rng.normal(0.4, 4, shape).cumsum(axis=0)
    season = 30 * np.cos(2 * np.pi * month / 12)
    effects = 50 * promotion - 20 * (price - 10) + 3 * (bookings - 30)
    sales = pd.DataFrame((demand + season + effects + rng.normal(0, 15, shape)).round())

    columns = {
        "week": weeks.to_numpy()[:, None],
        "shop": np.array([f"shop {number}" for number in range(1, SHOPS + 1)]),
        "month": month,
        "promotion": promotion,
        "price": price,
        # Its feed stops half a year before the end.
        "bookings": np.where(week_number < WEEKS - 26, bookings, np.nan),
        "mean_last_8_weeks": sales.shift(1).rolling(8, min_periods=1).mean().round(1),
        # They grow as the sales do, and have nothing to do with them.
        "app_users": (1_000 + 5 * week_number + rng.normal(0, 8, (WEEKS, 1)).cumsum(0)).round(),
        "rent": (2_000 + rng.normal(2, 10, shape).cumsum(axis=0)).round(),
        "rainfall": rng.gamma(2, 6, shape).round(1),
        "sales": sales,
    }
    return pd.DataFrame(
        {name: np.broadcast_to(values, shape).ravel() for name, values in columns.items()}
    )


if __name__ == "__main__":
    make_sales().to_csv("sales.csv", index=False)
