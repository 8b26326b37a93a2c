from featsieve.comparison.results.scores import BASELINE  # noqa: F401
