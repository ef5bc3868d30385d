"""Lets training save before Ctrl-C or SIGTERM ends it."""

import contextlib
import signal
import threading
from collections.abc import Iterator
from typing import Any

from wsd_tag.errors import WsdError


class StoppedError(WsdError):
    """A signal ended the run, which has been saved."""

    def __init__(self, message: str, signal_number: int) -> None:
        super().__init__(message)
        self.exit_status = 128 + signal_number  # as a shell reports a death by that signal


@contextlib.contextmanager
def caught_signals() -> Iterator[list[int]]:
    """Yields a list that gets the first Ctrl-C or SIGTERM. A second one acts at once."""
    caught: list[int] = []
    usual_handlers: dict[int, Any] = {}

    def note(number: int, _: object) -> None:
        caught.append(number)
        signal.signal(number, usual_handlers[number])

    if threading.current_thread() is threading.main_thread():  # no other may set a handler
        for ending in (signal.SIGINT, signal.SIGTERM):
            usual_handlers[ending] = signal.signal(ending, note) or signal.SIG_DFL
    try:
        yield caught
    finally:
        for number, handler in usual_handlers.items():
            signal.signal(number, handler)
