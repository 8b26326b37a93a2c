"""Naive Bayes, which adds up weak, separate signals with little variance."""

import numpy as np

from featsieve import threads
from featsieve.kernels.heldout import bayes_likelihoods
from featsieve.sieve.profiles import ClassRows, Profiles, padded


class Bayes:
    """Each row is predicted from the counts of all the others."""

    def __init__(self, rows: ClassRows, logits: np.ndarray) -> None:
        self.rows, self.logits, k = rows, logits, len(rows.priors)
        own = np.arange(len(logits)), rows.classes
        self.odds = np.zeros((len(logits), padded(k)))
        np.exp((logits - logits[own][:, None]).clip(-60, 60), out=self.odds[:, :k])
        self.odds[own] = 0
        likelihood = -np.einsum("i,i", rows.masses, np.log1p(np.einsum("ic->i", self.odds)))
        self.information = float(rows.bits(likelihood))

    @classmethod
    def of_no_views(cls, rows: ClassRows) -> "Bayes":
        return cls(rows, np.tile(np.log(rows.priors), (len(rows.classes), 1)))

    def changed(self, profile: Profiles, sign: int) -> "Bayes":
        """With one view added (1) or taken away (-1)."""
        (line,), classes = profile.lines, self.rows.classes
        lifts = sign * np.log(profile.lifts[..., : len(self.rows.priors)])
        evidence = lifts[:, 0].take(line, axis=0)
        evidence[np.arange(len(line)), classes] = lifts[line, 1, classes]
        return Bayes(self.rows, self.logits + evidence)

    def gains(self, profiles: Profiles, at: np.ndarray) -> np.ndarray:
        """What each of the views `at` these places in `profiles` would add."""
        rows, lifts, starts = self.rows, profiles.lifts, profiles.starts[at]
        likelihoods = np.zeros(len(at))
        threads.run(
            lambda span: bayes_likelihoods(
                profiles.lines, at[span], starts[span], lifts,
                rows.classes, rows.masses, self.odds, likelihoods[span],
            ),
            threads.spans(len(at), (1 << 17) // len(self.odds)),
        )  # fmt: skip
        return np.asarray(rows.bits(likelihoods) - self.information)
