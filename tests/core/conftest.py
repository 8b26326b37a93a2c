from functools import partial

import pytest

from featsieve.catalog import METHODS, make_selector

VARIANTS = {
    "su-p-pearson": ("su-p", {"correlation": "pearson"}),
    "reduct-greedy": ("reduct", {"search": "greedy", "prune": True}),
    "cfs-local": ("cfs", {"locally_predictive": True}),
}
SELECTORS = {name: (name, {}) for name in METHODS} | VARIANTS


@pytest.fixture(params=SELECTORS)
def make(request):
    """Builds each selector in turn, with the options given."""
    method, options = SELECTORS[request.param]
    return partial(make_selector, method, **options)
