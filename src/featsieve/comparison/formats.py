from featsieve.comparison.results.formats import markdown  # noqa: F401
