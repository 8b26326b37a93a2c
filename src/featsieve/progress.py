"""Progress reports from long-running work, to a listener that the caller chooses."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[str, int, int | None], None]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def listening(listener: Listener | None) -> Iterator[None]:
    """Send the reports made inside the block to `listener(stage, done, total)`."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def report(stage: str, done: int = 0, total: int | None = None) -> None:
    """Say that `done` of `total` steps of `stage` are finished; the total may be unknown."""
    listener = _listener.get()
    if listener is not None:
        listener(stage, done, total)
