from featsieve.comparison.results.page import rank_summary, score_summary  # noqa: F401
