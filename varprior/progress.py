"""Lets long calculations report what they are doing, and be stopped, without knowing who listens."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_listener: ContextVar[Callable[[str], None] | None] = ContextVar("progress_listener", default=None)


class Cancelled(Exception):
    """Raised by a listener to stop the calculation."""


def checkpoint(activity: str) -> None:
    listener = _listener.get()
    if listener is not None:
        listener(activity)


@contextmanager
def reporting_to(listener: Callable[[str], None]) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
