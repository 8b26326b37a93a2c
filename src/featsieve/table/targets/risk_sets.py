"""Who is still at risk at each time of a censored target."""

import numpy as np


class RiskSets:
    """The distinct times of some rows, and the weight of the `events` at each."""

    def __init__(self, times: np.ndarray, events: np.ndarray, weights: np.ndarray) -> None:
        self._places, self._weights = np.unique(times, return_inverse=True)[1], weights
        self.events = np.bincount(self._places, weights * events)

    def at_risk(self, risk: np.ndarray | float = 1.0) -> np.ndarray:
        """The summed risk of the rows that last until each time."""
        return np.bincount(self._places, self._weights * risk)[::-1].cumsum()[::-1]

    def expected(self, risk: np.ndarray | float = 1.0) -> np.ndarray:
        """How many events each row would have had by its own time (Nelson, Aalen and Breslow)."""
        return risk * (self.events / self.at_risk(risk)).cumsum()[self._places]
