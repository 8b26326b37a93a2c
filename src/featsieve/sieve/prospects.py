"""What is known of each view before the search: its signal, and how lucky it could be."""

import numpy as np

from featsieve.inference.sample import Sample
from featsieve.inference.sample.signal import find_signal
from featsieve.information import chance
from featsieve.sieve import config
from featsieve.sieve.panel import Step


class Prospects:
    def __init__(self, sample: Sample, n_tests: int, sized: bool) -> None:
        response, views = sample.response, sample.views
        self.sample, self.n_tests, self.signal = sample, n_tests, find_signal(sample, n_tests)
        self.long = _support(sample)
        for_regression = np.clip(config.LIKELY_ROWS / response.evidence, *config.LIKELY_RANGE)
        likely = np.interp(self.long, (0, 1), (config.LIKELY, for_regression))
        self.unproven = chance.q_values(self.signal.by_view, len(views)) > likely
        # By luck, the best of t views of noise gains about log t over all the rows. The
        # classifiers shrink what they learn of a rare class, and the neighbours see fewer rows.
        shy = 1 - self.long
        self.luck = np.log2(len(views)) * (self.long + shy * min(response.entropy, 1))
        self.luck /= response.evidence
        luck = self.luck * (1 + shy * max(len(sample) / config.NEIGHBOUR_ROWS - 1, 0) / 2)
        self.dilution = self._dilution() ** shy
        self.costs = config.PICK_COST / response.evidence * sample.inflation * self.dilution
        # Gaps hide weak signals, but only several that show are a reason to expect more.
        leniency = self.dilution ** min(np.count_nonzero(~self.unproven) / config.SEVERAL, 1)
        self.luckiest = self.unproven * luck * leniency * sample.inflation
        self.charges = self.costs + self.luckiest
        if sized:  # places must be filled, so a view's own signal speaks for it by degrees
            own = -self.signal.by_view / np.log(2) / response.evidence
            self.charges = self.costs + (luck * leniency * sample.inflation - own).clip(0)
        pairs = self.signal.pairs[self.signal.pairs_log_p < config.SURE_PAIR]
        if self.long:  # views that show by themselves will meet in the trees
            pairs = pairs[~self.signal.shows_alone[pairs].all(axis=1)]
        self.pairs = [Step((a, b), product=(a, b)) for a, b in pairs[: config.MOST_PAIRS].tolist()]

    def margin(self, step: Step, gain: float, n_picks: int) -> float:
        """What each of a step's picks gains beyond luck."""
        views = list(step.views)
        luck = self.luck * self.sample.inflation[views].max()
        if step.faint:  # naive Bayes is half of the judge
            return float(2 * gain - luck - self.charges[views].min())
        if n_picks == 1:
            return float(gain - self.charges[views].min())
        return float(
            gain / n_picks - self.costs[views].max() - config.PAIR_LUCK * luck * step.searched
        )

    def q_values(self, gains: np.ndarray) -> np.ndarray:
        """Each column's own, or less if noise would rarely gain what it did on unseen rows."""
        count, sample = len(gains), self.sample
        rows = sample.response.evidence / sample.inflation[:count]
        by_gain = self.n_tests * np.exp2(-rows * np.nan_to_num(gains).clip(0) / config.GAIN_DOUBT)
        return np.minimum(self.signal.q_values, by_gain)

    def shows_signal(self, q_values: np.ndarray) -> bool:
        """Noise makes one discovery in twenty tables, so it takes several, or a sure one."""
        small = len(self.sample) * self.n_tests < config.SMALL_TABLE
        found = np.count_nonzero(q_values <= chance.FALSE_DISCOVERY_RATE)
        return bool(found >= (1 if small else config.ENOUGH_FINDS) or q_values.min() <= config.SURE)

    def _dilution(self) -> float:
        """Gaps that tell nothing spread a signal over more columns, each of which adds less."""
        sample, views = self.sample, self.sample.views
        gaps = sample.counts[views.starts[1:] - 1] * views.has_gaps
        leaders = np.argsort(self.signal.by_view, kind="stable")[: config.TYPICAL_VIEWS]
        return float(1 - np.median(gaps[leaders]) / len(sample)) ** config.DILUTION


def _support(sample: Sample) -> float:
    """The weight of ridge and trees, against the classifiers."""
    classes = sample.response.classes
    if classes is None or sample.given or not sample.independent:
        return 1.0  # the classifiers can only hold out single rows
    if (k := int(classes.max()) + 1) > config.MOST_FITTED_CLASSES:
        return 0.0
    weight = np.log2(len(sample) / (k / 2) / config.SHORT_ROWS)
    return float(
        0 if weight < config.LEAST_WEIGHT else 1 if weight > 1 - config.LEAST_WEIGHT else weight
    )
