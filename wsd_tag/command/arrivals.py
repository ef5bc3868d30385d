"""Gathers the lines that have arrived, without waiting for more."""

import collections
import threading
from collections.abc import Iterable, Iterator

_MOST_WAITING = 1 << 20  # characters
_LINE_OVERHEAD = 16  # characters that a line counts extra, so that empty ones also fill the room


def arrivals(lines: Iterable[str]) -> Iterator[list[str]]:
    """Each list has at least one line. A thread reads on meanwhile."""
    inbox = _Inbox()
    threading.Thread(target=inbox.fill, args=[lines], daemon=True).start()
    while waiting := inbox.take():
        yield waiting


class _Inbox:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._lines: collections.deque[str] = collections.deque()
        self._size = 0
        self._has_ended = False
        self._error: Exception | None = None

    def fill(self, lines: Iterable[str]) -> None:
        try:
            for line in lines:
                with self._changed:
                    while self._size >= _MOST_WAITING:
                        self._changed.wait()
                    self._lines.append(line)
                    self._size += len(line) + _LINE_OVERHEAD
                    self._changed.notify()
        except Exception as error:  # it is raised again for the reader, after the lines before it
            self._error = error
        with self._changed:
            self._has_ended = True
            self._changed.notify()

    def take(self) -> list[str]:
        """Waits for a line. Returns none only at the end."""
        with self._changed:
            self._changed.wait_for(lambda: self._lines or self._has_ended)
            lines = list(self._lines)
            self._lines.clear()
            self._size = 0
            self._changed.notify()
        if not lines and self._error:
            raise self._error
        return lines
