import signal

import pytest


@pytest.fixture
def ctrl_c():
    """Let SIGINT interrupt. A shell starts its background jobs with it ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)
