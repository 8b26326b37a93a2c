"""Write loans.csv into the current folder: synthetic loans, with the traps of a scorecard.

python examples/make_loans.py

It has a leak, a drift in time, two scores that are much alike, and a feed that stops.
"""

import numpy as np
import pandas as pd

ROWS = 6_000


def make_loans(seed: int = 0) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    day = np.sort(rng.integers(3 * 365, size=ROWS))
    score = rng.normal(680, 50, ROWS).round()
    debt = rng.beta(2, 5, ROWS).round(2)
    late = rng.poisson(0.4, ROWS)
    purpose = rng.choice(["car", "home", "business", "education"], ROWS)
    log_odds = (680 - score) / 90 + 4 * debt + 0.6 * late + 0.9 * (purpose == "business")
    # Each of two bureaus sees most of the same history, and a little that the other does not.
    second_score = (score + rng.normal(0, 25, ROWS)).round()
    enquiries = rng.poisson(1.5, ROWS)
    log_odds += (680 - second_score) / 90 + 0.35 * (enquiries - 1.5)
    log_odds += 2 * day / day.max() - 5.4  # defaults grow more common over the years
    defaulted = rng.random(ROWS) < 1 / (1 + np.exp(-log_odds))
    amount = rng.lognormal(9.2, 0.5, ROWS).round(-2)
    return pd.DataFrame(
        {
            "issued": np.datetime64("2021-01-01") + day,
            "amount": amount,
            "term_months": rng.choice([24, 36, 60], ROWS),
            "purpose": purpose,
            "credit_score": np.where(rng.random(ROWS) < 0.05, np.nan, score),
            "bureau_score": second_score,
            # Its feed stopped in the last months.
            "enquiries": np.where(day > 970, np.nan, enquiries),
            "debt_to_income": debt,
            "late_payments": late,
            "age": rng.integers(21, 70, ROWS),
            "region": rng.choice(["north", "south", "east", "west"], ROWS),
            "owns_home": rng.random(ROWS) < 0.5,
            # It grows with time as the defaults do, and has nothing to do with them.
            "branch_staff": (20 + day / 40 + rng.normal(0, 2, ROWS)).round(),
            # It is filled in only after a default.
            "recovered": np.where(defaulted, (amount * rng.random(ROWS)).round(), np.nan),
            "defaulted": defaulted,
        }
    )


if __name__ == "__main__":
    make_loans().to_csv("loans.csv", index=False)
